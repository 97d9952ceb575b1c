import numpy as np
import pytest

import texfuzz
from texfuzz import Texture

RANDOM = np.random.default_rng(1)
IMAGE = RANDOM.random((16, 16), np.float32)
X, Y = RANDOM.random((2, 20, 30), np.float32) * 16
TEXTURE = Texture(IMAGE, filter="linear")


def text(printed):
    return " ".join(str(printed).split())


def changed(index, value):
    got = TEXTURE.tex2D(X, Y)
    got[index] = value(got[index])
    return got


def one_step_up(value):
    return np.nextafter(value, np.float32(np.inf))


def test_right_results_pass():
    got = TEXTURE.tex2D(X, Y)
    for dumped in (got, got.reshape(-1), got.tolist()):
        report = TEXTURE.check(dumped, X, Y)
        assert report and not report.wrong.any() and report.exact == 600
        assert np.array_equal(report.expected, got)
    assert str(report) == "Of 600 results, under the profile hopper: 0 wrong, 600 with Hopper's bits."


def test_one_changed_result_is_found_and_named():
    report = TEXTURE.check(changed((3, 7), lambda it: it + 1), X, Y)
    assert not report and np.argwhere(report.wrong).tolist() == [[3, 7]]
    assert "Result [3, 7] Your usage:" in text(report) and "none of the usual mistakes" in text(report)


def test_the_last_bit_counts_on_hopper_alone():
    for index in np.ndindex(2, 30):
        got = changed(index, one_step_up)
        report = TEXTURE.check(got, X, Y)
        assert not report and "is the right value" not in text(report)
    for profile in ("documented", "hopper-first"):
        report = TEXTURE.check(got, X, Y, profile=profile)
        assert report and (report.exact, report.allowed) == (599, 1)
        assert not TEXTURE.check(changed((0, 0), lambda it: it + 1), X, Y, profile=profile)


@pytest.mark.parametrize(
    ("got", "cause"),
    [
        (TEXTURE.tex2D(Y, X), "x and y are swapped"),
        (Texture(IMAGE).tex2D(X, Y), 'filter = "point"'),
        (Texture(IMAGE, filter="linear", address=["clamp", "border"]).tex2D(X, Y), '["clamp", "border"]'),
    ],
)
def test_a_usual_mistake_is_named(got, cause):
    assert cause in text(TEXTURE.check(got, X, Y))


def test_the_sign_of_a_zero_counts():
    report = Texture(np.zeros((1, 1), np.float32)).check(-0.0, 0, 0)
    assert not report and report.wrong.shape == () and "sign of a zero" in text(report)


def test_results_that_cannot_be_judged_are_no_pass():
    # Hopper's known deviation gives 0.5 here, so a result beside that is neither right nor wrong.
    texture = Texture(np.ones(4, np.float32), filter="linear", address=["clamp", "border"])
    report = texture.check(one_step_up(np.float32(0.5)), 2.0, profile="documented")
    assert not report and not report.wrong.any() and report.unchecked == 1
    assert "not judged" in text(report)


def every_form():
    texels, at = RANDOM.random((6, 4, 4, 4), np.float32), RANDOM.random((3, 50), np.float32)
    mipmapped = Texture([IMAGE, IMAGE[:8, :8]], resource="mipmapped", normalized=True, lod_clamp=[0, 1])
    signed = Texture(np.arange(-9, 9, dtype=np.int16), resource="linear", read_as_integer=True)
    return [
        (Texture(texels, 4, filter="linear"), at * 4, {}),
        (Texture(texels, 4, shape="cube", seamless=True), at - 0.5, {}),
        (Texture(texels, 4, shape="2d-layered"), at[:2] * 4, {"layer": np.arange(50) % 6}),
        (Texture(IMAGE), at[:2] * 16, {"component": 0, "offset": (1, -2)}),
        (Texture(IMAGE, resource="pitch2d"), at[:2] * 16, {}),
        (mipmapped, at[:2], {"lod": at[2]}),
        (mipmapped, at[:2], {"dx": (at[2] / 8, 0), "dy": (0, 0.01)}),
        (signed, [np.arange(-1, 49)], {}),
    ]


@pytest.mark.parametrize(("texture", "at", "operands"), every_form())
def test_every_form_is_checked_and_saved(texture, at, operands, tmp_path, program):
    got, path = texture.fetch(*at, **operands), tmp_path / "wrong.toml"
    assert texture.check(got, *at, **operands)
    got.reshape(50, -1)[[5, 9], -1] += 100
    report = texture.check(got, *at, **operands)
    assert np.flatnonzero(report.wrong).tolist() == [5, 9] and "Your usage" in text(report)
    report.save(path)
    assert np.array_equal(texfuzz.load(path).fetch(*at, **operands), report.expected)
    explained = program("explain", path, "--recorded")
    assert explained.returncode == 0 and explained.stdout.startswith("Your usage"), explained
    assert text(explained.stdout).partition(". ")[0] in text(report)


def test_a_number_never_blames_the_vendor_but_a_run_of_the_saved_case_can(tmp_path, program):
    texture = Texture(IMAGE, resource="pitch2d", filter="linear", address=["border"] * 2)
    path = tmp_path / "wrong.toml"
    report = texture.check(TEXTURE.tex2D(X, Y), X, Y)
    assert not report and "Likely" not in str(report)
    report.save(path)
    for driver in (["--recorded"], ["--driver", "sim"]):
        assert program("explain", path, *driver).stdout.count("Your usage") == 1
        assert program("replay", path, *driver).returncode != 1
    small, faulty = tmp_path / "small.toml", ["--driver", "sim:border-as-clamp"]
    assert program("minimize", path, "--out", small, *faulty).returncode == 1
    assert program("export", path, "--out", tmp_path / "report", *faulty).returncode == 1
    assert (tmp_path / "report/repro.c").exists()
    with pytest.raises(ValueError, match="holds a recording"):
        report.save(small)


def test_a_known_deviation_has_hoppers_bits():
    texture = Texture(np.ones(4, np.float32), filter="linear", address=["clamp", "border"])
    assert texture.check(0.5, 2.0) and "Likely" not in str(texture.check(1.0, 2.0))


def test_the_texels_of_a_large_case_go_into_a_file_beside_it(tmp_path):
    texels = np.arange(2100 * 2100, dtype=np.float32).reshape(2100, 2100)
    Texture(texels).check(-1.0, 5, 6).save(tmp_path / "large.toml")
    assert (tmp_path / "large.toml").stat().st_size < 1000
    assert np.array_equal(texfuzz.load(tmp_path / "large.toml").texels, texels)


def test_what_cannot_be_checked_or_saved_is_an_error(tmp_path):
    got = TEXTURE.tex2D(X, Y)
    (tmp_path / "file").touch()
    for error, words, attempt in [
        (ValueError, r"shape \(20, 30\), and got has \(30, 20\)", lambda: TEXTURE.check(got.T, X, Y)),
        (TypeError, "read_as_integer", lambda: TEXTURE.check(got.view(np.uint32), X, Y)),
        (ValueError, "unknown profile", lambda: TEXTURE.check(got, X, Y, profile="ampere")),
        (ValueError, "no results", lambda: TEXTURE.check(np.zeros(0), [], [])),
        (ValueError, 'resource="linear"', lambda: Texture(IMAGE[0]).check(0.0, 20)),
        (ValueError, "nothing to save", lambda: TEXTURE.check(got, X, Y).save(tmp_path / "a.toml")),
        (OSError, "cannot write", lambda: TEXTURE.check(got + 1, X, Y).save(tmp_path / "file/a.toml")),
    ]:
        with pytest.raises(error, match=words):
            attempt()
