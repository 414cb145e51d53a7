"""Detect huge exponentiations, such as `2 ** tower(5)`, which cannot be stopped once started."""

import ast
from functools import lru_cache
from math import log2
from types import CodeType, FrameType
from typing import Any, NamedTuple

from fishcps.analysis.source import index_source, read_source_file
from fishcps.support.paths import is_library_code

MAX_POWER_BITS = 10_000_000


class Exponentiation(NamedTuple):
    """The operands of `**`, `pow` or `<<`. A shift has the base 2."""

    base: ast.expr
    exponent: ast.expr

    def is_too_large(self, frame: FrameType, results: dict[str, Any]) -> bool:
        """Return True if it would exceed MAX_POWER_BITS. `results` has call results, by name."""
        base, exponent = (_get_operand_value(node, frame, results) for node in self)
        if type(base) is not int or type(exponent) is not int or abs(base) <= 1:
            return False
        return exponent > MAX_POWER_BITS / log2(abs(base))


@lru_cache(maxsize=1024)
def find_exponentiations(code: CodeType) -> dict[int, Exponentiation]:
    """Return the powers in the user's `code` whose exponent is not a constant, by offset."""
    if is_library_code(code):
        return {}
    nodes = index_source(read_source_file(code))[0]
    return {
        2 * index: power
        for index, position in enumerate(code.co_positions())
        if (power := _match_exponentiation(nodes.get(position)))
        and type(power.exponent) is not ast.Constant
    }


def _match_exponentiation(node: ast.AST | None) -> Exponentiation | None:
    match node:
        case ast.BinOp(base, ast.Pow(), exponent) | ast.Call(ast.Name("pow"), [base, exponent], []):
            return Exponentiation(base, exponent)
        case ast.BinOp(_, ast.LShift(), exponent):
            return Exponentiation(ast.Constant(2), exponent)
    return None


def _get_operand_value(node: ast.expr, frame: FrameType, results: dict[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return frame.f_locals.get(name, frame.f_globals.get(name))
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return results.get(name)
    return node.value if isinstance(node, ast.Constant) else None
