"""Detection of recursion through tables, getattr, properties or constructors, to refuse it."""

import ast
import builtins
from collections.abc import Iterator
from functools import cached_property
from inspect import getattr_static, isgeneratorfunction
from itertools import islice
from types import FunctionType, MappingProxyType
from typing import Any

from fishcps.analysis.ast_utils import get_body
from fishcps.analysis.bytecode import ATTRIBUTE_WRITES
from fishcps.analysis.call_graph import (
    CallGraph,
    create_callee,
    find_assigned_values,
    find_function_references,
    find_recursive_components,
    find_recursive_inner_functions,
    unwrap_user_functions,
)
from fishcps.analysis.scope import VariableUsage, mangle_name, resolve_name
from fishcps.analysis.source import Definition
from fishcps.rewrite.derive.discovery import ProgramInfo
from fishcps.rewrite.derive.errors import CannotDerive, create_derive_error

_MAX_TABLE_ENTRIES = 1000  # that are examined for functions
_MAPPING_TYPES = dict, MappingProxyType, getattr(builtins, "frozendict", dict)  # 3.14 has none
_CONSTRUCTOR_NAMES = "__new__", "__init__", "__post_init__"
_GETTER_ATTRIBUTES: dict[type, str] = {property: "fget", cached_property: "func"}


def find_unconverted_recursion(program: ProgramInfo) -> list[str]:
    """Return the names of the recursive functions that `program` uses but does not convert.

    Raise CannotDerive if its own recursion is indirect, or if it converts none of the recursion.
    """
    graph, is_converted = _IndirectCallGraph(program.fn), bool(program.components)
    components = find_recursive_components(graph)
    for (caller, callee), (kind, node) in graph.indirect_calls.items():
        component = next((group for group in components if {caller, callee} <= set(group)), [])
        if component and (not is_converted or component & program.sources.keys()):
            raise _create_indirect_error(caller, kind, node)
    others = [fn for fn in graph if fn not in program.sources or not program.include_helpers]
    names = [code.co_name for fn in others for code in find_recursive_inner_functions(fn)]
    names += [fn.__qualname__ for group in components for fn in group if fn not in program.sources]
    if names and not is_converted:
        raise create_derive_error(program.fn, "recursion_elsewhere", function=names[0])
    if create_callee(program.fn).owner and not is_converted:
        raise _create_indirect_error(program.fn, "no_visible_recursion")
    return names


def _create_indirect_error(fn: FunctionType, kind: str, node: Any = None) -> CannotDerive:
    """Return a refusal of `kind`, unless `fn` is a generator: a call by name would not help it."""
    return create_derive_error(fn, "generator" if isgeneratorfunction(fn) else kind, node)


class _IndirectCallGraph(CallGraph):
    """A call graph that includes `indirect_calls`, each with its kind of refusal and its node."""

    def __init__(self, fn: FunctionType) -> None:
        self.indirect_calls: dict[tuple[FunctionType, FunctionType], tuple[str, ast.AST]] = {}
        super().__init__(fn)

    def find_callees(self, fn: FunctionType, node: Definition) -> list[FunctionType]:
        direct = find_function_references(fn, node, self.methods)
        callees = [callee.function for group in direct.values() for callee in group]
        for part in ast.walk(ast.Module(get_body(node))):
            is_method_call = isinstance(part, ast.Attribute) and part in direct
            for kind, values in () if is_method_call else self._iter_indirect_targets(fn, part):
                for callee in (
                    inner for value in values for inner in unwrap_user_functions(value, fn)
                ):
                    if callee is not fn or not _is_delegating_property(node):
                        self.indirect_calls.setdefault((fn, callee), (kind, part))
                        callees.append(callee)
        if value := _find_recursive_inner_value(node):
            self.indirect_calls[fn, fn] = "through_inner_lambda", value
            callees.append(fn)
        return callees

    def _iter_indirect_targets(self, fn: FunctionType, node: ast.AST) -> Iterator[tuple[str, Any]]:
        """Yield a kind of refusal with the values that `node`, in `fn`, may call without naming."""
        code = fn.__code__
        match node:
            case ast.Call(
                ast.Name("getattr"),
                [
                    _,
                    ast.BinOp(ast.Constant(str(prefix)))
                    | ast.JoinedStr([ast.Constant(str(prefix)), *_]),
                    *_,
                ],
            ):  # as in getattr(self, "visit_" + kind)
                yield (
                    "through_getattr",
                    [m.function for m in self.methods if m.name.startswith(prefix)],
                )
            case ast.Call(ast.Name(name)) if isinstance(cls := resolve_name(fn, name), type):
                yield (
                    "through_constructor",
                    [getattr_static(cls, n, None) for n in _CONSTRUCTOR_NAMES],
                )
            case ast.Call(ast.Call(ast.Name("type")) | ast.Attribute(_, "__class__")):
                yield "through_constructor", self._get_sibling_methods(fn, *_CONSTRUCTOR_NAMES)
            case ast.Name(name) if name not in code.co_varnames + code.co_cellvars:
                yield "through_table", _get_table_entries(resolve_name(fn, name))
            case ast.Attribute(owner, name, ast.Load()):
                if getattr(owner, "id", None) in code.co_varnames[:1]:  # again = self.walk
                    yield "through_method_value", self._get_sibling_methods(fn, name)
                for member in (vars(cls).get(mangle_name(name, fn)) for cls in self.classes):
                    yield "through_table", _get_table_entries(member)
                    if type(member) in _GETTER_ATTRIBUTES and name not in self._data_attributes:
                        yield (
                            "through_property",
                            [getattr(member, _GETTER_ATTRIBUTES[type(member)])],
                        )
                tables = [v for v in find_assigned_values(node, fn) if isinstance(v, ast.Dict)]
                stored = {getattr(n, "attr", None) for table in tables for n in ast.walk(table)}
                yield "through_table", [m.function for m in self.methods if m.name in stored]

    def _get_sibling_methods(self, fn: FunctionType, *names: str) -> list[FunctionType]:
        """Return the methods called `names` in the class that defines `fn`."""
        owner = create_callee(fn).owner
        return [m.function for m in self.methods if m.owner == owner and m.name in names]

    @cached_property
    def _data_attributes(self) -> set[str]:
        """The names of plain data attributes, which a property of another class may share."""
        fields = (vars(cls).get("__dataclass_fields__", ()) for cls in self.classes)
        return self.find_operand_names(*ATTRIBUTE_WRITES).union(*fields)


def _get_table_entries(table: Any) -> list[Any]:
    """Return the first values in `table`, if it is a container or a `singledispatch` function."""
    if type(table) is FunctionType:
        table = vars(table).get("registry")
    if type(table) in _MAPPING_TYPES:
        return list(islice(table.values(), _MAX_TABLE_ENTRIES))
    return list(table[:_MAX_TABLE_ENTRIES]) if type(table) in (list, tuple) else []


def _is_delegating_property(node: Definition) -> bool:
    """Return True if `node` is only `return self.data.shape`, which has no base case to reach."""
    *before, last = get_body(node)
    is_attribute = isinstance(last, ast.Return) and isinstance(last.value, ast.Attribute)
    return is_attribute and not VariableUsage(before).references


def _find_recursive_inner_value(node: Definition) -> ast.AST | None:
    """Return a lambda or a dict of functions that is assigned in `node` and leads to itself."""
    inner = {n.name: n for n in ast.walk(node) if isinstance(n, ast.FunctionDef) and n is not node}
    uses, values = {name: VariableUsage([n]).captured for name, n in inner.items()}, {}
    for part in ast.walk(node):
        match part:
            case ast.Assign([ast.Name(name)], ast.Lambda() | ast.Dict() as value):
                stored = {getattr(n, "id", "") for n in ast.iter_child_nodes(value)} & inner.keys()
                uses[name], values[name] = VariableUsage([value]).captured | stored, value
    components = find_recursive_components({name: [*uses[name] & uses.keys()] for name in uses})
    return next((values[name] for group in components for name in group if name in values), None)
