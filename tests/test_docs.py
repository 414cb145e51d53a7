"""The examples in the reference and the README really run."""

import ast
import re
import runpy
from pathlib import Path

import pytest

import fishcps
from fishcps.support.paths import find_lesson_sources

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", ["docs/reference.md", "docs/recording.md", "docs/views.md", "README.md"]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    text = (ROOT / page).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))


@pytest.mark.parametrize("name", fishcps.__all__)
def test_every_public_name_loads_and_is_in_the_reference(name):
    assert getattr(fishcps, name)
    assert re.search(rf"\b{name}\b", (ROOT / "docs/reference.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("source", find_lesson_sources(), ids=lambda source: source.stem)
def test_every_name_that_a_lesson_imports_is_documented(source):
    pages = [ROOT / "docs" / page for page in ("reference.md", "views.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fishcps"):
            for alias in node.names:
                assert re.search(rf"`[^`\n]*\b{alias.name}\b", manual), alias.name
