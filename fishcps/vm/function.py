"""A VM function, which a program builds at run time by emitting one instruction at a time."""

import operator
from difflib import get_close_matches
from typing import Any, Self

from fishcps.magnitude import make_printable
from fishcps.support.formatting import format_short_repr
from fishcps.support.resource_limits import MAX_STEPS
from fishcps.support.translation import format_message, format_plural, mark_message
from fishcps.vm.instructions import OPCODES, Instruction, Routine
from fishcps.vm.machine import MAX_DEPTH, Machine
from fishcps.vm.verifier import verify

_OPERAND_ERRORS = {
    "none": mark_message("{op} takes no operand, but was given {value}."),
    "integer": mark_message("{op} needs an integer as its operand, not {value}."),
    "count": mark_message("{op} needs a number of arguments as its operand, not {value}."),
    "label": mark_message("{op} needs the name of a label as its operand, not {value}."),
    "parameter": mark_message("{op} needs the name of a parameter as its operand, not {value}."),
    "function": mark_message(
        "{op} needs a vm.Function as its operand, not {value}. Pass the object, without quotes."
    ),
}


class DuplicateLabelError(ValueError):
    """A function already has a label of this name."""


class Function(Routine):
    """`Function("fact", "n")` has a name and parameters, but no code. Emit code, then call it."""

    def __init__(self, name: str, *parameters: str) -> None:
        self.name, self.parameters = _validate_name(name), tuple(map(_validate_name, parameters))
        self.code, self.labels = [], {}
        if len(set(parameters)) < len(parameters):
            raise ValueError(
                format_message(
                    "{function} has two parameters with the same name.", function=self.signature
                )
            )

    def emit(self, op: str, operand: Any = None) -> Self:
        """Append the instruction `op` with `operand`. Return this function, for chaining."""
        if _validate_name(op) not in OPCODES:
            sentences = [
                format_message("There is no instruction {op!r}.", op=op),
                *(
                    format_message("Did you mean {similar!r}?", similar=similar)
                    for similar in get_close_matches(op, OPCODES, 1)
                ),
                format_message("These are the instructions: {names}", names=" ".join(OPCODES)),
            ]
            raise ValueError(" ".join(sentences))
        self.code.append(Instruction(op, self._validate_operand(op, operand)))
        return self

    def label(self, name: str) -> Self:
        """Define the label `name` at the next instruction. Return this function, for chaining."""
        if _validate_name(name) in self.labels:
            raise DuplicateLabelError(
                format_message(
                    "{function} already has a label {label!r}. To start again, create a new "
                    "Function.",
                    function=self.name,
                    label=name,
                )
            )
        self.labels[name] = len(self.code)
        return self

    def __call__(
        self, *args: Any, max_steps: int | None = MAX_STEPS, max_depth: int = MAX_DEPTH
    ) -> Any:
        """Verify the code, then run it on `args` within `max_steps` and `max_depth` frames."""
        value = Machine(max_steps, max_depth).run(self, validate_call_arguments(self, args))
        return make_printable(value) if type(value) is int else value

    def __repr__(self) -> str:
        return f"<VM function {self.signature}>"

    def _validate_operand(self, op: str, operand: Any) -> Any:
        match kind := OPCODES[op].operand_kind, operand:
            case "integer", _ if hasattr(operand, "__index__"):
                return int(operator.index(operand))
            case "count", _ if type(operand) is int and operand >= 0:
                return operand
            case "parameter", str() if operand not in self.parameters:
                raise ValueError(
                    format_message(
                        "{function} has no parameter {name!r}.",
                        function=self.signature,
                        name=operand,
                    )
                )
            case ("none", None) | ("label" | "parameter", str()) | ("function", Function()):
                return operand
        raise TypeError(
            format_message(_OPERAND_ERRORS[kind], op=op, value=format_short_repr(operand))
        )


def validate_call_arguments(function: Function, args: tuple[Any, ...]) -> list[Any]:
    """Verify `function` and the functions in `args`. Return `args` as the machine's values."""
    if isinstance(function, Function) and len(args) != len(function.parameters):
        raise TypeError(
            format_plural(
                "{name} takes {count} argument but was given {given}.",
                "{name} takes {count} arguments but was given {given}.",
                len(function.parameters),
                name=function.signature,
                given=len(args),
            )
        )
    for arg in args:
        if not isinstance(arg, Function) and not hasattr(arg, "__index__"):
            raise TypeError(
                format_message(
                    "The VM's values are integers and vm.Functions, not {value}.",
                    value=format_short_repr(arg),
                )
            )
    verify(function, *(arg for arg in args if isinstance(arg, Function)))
    return [arg if isinstance(arg, Function) else int(operator.index(arg)) for arg in args]


def _validate_name(name: Any) -> str:
    if not isinstance(name, str):
        raise TypeError(
            format_message("A name must be a string, not {value}.", value=format_short_repr(name))
        )
    return name
