"""A lesson's Markdown: unwrapped paragraphs, Predict boxes, and links to the other lessons."""

import re
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from fishcps.display.theme import STACK, make_translucent
from fishcps.support.paths import (
    GLOSSARY_FILENAME,
    CourseError,
    find_lesson_sources,
    get_notebook_path,
    read_lesson_heading,
)
from fishcps.support.translation import format_message

_MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)
_BOX_STYLE = (  # inline styles are all that JupyterLab's sanitiser keeps
    f"border: 1px solid {make_translucent(STACK, 0.45)}; border-left: 4px solid {STACK}; "
    "border-radius: 6px; padding: 12px 16px; margin: 4px 0"
)
_GAP_LINE_COUNT = (
    24  # blank lines under a box, for viewers in which no extension hides what follows
)


def unwrap_paragraphs(text: str) -> str:
    """Put each paragraph of `text` on one line: some viewers break lines where the source does."""
    lines = text.split("\n")
    for token in reversed(_MARKDOWN.parse(text)):
        if token.type == "inline" and token.map and not re.search(r"(\\|  )\n", token.content):
            first = token.map[0]
            rest = [line.strip() for line in token.content.split("\n")[1:]]
            lines[first : first + 1 + len(rest)] = [" ".join([lines[first], *rest])]
    return "\n".join(lines)


class PredictQuestion:
    """A question and its `- [x] Option :: Why` lines.

    The box holds no verdict, so that neither its source nor any viewer can give one away. The
    extension shows the `verdicts`; without it, the reader finds the `answer` at the lesson's end.
    """

    def __init__(self, number: int, text: str) -> None:
        question, *parts = re.split(r"^- \[([ x])\] ", text, flags=re.MULTILINE)
        marks = parts[::2]
        if marks.count("x") != 1 or len(marks) < 2:
            raise CourseError(f"A question needs two or more options, one marked [x]: {question}")
        options, title = [], format_message("Predict {number}", number=number)
        self.verdicts: list[dict[str, Any]] = []
        for letter, mark, part in zip(ascii_uppercase, marks, parts[1::2], strict=False):
            option, _, explanation = (
                re.sub(r"^  ", "", part, flags=re.MULTILINE).strip().partition(" :: ")
            )
            if not explanation:
                raise CourseError(f"An option needs ' :: ' and then its explanation: {option}")
            options.append(f"- **{letter}**&ensp;{option}")
            verdict = format_message("✓ Right.") if mark == "x" else format_message("✗ Not quite.")
            self.verdicts.append({"right": mark == "x", "text": f"**{verdict}** {explanation}"})
            if mark == "x":
                self.answer = f"**{title}: {letter}.** {explanation}"
        advice = format_message(
            "Scroll on when you have decided. The answer is at the end of the lesson."
        )
        self.box = "\n\n".join(
            [
                f'<div style="{_BOX_STYLE}">',
                f"**{title}** · *{format_message('decide before you read on')}*",
                question.strip(),
                '<div class="fishcps-options">',
                "\n".join(options),
                '</div>\n</div>\n<div class="fishcps-gap"><i>'
                f"{advice}</i>{'<br>' * _GAP_LINE_COUNT}</div>",
            ]
        )


def render_answer_key(questions: list[PredictQuestion]) -> str:
    """Return the collapsed list of answers to `questions`, for the end of a lesson."""
    summary = f"<details><summary>{format_message('Answers to the Predict boxes')}</summary>"
    return "\n\n".join([summary, *(question.answer for question in questions), "</details>"])


def render_navigation(source: Path) -> str:
    """Return the links from the lesson `source` to the map, the glossary and its neighbours."""
    sources = find_lesson_sources(notebooks=source.parents[1])
    index = sources.index(source)
    previous_links = [f"← {_render_link(x)}" for x in sources[:index][-1:]]
    next_links = [f"{_render_link(x)} →" for x in sources[index + 1 :][:1]]
    glossary_link = f"[{format_message('Glossary')}]({GLOSSARY_FILENAME})"
    return " &emsp; ".join([*previous_links, render_map_link(), glossary_link, *next_links])


def render_map_link() -> str:
    """Return the link to the map of the course, with the English heading as its anchor."""
    return f"[{format_message('The map')}](00-start-here.ipynb#The-map)"


def _render_link(source: Path) -> str:
    number, separator, title = read_lesson_heading(source).rpartition(" · ")
    return f"[{number}{separator}{format_message(title)}]({get_notebook_path(source).name})"
