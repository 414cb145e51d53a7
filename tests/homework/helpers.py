"""Shared by the checker's tests: running cells, and getting verdicts."""

import linecache
from html.parser import HTMLParser
from textwrap import dedent

from fishcps.homework.catalog import find_entry
from fishcps.homework.checker import check_answers


def run_cells(*sources):
    """Run `sources` as the cells of a notebook, and return its globals."""
    namespace = {"__name__": "__main__"}
    for source in map(dedent, sources):
        filename = f"<cell {hash(source)}>"
        linecache.cache[filename] = len(source), None, source.splitlines(True), filename
        exec(compile(source, filename, "exec"), namespace)
    return namespace


def get_verdict(exercise, *answers):
    """Check `answers` to `exercise`, an entry or its name. Fail if a diagnostic raises."""
    entry = find_entry(exercise) if isinstance(exercise, str) else exercise
    verdict = check_answers(entry, *answers)
    assert verdict.diagnostic_errors == []
    return verdict


def check_cells(exercise, *sources):
    """Run `sources`, then the check cell of `exercise`, and return the verdict."""
    return eval(find_entry(exercise).check, {**run_cells(*sources), "check": get_verdict})


def power(b, n):
    return b * power(b, n - 1) if n else 1


def stub(*args):
    raise NotImplementedError()


class ParsedHtml(HTMLParser):
    """The `text` of the HTML of `card`, and the attributes of its `tags` by name."""

    def __init__(self, card):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(card._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags[tag] = dict(attrs)

    def handle_data(self, data):
        self.text += data
