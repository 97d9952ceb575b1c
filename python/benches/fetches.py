"""Measures texfuzz's fetches beside SciPy's and PyTorch's interpolation, and prints a Markdown table.

Each library gets the same texels and the same random points, in the arrays that it prefers. A library
that is not installed leaves its column empty.
"""

import argparse
import os
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

import texfuzz

Run = Callable[[], Any]
CORES = len(os.sched_getaffinity(0))


def scipy_run(texels: NDArray[Any], at: NDArray[Any]) -> Run:
    from scipy.ndimage import map_coordinates

    indices = at[::-1].astype(np.float64) - 0.5
    return lambda: map_coordinates(texels, indices, order=1, mode="nearest")


def torch_run(texels: NDArray[Any], at: NDArray[Any], threads: int) -> Run:
    import torch

    # PyTorch shares only a batch among threads, so the points are split into one.
    batch = int(np.gcd(at.shape[1], 64)) if threads > 1 else 1
    image = torch.from_numpy(texels).expand(batch, 1, *texels.shape)
    grid = torch.from_numpy(np.ascontiguousarray(at.T * np.float32(2 / len(texels)) - 1))
    grid = grid.reshape(batch, *[1] * (texels.ndim - 1), -1, texels.ndim)

    def run() -> Any:
        torch.set_num_threads(threads)
        return torch.nn.functional.grid_sample(image, grid, padding_mode="border", align_corners=False)

    return run


def texfuzz_run(texture: texfuzz.Texture, threads: int, at: NDArray[Any], **operands: Any) -> Run:
    def run() -> Any:
        texture.threads = threads
        return texture.fetch(*at, **operands)

    return run


def workloads(points: int) -> dict[str, list[Run | None]]:
    """For each row: texfuzz on one core and on all, SciPy, and PyTorch on one core and on all."""
    random = np.random.default_rng(1)
    unit = random.random((3, points), np.float32)
    rows: dict[str, list[Run | None]] = {}

    def add(name: str, texture: texfuzz.Texture, at: NDArray[Any], **operands: Any) -> None:
        rows[name] = [texfuzz_run(texture, threads, at, **operands) for threads in (1, CORES)]

    for name, size, axes in [("Bilinear, `f32`, 1024²", 1024, 2), ("Trilinear, `f32`, 128³", 128, 3)]:
        texels, at = random.random((size,) * axes, np.float32), unit[:axes] * size
        texture = texfuzz.Texture(texels, filter="linear")
        add(name, texture, at)
        rows[name].append(scipy_run(texels, at) if find_spec("scipy") else None)
        rows[name] += [torch_run(texels, at, it) if find_spec("torch") else None for it in (1, CORES)]
        # They must all do the same work. Weights of 8 bits explain a small difference.
        for run in filter(None, rows[name]):
            np.testing.assert_allclose(np.asarray(run()).reshape(-1), texture.fetch(*at), atol=0.02)

    image, at = random.random((1024, 1024), np.float32), unit[:2] * 1024
    colours = random.integers(256, size=(1024, 1024, 4), dtype=np.uint8)
    add("Point, `f32`, 1024²", texfuzz.Texture(image), at)
    add("Bilinear, `f16`, 1024²", texfuzz.Texture(image.astype(np.float16), filter="linear"), at)
    add("Bilinear, `u8` × 4, 1024²", texfuzz.Texture(colours, 4, filter="linear"), at)
    chain = [image[:: 1 << level, :: 1 << level] for level in range(11)]
    mipmapped = texfuzz.Texture(
        chain, resource="mipmapped", normalized=True, filter="linear", mip_filter="linear", lod_clamp=[0, 10]
    )
    add("Between mip levels, `f32`, 1024²", mipmapped, unit[:2], lod=unit[2] * 10)
    cube = texfuzz.Texture(random.random((6, 512, 512), np.float32), shape="cube", filter="linear")
    add("Cubemap, `f32`, 512²", cube, unit - 0.5)
    return rows


def best_seconds(run: Run, clock: Callable[[], float], repeats: int) -> float:
    def once() -> float:
        start = clock()
        run()
        return clock() - start

    return min(once() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=4_000_000)
    parser.add_argument("--repeats", type=int, default=7, help="the fastest of these runs counts")
    parser.add_argument("--cpu-time", action="store_true", help="for the one-core figures of a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    print(f"| Million fetches a second | texfuzz | On {CORES} cores | SciPy | PyTorch | On {CORES} cores |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, runs in workloads(arguments.points).items():
        seconds = [best_seconds(run, clock, arguments.repeats) if run else None for run in runs]
        cells = [f"{arguments.points / it / 1e6:,.0f}" if it else "" for it in seconds]
        print("|", " | ".join([name, *cells, *[""] * (5 - len(cells))]), "|", flush=True)


if __name__ == "__main__":
    main()
