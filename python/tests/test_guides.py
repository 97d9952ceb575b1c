"""Runs the Python in the manual. A block is a session at the prompt, or else a file of tests."""

import doctest
import re
import runpy
from importlib.util import find_spec

import pytest

import texfuzz


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} block"
    return "\n".join(found)


def run_session(text):
    session = doctest.DocTestParser().get_doctest(text, {}, "session", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(session)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_session_prints_what_its_page_shows(page, repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crash-repros").symlink_to(repository / "crash-repros")
    run_session(blocks(repository / page, "pycon"))


def test_the_example_of_the_package():
    run_session(texfuzz.__doc__)


@pytest.mark.skipif(not find_spec("cupy"), reason="needs CuPy and a Hopper GPU")
@pytest.mark.parametrize("shape", [(1024, 1024), (128, 128, 128)])
def test_gpu_the_guides_test_of_a_cupy_kernel(shape, repository, tmp_path):
    path = tmp_path / "guide.py"
    path.write_text(blocks(repository / "docs/test-a-kernel.md", "python"))
    runpy.run_path(path)["test_a_million_fetches"](shape)
