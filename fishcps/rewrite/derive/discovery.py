"""Discovery of the functions that a derivation covers, and of their recursive components.

A recursive component is a strongly connected component with a cycle. After this pass, every
call from one function of the program to another is by a plain name that has a `callee` attribute.
"""

import ast
import builtins
import inspect
from types import CellType, FunctionType
from typing import Any

from fishcps.analysis.ast_utils import (
    NameGenerator,
    get_body,
    make_function_def,
)
from fishcps.analysis.bytecode import ATTRIBUTE_WRITES, GLOBAL_WRITES
from fishcps.analysis.call_graph import (
    Callee,
    CallGraph,
    create_callee,
    find_function_references,
    find_reachable,
    find_recursive_components,
    find_recursive_inner_functions,
    unwrap_user_functions,
)
from fishcps.analysis.scope import (
    CACHE_WRAPPER_TYPE,
    MISSING,
    VariableUsage,
    find_locals_access,
    mangle_name,
    resolve_name,
)
from fishcps.analysis.source import NoSource, build_parent_map, iter_code_objects
from fishcps.analysis.syntax import SourceError
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.rewrite.compiler import get_verified_definition
from fishcps.rewrite.derive.errors import create_derive_error
from fishcps.rewrite.derive.function_info import FunctionInfo
from fishcps.rewrite.derive.runtime import Cache
from fishcps.rewrite.derive.template_strings import TemplateStringExpander
from fishcps.rewrite.derive.wrappers import (
    create_cache_lookup,
    get_class_path,
    redirect_method_call,
)
from fishcps.support.text import get_function_name
from fishcps.support.validation import validate_callable

type References = dict[Any, list[Callee]]

# Code that uses one of these names may replace a global without assigning to its name.
_DYNAMIC_ASSIGNMENT_NAMES = frozenset(
    ["globals", "setattr", "delattr", "vars", "exec", "__dict__", "__globals__"]
)


class ProgramInfo:
    """The `functions` reachable from `fn`, entry point first, and their recursive `components`.

    Unless `include_helpers` is true, the program is only the component that contains `fn`.
    """

    def __init__(self, fn: Any, include_helpers: bool) -> None:
        self.include_helpers = include_helpers
        self.graph = CallGraph(validate_callable(fn, "the argument of derive"))
        outermost = getattr(fn, "__func__", fn)
        self.fn = _unwrap_entry_function(outermost, self.graph)
        nodes = {member: _load_definition(member) for member in self._find_members()}
        module = ast.Module(list(nodes.values()))
        self.names = NameGenerator(module, ["int", "type"])
        TemplateStringExpander(self.names).visit(module)
        self._collect_assigned_names(list(nodes))
        # Each value that the generated code needs, by name: its source text, and the value itself.
        self.constants: dict[str, tuple[str, Any]] = {}
        self.sources = {member: FunctionInfo(self, member, node) for member, node in nodes.items()}
        self.functions = list(self.sources.values())
        self.wrappers: dict[object, FunctionInfo] = {}
        references = {
            function: find_function_references(function.fn, function.node, self.graph.methods)
            for function in self.functions
        }
        for function in self.functions:
            function.name = self._choose_name(function, references, module)
            function.defaults_source = function.fn
        entry = self.get_call_target(Callee(self.fn, "", outermost))
        entry.is_entry = True
        for function, own_references in references.items():
            self._link_references(function, own_references)
            self._expand_class_context(function)
        self.functions.sort(key=lambda function: function is not entry)
        self.components = find_recursive_components(
            {
                caller: [callee for _, callee in caller.iter_references()]
                for caller in self.functions
            }
        )
        self.cells = self._collect_closure_cells()

    def get_call_target(self, callee: Callee) -> FunctionInfo:
        """Return the function that a call of `callee` enters: itself, or its cache lookup."""
        function, wrapper = self.sources[callee.function], callee.value
        if wrapper is not callee.function and wrapper not in self.wrappers:
            cache_name, self.wrappers[wrapper] = create_cache_lookup(function)
            text = "{}(maxsize={maxsize}, typed={typed})".format(
                self.names["Cache"], **wrapper.cache_parameters()
            )
            self.constants[cache_name] = text, Cache(wrapper=wrapper)
            self.functions.insert(self.functions.index(function), self.wrappers[wrapper])
        return self.wrappers.get(wrapper, function)

    def add_constant(self, preferred_name: str, text: str, value: Any) -> str:
        """Return a name for `value`, which pasted source code obtains by evaluating `text`."""
        name = self.names.get_or_create(id(value), preferred_name)
        self.constants[name] = text, value
        return name

    def _find_members(self) -> list[FunctionType]:
        """Return the component of `fn`, then the functions of its module that lead to recursion."""
        graph = self.graph
        own = next((c for c in find_recursive_components(graph) if self.fn in c), [self.fn])
        reachable = {
            fn: find_reachable(graph, fn)
            for fn in graph
            if self.include_helpers and fn.__globals__ is self.fn.__globals__
        }
        recursive = {
            fn for fn in reachable if fn in reachable[fn] or find_recursive_inner_functions(fn)
        }
        return own + [fn for fn in reachable if fn not in own and recursive & {fn, *reachable[fn]}]

    def _collect_assigned_names(self, members: list[FunctionType]) -> None:
        """Find the names and attributes that `members`, or any function of their module, assign."""
        values = [*self.graph, *self.fn.__globals__.values()]
        values += [method.function for method in self.graph.methods]
        functions = [fn for value in values for fn in unwrap_user_functions(value, self.fn)]
        codes = [code for fn in functions for code in iter_code_objects(fn.__code__)]
        self.has_dynamic_assignment = any(
            _DYNAMIC_ASSIGNMENT_NAMES.intersection(code.co_names) for code in codes
        )
        self._assigned_globals = self.graph.find_operand_names(*GLOBAL_WRITES).union(
            constant  # the key in `globals()["f"] = g`
            for code in codes
            if "globals" in code.co_names
            for constant in code.co_consts
            if type(constant) is str
        )
        self.assigned_attributes = self.graph.find_operand_names(*ATTRIBUTE_WRITES)
        self.assigned_names = {
            fn: self._assigned_globals.union(
                *(code.co_varnames + code.co_cellvars for code in iter_code_objects(fn.__code__))
            )
            for fn in members
        }
        for name in "int", "type":  # generated code imports a built-in that the user shadows
            is_shadowed = (
                any(name in names for names in self.assigned_names.values())
                or resolve_name(self.fn, name) is not vars(builtins)[name]
                or self.fn.__name__ == name
            )
            self.names[name] = self.names.create_unique(f"builtin_{name}") if is_shadowed else name

    def _choose_name(
        self, function: FunctionInfo, references: dict[FunctionInfo, References], module: ast.AST
    ) -> str:
        """Return the name of `function`, or a new one if the derived code needs that elsewhere."""
        fn, itself = function.fn, create_callee(function.fn)
        name = itself.name.removeprefix(f"_{itself.owner}__")
        if name == "<lambda>":
            callees = (callee for group in references[function].values() for callee in group)
            return next((c.name for c in callees if c.function is fn), self.names["function"])
        uses = {
            node: parent
            for node, parent in build_parent_map(module).items()
            if getattr(node, "id", None) == name
        }
        if itself.owner:
            is_free = not uses and itself.name == fn.__name__ and resolve_name(fn, name) is MISSING
        else:
            is_free = fn is self.fn or all(
                any(node in group for group in references.values())
                and not isinstance(parent, ast.Attribute)
                for node, parent in uses.items()
            )
        is_unique = sum(other.node.name == function.node.name for other in self.functions) == 1
        if is_free and is_unique and mangle_name(name, self.fn) == name:
            return name
        return self.names.create_unique(
            f"{itself.owner}_{name.strip('_')}" if itself.owner else name
        )

    def _link_references(self, function: FunctionInfo, references: References) -> None:
        """Set `callee` on each node in `references` that leads to a function of the program."""
        references = {
            node: members
            for node, callees in references.items()
            if (members := [callee for callee in callees if callee.function in self.sources])
        }
        function.expand_map_calls(references)
        parents, written = (
            build_parent_map(function.node),
            VariableUsage(function.node.body).written,
        )
        for node, callees in references.items():
            parent = parents[node]
            usable = [c for c in callees if c.value is c.function or _is_cache_wrapper(c.value)]
            if isinstance(parent, ast.Attribute) and parent.attr == "cache_info":
                raise create_derive_error(
                    function.fn, "cache_attribute", node, attribute=parent.attr
                )
            if isinstance(parent, ast.Attribute) and parent.attr != "__call__":
                continue  # `f.count` stays an attribute of the original
            if not usable:
                callee = callees[-1]
                if callee.owner or callee.function in CallGraph(callee.value):
                    raise create_derive_error(callee.function, "decorated")
                raise create_derive_error(function.fn, "name_rebound", node, variable=callee.name)
            if isinstance(node, ast.Attribute) and node is getattr(parent, "func", None):
                redirect_method_call(self, parent, usable)
            elif isinstance(node, ast.Name) and node.id in self._assigned_globals | written:
                raise create_derive_error(function.fn, "name_reassigned", node, variable=node.id)
            else:
                node.callee = self.get_call_target(usable[0])
                if isinstance(node, ast.Name):
                    node.id = node.callee.name  # type: ignore[attr-defined]

    def _expand_class_context(self, function: FunctionInfo) -> None:
        """Rewrite `self.__x` and `super()` in `function`, so that they work outside its class."""
        fn, pending = function.fn, list[ast.AST](function.node.body)
        for node in pending:
            pending += [] if isinstance(node, ast.ClassDef) else ast.iter_child_nodes(node)
            if isinstance(node, ast.Attribute):
                node.attr = mangle_name(node.attr, fn)
        owner, name = resolve_name(fn, "__class__"), create_callee(fn).owner
        for node in iter_local_nodes(function.node):
            match node:
                case ast.Call(ast.Name("super"), []) if isinstance(owner, type):
                    if function.resolve_constant(ast.Name(name)) is not owner:
                        name = self.add_constant(
                            f"CLASS_{owner.__name__}", get_class_path(fn), owner
                        )
                    node.args = [*map(ast.Name, [name, *function.parameters[:1]])]

    def _collect_closure_cells(self) -> dict[str, CellType]:
        """Return the free variables of all the functions, which must be able to share one scope."""
        owners: dict[str, Any] = {}  # the cell, or the globals, in which each name is looked up
        for fn, function in self.sources.items():
            usage = VariableUsage(function.node.body)
            cells = dict(zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True))
            free = {n.id for n in usage.references if not hasattr(n, "callee")} - function.locals
            has_conflict = fn.__globals__ is not self.fn.__globals__
            for name in free | set(usage.declared):
                owner = cells.get(name, fn.__globals__)
                has_conflict |= owners.setdefault(name, owner) is not owner
            free |= {n.attr for n in ast.walk(function.node) if isinstance(n, ast.Attribute)}
            if has_conflict or any(mangle_name(n, fn) != mangle_name(n, self.fn) for n in free):
                raise create_derive_error(fn, "different_scope", caller=get_function_name(self.fn))
        return {name: owner for name, owner in owners.items() if type(owner) is CellType}


def _is_cache_wrapper(value: Any) -> bool:
    return type(value) is CACHE_WRAPPER_TYPE and type(value.__wrapped__) is FunctionType


def _unwrap_entry_function(value: Any, graph: CallGraph) -> FunctionType:
    """Return the Python function that `value` is, or that it caches. Refuse anything else."""
    fn = value.__wrapped__ if _is_cache_wrapper(value) else value
    if type(fn) is FunctionType and fn.__globals__ is getattr(inspect.unwrap(fn), "__globals__", 0):
        return fn
    if graph or hasattr(fn, "__wrapped__"):
        raise create_derive_error(inspect.unwrap(next(iter(graph), fn)), "decorated")
    raise create_derive_error(fn, "not_a_function")


def _load_definition(fn: FunctionType) -> ast.FunctionDef:
    """Return a copy of the AST of `fn`, as a `def` with no decorators."""
    try:
        node = get_verified_definition(fn)
    except SourceError as error:
        kind = "no_source" if isinstance(error, NoSource) else "unsupported_syntax"
        kind = "decorated" if hasattr(fn, "__wrapped__") else kind  # as by @tailrec
        raise create_derive_error(fn, kind, reason=error.reason, remedy=error.remedy) from None
    if isinstance(node, ast.AsyncFunctionDef):
        raise create_derive_error(fn, "coroutine")
    if access := find_locals_access(fn, ast.walk(ast.Module(get_body(node)))):
        raise create_derive_error(fn, "frame_access", access[1], accessor=access[0])
    return ast.copy_location(
        make_function_def(fn.__code__.co_name, node.args, get_body(node)), node
    )
