"""A texture, and CUDA's functions that fetch from it."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._operands import Gradient, Offset, Operands, bits, floats, gather_operands, integers
from ._report import Report
from ._texels import AXES, Format, Layout, describe

# A longer row of texels can only be linear memory.
_LONGEST_1D_ARRAY = 131_072


class Texture:
    """Texels with a sampler, as a CUDA texture object. Fetches return the bits that Hopper returns.

    The methods have CUDA's names and take x first. Their operands broadcast, and a result has a last axis
    if there are several channels. `offset` adds -8 to 7 texels on each axis, as PTX can.

    Args:
        texels: An array indexed [z, y, x], with a last axis if there are several channels, or a list with
            an array for each level of a mipmapped texture. It is copied.
        channels: 1, 2 or 4. The default is 1, or the count that the format has.
        format: A format of a case file. The default is the one that has the dtype of the texels.
        shape: "1d-layered", "2d-layered", "cube" or "cube-layered" if the first axes count layers and
            faces. The default is "1d", "2d" or "3d".
        resource: "array", "mipmapped", "pitch2d" or "linear". The default is an array, which `tex1Dfetch`
            reads as linear memory.
        pitch: The bytes from one row of "pitch2d" memory to the next. No result depends on it.
        gather: Whether the array has the gather flag. By default it has that for a gather alone.
        threads: The most threads that a call uses. By default, large arrays use all cores.
        sampler: The keys of a case file's [sampler] table: address, filter, mip_filter, normalized,
            read_as_integer, srgb, seamless, disable_trilinear_optimization, border, lod_bias, lod_clamp
            and anisotropy. `address` has a mode for each axis, x first, and clamps those that it leaves out.

    Raises:
        MisuseError: If CUDA forbids such a texture.
    """

    threads: int | None

    def __init__(
        self,
        texels: ArrayLike | Sequence[NDArray[Any]],
        channels: int | None = None,
        *,
        format: str | None = None,
        shape: str | None = None,
        resource: Literal["array", "mipmapped", "pitch2d", "linear"] | None = None,
        pitch: int | None = None,
        gather: bool | None = None,
        threads: int | None = None,
        **sampler: Any,
    ) -> None:
        layout, packed = describe(texels, channels, format, shape, resource or "array")
        layout = layout._replace(pitch=pitch, gather=bool(gather))
        may_be_linear = resource is None and layout.shape == "1d"
        if may_be_linear and layout.extent[0] > _LONGEST_1D_ARRAY:
            layout = layout._replace(resource="linear")
        self._adopt(_native.Texture(layout, packed, sampler), threads)
        self._may_be_linear = may_be_linear
        self._may_gather = gather is None and layout.shape == "2d" and resource != "pitch2d"

    def _adopt(self, native: _native.Texture, threads: int | None) -> None:
        self._native = native
        self._layout = Layout(**native.layout())
        self._may_be_linear = self._may_gather = False
        self.threads = threads

    @property
    def texels(self) -> NDArray[Any]:
        """A read-only copy of the stored texels of level 0."""
        return self.levels[0]

    @property
    def levels(self) -> list[NDArray[Any]]:
        """A read-only copy of the stored texels of each level."""
        return self._layout.unpack(self._native.texels())

    @property
    def layout(self) -> dict[str, Any]:
        """The resource, shape, format, channels and extent, as a case file names them."""
        return self._layout._asdict()

    @property
    def sampler(self) -> dict[str, Any]:
        """Every keyword of the sampler, with its value."""
        return self._native.sampler()

    def __repr__(self) -> str:
        it = self._layout
        return f"<texfuzz.Texture: {it.shape} {it.resource}, {it.format}x{it.channels}, {it.array_shape(0)}>"

    def fetch(
        self,
        *at: ArrayLike,
        layer: ArrayLike | None = None,
        lod: ArrayLike | None = None,
        dx: Gradient | None = None,
        dy: Gradient | None = None,
        component: int | None = None,
        offset: Offset = None,
    ) -> NDArray[Any]:
        """Makes whichever fetch has these operands. The layer may also follow the coordinates."""
        return _fetch(*self._prepare(at, layer, lod, dx, dy, component, offset))

    def check(
        self,
        got: ArrayLike,
        *at: ArrayLike,
        layer: ArrayLike | None = None,
        lod: ArrayLike | None = None,
        dx: Gradient | None = None,
        dy: Gradient | None = None,
        component: int | None = None,
        offset: Offset = None,
        profile: Literal["hopper", "hopper-first", "documented"] = "hopper",
    ) -> Report:
        """Judges the results that a kernel got from these operands, which are those of `fetch`.

        `got` has the shape that `fetch` returns, or is flat. The profile "hopper" asks for Hopper's bits.
        For another GPU, "documented" and "hopper-first" also accept what NVIDIA's documents allow.
        """
        native, operands = self._prepare(at, layer, lod, dx, dy, component, offset)
        dtype, shape = _result(native, operands)
        if dtype.kind == "f" and np.asarray(got).dtype.kind in "iu":
            raise TypeError(
                "these fetches return floats, and got holds integers; give read_as_integer=True if the "
                "kernel reads the element type, or got.view(numpy.float32) if it dumped bits"
            )
        words = floats("results", got) if dtype.kind == "f" else integers("these results", got, dtype)
        if words.shape not in (shape, (np.prod(shape),)):
            raise ValueError(f"these fetches return the shape {shape}, and got has {words.shape}")
        return Report(native.check(operands, bits(words), profile), operands.shape, words.reshape(shape))

    def _prepare(
        self,
        at: Sequence[ArrayLike],
        layer: ArrayLike | None,
        lod: ArrayLike | None,
        dx: Gradient | None,
        dy: Gradient | None,
        component: int | None,
        offset: Offset,
    ) -> tuple[_native.Texture, Operands]:
        native, layout = self._native, self._layout
        axes = AXES[layout.shape]
        if "layer" in axes and layer is None and len(at) == len(axes):
            *at, layer = at
        is_index = layout.resource == "linear"
        if self._may_be_linear and not is_index and len(at) == 1 and np.asarray(at[0]).dtype.kind in "iu":
            raise ValueError(
                'integer coordinates could mean tex1Dfetch or tex1D; make the texture with resource="linear" '
                'for the first, or with resource="array" for the second'
            )
        if component is not None and self._may_gather:
            native = native.in_layout(layout._replace(gather=True))
        return native, gather_operands(at, is_index, layer, lod, dx, dy, component, offset, self.threads)

    def _sample(self, shape: str, *at: ArrayLike, **operands: Any) -> NDArray[Any]:
        """A fetch at float coordinates by a function that reads textures of this shape."""
        self._require(shape)
        if self._layout.resource == "linear":
            raise _native.MisuseError(
                "linear memory takes integer coordinates only (ADR-9). Fix: fetch with tex1Dfetch, or use "
                f'resource="array" with at most {_LONGEST_1D_ARRAY} texels'
            )
        return self.fetch(*(floats("coordinates", it) for it in at), **operands)

    def _require(self, shape: str) -> None:
        layout = self._layout
        if shape == layout.shape:
            return
        axes = len(AXES[layout.shape])
        fix = "use a function for that shape"
        if len(AXES[shape]) == axes:
            fix += f', or make it with shape="{shape}"'
        elif len(AXES[shape]) == axes - 1 and layout.channels == 1 and layout.extent[0] in (2, 3, 4):
            fix += ", or give channels= if the last axis holds channels"
        raise ValueError(
            f"this function reads a {shape} texture, and this one is {layout.shape}, "
            f"with texels of shape {layout.array_shape(0)}; {fix}"
        )

    def tex1Dfetch(self, x: ArrayLike) -> NDArray[Any]:
        """Reads linear memory at integer indices, and returns 0 outside it."""
        self._require("1d")
        native = self._native
        if self._may_be_linear:
            native = native.in_layout(self._layout._replace(resource="linear"))
        return _fetch(native, gather_operands([x], True, None, None, None, None, None, None, self.threads))

    def tex2Dgather(
        self, x: ArrayLike, y: ArrayLike, comp: int = 0, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Returns channel `comp` of the four texels that a linear filter would read, on a last axis."""
        return self._sample("2d", x, y, component=comp, offset=offset)

    def tex1D(self, x: ArrayLike, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a 1D texture."""
        return self._sample("1d", x, offset=offset)

    def tex1DLod(self, x: ArrayLike, level: ArrayLike, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a 1D texture, at a level of detail."""
        return self._sample("1d", x, lod=level, offset=offset)

    def tex1DGrad(self, x: ArrayLike, dx: Gradient, dy: Gradient, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a 1D texture, at the level of detail that the gradients give."""
        return self._sample("1d", x, dx=dx, dy=dy, offset=offset)

    def tex2D(self, x: ArrayLike, y: ArrayLike, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a 2D texture."""
        return self._sample("2d", x, y, offset=offset)

    def tex2DLod(
        self, x: ArrayLike, y: ArrayLike, level: ArrayLike, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a 2D texture, at a level of detail."""
        return self._sample("2d", x, y, lod=level, offset=offset)

    def tex2DGrad(
        self, x: ArrayLike, y: ArrayLike, dx: Gradient, dy: Gradient, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a 2D texture, at the level of detail that the gradients give."""
        return self._sample("2d", x, y, dx=dx, dy=dy, offset=offset)

    def tex3D(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a 3D texture."""
        return self._sample("3d", x, y, z, offset=offset)

    def tex3DLod(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike, level: ArrayLike, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a 3D texture, at a level of detail."""
        return self._sample("3d", x, y, z, lod=level, offset=offset)

    def tex3DGrad(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike, dx: Gradient, dy: Gradient, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a 3D texture, at the level of detail that the gradients give."""
        return self._sample("3d", x, y, z, dx=dx, dy=dy, offset=offset)

    def tex1DLayered(self, x: ArrayLike, layer: ArrayLike, *, offset: Offset = None) -> NDArray[Any]:
        """Samples a layer of a 1D texture."""
        return self._sample("1d-layered", x, layer=layer, offset=offset)

    def tex1DLayeredLod(
        self, x: ArrayLike, layer: ArrayLike, level: ArrayLike, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a layer of a 1D texture, at a level of detail."""
        return self._sample("1d-layered", x, layer=layer, lod=level, offset=offset)

    def tex1DLayeredGrad(
        self, x: ArrayLike, layer: ArrayLike, dx: Gradient, dy: Gradient, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a layer of a 1D texture, at the level of detail that the gradients give."""
        return self._sample("1d-layered", x, layer=layer, dx=dx, dy=dy, offset=offset)

    def tex2DLayered(
        self, x: ArrayLike, y: ArrayLike, layer: ArrayLike, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a layer of a 2D texture."""
        return self._sample("2d-layered", x, y, layer=layer, offset=offset)

    def tex2DLayeredLod(
        self, x: ArrayLike, y: ArrayLike, layer: ArrayLike, level: ArrayLike, *, offset: Offset = None
    ) -> NDArray[Any]:
        """Samples a layer of a 2D texture, at a level of detail."""
        return self._sample("2d-layered", x, y, layer=layer, lod=level, offset=offset)

    def tex2DLayeredGrad(
        self,
        x: ArrayLike,
        y: ArrayLike,
        layer: ArrayLike,
        dx: Gradient,
        dy: Gradient,
        *,
        offset: Offset = None,
    ) -> NDArray[Any]:
        """Samples a layer of a 2D texture, at the level of detail that the gradients give."""
        return self._sample("2d-layered", x, y, layer=layer, dx=dx, dy=dy, offset=offset)

    def texCubemap(self, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> NDArray[Any]:
        """Samples a cubemap in a direction."""
        return self._sample("cube", x, y, z)

    def texCubemapLod(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, level: ArrayLike) -> NDArray[Any]:
        """Samples a cubemap in a direction, at a level of detail."""
        return self._sample("cube", x, y, z, lod=level)

    def texCubemapGrad(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike, dx: Gradient, dy: Gradient
    ) -> NDArray[Any]:
        """Samples a cubemap in a direction, at the level of detail that the gradients give."""
        return self._sample("cube", x, y, z, dx=dx, dy=dy)

    def texCubemapLayered(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, layer: ArrayLike) -> NDArray[Any]:
        """Samples one of several cubemaps in a direction."""
        return self._sample("cube-layered", x, y, z, layer=layer)

    def texCubemapLayeredLod(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike, layer: ArrayLike, level: ArrayLike
    ) -> NDArray[Any]:
        """Samples one of several cubemaps in a direction, at a level of detail."""
        return self._sample("cube-layered", x, y, z, layer=layer, lod=level)

    def texCubemapLayeredGrad(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike, layer: ArrayLike, dx: Gradient, dy: Gradient
    ) -> NDArray[Any]:
        """Samples one of several cubemaps in a direction, at the level of detail that the gradients give."""
        return self._sample("cube-layered", x, y, z, layer=layer, dx=dx, dy=dy)


def _result(native: _native.Texture, operands: Operands) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The dtype and the shape of the results."""
    name, width = native.result(operands)
    return Format.named(name).dtype, operands.shape + ((width,) if width > 1 else ())


def _fetch(native: _native.Texture, operands: Operands) -> NDArray[Any]:
    dtype, shape = _result(native, operands)
    results = np.empty(shape, dtype)
    native.fetch(operands, results.reshape(-1).view(np.uint32))
    # As in NumPy's own functions, a lone result is a scalar.
    return results[()]


def load(path: str | os.PathLike[str], texture: int | None = None, *, threads: int | None = None) -> Texture:
    """Opens a texture of a case file, with the texels and the sampler that the case's last launch finds.

    `texture` counts the case's textures from 0. The default is the one that its first fetch reads.
    """
    # A file that cannot be opened raises Python's own error.
    open(path, "rb").close()
    if texture is not None and texture < 0:
        raise ValueError(f"there is no texture {texture}: they are counted from 0")
    loaded = Texture.__new__(Texture)
    loaded._adopt(_native.load(path, texture), threads)
    return loaded
