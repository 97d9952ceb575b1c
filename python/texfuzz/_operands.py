"""From arrays of any shape, order and dtype to the flat columns of bits that the model takes."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Column: TypeAlias = NDArray[np.uint32]
# A tuple with an array for each coordinate, or one array with those on its last axis.
Gradient: TypeAlias = ArrayLike | tuple[ArrayLike, ...]
Offset: TypeAlias = Sequence[int] | int | None


class Operands(NamedTuple):
    # That of the arrays, broadcast together.
    shape: tuple[int, ...]
    at: list[Column]
    is_index: bool
    layer: Column | None
    lod: Column | None
    gradients: tuple[list[Column], list[Column]] | None
    component: int | None
    offset: list[int] | None
    threads: int


def floats(name: str, value: ArrayLike) -> NDArray[np.float32]:
    """Rounds as passing a number to a kernel's float parameter does."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False)


def integers(name: str, value: ArrayLike, dtype: DTypeLike = np.int32) -> NDArray[Any]:
    array = np.asarray(value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}; use .astype(numpy.{np.dtype(dtype)})")
    converted = array.astype(dtype, copy=False)
    if not np.can_cast(array.dtype, dtype) and (converted != array).any():
        raise ValueError(f"{name} must fit {converted.dtype}, and {array[converted != array][0]} does not")
    return converted


def bits(array: NDArray[Any]) -> Column:
    return np.require(array, requirements=["C", "A"]).reshape(-1).view(np.uint32)


def _components(name: str, gradient: Gradient, count: int) -> list[NDArray[np.float32]]:
    if isinstance(gradient, tuple):
        return [floats(name, component) for component in gradient]
    array = floats(name, gradient)
    if count == 1:
        return [array]
    if array.shape[-1:] != (count,):
        raise ValueError(
            f"{name} has the shape {array.shape}; "
            f"give a tuple of {count} arrays, or one array with a last axis of {count}"
        )
    return list(np.moveaxis(array, -1, 0))


def gather_operands(
    at: Sequence[ArrayLike],
    is_index: bool,
    layer: ArrayLike | None,
    lod: ArrayLike | None,
    dx: Gradient | None,
    dy: Gradient | None,
    component: int | None,
    offset: Offset,
    threads: int | None,
) -> Operands:
    if (dx is None) != (dy is None):
        raise ValueError("a fetch with gradients needs both dx and dy")
    if component is not None and not 0 <= operator.index(component) <= 3:
        raise ValueError(f"the component to gather is 0 to 3, not {component}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, or None for all cores, not {threads}")
    arrays: dict[str, list[NDArray[Any]]] = {
        "coordinates": [integers("indices", it) if is_index else floats("coordinates", it) for it in at],
        "layer": [] if layer is None else [integers("layers", layer)],
        "lod": [] if lod is None else [floats("levels of detail", lod)],
        "dx": [] if dx is None else _components("dx", dx, len(at)),
        "dy": [] if dy is None else _components("dy", dy, len(at)),
    }
    shapes = {name: [array.shape for array in group] for name, group in arrays.items() if group}
    try:
        shape = np.broadcast_shapes(*(shape for group in shapes.values() for shape in group))
    except ValueError:
        listed = "; ".join(f"{name} {', '.join(map(str, group))}" for name, group in shapes.items())
        raise ValueError(
            f"the operands do not broadcast together: {listed}. For a grid, give x and y[:, None]"
        ) from None
    # The model gives a lone value to every fetch, so that need not be repeated.
    columns = {
        name: [bits(it if it.size == 1 else np.broadcast_to(it, shape)) for it in group]
        for name, group in arrays.items()
    }
    return Operands(
        shape=shape,
        at=columns["coordinates"],
        is_index=is_index,
        layer=next(iter(columns["layer"]), None),
        lod=next(iter(columns["lod"]), None),
        gradients=None if dx is None else (columns["dx"], columns["dy"]),
        component=component,
        offset=None if offset is None else integers("offsets", offset).reshape(-1).tolist(),
        threads=threads or 0,
    )
