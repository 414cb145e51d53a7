"""The verifier: it checks code before it runs, so that the machine does not need to."""

from typing import Any, NoReturn

from fishcps.support.formatting import format_short_repr
from fishcps.support.translation import format_message, mark_message
from fishcps.vm.instructions import BRANCHES, CALLS, OPCODES, Routine

_ERRORS = {
    "no label": mark_message("There is no label {label!r}."),
    "no call": mark_message("The next instruction must be a call."),
    "no ret": mark_message("The call after this prefix must be followed directly by ret."),
    "too few": mark_message(
        "The size of the operand stack is {height}, but this instruction pops {pop_count}."
    ),
    "ret": mark_message(
        "The size of the operand stack is {height}, but it must hold only the result."
    ),
    "tail call": mark_message(
        "The size of the operand stack is {height}, but a tail call must leave no values on it."
    ),
    "end": mark_message("The code ends after this instruction, without a ret."),
    "jump": mark_message("This jumps between a tail. prefix and its call."),
    "paths": mark_message(
        "The size of the operand stack is {height} on one path and {other_height} on another."
    ),
}


class VerifyError(ValueError):
    """The code breaks one of the machine's rules."""


def verify(*functions: Routine) -> None:
    """Raise VerifyError unless `functions`, and all that they refer to, obey the rules."""
    queue, seen_ids = list(functions), set(map(id, functions))
    for function in queue:
        if not isinstance(function, Routine):
            raise TypeError(
                format_message(
                    "The VM needs a vm.Function, not {value}.", value=format_short_repr(function)
                )
            )
        if not function.code:
            raise VerifyError(
                format_message("{function} has no instructions yet.", function=function.name)
            )
        for address, (op, operand) in enumerate(function.code):
            if op in BRANCHES and operand not in function.labels:
                _reject_code(function, address, "no label", label=operand)
            if op == "tail.":
                check_tail_prefix(function, address)
            if op in ("call", "ldftn") and id(operand) not in seen_ids:
                seen_ids.add(id(operand))
                queue.append(operand)
        check_stack_heights(function)


def check_tail_prefix(function: Routine, address: int) -> None:
    """Check that the prefix at `address` is followed directly by a call, and then by ret."""
    first, second, *_ = [op for op, _ in function.code[address + 1 : address + 3]] + ["", ""]
    if first not in CALLS or second != "ret":
        _reject_code(function, address, "no ret" if first in CALLS else "no call")


def check_stack_heights(function: Routine) -> None:
    """Follow every path through `function`, tracking only the size of the operand stack."""
    heights, worklist = {0: 0}, [0]
    while worklist:
        address = worklist.pop()
        instruction, height = function.code[address], heights[address]
        op, pop_count = instruction.op, instruction.pop_count
        if height < pop_count:
            _reject_code(function, address, "too few", height=height, pop_count=pop_count)
        if height > pop_count and (op == "ret" or _has_tail_prefix(function, address)):
            _reject_code(function, address, "ret" if op == "ret" else "tail call", height=height)
        height += OPCODES[op].push_count - pop_count
        targets = [] if op in ("br", "ret") else [address + 1]
        if op in BRANCHES:
            targets.append(function.labels[instruction.operand])
            if _has_tail_prefix(function, targets[-1]):
                _reject_code(function, address, "jump")
        for target in targets:
            if target == len(function.code):
                _reject_code(function, address, "end")
            if target not in heights:
                heights[target] = height
                worklist.append(target)
            elif heights[target] != height:
                _reject_code(function, target, "paths", height=heights[target], other_height=height)


def _has_tail_prefix(function: Routine, address: int) -> bool:
    return address > 0 and function.code[address - 1].op == "tail."


def _reject_code(function: Routine, address: int, key: str, **fields: Any) -> NoReturn:
    raise VerifyError(function.format_error(address, _ERRORS[key], **fields))
