"""Splits a lesson's cells into the units that a catalog translates.

Extraction and translation both call these functions, each with its own `Translator`.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from fishcps.homework.lesson_source import LessonCell, read_lesson_cells, render_cell_source
from fishcps.support.translation import (
    Translator,
    contains_word,
    get_language,
    translate_comments,
    translate_python,
    translate_text,
)
from fishcps.tools.build.markdown import unwrap_paragraphs

_COMMENT_MARKERS = {"scheme": ";+", "csharp": "//", "kotlin": "//"}
# A heading's number is part of its prefix, so that its unit is the lesson's or exercise's title.
_MARKDOWN_UNIT_PATTERN = re.compile(
    r"^(?P<fence> *```(?P<syntax>\w*)\n)(?P<code>(?s:.*?))(?P<end>\n *```)$|^\$\$[^$]+\$\$$"
    r"|^(?P<prefix> *(?:#+ (?:\d+\.\d+ |\d+ · )?|[-*>] |\d+\. )*)(?P<text>.+)",
    re.MULTILINE,
)


def translate_cells(
    source: Path, solved: bool, translate: Translator = translate_text
) -> Iterator[tuple[LessonCell, str]]:
    """Yield each cell of the lesson `source` with its translated text: a stub, unless `solved`."""
    is_exercise = False  # checks compare strings, so the exercises' strings stay in English
    for cell in read_lesson_cells(source):
        if cell.cell_type == "markdown":
            is_exercise |= bool(re.search(r"(?m)^## Exercises$", cell.source))
            yield cell, translate_markdown(unwrap_paragraphs(cell.source), translate)
        elif (text := render_cell_source(cell.source, solved)).startswith("%%amb"):
            yield cell, translate_comments(text, _COMMENT_MARKERS["scheme"], translate)
        else:
            text = text if is_exercise or cell.nbgrader else _translate_strings(text, translate)
            yield cell, translate_python(text, translate)


def translate_markdown(text: str, translate: Translator = translate_text) -> str:
    """Translate each line and fenced block of `text`, whose paragraphs are unwrapped."""

    def replace_unit(match: re.Match[str]) -> str:
        if (line := match["text"]) and contains_word(line):
            translated = translate(line, "markdown")
            return match["prefix"] + (line if translated == line else _tag_emphasis(translated))
        if not (code := match["code"]):
            return match[0]
        if match["syntax"] == "python":
            code = translate_python(code, translate)
        elif marker := _COMMENT_MARKERS.get(match["syntax"]):
            code = translate_comments(code, marker, translate)
        elif re.search(r"[a-z]{2,} [a-z]", code):
            code = translate(code, "block")
        return match["fence"] + code + match["end"]

    return _MARKDOWN_UNIT_PATTERN.sub(replace_unit, text)


def translate_anchors(text: str, source: Path) -> str:
    """Point the links in `text`, which is in the lesson `source`, at the translated headings."""

    def create_anchor(heading: str) -> str:
        return heading.lstrip("# ").replace("`", "").replace(" ", "-")

    def replace_anchor(link: re.Match[str]) -> str:
        target = source.with_stem(link["stem"] or source.stem)
        for heading in re.findall(r"(?m)^# (#+ .+)", target.read_text(encoding="utf-8")):
            if create_anchor(heading) == link["anchor"]:
                return link["start"] + create_anchor(translate_markdown(heading))
        return link[0]

    pattern = r"(?P<start>\]\((?:(?P<stem>\d\d-[\w-]+)\.ipynb)?#)(?P<anchor>(?:[^()]|\(.*?\))+)"
    return text if get_language() == "en" else re.sub(pattern, replace_anchor, text)


def _tag_emphasis(text: str) -> str:
    """Use HTML for emphasis in `text` that has punctuation inside and a letter outside one end.

    CommonMark leaves such asterisks as they are, and Japanese has no spaces to put beside them.
    """

    def replace_emphasis(match: re.Match[str]) -> str:
        if not (stars := match["stars"]):
            return match[0]
        inner = _tag_emphasis(match["inner"])
        edges = text[: match.start()][-1:] + inner[0], text[match.end() :][:1] + inner[-1]
        tag = "strong" if stars == "**" else "em"
        needs_tag = any(re.fullmatch(r"\w\W", edge) for edge in edges)
        return f"<{tag}>{inner}</{tag}>" if needs_tag else stars + inner + stars

    emphasis = r"(?P<stars>\*\*?)(?![\s*])(?P<inner>(?:`[^`]*`|[^`])+?)(?<!\s)(?P=stars)"
    return re.sub(rf"`[^`]*`|\$[^$]+\$|\\\*|{emphasis}", replace_emphasis, text)


def _translate_strings(source: str, translate: Translator) -> str:
    """Translate the string literals of `source` that are shown. A unit includes its quotes."""
    lines = [line.encode() for line in source.split("\n")]  # the AST's columns count bytes
    length_changes = [0] * len(lines)
    nodes = _find_shown_strings(ast.parse(re.sub(r"(?m)^%", "#", source)))
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        index = node.lineno - 1
        line, change = lines[index], length_changes[index]
        start, end = node.col_offset + change, (node.end_col_offset or 0) + change
        translated = translate(line[start:end].decode(), "string").encode()
        lines[index] = line[:start] + translated + line[end:]
        length_changes[index] += len(translated) - (end - start)
    return b"\n".join(lines).decode()


def _find_shown_strings(node: ast.AST, is_shown: bool = False) -> Iterator[ast.expr]:
    """Yield the one-line literals in `node` that are phrases, titles, printed or table headings."""
    match node:
        case ast.Expr(ast.Constant()):
            pass  # a docstring
        case ast.Constant(str()) | ast.JoinedStr() if node.lineno == node.end_lineno:
            text = ast.unparse(node).lstrip("f")[1:-1]
            is_phrase = re.search(r"^[A-Z][a-z]+$|[a-z]{2} | [a-z]{2}", text)
            if (is_shown or is_phrase) and contains_word(text) and not text.startswith("("):
                yield node
        case ast.Call(ast.Name("print" | "table" as name), arguments):
            for index, argument in enumerate(arguments):
                yield from _find_shown_strings(argument, name == "print" or index == 0)
        case _ if not isinstance(node, ast.JoinedStr):
            for child in ast.iter_child_nodes(node):
                yield from _find_shown_strings(child, is_shown and isinstance(node, ast.List))
