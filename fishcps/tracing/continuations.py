"""Measuring a live continuation: a chain of closures or of records, or a list of records."""

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from fishcps.analysis.source import NoSource, find_definition
from fishcps.analysis.tail_calls import find_tail_calls
from fishcps.tracing.closure_labels import create_closure_template
from fishcps.tracing.labels import (
    GENERATOR_EXPRESSION_NAME,
    NO_ALIASES,
    Aliases,
    Label,
    LabelTemplate,
    Variables,
)
from fishcps.tracing.record_labels import create_record_label, is_record
from fishcps.tracing.trace import EMPTY_STACK_INDEX, Blocks

CONTINUATION_NAMES = ("k", "cont", "continuation")


def get_parameter_names(code: CodeType | None) -> tuple[str, ...]:
    """Return the names of the parameters of `code`, without *args and **kwargs."""
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()


def find_continuation_parameter(code: CodeType, variables: Variables) -> str | None:
    """Return the parameter of `code` that holds a continuation, by the rules in recording.md."""
    called, awaited, builds_records = _analyze_calls(code)
    if code.co_name in awaited:
        return None
    names = reversed(get_parameter_names(code))
    for name in sorted(names, key=lambda name: name not in CONTINUATION_NAMES):
        value, is_usual_name = variables.get(name), name in CONTINUATION_NAMES
        if callable(value):
            is_continuation = name not in awaited and (is_usual_name or _is_captured(code, name))
        else:
            holds_records = is_record(value) or type(value) is list and code.co_name not in called
            is_continuation = is_usual_name and builds_records and holds_records
        if is_continuation:
            return name
    return None


class ContinuationTracker:
    """Adds a continuation to `blocks` at each step, visiting only the part that is new."""

    def __init__(
        self,
        blocks: Blocks,
        create_label: Callable[[Any], Label] = create_record_label,
        aliases: Aliases = NO_ALIASES,
    ) -> None:
        self._push, self._create_label, self._aliases = blocks.push, create_label, aliases
        self._links: list[Any] = []  # at the last step, oldest first; this keeps their ids unique
        self._list_tops = [EMPTY_STACK_INDEX]  # item i is the top block of the first i records
        self._chain_tops: dict[int, int] = {}  # by the id of a link
        self._templates: dict[CodeType, LabelTemplate] = {}

    def measure(self, k: Any, name: str) -> int:
        """Return the top block of the continuation `k`, which is passed in parameters `name`."""
        if type(k) is not list:
            return self._chain_tops.get(id(k)) or self._push_chain(k, name)
        records, tops = self._links, self._list_tops
        shared_count, length = len(records), len(k)
        while shared_count > length or shared_count and records[-1] is not k[shared_count - 1]:
            records.pop()
            tops.pop()
            shared_count -= 1
        while shared_count < length:
            records.append(k[shared_count])
            tops.append(self._push(self._create_label(k[shared_count]), tops[-1]))
            shared_count += 1
        return tops[-1]

    def _push_chain(self, k: Any, name: str) -> int:
        tops, chain = self._chain_tops, self._links
        new_links = []
        while id(k) not in tops and (link := self.read_link(k, name)):
            new_links.append((k, link[0]))
            tops[id(k)], k = EMPTY_STACK_INDEX, link[1]  # provisional, so that a cycle ends
        while chain and chain[-1] is not k:
            tops.pop(id(chain.pop()), None)
        top = tops.get(id(k), EMPTY_STACK_INDEX)
        while new_links:
            k, label = new_links.pop()
            top = tops[id(k)] = self._push(label, top)
            chain.append(k)
        return top

    def read_link(self, k: Any, name: str) -> tuple[Label, Any] | None:
        """Return the label of `k` and the continuation after it, or None if `k` is the last."""
        if type(k) is not FunctionType:
            return (self._create_label(k), k[-1]) if is_record(k) and is_record(k[-1]) else None
        code, variables = k.__code__, _get_captured_variables(k)
        following = variables[name] if name in variables else _find_next_closure(variables)
        if following is None:
            return None
        if (template := self._templates.get(code)) is None:
            template = create_closure_template(code, variables, self._aliases)
            self._templates[code] = template
        return template.capture_label(variables), following


@lru_cache(maxsize=256)
def _analyze_calls(code: CodeType) -> tuple[set[str], set[str], bool]:
    """Return the names that `code` calls, those that it waits for, and if it builds a record."""
    nodes = []
    with suppress(NoSource):
        nodes = list(ast.walk(find_definition(code)))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]
    tail_calls = {call for function in functions for call in find_tail_calls(function)}
    calls = {
        node: getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        for node in nodes
        if isinstance(node, ast.Call)
    }
    tags = (node.elts[0] for node in nodes if isinstance(node, ast.Tuple) and node.elts)
    builds_records = any(isinstance(tag, ast.Constant) and type(tag.value) is str for tag in tags)
    return set(calls.values()), {calls[call] for call in calls.keys() - tail_calls}, builds_records


def _is_captured(code: CodeType, name: str) -> bool:
    """Return True if `code` creates a one-argument closure that captures `name`."""
    return any(
        isinstance(inner, CodeType)
        and inner.co_argcount == 1
        and inner.co_name != GENERATOR_EXPRESSION_NAME
        and name in inner.co_freevars
        for inner in code.co_consts
    )


def _get_captured_variables(closure: FunctionType) -> dict[str, Any]:
    code, variables = closure.__code__, {}
    for name, cell in zip(code.co_freevars, closure.__closure__ or (), strict=True):
        try:
            variables[name] = cell.cell_contents
        except ValueError:  # it is unbound
            continue
    if closure.__defaults__:  # lambda v, k=k: ...
        names = reversed(code.co_varnames[: code.co_argcount])
        variables.update(zip(names, reversed(closure.__defaults__), strict=False))
    return variables


def _find_next_closure(variables: Variables) -> Any:
    """Return the continuation among a closure's `variables`, where it has another name."""
    closures = [
        value
        for name, value in variables.items()
        if type(value) is FunctionType
        and (name in CONTINUATION_NAMES or value.__closure__ and value.__code__.co_argcount == 1)
    ]
    return closures[-1] if closures else None
