"""What an H100 returned, through the package's own arrays, keywords and functions."""

import tarfile
import tomllib

import numpy as np
import pytest

import texfuzz

FAMILIES = [
    *["buffer", "point", "linear-1d", "linear-2d", "linear-3d", "mip-level", "cube"],
    *["gather", "offset", "srgb", "norm-formats", "bcn", "mip-grad", "anisotropic"],
]
PLAIN = {"f32": "f4", "f16": "f2", "u8": "u1", "s8": "i1", "u16": "u2", "s16": "i2", "u32": "u4", "s32": "i4"}
NORMALIZED = {"unorm8": "u1", "snorm8": "i1", "unorm16": "u2", "snorm16": "i2"}
FUNCTIONS = {
    "1d": "tex1D",
    "2d": "tex2D",
    "3d": "tex3D",
    "1d-layered": "tex1DLayered",
    "2d-layered": "tex2DLayered",
    "cube": "texCubemap",
    "cube-layered": "texCubemapLayered",
}


@pytest.fixture(scope="module")
def recordings(repository):
    with tarfile.open(repository / "tests/data/h100-recordings.tar.xz") as archive:
        files = [member for member in archive if member.name.endswith(".toml")]
        return {it.name.removeprefix("./"): archive.extractfile(it).read().decode() for it in files}


def floats(entries):
    def bits(entry):
        if isinstance(entry, list):
            return [bits(it) for it in entry]
        return int(entry, 16) if isinstance(entry, str) else np.float32(entry).view(np.uint32)

    return np.array(bits(entries), np.uint32).view(np.float32)


def from_arrays(case):
    table = case["texture"]
    shape = table.get("shape", "1d" if table["resource"] == "linear" else "2d")
    name, channels, extent = table["format"], table["channels"], table["extent"]
    rest = np.frombuffer(bytes.fromhex(table["hex"]), (PLAIN | NORMALIZED).get(name, "u1"))
    levels = []
    for level in range(table.get("levels", 1)):
        axes = [max(size >> level, 1) for size in reversed(extent)]
        if "cube" in shape:
            axes = [6, axes[0], axes[0]]
        if name.startswith("bc"):
            axes = [size // 4 for size in axes] + [8 if name[2] in "14" else 16]
        elif channels > 1:
            axes.append(channels)
        if "layered" in shape:
            axes.insert(0, table["layers"])
        own, rest = np.split(rest, [np.prod(axes)])
        levels.append(own.reshape(axes))
    return texfuzz.Texture(
        levels if table["resource"] == "mipmapped" else levels[0],
        channels,
        format=None if name in PLAIN else name,
        shape=shape,
        resource=table["resource"],
        pitch=table.get("pitch"),
        gather=table.get("gather"),
        **case.get("sampler", {}),
    )


def by_cuda_function(texture, fetch):
    if fetch["op"] == "index":
        return texture.tex1Dfetch(np.array(fetch["at"])[:, 0])
    operands = list(floats(fetch["at"]).T)
    if "layer" in fetch:
        operands.append(np.array(fetch["layer"]))
    name = FUNCTIONS[texture.layout["shape"]]
    if fetch["op"] == "level":
        name, operands = name + "Lod", [*operands, floats(fetch["lod"])]
    elif fetch["op"] == "grad":
        gradients = [floats(fetch[key]) for key in ("dx", "dy")]
        name, operands = name + "Grad", operands + [it[:, 0] if it.shape[1] == 1 else it for it in gradients]
    elif fetch["op"] == "gather":
        name, operands = name + "gather", [*operands, fetch["component"]]
    return getattr(texture, name)(*operands, **{"offset": fetch["offset"]} if "offset" in fetch else {})


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_comes_back_bit_for_bit(family, recordings, tmp_path):
    texts = {name: text for name, text in recordings.items() if name.startswith(f"{family}/")}
    assert len(texts) == 40
    for name, text in texts.items():
        case, path = tomllib.loads(text), tmp_path / "case.toml"
        path.write_text(text)
        fetch = case["fetch"]
        words = np.array([[int(word, 16) for word in it.split()] for it in case["observed"]["words"]])
        width = 4 if fetch["op"] == "gather" else case["texture"]["channels"]
        for texture in (from_arrays(case), texfuzz.load(path)):
            got = by_cuda_function(texture, fetch)
            assert got.dtype == PLAIN[fetch["result"]], name
            assert np.array_equal(got.view(np.uint32), words[:, :width] if width > 1 else words[:, 0]), name


def test_every_recording_is_in_a_family(recordings):
    assert {name.split("/")[0] for name in recordings} == set(FAMILIES)
