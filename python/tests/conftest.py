import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def program(repository):
    """Runs the texfuzz program: the one that TEXFUZZ_PROGRAM names, or else that of `cargo build`."""
    path = os.environ.get("TEXFUZZ_PROGRAM", repository / "target/debug/texfuzz")
    return lambda *arguments: subprocess.run([path, *arguments], capture_output=True, text=True, check=False)
