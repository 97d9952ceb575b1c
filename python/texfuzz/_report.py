"""What `Texture.check` found."""

from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


class Report:
    """Which of a kernel's results are wrong, and why.

    It is false if any result is wrong, or if none could be judged. It prints the first wrong ones, with
    what `texfuzz explain` says of them.
    """

    expected: NDArray[Any]
    """What Hopper returns for every fetch."""
    wrong: NDArray[np.bool_]
    """For every fetch, whether its result is wrong."""
    exact: int
    """How many results have Hopper's bits."""
    allowed: int
    """How many others the profile allows."""
    unchecked: int
    """How many others were not judged, since nothing is promised or a known deviation applies."""

    def __init__(self, native: _native.Report, fetches: tuple[int, ...], got: NDArray[Any]) -> None:
        self._native = native
        self.expected = native.expected().view(got.dtype).reshape(got.shape)
        self.wrong = np.zeros(fetches, np.bool_)
        self.wrong.reshape(-1)[native.wrong()] = True
        self.exact, self.allowed, self.unchecked = native.counts()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the texture and its first 256 wrong fetches as a case, for `minimize` and `export`."""
        self._native.save(path)

    def __bool__(self) -> bool:
        return self._native.passed()

    @cached_property
    def _text(self) -> str:
        return self._native.describe(self.wrong.shape)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<texfuzz.Report: {self._native.headline()}>"
