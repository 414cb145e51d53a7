"""Record the tree that a search explores, by intercepting each call that the trampoline makes.

The evaluator is not modified. Each node corresponds to a call that it made, and each
FailureContinuation to a failure continuation that it held.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from inspect import getclosurevars
from itertools import islice
from types import FunctionType
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from fishcps.amb.data import AmbError, SourceForm, format_short
from fishcps.amb.evaluator import assign_variable, find_pending_undo, try_choice, undo_assignment
from fishcps.amb.session import PRELUDE_ORIGIN, Session, end_search, return_value
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message, mark_message
from fishcps.support.validation import validate_natural_number
from fishcps.trampoline import Bounce

MAX_TREE_STEPS = 500_000
MAX_EVENTS = 20_000
MAX_VARIABLES = 4
LABEL_WIDTH = 40

# The key says whether the choice is a retry, and whether it is the last one.
_CHOICE_CAPTIONS = {
    (False, False): mark_message("{expression} tries {choice}."),
    (False, True): mark_message("{expression} tries {choice}, its last choice."),
    (True, False): mark_message("The search goes back to {expression}, which tries {choice}."),
    (True, True): mark_message(
        "The search goes back to {expression}, which tries {choice}, its last choice."
    ),
}


@dataclass(eq=False, repr=False, slots=True)
class SearchNode:
    """A node of the search tree. If its children are of the kind "try", it is a choice point."""

    kind: Literal["start", "try", "assign", "dead end", "answer"]
    label: str
    parent: SearchNode | None
    created_event_index: int  # an index into the list of events
    children: list[SearchNode] = field(default_factory=list)
    choice_name: str = ""  # the variable or operator of its choice point
    undone_event_index: int | None = None  # the index of the event that undid its assignment
    dead_end_count: int = 0  # in this subtree
    answer_count: int = 0  # in this subtree


@dataclass(eq=False, repr=False, slots=True)
class FailureContinuation:
    """One entry in the linked stack of failure continuations."""

    kind: Literal["retry", "undo"]
    text: str
    node: SearchNode
    below: FailureContinuation | None
    height: int


@dataclass(eq=False, repr=False, slots=True)
class SearchEvent:
    """One event of a search, and the state directly after it."""

    kind: str  # a kind of node, or "undo", "run out", "end" or "stopped"
    caption: str
    node: SearchNode  # the node at which it occurred
    newest_node: SearchNode
    top_continuation: FailureContinuation | None
    variables: dict[tuple[int, str], str]  # "name = value", by (id(env), name)
    dead_end_count: int
    answer_count: int
    error: AmbError | None = None  # the error that stopped the search


class _PendingChoice(NamedTuple):
    """A choice that is being evaluated. Its node is added later, to be labelled with its value."""

    source: str
    succeed: Any
    is_last: bool


def record_search(
    program: list[Any], session: Session, first: int | None = None, max_steps: int = MAX_TREE_STEPS
) -> list[SearchEvent]:
    """Return the events of the search for the `first` values of `program`, or for all if None."""
    max_values = None if first is None else validate_natural_number(first, "first")
    recorder, search = _SearchRecorder(), session.start_search(program, max_steps)
    search.bounce_hook, session.current_search = recorder.record_bounce, None
    try:
        for _ in islice(search, max_values):
            pass
    except OutOfSteps as error:
        recorder.add_event("stopped", str(error))
    except AmbError as error:
        recorder.add_choice_node()
        caption = format_message("An error ends the search. {error}", error=error)
        recorder.add_event("stopped", caption, error)
    else:
        if recorder.events[-1].kind != "end":  # try-again can continue it, without recording
            search.bounce_hook, session.current_search = None, search
    for node in reversed(recorder.nodes):
        if node.parent:
            node.parent.dead_end_count += node.dead_end_count
            node.parent.answer_count += node.answer_count
    return recorder.events


class _SearchRecorder:
    def __init__(self) -> None:
        self.current_node = SearchNode("start", format_message("start"), None, 0)
        self.nodes = [self.current_node]
        self.events: list[SearchEvent] = []
        self.event_counts: Counter[str] = Counter()  # by kind
        self.fail: Any = end_search  # the failure continuation at the latest event
        self.pending_choice: _PendingChoice | None = None
        self.latest_require: tuple[Any, Any] = None, None  # its form and its `succeed`
        self.variables: dict[tuple[int, str], str] = {}
        self.environments: list[Any] = []  # kept alive, so that their ids stay unique
        self.assignments_by_undo: dict[Any, list[SearchNode]] = {}
        self.get_form = cache(lambda code: getclosurevars(code).nonlocals.get("form"))
        self.names_by_succeed: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self.forms_by_succeed: WeakKeyDictionary[Any, SourceForm] = WeakKeyDictionary()
        self.entries_by_fail: WeakKeyDictionary[Any, FailureContinuation] = WeakKeyDictionary()
        self.add_event("start", format_message("Nothing has been chosen yet."))

    def record_bounce(self, callee: Any, args: tuple[Any, ...]) -> Bounce:
        """Call `callee(*args)` for the trampoline, and record the events of that call."""
        if len(self.events) >= MAX_EVENTS - 1:
            template = mark_message("The recording stopped at its limit of {limit:,} events.")
            raise OutOfSteps(format_message(template, limit=MAX_EVENTS))
        function, args = (callee.func, callee.args) if type(callee) is partial else (callee, args)
        if self.pending_choice and function is self.pending_choice.succeed:
            self.add_choice_node(format_short(args[0], LABEL_WIDTH))
        elif type(function) is FunctionType and len(args) == 3:
            self.record_evaluation(function, succeed=args[1])
        result: Any = function(*args)
        if callee is try_choice:
            self.record_amb(result, *args)
        elif function is try_choice:  # a retry
            self.current_node, self.latest_require = self.entries_by_fail[callee].node, (None, None)
            self.record_choice(result, *args)
        elif function is assign_variable:
            self.record_assignment(result, *args)
        elif function is undo_assignment:
            self.record_undo(callee, *args)
        elif function is return_value:
            self.record_answer(*args)
        elif function is end_search:
            self.current_node, self.fail = self.nodes[0], end_search
            caption = format_message(
                "Only the last failure continuation is left, so there are no more values."
            )
            self.add_event("end", caption)
        return (self.record_bounce, result) if type(result) is tuple else result

    def record_evaluation(self, code: Any, succeed: Any) -> None:
        """Associate `succeed` with the first form that is evaluated with it."""
        if form := self.get_form(code):
            self.names_by_succeed.setdefault(succeed, form.binding_name)
            if form.car == "require":
                self.latest_require = form, succeed
            if form.car not in ("let", "let*", "letrec"):
                self.forms_by_succeed.setdefault(succeed, form)

    def record_amb(self, result: Any, *args: Any) -> None:
        """Record the first evaluation of an amb, where `result` is `try_choice(*args)`."""
        form, choices, _, _, succeed, fail = args
        # An amb that is the last choice of another, as in an-element-of, shares its choice point.
        outer = self.pending_choice
        is_nested = outer and outer.is_last and outer.succeed is succeed and self.fail is fail
        if is_nested and not choices and self.current_node.children:
            self.pending_choice = None
            template = mark_message("{expression} has no more choices, so it fails.")
            expression = format_short(self.forms_by_succeed[succeed], 44)
            self.add_event("run out", format_message(template, expression=expression))
        elif choices:
            if not is_nested:
                self.add_choice_node()
                self.current_node.choice_name = self.names_by_succeed.get(succeed) or format_short(
                    self.forms_by_succeed[succeed].car, 20
                )
            self.record_choice(result, *args)
        else:
            self.add_choice_node()
            failed_form = self.latest_require[0] if self.latest_require[1] is succeed else form
            if failed_form.origin is PRELUDE_ORIGIN:
                failed_form = self.forms_by_succeed[succeed]
            expression = format_short(failed_form, 90)
            caption = format_message("Dead end: {expression} fails.", expression=expression)
            self.add_node("dead end", "", caption, fail).dead_end_count = 1

    def record_choice(self, result: Any, *args: Any) -> None:
        """Record that one choice is being tried, where `result` is `try_choice(*args)`."""
        form, _, index, _, succeed, previous_fail = args
        self.fail = result[1][-1]
        choices = reduce(lambda pair, _: pair.cdr, range(index), form.cdr)
        source = (
            format_message("choice {number}", number=index + 1)
            if form.car == "ramb"
            else format_short(choices.car, LABEL_WIDTH)
        )
        self.pending_choice = _PendingChoice(source, succeed, self.fail is previous_fail)
        if self.fail is not previous_fail:
            text = _format_retry(self.current_node.choice_name, form.car, choices.cdr)
            self.push_continuation("retry", text, previous_fail)

    def add_choice_node(self, value: str = "") -> None:
        """Add the node of the pending choice, if there is one, labelled `value` or its source."""
        if choice := self.pending_choice:
            self.pending_choice, label = None, value or choice.source
            template = _CHOICE_CAPTIONS[bool(self.current_node.children), choice.is_last]
            expression = format_short(self.forms_by_succeed[choice.succeed], 44)
            caption = format_message(template, expression=expression, choice=label)
            self.add_node("try", label, caption, self.fail)

    def record_assignment(self, result: Any, *args: Any) -> None:
        """Record an assignment, where `result` is `assign_variable(*args)`."""
        (env, name, _, is_permanent, _, previous_fail), fail = args, result[1][-1]
        self.add_choice_node()
        value = self.update_variable(env, name)
        if is_permanent:
            template = mark_message("{name} becomes {value}. permanent-set! creates no undo.")
        elif fail is previous_fail:
            template = mark_message("{name} becomes {value}. Its undo is already on the pile.")
        else:
            template = mark_message("{name} becomes {value}. An undo goes on the pile.")
        caption = format_message(template, name=name, value=value)
        node = self.add_node("assign", f"{name} ← {value}", caption, fail)
        if fail is not previous_fail:
            old_value = format_short(fail.args[2], LABEL_WIDTH)
            text = format_message("{name} back to {value}", name=name, value=old_value)
            self.events[-1].top_continuation = self.push_continuation("undo", text, previous_fail)
        if not is_permanent:
            self.assignments_by_undo.setdefault(find_pending_undo(fail, env, name), []).append(node)

    def record_undo(self, undo: Any, env: Any, name: str, old_value: Any, fail: Any) -> None:
        for node in self.assignments_by_undo.pop(undo):
            node.undone_event_index = len(self.events)
        self.current_node, self.fail = self.entries_by_fail[undo].node, fail
        template = mark_message("Backtracking restores {name} to {value}.")
        value = self.update_variable(env, name)
        self.add_event("undo", format_message(template, name=name, value=value))

    def record_answer(self, value: Any, fail: Any) -> None:
        self.add_choice_node()
        caption = format_message(
            "Answer {number:,} is {value}. To find another, the search fails on purpose.",
            number=self.event_counts["answer"] + 1,
            value=format_short(value, 120),
        )
        self.add_node("answer", format_short(value, LABEL_WIDTH), caption, fail).answer_count = 1

    def update_variable(self, env: Any, name: str) -> str:
        """Update the listed value of `env[name]`, and return that value as text."""
        value = format_short(env[name], LABEL_WIDTH)
        self.environments.append(env)
        variables = self.variables | {(id(env), name): f"{name} = {value}"}
        self.variables = dict(list(variables.items())[-MAX_VARIABLES:])
        return value

    def push_continuation(
        self, kind: Literal["retry", "undo"], text: str, previous_fail: Any
    ) -> FailureContinuation:
        """Create the entry for `self.fail`, on top of the entry for `previous_fail`."""
        below = self.entries_by_fail.get(previous_fail)
        entry = FailureContinuation(
            kind, text, self.current_node, below, below.height + 1 if below else 1
        )
        return self.entries_by_fail.setdefault(self.fail, entry)

    def add_node(self, kind: Any, label: str, caption: str, fail: Any) -> SearchNode:
        """Add a child of the current node, and its event, whose failure continuation is `fail`."""
        node = SearchNode(kind, label, self.current_node, len(self.events))
        self.current_node.children.append(node)
        self.nodes.append(node)
        self.current_node, self.fail = node, fail
        self.add_event(kind, caption)
        return node

    def add_event(self, kind: str, caption: str, error: AmbError | None = None) -> None:
        self.event_counts[kind] += 1
        state = self.current_node, self.nodes[-1], self.entries_by_fail.get(self.fail)
        counts = self.event_counts["dead end"], self.event_counts["answer"]
        self.events.append(SearchEvent(kind, caption, *state, self.variables, *counts, error))


def _format_retry(name: str, keyword: str, choices: Any) -> str:
    """Return the label of the retry for `name`, whose form `keyword` has `choices` left."""
    if keyword == "if-fail":
        return format_message("{name}: try the fallback", name=name)
    if keyword == "ramb" or (type(choices.car) is SourceForm and choices.car.car != "quote"):
        return format_message("{name}: try the rest", name=name)
    text = format_short(choices, LABEL_WIDTH)[1:].removesuffix(")")
    return format_message("{name}: try {choices}", name=name, choices=text)
