"""The classification of `ast` node types, and the check that a function can be analyzed.

A node type is supported if scope analysis and tail-call analysis model it. A rewriter may still
refuse it in some positions, as `derive` refuses a recursive call inside `with`.
"""

import ast

from fishcps.support.translation import format_message

MAX_NESTING = 150  # syntax tree levels; each takes up to five Python frames in a recursive pass

SUPPORTED_NODE_TYPES: frozenset[type[ast.AST]] = frozenset({
    # Expressions that evaluate each operand exactly once.
    ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Starred, ast.NamedExpr,
    ast.BinOp, ast.UnaryOp, ast.Call, ast.keyword, ast.Tuple, ast.List, ast.Set, ast.Dict,
    ast.JoinedStr, ast.FormattedValue, ast.TemplateStr, ast.Interpolation,
    # Expressions that may skip an operand, or suspend the frame.
    ast.BoolOp, ast.IfExp, ast.Compare, ast.Await, ast.Yield, ast.YieldFrom,
    # Nested scopes. Annotations, type parameter bounds and alias values are evaluated lazily.
    ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.arguments, ast.arg, ast.ClassDef,
    ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension,
    ast.TypeAlias, ast.TypeVar, ast.TypeVarTuple, ast.ParamSpec,
    # Simple statements.
    ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete, ast.Pass, ast.Assert,
    ast.Import, ast.ImportFrom, ast.alias, ast.Global, ast.Nonlocal,
    ast.Return, ast.Raise, ast.Break, ast.Continue,
    # Compound statements.
    ast.If, ast.While, ast.For, ast.AsyncFor, ast.With, ast.AsyncWith, ast.withitem,
    ast.Try, ast.TryStar, ast.ExceptHandler, ast.Match, ast.match_case,
    # Patterns.
    ast.MatchValue, ast.MatchSingleton, ast.MatchSequence, ast.MatchMapping, ast.MatchClass,
    ast.MatchStar, ast.MatchAs, ast.MatchOr,
    # Operators and expression contexts.
    ast.And, ast.Or, ast.Not, ast.Invert, ast.UAdd, ast.USub,
    ast.Add, ast.Sub, ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow,
    ast.LShift, ast.RShift, ast.BitOr, ast.BitXor, ast.BitAnd,
    ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot, ast.In, ast.NotIn,
    ast.Load, ast.Store, ast.Del,
})  # fmt: skip

# These never occur inside a function. Like any type in neither set, they are refused by name.
REFUSED_NODE_TYPES: frozenset[type[ast.AST]] = frozenset(
    {ast.Module, ast.Interactive, ast.Expression, ast.FunctionType, ast.TypeIgnore}
)


class SourceError(ValueError):
    """A function's source cannot be used. `reason` and `remedy` are whole sentences."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy

    def __str__(self) -> str:
        return f"{self.reason} {self.remedy}"


class UnsupportedSyntaxError(SourceError):
    """A function has an unsupported node type, or is nested deeper than MAX_NESTING."""


def validate_syntax(function: ast.AST) -> None:
    """Raise UnsupportedSyntaxError unless every node of `function` can be analyzed.

    Each operand of an `and`, `or` or comparison chain counts as one level of nesting.
    """
    pending = [(function, 0)]
    for node, depth in pending:
        if type(node) not in SUPPORTED_NODE_TYPES:
            raise UnsupportedSyntaxError(
                format_message(
                    "The function uses the syntax `{node_type}`, which is not supported.",
                    node_type=type(node).__name__,
                ),
                format_message("Move that code to a separate function that is not recursive."),
            )
        if depth > MAX_NESTING and node._fields:
            raise UnsupportedSyntaxError(
                format_message(
                    "The expressions or branches of the function are nested too deeply "
                    "(the limit is {limit}).",
                    limit=MAX_NESTING,
                ),
                format_message("Split the longest one into several statements."),
            )
        is_chain = isinstance(node, ast.BoolOp | ast.Compare)
        children = sorted(ast.iter_child_nodes(node), key=lambda child: not child._fields)
        pending += [(child, depth + 1 + index * is_chain) for index, child in enumerate(children)]
