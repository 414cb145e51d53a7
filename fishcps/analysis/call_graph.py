"""The static call graph: which functions a function can call, and which of them are recursive."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from inspect import CO_OPTIMIZED
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from fishcps.analysis.ast_utils import get_body
from fishcps.analysis.bytecode import find_code_names
from fishcps.analysis.scope import (
    VariableUsage,
    mangle_name,
    resolve_global_expression,
    resolve_name,
)
from fishcps.analysis.source import (
    Definition,
    find_definition,
    find_nodes_on_first_line,
    iter_code_objects,
)
from fishcps.analysis.syntax import SourceError, validate_syntax
from fishcps.support.paths import is_library_code

_CONTAINER_METHODS = {name for cls in (list, dict, set, deque) for name in dir(cls)}
_CONTAINER_FACTORIES = "list", "dict", "set", "deque", "split", "findall"
_CONTAINER_DISPLAYS = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp


class Callee(NamedTuple):
    """A `function` that a call of `name` can run."""

    function: Any
    name: str
    value: Any  # what `name` is bound to: `function`, or a wrapper of it
    owner: str = ""  # for a method, the name of its class
    kind: type = FunctionType  # or staticmethod, or classmethod
    subclass_names: tuple[str, ...] = ()  # of `owner`

    def is_bound(self, reference: ast.expr) -> bool:
        """Return True if `reference` binds the first argument, as `self.f` does but not `K.f`."""
        if not isinstance(reference, ast.Attribute) or self.kind is staticmethod:
            return False
        class_names = "__class__", self.owner, *self.subclass_names
        match reference.value:
            case ast.Call(ast.Name("type")):
                return self.kind is classmethod
            case ast.Name(name) | ast.Attribute(_, name) if name in class_names:
                return self.kind is classmethod
        return True


def create_callee(fn: FunctionType, kind: type = FunctionType) -> Callee:
    """Return `fn` under the name in its `def`. `kind` is its descriptor type if it is a method."""
    *_, owner, name = "<locals>", *fn.__code__.co_qualname.split(".")
    if owner.endswith(">"):
        return Callee(fn, name, resolve_name(fn, mangle_name(name, fn)))
    return Callee(fn, mangle_name(name, fn), fn, owner, kind)


def find_function_references(
    fn: FunctionType, node: Definition, methods: Iterable[Callee]
) -> dict[ast.expr, list[Callee]]:
    """Map each reference in `node`, the syntax tree of `fn`, to the user functions it can call.

    The receiver of `x.f(...)` is unknown, so it can call any of `methods` that is named `f`.
    """
    body, own_callee = get_body(node), create_callee(fn)
    usage = VariableUsage(body)
    local_names = usage.get_local_names(node.args)
    references: dict[ast.expr, list[Callee]] = {}
    for name in (name for name in usage.references if name.id not in local_names):
        value = resolve_name(fn, mangle_name(name.id, fn))
        functions = list(unwrap_user_functions(value, fn))
        if value is fn or (name.id == own_callee.name and not own_callee.owner):
            functions.append(fn)
        references[name] = [Callee(function, name.id, value) for function in functions]
    for attribute in _iter_called_attributes(body):
        callees = [method for method in methods if method.name == mangle_name(attribute.attr, fn)]
        match attribute.value:
            case ast.Call(ast.Name("super")):
                callees = [method for method in callees if method.function is not fn]
            case receiver if isinstance(cls := resolve_global_expression(fn, receiver), type):
                owners = [base.__name__ for base in cls.__mro__]  # as in Base.__init__(self)
                callees = [method for method in callees if method.owner in owners]
        if callees and not _is_container_method(attribute, fn):
            references[attribute] = callees
    return {reference: callees for reference, callees in references.items() if callees}


class CallGraph(dict[FunctionType, list[FunctionType]]):
    """A map from each user function that the callable `fn` can reach to its direct callees.

    `classes` are those whose `methods` an attribute call can run.
    """

    def __init__(self, fn: Any) -> None:
        unbound = getattr(fn, "__func__", fn)
        pending = [unbound] if type(unbound) is FunctionType else [*unwrap_user_functions(unbound)]
        self._root = pending[0] if pending else None
        self._visible_values = [
            resolve_name(root, name)
            for root in pending
            for name in [*root.__globals__, *root.__code__.co_freevars]
        ]
        self.classes: list[type] = []
        self.methods: list[Callee] = []
        receiver = getattr(fn, "__self__", None)
        self._add_classes([receiver, type(receiver), *self._visible_values])
        for root in map(create_callee, pending):
            if root.owner and not self._has_method(root.function):
                self._add_classes(_find_defining_classes(root))
                self.methods += [] if self._has_method(root.function) else [root]
        for caller in pending:
            if caller not in self:
                node = find_function_ast(caller)
                self[caller] = self.find_callees(caller, node) if node else []
                pending += self[caller]

    def find_operand_names(self, *operations: str) -> set[str]:
        """Return the names that these functions, and their module's, pass to `operations`.

        `operations` is one of the opcode groups in `bytecode`, such as GLOBAL_WRITES.
        """
        functions = [*self, *(method.function for method in self.methods)]
        for value in self._visible_values:
            functions += unwrap_user_functions(value, self._root)
        return {name for fn in functions for name in find_code_names(fn.__code__, *operations)}

    def find_callees(self, fn: FunctionType, node: Definition) -> list[FunctionType]:
        """Return the functions that `fn`, whose syntax tree is `node`, can call directly."""
        references = find_function_references(fn, node, self.methods)
        return [callee.function for callees in references.values() for callee in callees]

    def _has_method(self, function: FunctionType) -> bool:
        return any(method.function is function for method in self.methods)

    def _add_classes(self, values: list[Any]) -> None:
        """Add the classes in `values`, their bases, and user subclasses and nested classes."""
        seen = set(map(id, self.classes))
        for cls in values:
            if not issubclass(type(cls), type) or id(cls) in seen:
                continue
            seen.add(id(cls))
            members = [
                (function, name, getattr(value, "__func__", value), cls.__name__, type(value))
                for name, value in vars(cls).items()
                for function in unwrap_user_functions(value, self._root)
            ]
            subclasses = _list_subclasses(cls) if members else []
            subclass_names = tuple(subclass.__name__ for subclass in subclasses)
            self.classes.append(cls)
            self.methods += [Callee(*member, subclass_names) for member in members]
            is_local = members or cls.__module__ == getattr(self._root, "__module__", None)
            values += [*cls.__bases__, *subclasses, *(vars(cls).values() if is_local else ())]


def find_reachable[T](graph: Mapping[T, list[T]], start: T) -> set[T]:
    """Return the vertices of `graph` that are one or more edges away from `start`."""
    reachable: set[T] = set()
    pending = [start]
    for vertex in pending:
        pending += set(graph[vertex]) - reachable
        reachable.update(graph[vertex])
    return reachable


def find_recursive_components[T](graph: Mapping[T, list[T]]) -> list[list[T]]:
    """Return the strongly connected components of `graph` that have a cycle, in key order."""
    reachable = {vertex: find_reachable(graph, vertex) for vertex in graph}
    components = {
        vertex: [other for other in graph if other in targets and vertex in reachable[other]]
        for vertex, targets in reachable.items()
    }
    return [component for vertex, component in components.items() if component[:1] == [vertex]]


def find_recursive_inner_functions(fn: FunctionType) -> list[CodeType]:
    """Return the code of the recursive functions that are defined inside `fn`."""
    inner = {
        code.co_name: code
        for code in list(iter_code_objects(fn.__code__))[1:]
        # A class body is not optimized, and the value of a `type` statement takes `.format`.
        if code.co_flags & CO_OPTIMIZED and ".format" not in code.co_varnames
    }
    graph = {name: [*inner.keys() & code.co_freevars] for name, code in inner.items()}
    return [inner[name] for component in find_recursive_components(graph) for name in component]


def find_assigned_values(target: ast.expr, fn: FunctionType) -> Iterator[ast.expr]:
    """Yield each value assigned to `target` in the top-level statement that contains `fn`."""
    for node in ast.walk(find_nodes_on_first_line(fn.__code__, fn.__globals__)[1]):
        match node:
            case ast.Assign([other], value) | ast.AnnAssign(other, _, ast.expr() as value):
                if ast.unparse(other) == ast.unparse(target):
                    yield value


def find_function_ast(fn: FunctionType) -> Definition | None:
    """Return the shared syntax tree of `fn`, or None if it is missing or cannot be analyzed."""
    try:
        node = find_definition(fn.__code__, fn.__globals__)
        validate_syntax(node)
    except SourceError:
        return None
    return node


def unwrap_user_functions(value: Any, caller: FunctionType | None = None) -> Iterator[FunctionType]:
    """Yield the user functions that a call of `value` runs first.

    Library functions count only if they are in the module of `caller`, and it has no `__wrapped__`.
    """
    cls = type(value)
    if cls in (MethodType, staticmethod, classmethod):
        yield from unwrap_user_functions(value.__func__, caller)
    elif cls is partial:
        yield from unwrap_user_functions(value.func, caller)
    elif _is_user_function(value, caller):
        yield value
    elif callable(value) and not issubclass(cls, type) and cls.__dictoffset__:
        attributes = getattr(value, "__dict__", {}).values()  # such as __wrapped__
        yield from (attribute for attribute in attributes if _is_user_function(attribute, caller))


def _is_user_function(value: Any, caller: FunctionType | None) -> bool:
    if type(value) is not FunctionType:
        return False
    is_sibling = caller is not None and value.__globals__ is caller.__globals__
    return is_sibling and not hasattr(caller, "__wrapped__") or not is_library_code(value.__code__)


def _iter_called_attributes(body: list[ast.stmt]) -> Iterator[ast.Attribute]:
    """Yield the attributes that `body` calls, or passes to `map`, `filter` or a `key` parameter."""
    for node in ast.walk(ast.Module(body)):
        match node:
            case (
                ast.Call(ast.Attribute() as attribute)
                | ast.Call(ast.Name("map" | "filter"), [ast.Attribute() as attribute, *_])
                | ast.keyword("key", ast.Attribute() as attribute)
            ):
                yield attribute


def _is_container_method(method: ast.Attribute, fn: FunctionType) -> bool:
    """Return True if `method` is like `self.items.pop`, with only `self.items = []` near `fn`."""

    def is_container(value: ast.expr) -> bool:
        match value, method.value:
            case ast.Call(factory), _:
                return ast.unparse(factory).endswith(_CONTAINER_FACTORIES)
            case ast.IfExp(_, body, orelse) | ast.BoolOp(_, [body, orelse]), ast.Name():
                return is_container(body) or is_container(orelse)  # seen = seen or set()
        return isinstance(value, _CONTAINER_DISPLAYS)

    values = [*find_assigned_values(method.value, fn)] if method.attr in _CONTAINER_METHODS else []
    return bool(values) and all(map(is_container, values))


def _find_defining_classes(method: Callee) -> list[type]:
    """Search all classes for those that define `method`: no global may name a local class."""
    return [
        cls
        for cls in _list_subclasses(object)
        if method.function in unwrap_user_functions(vars(cls).get(method.name), method.function)
    ]


def _list_subclasses(cls: type) -> list[type]:
    """Return the direct and indirect subclasses of `cls`."""
    classes: list[type] = type.__subclasses__(cls)
    for subclass in classes:
        classes += type.__subclasses__(subclass)
    return list({id(subclass): subclass for subclass in classes}.values())
