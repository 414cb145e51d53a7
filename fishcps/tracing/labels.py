"""Labels: short text for a call, a value or pending work, formatted only when it is read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from inspect import getargs
from operator import itemgetter
from types import CodeType, MappingProxyType
from typing import Any

from fishcps.support.formatting import (
    ATOMIC_TYPES,
    FULL_WIDTH,
    ValueSummary,
    capture_value_summary,
    create_text_summary,
    format_value_summary,
    is_complete_summary,
)
from fishcps.support.text import HOLE, SHORT_WIDTH

type Variables = Mapping[str, Any]
type Field = Callable[[Variables], ValueSummary]  # computes one replacement field of a template
type Aliases = Mapping[str, str]  # the names under which functions are shown

GENERATOR_EXPRESSION_NAME = "<genexpr>"
NO_ALIASES: Aliases = MappingProxyType({})


@dataclass(eq=False)
class LabelTemplate:
    """The text that a family of labels shares, with replacement fields such as {0}."""

    parts: tuple[str, ...]  # the text, or the texts before and after its hole
    fields: Sequence[Field] = ()
    names: Sequence[str] = ()  # the variables that the fields read
    name: str = ""  # of the function, if this is a call
    code: CodeType | None = None
    needs_parentheses: bool = False  # when it is used as an operand
    is_hole_operand: bool = False

    def __post_init__(self) -> None:
        self.text = HOLE.join(self.parts)
        self.only_name = self.names[0] if len(self.names) == 1 else ""
        self._get_key = itemgetter(*self.names) if self.names else lambda variables: ()
        self._is_plain = [*self.fields] == [*map(create_variable_field, self.names)]
        self.labels_by_atoms: dict[Any, Label] = {}  # by the value of `only_name`, or by a tuple
        self._labels_by_summaries: dict[tuple[ValueSummary, ...], Label] = {}

    def capture_label(self, variables: Variables) -> Label:
        """Return the label for `variables` as they are now. Equal labels are one object."""
        if label := self.find_atomic_label(variables):
            return label
        summaries = tuple([field(variables) for field in self.fields])
        return self._labels_by_summaries.setdefault(summaries, Label(self, summaries))

    def find_atomic_label(self, variables: Variables) -> Label | None:
        """Return the label for `variables` if all of `names` are small atoms; otherwise None."""
        try:
            key = self._get_key(variables)
        except KeyError:  # a variable is unbound
            return None
        for atom in (atoms := (key,) if self.only_name else key):
            if type(atom) is not int and type(atom) not in ATOMIC_TYPES:
                return None
        if (label := self.labels_by_atoms.get(key)) is None:
            if tuple(map(capture_value_summary, atoms)) != atoms:  # one is too large to keep
                return None
            label = self.labels_by_atoms[key] = Label(
                self, atoms if self._is_plain else None, atoms
            )
        return label


class Label:
    """A template with the `summaries` of its fields, or with `atoms`: int, str or None values.

    Mutable values are summarized at once. Atoms are immutable, so their fields are computed lazily.
    """

    __slots__ = "_summaries", "_text", "atoms", "template"

    def __init__(
        self,
        template: LabelTemplate,
        summaries: tuple[ValueSummary, ...] | None,
        atoms: tuple[Any, ...] | None = None,
    ) -> None:
        self.template, self._summaries, self.atoms = template, summaries, atoms
        self._text = ""

    @property
    def text(self) -> str:
        self._text = self._text or self.template.text.format(*self.format_fields())
        return self._text

    @property
    def full(self) -> str:
        """The text, with values truncated at FULL_WIDTH instead of SHORT_WIDTH."""
        return self.template.text.format(*self.format_fields(FULL_WIDTH))

    @property
    def name(self) -> str:
        return self.template.name

    @property
    def code(self) -> CodeType | None:
        return self.template.code

    @property
    def is_exact(self) -> bool:
        """True if this is a call, and all calls that share this label have equal arguments."""
        spec = self.code and getargs(self.code)
        has_all_arguments = spec is not None and set(spec.args) <= set(self.template.names)
        return has_all_arguments and all(map(is_complete_summary, self._summaries or ()))

    def get_variables(self) -> dict[str, Any]:
        """Return the variables that were kept as atoms, by name."""
        return dict(zip(self.template.names, self.atoms or (), strict=False))

    def format_fields(self, width: int = SHORT_WIDTH) -> list[str]:
        """Return the text of each replacement field, in about `width` characters."""
        if self._summaries is None:
            variables = self.get_variables()
            self._summaries = tuple([field(variables) for field in self.template.fields])
        return [
            f"{x}" if type(x) is int and 0 <= x < 1_000_000 else format_value_summary(x, width)
            for x in self._summaries
        ]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Label {self.text}>"


@lru_cache(maxsize=4096)
def create_fixed_label(*parts: str) -> Label:
    """Return a label of fixed text. Two `parts` have a hole between them."""
    return Label(LabelTemplate(tuple(map(escape_braces, parts))), ())


def create_value_label(summary: ValueSummary) -> Label:
    """Return the label of the value that `summary` describes."""
    return Label(_VALUE_TEMPLATE, (summary,))


@cache
def create_variable_field(name: str) -> Field:
    """Return the field that shows the variable `name`, or its name if it is unbound."""

    def summarize_variable(variables: Variables) -> ValueSummary:
        try:
            value = variables[name]
        except KeyError:
            return create_text_summary(name)
        return capture_value_summary(value)

    return summarize_variable


def split_around_hole(labels: Iterable[Label]) -> tuple[str, str]:
    """Nest each of `labels` in the hole of the one before; return the text around the last hole."""
    left, right, needs_parentheses = "", "", False
    for label in reversed(list(labels)):
        template = label.template
        before, after, *_ = *(part.format(*label.format_fields()) for part in template.parts), ""
        if needs_parentheses and template.is_hole_operand:
            left, right = f"({left}", f"{right})"
        left, right = before + left, right + after
        needs_parentheses = template.needs_parentheses if before or after else needs_parentheses
    return left, right


def get_display_name(code: CodeType, aliases: Aliases) -> str:
    """Return the name under which `code` is shown, which `aliases` may override."""
    names = {"<lambda>": "λ", GENERATOR_EXPRESSION_NAME: "(… for …)", **aliases}
    return names.get(code.co_name, code.co_name)


def create_call_template(
    code: CodeType, variables: Variables, name: str, k: str | None
) -> LabelTemplate:
    """Return the template for calls of `code`, as in `B(2, 1)`, without functions or `k`."""
    if code.co_name == GENERATOR_EXPRESSION_NAME:
        return LabelTemplate((escape_braces(name),), name=name, code=code)
    spec = getargs(code)
    shown = [x for x in spec.args if x != k and not callable(variables.get(x))]
    names = [x for x in shown if x in spec.args[: code.co_argcount]]
    fields = [create_variable_field(x) for x in names]
    placeholders, receiver = [f"{{{index}}}" for index in range(len(names))], ""
    if names[:1] == ["self"] and "." in code.co_qualname:
        receiver = f"{placeholders.pop(0)}."
        if format_value_summary(fields[0](variables)) == f"{type(variables['self']).__name__}()":
            receiver = ""  # it has no fields to show
    arguments, keywords = ", ".join(placeholders), shown[len(names) :]
    if extra_names := [x for x in (spec.varargs, *keywords, spec.varkw) if x]:
        prefix = ", " * bool(placeholders)
        arguments += f"{{{len(fields)}}}"
        fields.append(partial(_summarize_extras, spec.varargs, keywords, spec.varkw, prefix))
    text = f"{receiver}{escape_braces(name)}({arguments})"
    return LabelTemplate((text,), fields, names + extra_names, name, code)


def escape_braces(text: str) -> str:
    """Return `text` as literal text for `str.format`."""
    return text.replace("{", "{{").replace("}", "}}")


def _summarize_extras(
    varargs: Any, keywords: list[str], varkw: Any, prefix: str, variables: Variables
) -> ValueSummary:
    """Summarize the arguments in `varargs`, in the keyword-only `keywords` and in `varkw`."""
    args, kwargs = variables.get(varargs), variables.get(varkw)  # the frame may have rebound them
    kwargs = {x: variables.get(x) for x in keywords} | (kwargs if type(kwargs) is dict else {})
    parts = [*map(capture_value_summary, args)] if type(args) is tuple else []
    parts += [(f"{x}=", (capture_value_summary(kwargs[x]),), "", "", None) for x in kwargs]
    return prefix * bool(parts), tuple(parts), ", ", "", None


_VALUE_TEMPLATE = LabelTemplate(("{0}",))
