"""Turning an expression into a label template, as `n + total(n - 1)` into `{0} + □`.

Variables, integer arithmetic and plain lookups become fields. No method of the user's is called.
"""

import ast
import copy
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from fishcps.support.formatting import (
    ATOMIC_TYPES,
    ValueSummary,
    capture_value_summary,
    create_text_summary,
    format_value_summary,
)
from fishcps.support.text import HOLE
from fishcps.tracing.labels import (
    Aliases,
    Field,
    LabelTemplate,
    Variables,
    create_variable_field,
    escape_braces,
)

type Evaluator = Callable[[Variables], Any]
type CacheContents = dict[Any, Any]  # of a `functools.cache`

HOLE_MARKER = "⟦hole⟧"  # this and the field markers pass through ast.unparse as names
_FIELD_MARKER = re.compile(r"⟦(\d+)⟧")
_OPERATOR_NODES = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.NamedExpr
_EVALUATION_ERRORS = ArithmeticError, AttributeError, LookupError, TypeError, ValueError
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


class Concatenation(ast.List):
    """Expressions that are written one after another, with no separator."""


class TemplateBuilder:
    """Builds the template of the expression `root`, given sample `variables`.

    `replacements` maps a node to text with HOLE_MARKER, or to the variable that holds its summary.
    `caches` maps a call to the contents of the cache that answers it.
    """

    def __init__(
        self,
        root: ast.AST,
        variables: Variables,
        replacements: Mapping[ast.AST, str],
        aliases: Aliases,
        caches: Mapping[ast.AST, CacheContents] = {},
    ) -> None:
        self._root, self._replacements = root, replacements
        self._aliases, self._caches = aliases, caches
        self._fields: list[Field] = []
        self._used_names: dict[str, None] = {}  # an ordered set
        self._is_hole_operand = False
        bound = find_bound_names(root)  # by a comprehension or :=, so with no single value
        self._variables = {x: variables[x] for x in variables if x not in bound}
        self._function_names = {x for x, value in self._variables.items() if callable(value)}

    def build_template(self, prefix: str = "", suffix: str = "") -> LabelTemplate:
        """Return the template, between the `prefix` and `suffix` of its statement."""
        root = self._visit(self._root, None)
        nodes = root.elts if isinstance(root, Concatenation) else [root]
        text = prefix + "".join(ast.unparse(ast.Expr(node)) for node in nodes) + suffix
        text = _FIELD_MARKER.sub(r"{\1}", escape_braces(text))
        before, marker, after = text.partition(HOLE_MARKER)
        is_statement = bool(prefix or suffix) or isinstance(root, Concatenation)
        return LabelTemplate(
            (before, after.replace(HOLE_MARKER, HOLE)) if marker else (text,),
            self._fields,
            list(self._used_names),
            needs_parentheses=is_statement or isinstance(root, _OPERATOR_NODES),
            is_hole_operand=is_statement or self._is_hole_operand,
        )

    def _visit(self, node: Any, parent: Any) -> Any:
        if isinstance(node, list):
            return [self._visit(item, parent) for item in node]
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        is_primary = _is_primary(node, parent)
        if HOLE_MARKER in self._replacements.get(node, ""):
            self._is_hole_operand = is_primary or isinstance(parent, _OPERATOR_NODES | ast.Starred)
            return ast.Name(self._replacements[node])
        if field := self._create_field(node, parent):
            self._fields.append(partial(_parenthesize_negative, field) if is_primary else field)
            return ast.Name(f"⟦{len(self._fields) - 1}⟧")
        if isinstance(node, ast.Lambda):
            return ast.Name("λ")
        new = copy.copy(node)
        if isinstance(new, ast.Call):
            # Arguments that are functions are omitted, as they are from a call's own label.
            if getattr(new.func, "id", "") not in ("map", "filter", "reduce"):
                new.args = [x for x in new.args if getattr(x, "id", "") not in self._function_names]
            if isinstance(new.func, ast.Name) and new.func.id in self._aliases:
                new.func = ast.Name(self._aliases[new.func.id])
        for name, value in ast.iter_fields(new):
            setattr(new, name, self._visit(value, node))
        match new:
            case ast.Call(_, [ast.GeneratorExp() as argument], []):  # it needs no parentheses
                new.args = [ast.Name(ast.unparse(argument)[1:-1])]
        return new

    def _create_field(self, node: ast.AST, parent: ast.AST) -> Field | None:
        if name := self._replacements.get(node):
            self._used_names[name] = None
            return operator.itemgetter(name)
        evaluate = _create_evaluator(node, self._variables, self._caches.get(node))
        if not evaluate or type(node) is ast.Slice:
            return None
        if not (names := [part.id for part in list_nodes(node) if isinstance(part, ast.Name)]):
            return None
        try:
            evaluate(self._variables)
        except _EVALUATION_ERRORS:
            if not isinstance(node, ast.Attribute):  # its parts may still become fields
                return None
        self._used_names |= dict.fromkeys(name for name in names if name in self._variables)
        if isinstance(node, ast.Name):
            return create_variable_field(node.id)
        is_operand = type(node) is ast.BinOp and isinstance(parent, _OPERATOR_NODES)
        source = f"({ast.unparse(node)})" if is_operand else ast.unparse(node)
        return partial(_summarize_expression, evaluate, source)


@lru_cache(maxsize=1024)
def list_nodes(root: ast.AST) -> tuple[ast.AST, ...]:
    """Return `root` and its descendants. Every rerun of a function needs the same ones."""
    return tuple(ast.walk(root))


@lru_cache(maxsize=256)
def find_bound_names(root: ast.AST) -> set[str]:
    """Return every name that is assigned, deleted, defined or captured anywhere inside `root`."""
    nodes = [node for child in ast.iter_child_nodes(root) for node in ast.walk(child)]
    return {x.id for x in nodes if isinstance(x, ast.Name) and not isinstance(x.ctx, ast.Load)} | {
        getattr(node, field, "") for node in nodes for field in ("name", "asname", "rest")
    }


def _is_primary(node: ast.AST, parent: ast.AST) -> bool:
    """Return True if `node` is where even a negative number needs parentheses."""
    match parent:
        case (
            ast.BinOp(base, ast.Pow()) | ast.Attribute(base) | ast.Subscript(base) | ast.Call(base)
        ):
            return base is node
    return False


def _parenthesize_negative(field: Field, variables: Variables) -> ValueSummary:
    summary = field(variables)
    is_negative = format_value_summary(summary).startswith("-")
    return ("(", (summary,), "", ")", None) if is_negative else summary


def _summarize_expression(evaluate: Evaluator, source: str, variables: Variables) -> ValueSummary:
    try:
        return capture_value_summary(evaluate(variables))
    except _EVALUATION_ERRORS:
        return create_text_summary(source)


def _create_evaluator(
    node: ast.AST, variables: Variables, cache: CacheContents | None = None
) -> Evaluator | None:
    """Return an evaluator for `m - 1`, `xs[1:]` or `node.value`. It raises on other types."""

    def combine(operation: Callable[..., Any], *nodes: ast.AST | None) -> Evaluator | None:
        operands: list[Any] = [_create_evaluator(x or ast.Constant(None), variables) for x in nodes]
        if not all(operands):
            return None
        if len(operands) == 2:  # the usual case, which is twice as fast without a loop
            first, second = operands
            return lambda variables: operation(first(variables), second(variables))
        return lambda variables: operation(*[operand(variables) for operand in operands])

    match node:
        case ast.Constant(value):
            return lambda variables: value
        case ast.Name(name) if not callable(variables.get(name, len)):
            return operator.itemgetter(name)
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            return combine(_restrict_to_integers(_ARITHMETIC[type(op)]), left, right)
        case ast.UnaryOp(ast.USub(), operand):
            return combine(_restrict_to_integers(operator.sub), ast.Constant(0), operand)
        case ast.Slice(lower, upper, None):
            return combine(slice, lower, upper)
        case ast.Slice(lower, upper, step):
            return combine(slice, lower, upper, step)
        case ast.Subscript(value, index):
            return combine(_get_item, value, index)
        case ast.Attribute(value, attribute):
            return combine(partial(_get_scalar_attribute, attribute), value)
        case ast.Call(_, arguments, []) if cache:
            return combine(partial(_get_cached_result, cache), *arguments)
    return None


def _restrict_to_integers(operation: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    def apply_operation(a: Any, b: Any) -> int:
        if type(a) is type(b) is int:
            return operation(a, b)
        raise TypeError

    return apply_operation


def _get_item(sequence: Any, index: Any) -> Any:
    if type(sequence) in (list, tuple, str) and (
        {type(index.start), type(index.stop), type(index.step)} <= ATOMIC_TYPES
        if type(index) is slice
        else type(index) is int
    ):
        return sequence[index]
    raise TypeError


def _get_cached_result(cache: CacheContents, *args: Any) -> Any:
    if ATOMIC_TYPES.issuperset(map(type, args)):
        return cache[args if args in cache or len(args) != 1 else args[0]]
    raise TypeError


def _get_scalar_attribute(attribute: str, owner: Any) -> Any:
    """Return a number or a string. For other values, `node.left` says more than a summary."""
    value = object.__getattribute__(owner, "__dict__")[attribute]
    if type(value) in (int, float, str):
        return value
    raise TypeError
