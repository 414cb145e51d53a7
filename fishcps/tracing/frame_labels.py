"""Labels for waiting frames: in `B(m - 1, B(m, n - 1, f), f)`, the caller's label is `B(2, □)`."""

import ast
import copy
import gc
from functools import lru_cache
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType
from typing import Any

from fishcps.analysis.scope import CACHE_WRAPPER_TYPE
from fishcps.analysis.source import SourceLocation, index_source, read_source_file
from fishcps.analysis.tail_calls import is_tail_call_at
from fishcps.tracing.expression_labels import (
    HOLE_MARKER,
    CacheContents,
    Concatenation,
    TemplateBuilder,
    find_bound_names,
    list_nodes,
)
from fishcps.tracing.labels import (
    GENERATOR_EXPRESSION_NAME,
    Aliases,
    Label,
    LabelTemplate,
    Variables,
    create_fixed_label,
    escape_braces,
    get_display_name,
)

# Pairs of a CallSite's `result_key` and the summary of what was returned there. Later pairs win.
type Results = tuple[tuple[str, Any], ...]

TAIL_CALL_LABEL = create_fixed_label("return ", "")


class CallSite:
    """The instruction at which `frame` waits: for `callee`, or, without one, to be resumed.

    `call` is the label of the call that created `frame`.
    """

    def __init__(
        self, frame: FrameType, call: Label, callee: CodeType | None, aliases: Aliases
    ) -> None:
        self.location, self._aliases = SourceLocation.from_frame(frame), aliases
        self._parents = index_source(source := read_source_file(frame.f_code, frame.f_globals))[1]
        self._node = node = self.location.find_expression()
        self._templates: dict[tuple[str, ...], LabelTemplate] = {}
        self._inferred_labels: dict[tuple[Label, Results], Label] = {}
        self.labels_by_call: dict[Label, Label] = {}  # the labels that depend only on the call
        self.earlier_calls: list[ast.Call] = []  # in the same expression
        self._functions = {x: len for x, value in frame.f_locals.items() if callable(value)}
        self._hole = HOLE_MARKER
        self.is_tail = callee is not None and is_tail_call_at(self.location)
        self.result_key = ""  # set if a later call in the same expression will show the result
        self.is_inferable = True  # its label follows from the frame's arguments and results alone
        if node is None:
            return
        self._root, self._affixes = _find_pending_work(source, node)
        calls = [x for x in list_nodes(self._root) if isinstance(x, ast.Call)]
        self.earlier_calls = [x for x in calls if _get_end(x) < _get_start(node)]
        # A cache hit raises no event, so the result of such a call is read from the cache itself.
        self._caches: dict[ast.AST, CacheContents] = {
            x: _get_cache_contents(fn)
            for x in self.earlier_calls
            if (fn := _find_cache(frame.f_globals.get(_format_callee(x))))
        }
        if isinstance(node, ast.Call) and callee:
            if _is_called_by_builtin(node, frame, callee):
                self._hole, self.is_tail = f"{ast.unparse(node.func)}(… {HOLE_MARKER} …)", False
            elif callee.co_name != "__init__" and max(map(_get_start, calls)) > _get_end(node):
                self.result_key = _get_result_key(node)
        self.is_inferable = (
            self.is_tail or not self._caches and self._reads_only_arguments(node, call)
        )

    def capture_label(self, variables: Variables, results: Results = ()) -> Label:
        """Return the label of a frame that waits here, with these `variables` and `results`."""
        if self.is_tail:
            return TAIL_CALL_LABEL
        keys: tuple[str, ...] = ()
        if results:
            variables = variables | (results_by_key := dict(results))  # type: ignore[operator]
            keys = tuple(results_by_key)
        if keys not in self._templates:
            self._templates[keys] = self._build_template(variables)
        return self._templates[keys].capture_label(variables)

    def infer_label(self, call: Label, results: Results) -> Label:
        """Compute a frame's label from `call.atoms` and `results`. This needs `is_inferable`."""
        if (label := self._inferred_labels.get((call, results))) is None:
            label = self.capture_label(self._functions | call.get_variables(), results)
            self._inferred_labels[call, results] = label
            if self.is_tail or not self.earlier_calls:
                self.labels_by_call[call] = label
        return label

    def _reads_only_arguments(self, node: ast.AST, call: Label) -> bool:
        """Return True if the only variables shown are arguments of `call`, and never rebound."""
        code = self.location.code
        while node in self._parents and not isinstance(node, ast.FunctionDef | ast.Lambda):
            node = self._parents[node]
        local_names = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        used = {x.id for x in list_nodes(self._root) if isinstance(x, ast.Name)} & local_names
        unchanged = {*call.template.names, *self._functions} - find_bound_names(node)
        return code.co_name != GENERATOR_EXPRESSION_NAME and used <= unchanged

    def _build_template(self, variables: Variables) -> LabelTemplate:
        if self._node is None:
            name = get_display_name(self.location.code, self._aliases)
            return LabelTemplate((escape_braces(f"{name}: … "), " …"))
        replacements: dict[ast.AST, str] = {self._node: self._hole}
        for call in self.earlier_calls:
            if call not in self._caches and _get_result_key(call) in variables:
                replacements[call] = _get_result_key(call)
        builder = TemplateBuilder(self._root, variables, replacements, self._aliases, self._caches)
        return builder.build_template(*self._affixes)


@lru_cache(maxsize=256)
def _find_pending_work(source: str, node: ast.expr) -> tuple[ast.AST, tuple[str, str]]:
    """Return the expression around `node` in `source`, less untaken branches, and its affixes."""
    child: Any = node
    root: Any = node
    while not isinstance(parent := index_source(source)[1][child], ast.stmt | ast.Lambda):
        if isinstance(parent, ast.BoolOp):
            later = parent.values[parent.values.index(child) + 1 :]
            root = ast.BoolOp(parent.op, [root, *later]) if later else root
        elif not isinstance(parent, ast.expr | ast.keyword | ast.comprehension):
            break
        elif not isinstance(parent, ast.IfExp) or child is parent.test:
            root = _replace_child(parent, child, root)
        child = parent
    match parent:
        case ast.Return() | ast.Lambda():
            return root, ("return " * (root is node), "")
        case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value) if value is child:
            return root, (ast.unparse(target).strip("()") + " = ", "; …")
        case ast.AugAssign(target, op, value) if value is child:
            symbol = ast.unparse(ast.BinOp(ast.Name(""), op, ast.Name(""))).strip()
            return root, (f"{ast.unparse(target)} {symbol}= ", "; …")
        case ast.For(target):
            return root, (f"for {ast.unparse(target).strip('()')} in ", ": …")
        case ast.If() | ast.While():
            return root, (f"{type(parent).__name__.lower()} ", ": …")
        case ast.Expr() if root is node:
            return _find_work_after(source, parent, node)
    return root, ("", "; …")


def _find_work_after(
    source: str, statement: Any, node: ast.expr
) -> tuple[ast.AST, tuple[str, str]]:
    """Describe what follows `statement`, which is only the call `node`, as in Hanoi."""
    parent = index_source(source)[1][statement]
    bodies = (value for _, value in ast.iter_fields(parent) if isinstance(value, list))
    body = next(body for body in bodies if statement in body)
    rest = body[body.index(statement) + 1 :]
    if not rest and isinstance(parent, ast.If):
        return _find_work_after(source, parent, node)
    if not rest and isinstance(parent, ast.FunctionDef):
        return node, ("", "; return None")
    for index, following in enumerate(rest):
        if not isinstance(following, ast.Expr):
            break
        if _format_callee(following.value) == _format_callee(node):
            separator = ast.Name("; …; " if index else "; ")
            suffix = "; …" * bool(rest[index + 1 :])
            return Concatenation([node, separator, following.value]), ("", suffix)
    return node, ("", "; …")


def _is_called_by_builtin(call: ast.Call, frame: FrameType, callee: CodeType) -> bool:
    """Return True if `callee` is run by a built-in like `sum`, which has work left but no frame."""
    match call.func:
        case ast.Name(name) if name not in frame.f_locals:
            return type(frame.f_globals.get(name, len)) is BuiltinFunctionType
        case ast.Attribute(ast.Constant()):
            return True
    return callee.co_name == GENERATOR_EXPRESSION_NAME


def _find_cache(fn: Any) -> Any:
    """Return `fn` if it is a cache, the cache that it wraps if it is a cache proxy, or None."""
    fn = (
        vars(fn).get("__wrapped__") if type(fn) is FunctionType and "cache_info" in vars(fn) else fn
    )
    return fn if type(fn) is CACHE_WRAPPER_TYPE else None


def _get_cache_contents(fn: Any) -> CacheContents:
    """Return the dictionary of the cached `fn`, if it maps arguments directly to results."""
    if fn.cache_parameters() != {"maxsize": None, "typed": False}:
        return {}
    return next(x for x in gc.get_referents(fn) if type(x) is dict and x is not vars(fn))


def _replace_child(parent: ast.AST, old: ast.AST, new: ast.AST) -> ast.AST:
    parent = copy.copy(parent)
    for name, value in ast.iter_fields(parent):
        if isinstance(value, list):
            setattr(parent, name, [new if item is old else item for item in value])
        elif value is old:
            setattr(parent, name, new)
    return parent


def _format_callee(node: ast.expr) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""


def _get_result_key(call: ast.Call) -> str:
    return f"result {_get_end(call)}"


def _get_start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _get_end(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset
