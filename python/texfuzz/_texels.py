"""From arrays of texels to a texture's layout and bytes, and back."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

# The axes of an array of texels, without that of the channels.
AXES = {
    "1d": ("x",),
    "2d": ("y", "x"),
    "3d": ("z", "y", "x"),
    "1d-layered": ("layer", "x"),
    "2d-layered": ("layer", "y", "x"),
    "cube": ("face", "y", "x"),
    "cube-layered": ("layer", "face", "y", "x"),
}
_PLAIN_FORMATS = ("f32", "f16", "u8", "s8", "u16", "s16", "u32", "s32")
_BLOCK_TEXELS = 4


class Format(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    fixed_channels: int | None
    block_bytes: int | None

    @staticmethod
    def named(name: str) -> "Format":
        name, dtype, fixed_channels, block_bytes = _native.format_facts(name)
        return Format(name, np.dtype(dtype), fixed_channels, block_bytes)

    def last_axis(self, channels: int) -> tuple[int, ...]:
        """The axis after x, if an array has one: the bytes of a block, or the channels."""
        if self.block_bytes:
            return (self.block_bytes,)
        return (channels,) if channels > 1 and not self.fixed_channels else ()


class Layout(NamedTuple):
    """The keys of a case file's [texture] table."""

    resource: str
    shape: str
    format: str
    channels: int
    extent: tuple[int, int, int]
    layers: int
    levels: int
    pitch: int | None
    gather: bool

    def array_shape(self, level: int) -> tuple[int, ...]:
        stored = Format.named(self.format)
        x, y, z = (max(size >> level, 1) for size in self.extent)
        if stored.block_bytes:
            x, y = math.ceil(x / _BLOCK_TEXELS), math.ceil(y / _BLOCK_TEXELS)
        sizes = {"x": x, "y": y, "z": z, "layer": self.layers, "face": 6}
        return tuple(sizes[axis] for axis in AXES[self.shape]) + stored.last_axis(self.channels)

    def unpack(self, texels: bytes) -> list[NDArray[Any]]:
        """An array for each level."""
        shapes = [self.array_shape(level) for level in range(self.levels)]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        levels = np.split(np.frombuffer(texels, Format.named(self.format).dtype), ends[:-1])
        return [level.reshape(shape) for level, shape in zip(levels, shapes, strict=True)]


def _format_of(dtype: np.dtype[Any]) -> Format:
    for name in _PLAIN_FORMATS:
        if (plain := Format.named(name)).dtype == dtype.newbyteorder("<"):
            return plain
    nearest = {"b": "uint8", "i": "int32", "u": "uint32"}.get(dtype.kind, "float32")
    fix = f"use texels.astype(numpy.{nearest})"
    if dtype.kind == "c":
        fix = "use numpy.stack([texels.real, texels.imag], -1).astype(numpy.float32) with channels=2"
    raise TypeError(
        f"a texture cannot hold {dtype}, only float32, float16 and integers of 8, 16 or 32 bits; {fix}"
    )


def _shape_of(array: NDArray[Any], last_axis: tuple[int, ...], shape: str | None) -> str:
    """Checks the array's axes against the texture's shape, which without a name follows from them."""
    axes = array.ndim - len(last_axis)
    if array.shape[max(axes, 0) :] != last_axis:
        raise ValueError(
            f"the texels need a last axis of {last_axis[0]}, for the channels or the bytes of a block, "
            f"but their shape is {array.shape}; move that axis to the end, or correct channels="
        )
    if shape is None:
        if not 1 <= axes <= 3:
            raise ValueError(
                f"texels of shape {array.shape} have {axes} axes, and a texture has 1 to 3; "
                'give channels= if the last holds channels, or shape="cube-layered" for cubemaps'
            )
        return f"{axes}d"
    if shape not in AXES:
        raise ValueError(f"unknown shape {shape!r}; use one of {', '.join(AXES)}")
    if axes != len(AXES[shape]):
        wanted = ", ".join(AXES[shape] + ("channel",) * len(last_axis))
        raise ValueError(f"the texels of a {shape} texture are indexed [{wanted}], not {array.shape}")
    return shape


def describe(
    texels: ArrayLike, channels: int | None, format: str | None, shape: str | None, resource: str
) -> tuple[Layout, NDArray[np.uint8]]:
    """The layout of some texels, and their packed bytes."""
    is_chain = resource == "mipmapped" and isinstance(texels, list | tuple)
    given: Any = texels if is_chain else [texels]
    if not is_chain and isinstance(texels, list | tuple) and len({np.shape(it) for it in texels}) > 1:
        raise ValueError('the entries of texels differ in shape; for mip levels, give resource="mipmapped"')
    levels = [np.asarray(level) for level in given]
    if not levels or levels[0].size == 0:
        raise ValueError("a texture needs at least one texel")
    stored = _format_of(levels[0].dtype) if format is None else Format.named(format)
    if channels is None:
        channels = stored.fixed_channels or 1
    if not 1 <= channels <= 4:
        raise ValueError(f"a texel has 1, 2 or 4 channels, not {channels}")
    shape = _shape_of(levels[0], stored.last_axis(channels), shape)
    sizes = dict(zip(AXES[shape], levels[0].shape, strict=False))
    scale = _BLOCK_TEXELS if stored.block_bytes else 1
    extent = (sizes["x"] * scale, sizes["y"] * scale if "y" in sizes else 1, sizes.get("z", 1))
    layers = sizes.get("layer", 1)
    layout = Layout(resource, shape, stored.name, channels, extent, layers, len(levels), None, False)
    for index, level in enumerate(levels):
        name = f"level {index}" if is_chain else "the texels"
        if level.dtype.newbyteorder("<") != stored.dtype:
            raise TypeError(f"the format {stored.name} needs {name} as {stored.dtype}, not {level.dtype}")
        if level.shape != (wanted := layout.array_shape(index)):
            raise ValueError(f"this {shape} texture needs {name} in the shape {wanted}, not {level.shape}")
    flat = [np.ascontiguousarray(level, stored.dtype).reshape(-1).view(np.uint8) for level in levels]
    return layout, flat[0] if len(flat) == 1 else np.concatenate(flat)
