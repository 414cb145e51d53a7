"""Convert an executed notebook to the top-level HTML elements, or blocks, of its reading page."""

import re
from collections.abc import Collection, Iterator
from itertools import cycle
from pathlib import PurePosixPath
from typing import Any

from bs4 import BeautifulSoup, Tag
from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert as convert_latex
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from fishcps.support.translation import format_message, join_sentences
from fishcps.tools.site.view_recording import RECORDING_MIME_TYPE

MAX_UNBROKEN_CODE_LENGTH = 24  # shorter inline code is not wrapped
MAX_NARROW_CELL_LENGTH = 30  # on a phone, a table with a longer cell is shown as a list


def _highlight_code(code: str, language: str, _attributes: str = "") -> str:
    return str(highlight(code, get_lexer_by_name(language or "text"), HtmlFormatter(nowrap=True)))


def _render_math(latex: str, options: dict[str, Any]) -> str:
    return str(convert_latex(latex, display="block" if options["display_mode"] else "inline"))


_MARKDOWN = (
    MarkdownIt(options_update={"highlight": _highlight_code, "typographer": True})
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, renderer=_render_math)
)

TEMPLATES = Environment(
    loader=PackageLoader("fishcps.tools.site"), autoescape=True, undefined=StrictUndefined
)
TEMPLATES.globals.update(
    format_message=format_message,
    join_sentences=join_sentences,
    RECORDING_MIME_TYPE=RECORDING_MIME_TYPE,
)
TEMPLATES.filters.update(markdown=_MARKDOWN.render, highlight=_highlight_code)


def render_blocks(notebook: NotebookNode, name: str, page_names: Collection[str]) -> list[Tag]:
    """Return the blocks of the page `name`. A link to a page not in `page_names` becomes text.

    The blocks that answer a Predict box get the class "answer". They extend from the box to the
    end of the first text cell after some code, or to the end of the box's section. A code cell
    with the tag "answer", directly after that text, extends them in the same way.
    """
    blocks: list[Tag] = []
    is_answer = has_code = False
    for cell in notebook.cells:
        if cell.id == "signpost":  # the notebook's navigation and answer key
            continue
        is_question = "fishcps_verdicts" in cell.metadata
        is_answer |= "answer" in cell.metadata.get("tags", [])
        for block in _render_cell(cell, name, page_names):
            if block.name in ("h2", "h3"):  # a section that follows a box directly answers it
                is_answer &= "predict" in blocks[-1].get_attribute_list("class")
            elif is_answer and not is_question:
                block["class"] = " ".join([*block.get_attribute_list("class"), "answer"])
            blocks.append(block)
        is_answer = is_question or (is_answer and (cell.cell_type == "code" or not has_code))
        has_code = cell.cell_type == "code"
    return blocks[1:]  # the first is the notebook's navigation


def _render_cell(cell: NotebookNode, name: str, page_names: Collection[str]) -> Iterator[Tag]:
    macros: Any = TEMPLATES.get_template("cells.html").module
    if cell.cell_type == "code":
        html = macros.render_code_cell(cell, name)
    else:
        html = _MARKDOWN.render(cell.source)
    soup = _parse_html(html)
    if cell.cell_type == "code" and _has_only_imports(cell.source):
        soup.find()["class"].append("imports")  # not shown in a presentation
    if verdicts := cell.metadata.get("fishcps_verdicts"):
        options = [x.decode_contents() for x in soup.select(".fishcps-options > ul > li")]
        soup.select_one(".fishcps-options").decompose()
        soup = _parse_html(macros.render_question(soup.div.decode_contents(), options, verdicts))
    for heading in soup.select("h1, h2, h3"):
        heading["id"] = heading.text.replace(" ", "-")  # as in JupyterLab
    for table in soup.select("table"):
        _adapt_table(table.wrap(soup.new_tag("div", attrs={"class": "scroller"})))
    for code in soup.select(":not(pre) > code"):
        if len(code.text) <= MAX_UNBROKEN_CODE_LENGTH:
            code["class"] = "unbroken"
    for link in soup.select("a[href]:not(.notebook-link)"):
        _rewrite_link(link, page_names)
    yield from soup.find_all(recursive=False)


def _has_only_imports(source: str) -> bool:
    prefixes = ("import ", "from ", "%load_ext ")
    return all(line.startswith(prefixes) for line in source.splitlines() if line)


def _parse_html(html: str) -> Any:
    # An output shows indented source code in <div> elements.
    return BeautifulSoup(html, "html.parser", preserve_whitespace_tags={"pre", "div"})


def _adapt_table(container: Any) -> None:
    """If the table in `container` is too wide for a phone, label each cell with its column."""
    labels, cells = [heading.text for heading in container.select("th")], container.select("td")
    if len(labels) > 2 and any(len(cell.text) > MAX_NARROW_CELL_LENGTH for cell in cells):
        for cell, label in zip(cells, cycle(labels)):
            cell["data-label"] = label


def _rewrite_link(link: Any, page_names: Collection[str]) -> None:
    """Point `link`, which is relative to a notebook, at a reading page or at a file in the Lab."""
    if not (match := re.fullmatch(r"([^:#]+)(#.*)?", link["href"])):
        return
    path = PurePosixPath(match[1])
    if path.suffix != ".ipynb":
        link["href"] = f"../lab/index.html?path={path}"
    elif path.stem in page_names:
        link["href"] = f"{path.stem}.html{match[2] or ''}"
    else:
        link.unwrap()
