"""The instruction set. The opcodes have the names that .NET's intermediate language uses."""

import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from fishcps.support.formatting import NamedValue, format_short_repr
from fishcps.support.translation import format_message


class OpcodeSpec(NamedTuple):
    operand_kind: Literal["none", "integer", "count", "label", "parameter", "function"]
    pop_count: int  # values that it pops from the operand stack, apart from a call's arguments
    push_count: int


# Each pops b, then a, and pushes one integer. The values are (Python's symbol, implementation).
ARITHMETIC: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "add": ("+", operator.add),
    "sub": ("-", operator.sub),
    "mul": ("*", operator.mul),
    "div": ("//", operator.floordiv),
    "rem": ("%", operator.mod),
    "ceq": ("==", lambda a, b: int(a == b)),
    "clt": ("<", lambda a, b: int(a < b)),
    "cgt": (">", lambda a, b: int(a > b)),
}

OPCODES = {
    "ldc": OpcodeSpec("integer", 0, 1),
    "ldarg": OpcodeSpec("parameter", 0, 1),
    "starg": OpcodeSpec("parameter", 1, 0),
    "ldftn": OpcodeSpec("function", 0, 1),
    "dup": OpcodeSpec("none", 1, 2),
    "pop": OpcodeSpec("none", 1, 0),
    **dict.fromkeys(ARITHMETIC, OpcodeSpec("none", 2, 1)),
    "br": OpcodeSpec("label", 0, 0),
    "brtrue": OpcodeSpec("label", 1, 0),
    "brfalse": OpcodeSpec("label", 1, 0),
    "call": OpcodeSpec("function", 0, 1),
    "calli": OpcodeSpec("count", 1, 1),
    "tail.": OpcodeSpec("none", 0, 0),
    "ret": OpcodeSpec("none", 1, 0),
}
BRANCHES = ("br", "brtrue", "brfalse")
CALLS = ("call", "calli")


class Instruction(NamedTuple):
    op: str
    operand: Any = None

    @property
    def pop_count(self) -> int:
        """Return the number of values that this instruction pops from the operand stack."""
        if self.op == "call":
            return len(self.operand.parameters)
        return OPCODES[self.op].pop_count + (self.operand if self.op == "calli" else 0)

    def __str__(self) -> str:
        text = self.operand if type(self.operand) is str else format_short_repr(self.operand)
        return self.op if self.operand is None else f"{self.op} {text}"


class Routine(NamedValue):
    """The data of a VM function, which is all that the verifier and the machine need."""

    name: str
    parameters: tuple[str, ...]
    code: list[Instruction]
    labels: dict[str, int]  # addresses, by label name

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def format_error(self, address: int, template: str, **fields: Any) -> str:
        """Return the message `template`, with `fields`, after the location of `address`."""
        return format_message(
            "{function}, instruction {address} ({instruction}): {message}",
            function=self.name,
            address=address,
            instruction=self.code[address],
            message=format_message(template, **fields),
        )

    def format_lines(self) -> list[tuple[int | None, str]]:
        """Return (address, text) for each line of the listing. Only instructions have addresses."""
        labels = [(address, (None, f"{name}:")) for name, address in self.labels.items()]
        code = [(address, (address, f"{address:4}  {x}")) for address, x in enumerate(self.code)]
        rows = sorted([*labels, *code], key=operator.itemgetter(0))  # stable: labels come first
        return [(None, self.signature), *(line for _, line in rows)]

    def __str__(self) -> str:
        return "\n".join(text for _, text in self.format_lines())
