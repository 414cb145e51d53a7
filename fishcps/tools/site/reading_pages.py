"""Write the reading pages: each lesson as an HTML page whose views play without Python."""

import os
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nbformat import NotebookNode, v4

from fishcps.display import theme
from fishcps.display.frontend import ViewWidget
from fishcps.tools.build.notebooks import execute_notebook
from fishcps.tools.site.page_blocks import TEMPLATES, render_blocks
from fishcps.tools.site.view_recording import ViewRecorder
from fishcps.tracing.recorder import DEFAULT_MAX_STEPS

MAX_SLIDER_STEP_COUNT = 3_000  # enough for B(3, 3). Lesson 00 records every slider position.


def write_reading_pages(
    site: Path,
    notebooks: Mapping[str, NotebookNode],
    solutions: bool,
    language: str = "en",
    editions: Mapping[str, tuple[str, str]] = {},
) -> None:
    """Execute `notebooks`, and write each to `site`/read/NAME.html, where NAME is its key.

    The pages link to worked answers if `solutions`. `language` is the code of their language.
    `editions` maps the code of each other language to its name, and its URL relative to `site`.
    """
    directory = site / "read"
    shutil.copytree(Path(__file__).with_name("assets"), directory / "assets")
    (directory / "assets/widget.js").write_text(str(ViewWidget._esm), encoding="utf-8")
    (directory / "assets/widget.css").write_text(str(ViewWidget._css), encoding="utf-8")
    (recordings := directory.resolve() / "recordings").mkdir()
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:  # each thread waits for a kernel
        list(executor.map(lambda name: _record(notebooks[name], name, recordings), notebooks))

    pages = {name: render_blocks(notebooks[name], name, notebooks) for name in notebooks}
    titles = {name: blocks[0].text for name, blocks in pages.items()}
    for name, blocks in pages.items():
        fields = {"name": name, "blocks": blocks, "titles": titles, "solutions": solutions}
        write_page(site, f"read/{name}.html", "lesson.html", language, editions, **fields)


def _record(notebook: NotebookNode, name: str, directory: Path) -> None:
    """Execute `notebook`, called `name`, in place. Write its views' recordings to `directory`."""
    limit = 2 * DEFAULT_MAX_STEPS if name.startswith("00") else MAX_SLIDER_STEP_COUNT
    setup = (
        f"__import__({ViewRecorder.__module__!r}, fromlist=['ViewRecorder'])"
        f".{ViewRecorder(str(directory), limit)!r}.install(get_ipython())"
    )
    notebook.cells.insert(0, v4.new_code_cell(setup))
    execute_notebook(notebook, name)
    del notebook.cells[0]


def write_page(
    site: Path,
    path: str,
    template: str,
    language: str,
    editions: Mapping[str, tuple[str, str]],
    **fields: object,
) -> None:
    """Render `template` with `fields` to `site`/`path`. See `write_reading_pages` for the rest."""
    root = "../" * path.count("/")
    html = TEMPLATES.get_template(template).render(
        fields, path=path, root=root, language=language, editions=editions, theme=theme
    )
    (site / path).write_text(html, encoding="utf-8")
