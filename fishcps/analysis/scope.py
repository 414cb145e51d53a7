"""Scope analysis: what a function's names refer to, and which variables a block uses."""

import ast
import builtins
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

from fishcps.analysis.ast_utils import is_exhaustive_match, list_parameters
from fishcps.analysis.source import find_nodes_on_first_line

MISSING = object()
CACHE_WRAPPER_TYPE = type(lru_cache(abs))  # the type of a function under @cache or @lru_cache
LAZY_IMPORT_TYPE = getattr(types, "LazyImportType", None)  # Python 3.14 has no lazy imports
# The builtins that access their caller's variables, unless they get this many arguments.
_LOCALS_ACCESSORS = {"locals": 1, "vars": 1, "dir": 1, "eval": 2, "exec": 2}


def peek_lazy_import(value: Any) -> Any:
    """Return the target of `value` if it is a lazy import of a loaded module, or else `value`.

    Nothing is imported.
    """
    if type(value) is not LAZY_IMPORT_TYPE:
        return value
    path = repr(value).split("'")[1]  # no attribute exposes it
    module_name, _, attribute = path.rpartition(".")
    members = getattr(sys.modules.get(module_name), "__dict__", {})
    return members.get(attribute, sys.modules.get(path, value))


def resolve_name(fn: FunctionType, name: str) -> Any:
    """Return the current value of the free, global or builtin `name` in `fn`, or MISSING."""
    if name not in fn.__code__.co_freevars:
        return peek_lazy_import(fn.__globals__.get(name, vars(builtins).get(name, MISSING)))
    try:
        return (fn.__closure__ or ())[fn.__code__.co_freevars.index(name)].cell_contents
    except ValueError:  # the cell is empty
        return MISSING


def resolve_global_expression(fn: FunctionType, node: ast.AST) -> Any:
    """Return the value of `node` in `fn` if it is a global or a module's attribute, or MISSING."""
    code = fn.__code__
    match node:
        case ast.Name(name) if name not in code.co_varnames + code.co_cellvars + code.co_freevars:
            return resolve_name(fn, name)
        case ast.Attribute(owner, name):
            if isinstance(module := resolve_global_expression(fn, owner), ModuleType):
                return peek_lazy_import(vars(module).get(name, MISSING))
    return MISSING


def find_locals_access(fn: FunctionType, nodes: Iterable[ast.AST]) -> tuple[str, ast.AST] | None:
    """Return the name and node of the first of `nodes` that accesses all the locals of `fn`."""
    nodes = list(nodes)
    arguments: dict[ast.AST, list[ast.expr]] = {
        node.func: node.args
        + [keyword.value for keyword in node.keywords if keyword.arg == "globals"]
        for node in nodes
        if isinstance(node, ast.Call)
    }
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr == "f_locals":
            return node.attr, node
        if isinstance(node, ast.Name) and node.id == fn.__code__.co_qualname:
            continue  # for example, a user's own `eval`, whose name is not bound yet
        value = resolve_global_expression(fn, node)
        for name, required_count in _LOCALS_ACCESSORS.items():
            if value is vars(builtins)[name]:
                explicit = [arg for arg in arguments.get(node, []) if type(arg) is not ast.Starred]
                if sum(ast.unparse(arg) != "None" for arg in explicit) < required_count:
                    return name, node
    return None


def mangle_name(name: str, fn: FunctionType) -> str:
    """Return `name` as it is compiled inside `fn`: in a class K, `__x` becomes `_K__x`."""
    if not name.startswith("__") or name.endswith("__"):
        return name
    class_name = find_enclosing_class_name(fn).lstrip("_")
    return f"_{class_name}{name}" if class_name else name


def find_enclosing_class_name(fn: FunctionType) -> str:
    """Return the name of the innermost class whose source contains `fn`, or ""."""
    nodes = reversed(find_nodes_on_first_line(fn.__code__, fn.__globals__))
    return next((node.name for node in nodes if isinstance(node, ast.ClassDef)), "")


class Exit(ast.stmt):
    """A synthetic statement that ends a path, and passes variables to the code that follows."""

    def get_live_names(self) -> list[str]:
        """Return the variables that the following code reads."""
        raise NotImplementedError


class VariableUsage:
    """The variables that `body` uses, in execution order, if the names `bound` start with values.

    A lazily evaluated annotation, type parameter bound or alias value counts as a closure.
    """

    def __init__(self, body: Iterable[ast.AST | None], bound: Iterable[str] = ()) -> None:
        self.read_before_assignment: set[str] = set()  # on at least one path
        self.assigned: set[str] = set()
        self.walrus_assigned: set[str] = set()  # assigned inside an expression, with :=
        self.deleted: set[str] = set()
        self.captured: set[str] = set()  # used by a closure that `body` creates
        self.closure_assigned: set[str] = set()  # assigned by such a closure
        self.declared: dict[str, type[ast.Global | ast.Nonlocal]] = {}
        self.references: list[ast.Name] = []  # except those to a nested scope's own variables
        self.implicit_bindings: list[tuple[str, ast.AST]] = []  # by def, class, type, import...
        self.falls_through = True
        self._annotations: list[ast.expr] = []  # of variables; only a class can evaluate them
        self._bound = set(bound)
        self._visit_all(body)

    @property
    def written(self) -> set[str]:
        """The variables that the body, or a closure in it, assigns."""
        return self.assigned | self.closure_assigned

    @property
    def bindings(self) -> list[str]:
        """The variable's name for each assignment and each deletion."""
        stores = [name.id for name in self.references if not isinstance(name.ctx, ast.Load)]
        return stores + [name for name, _ in self.implicit_bindings]

    def get_local_names(self, args: ast.arguments) -> set[str]:
        """Return the local variables of a function with this body and the parameters `args`."""
        return ({arg.arg for arg in list_parameters(args)} | self.assigned) - set(self.declared)

    def _visit_all(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            if node is not None:
                self._visit(node)

    def _visit(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, context):
                self.references.append(node)
                if not isinstance(context, ast.Store):
                    self._record_reads([name])
                if not isinstance(context, ast.Load):
                    self._record_write(name)
                if isinstance(context, ast.Del):
                    self._record_deletion(name)
            case ast.Assign(targets, value):
                self._visit_all([value, *targets])
            case ast.AugAssign(target, _, value):
                self._record_reads([target.id] if isinstance(target, ast.Name) else [])
                self._visit_all([target, value])
            case ast.AnnAssign(target, annotation, value):
                self._annotations.append(annotation)
                self._visit_branches([value, target], *([] if value else [[]]))
            case ast.NamedExpr(target, value):
                self._visit_all([value, target])
                self.walrus_assigned.add(target.id)
            case ast.Dict(keys, values):
                self._visit_all(part for pair in zip(keys, values, strict=True) for part in pair)
            case ast.If(test, body, orelse):
                self._visit(test)
                self._visit_branches(body, orelse)
            case ast.IfExp(test, body, orelse):
                self._visit(test)
                self._visit_branches([body], [orelse])
            case ast.BoolOp(_, [first, *others]):
                self._visit(first)
                self._visit_branches(others, [])
            case ast.Compare(left, _, [first, *others]):
                self._visit_all([left, first])
                self._visit_branches(others, [])
            case ast.Assert(test, message):
                self._visit_branches([test, message], [])
            case ast.For() | ast.AsyncFor():
                self._visit(node.iter)
                self._visit_branches([node.target, *node.body], node.orelse, [])
            case ast.While(test, body, orelse):
                self._visit(test)
                self._visit_branches(body, orelse, [])
            case ast.With([first, *others], body) | ast.AsyncWith([first, *others], body):
                self._visit(first)  # it may suppress an exception at any later point
                self._visit_branches([*others, *body], [])
            case ast.Try() | ast.TryStar():
                self._visit_branches(node.finalbody, [])
                self._visit_branches(
                    node.body + node.orelse, *([handler] for handler in node.handlers)
                )
            case ast.ExceptHandler(kind, str(name), body):
                self._visit_all([kind])
                self._record_binding(name, node)
                self._visit_all(body)
                self._record_deletion(name)
            case ast.Match(subject, cases):
                self._visit(subject)
                self._visit_branches(
                    *([case] for case in cases), *([] if is_exhaustive_match(node) else [[]])
                )
            case (
                ast.MatchAs(_, str(name))
                | ast.MatchStar(str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                self._visit_all(ast.iter_child_nodes(node))
                self._record_binding(name, node)
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    self._record_binding(alias.asname or alias.name.partition(".")[0], node)
            case ast.Global(names) | ast.Nonlocal(names):
                self.declared |= dict.fromkeys(names, type(node))
            case ast.Lambda(args, body):
                self._visit_all([*args.defaults, *args.kw_defaults])
                self._visit_function_body(args, [body])
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._visit_all([*node.decorator_list, *node.args.defaults, *node.args.kw_defaults])
                self._record_binding(node.name, node)
                with self._enter_type_scope(node.type_params) as scope:
                    scope._visit_lazily([*list_parameters(node.args), node.returns])
                    scope._visit_function_body(node.args, node.body)
            case ast.ClassDef():
                self._visit_all(node.decorator_list)
                with self._enter_type_scope(node.type_params) as scope:
                    scope._visit_all([*node.bases, *node.keywords])
                    self._record_binding(node.name, node)
                    scope._visit_class_body(node)
            case ast.TypeAlias(alias_name, type_params, value):
                self._record_binding(alias_name.id, node)
                with self._enter_type_scope(type_params) as scope:
                    scope._visit_lazily([value])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self._visit_comprehension(node, [node.elt])
            case ast.DictComp():
                self._visit_comprehension(node, [node.key, node.value])
            case Exit():
                self._visit_all(ast.iter_child_nodes(node))
                self._record_reads(node.get_live_names())
                self.falls_through = False
            case _:
                self._visit_all(ast.iter_child_nodes(node))
                if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue):
                    self.falls_through = False

    def _visit_branches(self, *paths: Iterable[Any]) -> None:
        """Visit alternative `paths`. Afterwards a name is bound only if every path binds it."""
        bound_before, is_reachable, bound_after = self._bound, self.falls_through, []
        for path in paths:
            self._bound, self.falls_through = set(bound_before), is_reachable
            self._visit_all(path)
            if self.falls_through:
                bound_after.append(self._bound)
        self._bound = set.intersection(*bound_after or [bound_before])
        self.falls_through = bool(bound_after)

    def _record_reads(self, names: Iterable[str]) -> None:
        self.read_before_assignment.update(name for name in names if name not in self._bound)

    def _record_write(self, name: str) -> None:
        self.assigned.add(name)
        self._bound.add(name)

    def _record_binding(self, name: str, node: ast.AST) -> None:
        self._record_write(name)
        self.implicit_bindings.append((name, node))

    def _record_deletion(self, name: str) -> None:
        self.deleted.add(name)
        self._bound.discard(name)

    @contextmanager
    def _enter_type_scope(self, type_params: list[Any]) -> Iterator[VariableUsage]:
        """Yield the scope in which `type_params` are defined: this scope if there are none."""
        scope = VariableUsage([]) if type_params else self
        scope._visit_lazily(type_params)
        yield scope
        if type_params:
            self._merge_scope(scope, {param.name for param in type_params}, is_closure=False)
            self.implicit_bindings += scope.implicit_bindings

    def _visit_lazily(self, nodes: Iterable[ast.AST | None]) -> None:
        self._merge_scope(VariableUsage(nodes), set(), is_closure=True)

    def _visit_function_body(self, args: ast.arguments, body: Iterable[ast.AST]) -> None:
        inner = VariableUsage(body)
        nonlocals = {name for name, kind in inner.declared.items() if kind is ast.Nonlocal}
        hidden_names = inner.get_local_names(args) | (set(inner.declared) - nonlocals)
        self._merge_scope(inner, hidden_names, is_closure=True)
        self.implicit_bindings += [pair for pair in inner.implicit_bindings if pair[0] in nonlocals]
        self._record_reads(nonlocals)
        self.captured |= nonlocals

    def _visit_class_body(self, node: ast.ClassDef) -> None:
        inner = VariableUsage(node.body)
        inner._visit_lazily(inner._annotations)
        hidden_names = inner.assigned - inner.captured - set(inner.declared)
        self._merge_scope(inner, hidden_names, is_closure=True)
        self.implicit_bindings += [(name, node) for name in inner.assigned & inner.captured]

    def _visit_comprehension(self, node: Any, results: list[ast.expr | None]) -> None:
        first, *others = node.generators
        self._visit(first.iter)
        inner = VariableUsage([first.target, *first.ifs, *others, *results])
        targets = VariableUsage(generator.target for generator in node.generators).assigned
        # derive sets `eager` on a generator expression that is consumed immediately.
        is_lazy = isinstance(node, ast.GeneratorExp) and not getattr(node, "eager", False)
        self._merge_scope(inner, targets, is_closure=is_lazy)
        self.walrus_assigned |= inner.walrus_assigned  # := assigns outside the comprehension
        self.assigned |= inner.walrus_assigned

    def _merge_scope(self, inner: VariableUsage, hidden_names: set[str], is_closure: bool) -> None:
        """Add the usage of the nested scope `inner`, except for its own `hidden_names`."""
        references = [name for name in inner.references if name.id not in hidden_names]
        free_names = ({name.id for name in references} | inner.captured) - hidden_names
        self.references += references
        self._record_reads(free_names)
        self.captured |= free_names if is_closure else inner.captured - hidden_names
        written = inner.written if is_closure else inner.closure_assigned
        self.closure_assigned |= written - hidden_names
        self.deleted |= inner.deleted - hidden_names
