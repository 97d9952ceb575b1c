import multiprocessing
import sys
import threading

import numpy as np
import pytest

import texfuzz
from texfuzz import MisuseError, Texture

ROWS = np.array([[10, 20, 30, 40], [50, 60, 70, 80]], np.float32)


def noise(*shape):
    return np.random.default_rng(len(shape)).random(shape, np.float32)


def misaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def test_texels_are_indexed_as_images_and_functions_take_x_first():
    volume = noise(3, 4, 5, 2)
    z, y, x = np.ogrid[:3, :4, :5]
    assert np.array_equal(Texture(volume, channels=2).tex3D(x + 0.5, y + 0.5, z + 0.5), volume)
    assert np.array_equal(Texture(volume, 2, shape="2d-layered").tex2DLayered(x, y, z), volume)
    edges = Texture(ROWS, address=["border", "clamp"], border=[7, 0, 0, 0])
    assert edges.tex2D([-1, 0], [0, -1]).tolist() == [7, 10]


def test_operands_broadcast():
    texture = Texture(ROWS, filter="linear")
    lone = texture.tex2D(1, 1)
    assert type(lone) is np.float32 and lone == 35
    assert texture.tex2D(np.ones((2, 1, 3)), np.ones((5, 1))).shape == (2, 5, 3)
    assert texture.tex2D([[1]], 1).shape == (1, 1)
    assert texture.tex2D(np.ones((0, 3)), 1).shape == (0, 3)
    assert texture.tex2Dgather([1, 2], 1).tolist() == [[50, 60, 20, 10], [60, 70, 30, 20]]
    assert Texture(noise(2, 2, 4), channels=4).tex2D(0, 0).shape == (4,)


@pytest.mark.parametrize(
    "changed",
    [
        np.asfortranarray,
        misaligned,
        lambda it: it.astype(it.dtype.newbyteorder(">")),
        lambda it: np.repeat(it, 2, -1)[..., ::2],
        lambda it: np.flip(np.flip(it).copy()),
        lambda it: np.broadcast_to(it, it.shape),
    ],
)
def test_arrays_may_have_any_order_stride_and_byte_order(changed):
    texels, (x, y) = noise(5, 7, 2), noise(2, 9, 11) * 6
    expected = Texture(texels, 2, filter="linear").tex2D(x, y)
    texture = Texture(changed(texels), 2, filter="linear")
    assert np.array_equal(texture.tex2D(changed(x), changed(y)), expected)
    assert texture.check(changed(expected), changed(x), y)


def test_the_texels_are_copied():
    texels = ROWS.copy()
    texture = Texture(texels)
    texels[:] = 0
    assert texture.tex2D(0, 0) == 10 and np.array_equal(texture.texels, ROWS)


def test_integers_are_promoted_unless_they_are_read_as_integers():
    texels = np.array([-127, 127], np.int8)
    assert Texture(texels).tex1Dfetch([0, 1, 2]).tolist() == [-1.0, 1.0, 0.0]
    got = Texture(texels, readMode="cudaReadModeElementType").tex1Dfetch(np.arange(2, dtype=np.uint64))
    assert got.dtype == np.int32 and got.tolist() == [-127, 127]


def test_a_long_row_is_linear_memory():
    assert Texture(np.arange(200_000, dtype=np.uint32)).tex1Dfetch(199_999) == 199_999


def test_a_packed_format_has_no_axis_of_channels():
    texture = Texture(np.array([[0xC00003FF]], np.uint32), format="unorm-10-10-10-2")
    assert texture.tex2D(0, 0).tolist() == [1, 0, 0, 1]


def test_gradients_come_as_a_tuple_or_on_a_last_axis():
    levels = [np.full((8 >> level,) * 2, level, np.float32) for level in range(4)]
    texture = Texture(levels, resource="mipmapped", normalized=True, lod_clamp=(0, 3))
    steps = np.array([1, 2, 4]) / 8
    assert texture.tex2DGrad(0.5, 0.5, (steps, 0), (0, steps)).tolist() == [0, 1, 2]
    assert texture.tex2DGrad(0.5, 0.5, np.stack([steps, 0 * steps], -1), [0, 0]).tolist() == [0, 1, 2]
    assert [level.shape for level in texture.levels] == [(8, 8), (4, 4), (2, 2), (1, 1)]


def test_the_sampler_reads_back_as_keywords():
    given = Texture(
        ROWS, address=np.array(["wrap"]), normalized=np.True_, border=np.float32([1, np.inf, 0, 2])
    )
    assert given.sampler["address"] == ["wrap", "clamp", "clamp"]
    assert given.sampler["border"] == [1, np.inf, 0, 2] and given.sampler["normalized"] is True
    assert Texture(given.texels, **given.sampler).sampler == given.sampler


@pytest.mark.parametrize(
    ("error", "words", "attempt"),
    [
        (TypeError, r"float64.*astype\(numpy.float32\)", lambda: Texture(np.zeros((2, 2)))),
        (TypeError, r"int64.*astype\(numpy.int32\)", lambda: Texture([[1, 2]])),
        (TypeError, "complex64.*channels=2", lambda: Texture(np.zeros(2, np.complex64))),
        (TypeError, "unorm8 needs the texels as uint8", lambda: Texture(ROWS, format="unorm8")),
        (ValueError, "unknown format.*bc7", lambda: Texture(ROWS, format="rgba")),
        (ValueError, "unknown resource.*pitch2d", lambda: Texture(ROWS, resource="buffer")),
        (ValueError, "unknown shape.*cube", lambda: Texture(ROWS, shape="square")),
        (ValueError, "at least one texel", lambda: Texture(ROWS[:0])),
        (ValueError, "0 axes", lambda: Texture(np.float32(1))),
        (ValueError, "give channels=", lambda: Texture(noise(2, 2, 2, 4))),
        (ValueError, "last axis of 2", lambda: Texture(noise(2, 5, 5), channels=2)),
        (ValueError, "1, 2 or 4 channels", lambda: Texture(ROWS, channels=-1)),
        (ValueError, r"shape \(6, 2, 2\)", lambda: Texture(noise(5, 2, 2), shape="cube")),
        (ValueError, r"\[layer, y, x\]", lambda: Texture(ROWS, shape="2d-layered")),
        (ValueError, 'resource="mipmapped"', lambda: Texture([ROWS, ROWS[:1, :2]])),
        (ValueError, r"level 1 in the shape \(1, 2\)", lambda: Texture([ROWS, ROWS], resource="mipmapped")),
        (MisuseError, "pad each texel to 4", lambda: Texture(noise(2, 2, 3), channels=3)),
        (MisuseError, "needs normalized", lambda: Texture([ROWS], resource="mipmapped")),
        (MisuseError, "FLT-6.*Fix", lambda: Texture(ROWS.astype(np.int32), filter="linear")),
        (MisuseError, "needs a cubemap", lambda: Texture(ROWS, seamless=True)),
        (MisuseError, "past the limit", lambda: Texture(np.zeros((65_537, 1), np.uint8))),
        (ValueError, '^filter: .*did you mean "linear"', lambda: Texture(ROWS, filter="bilinear")),
        (ValueError, 'did you mean "normalized"', lambda: Texture(ROWS, normalised=True)),
        (ValueError, "border: expected a list of 4", lambda: Texture(ROWS, border=1.0)),
        (TypeError, "filter takes", lambda: Texture(ROWS, filter=None)),
        (ValueError, "give channels=", lambda: Texture(noise(8, 8, 4)).tex2D(0, 0)),
        (ValueError, 'shape="2d-layered"', lambda: Texture(noise(8, 8, 8)).tex2DLayered(0, 0, 0)),
        (ValueError, r"broadcast.*\(2,\), \(3,\)", lambda: Texture(ROWS).tex2D([0, 1], [0, 1, 2])),
        (ValueError, "takes 2 coordinates, not 1", lambda: Texture(ROWS).fetch(0)),
        (TypeError, "real numbers", lambda: Texture(ROWS).tex2D("0", 0)),
        (TypeError, "must be integers", lambda: Texture(ROWS[0]).tex1Dfetch(0.5)),
        (ValueError, "must fit int32", lambda: Texture(ROWS[0]).tex1Dfetch(2**32)),
        (MisuseError, "linear memory", lambda: Texture(ROWS[0], resource="array").tex1Dfetch(0)),
        (MisuseError, "tex1Dfetch", lambda: Texture(ROWS[0], resource="linear").tex1D(0)),
        (MisuseError, "gather flag", lambda: Texture(ROWS, gather=False).tex2Dgather(0, 0)),
        (ValueError, "0 to 3", lambda: Texture(ROWS).tex2Dgather(0, 0, -1)),
        (ValueError, "last axis of 2", lambda: Texture(ROWS).tex2DGrad(0, 0, 1, 1)),
        (MisuseError, "-8 to 7", lambda: Texture(ROWS).tex2D(0, 0, offset=(8, 0))),
        (ValueError, "at least 1", lambda: Texture(ROWS, threads=0).tex2D(0, 0)),
    ],
)
def test_an_error_names_its_cause(error, words, attempt):
    with pytest.raises(error, match=words):
        attempt()


def test_load_gives_what_the_last_launch_reads(tmp_path):
    path = tmp_path / "case.toml"
    path.write_text(
        """version = 1
        texture = { resource = "array", format = "f32", extent = [2], values = [1, 2] }
        fetch = { at = [[0]] }
        step = [
            { do = "write", via = "host", values = [3, 5] },
            { do = "set", filter = "linear" },
            { do = "fetch" },
            { do = "write", via = "host", values = [0, 0] },
        ]"""
    )
    assert texfuzz.load(path).tex1D(1) == 4
    with pytest.raises(ValueError, match="no texture 1"):
        texfuzz.load(path, 1)
    with pytest.raises(FileNotFoundError):
        texfuzz.load(tmp_path / "other.toml")
    path.write_text("version = 1\n[textur]")
    with pytest.raises(ValueError, match='case.toml:2: .*did you mean "texture"'):
        texfuzz.load(str(path))


def test_load_refuses_a_captured_case_that_lacks_its_texels(tmp_path):
    path = tmp_path / "case.toml"
    path.write_text(
        """version = 1
        title = "Captured, with a pattern in place of its texels"
        texture = { resource = "array", format = "f32", extent = [2], pattern = "ramp" }
        fetch = { at = [[0]] }"""
    )
    with pytest.raises(ValueError, match="capture the program again"):
        texfuzz.load(path)


def many_fetches(threads):
    x, y = noise(2, 200_003) * 64
    return Texture(noise(64, 64), filter="linear", threads=threads).tex2D(x, y)


def test_threads_change_no_result_even_after_a_fork():
    expected = many_fetches(1)
    assert np.array_equal(many_fetches(None), expected) and np.array_equal(many_fetches(5), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(many_fetches, [5]).get(120), expected)


def test_other_threads_run_during_a_fetch():
    # NumPy may release the GIL too, so this calls the native part alone.
    texture = Texture(noise(64, 64), threads=1)
    native, operands = texture._prepare(noise(2, 100_000), None, None, (1, 0), (0, 1), None, None)
    results, go, ran = np.empty(100_000, np.uint32), threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    other.start()
    usual = sys.getswitchinterval()
    # With so long an interval, no thread is ever made to give up the GIL.
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(native.fetch(operands, results) or ran for _ in range(1000))
    finally:
        sys.setswitchinterval(usual)
        other.join()
