"""`FunctionInfo`: one function of a derivation, and what its global names refer to."""

import ast
import builtins
from collections.abc import Container, Iterator
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from fishcps.analysis.ast_utils import list_parameters, parse_template
from fishcps.analysis.scope import MISSING, VariableUsage, resolve_global_expression

if TYPE_CHECKING:
    from fishcps.rewrite.derive.basic_blocks import BasicBlock
    from fishcps.rewrite.derive.discovery import ProgramInfo

# The built-ins that consume a generator expression at once, with their other permitted arguments.
_CONSUMERS = dict.fromkeys(["any", "all", "list", "tuple", "set", "dict"], ()) | {
    "sum": ("start",),
    "next": ("start",),  # its default, which is required here
    "min": ("key", "default"),
    "max": ("key", "default"),
    "sorted": ("key", "reverse"),
}


class FunctionInfo:
    """The definition `node` in `program`. `fn` is that function, or the one that encloses it."""

    def __init__(self, program: ProgramInfo, fn: FunctionType, node: ast.FunctionDef) -> None:
        self.program, self.fn, self.node, self.name = program, fn, node, node.name
        self.parameters = [parameter.arg for parameter in list_parameters(node.args)]
        usage = VariableUsage(node.body)
        self.locals, self.declared = usage.get_local_names(node.args), usage.declared
        self.temporaries: set[str] = set()
        self.container_types: dict[str, type] = {}  # of variables that hold only one type
        self.is_entry = False  # called from outside its recursive component
        self.is_generated = False  # a method dispatcher or a cache lookup
        self.binder_name = ""  # of a function that binds its arguments at run time, if needed
        self.defaults_source: FunctionType | None = None  # holds the values of its defaults
        self.blocks: list[BasicBlock] = []  # empty unless it is recursive

    def create_temporary(self, *preferred_names: str) -> str:
        """Return a new local variable: the first of `preferred_names` that is available."""
        return self.program.names.create_temporary(self.temporaries, *preferred_names)

    def iter_references(self) -> Iterator[tuple[ast.AST, FunctionInfo]]:
        """Yield each node that refers to a function of the program, with that function."""
        return ((node, node.callee) for node in ast.walk(self.node) if hasattr(node, "callee"))

    def resolve_constant(self, node: ast.expr) -> Any:
        """Return the value of the global or module attribute `node`, or MISSING if it varies."""
        is_assigned = any(
            getattr(part, "id", None) in self.program.assigned_names[self.fn]
            or getattr(part, "attr", None) in self.program.assigned_attributes
            for part in ast.walk(node)
        )
        return MISSING if is_assigned else resolve_global_expression(self.fn, node)

    def is_fixed_global(self, node: ast.expr) -> bool:
        """Return True if `node` is a function, class or module that no call can replace."""
        return hasattr(node, "callee") or (
            not self.program.has_dynamic_assignment
            and getattr(node, "id", None) not in self.program.assigned_attributes
            and isinstance(
                self.resolve_constant(node), FunctionType | BuiltinFunctionType | type | ModuleType
            )
        )

    def get_consumer_name(self, node: ast.AST) -> str | None:
        """Return the name of the built-in that `node` calls, if it consumes its first argument."""
        match node:
            case ast.Call(ast.Attribute(_, "join"), [_], []):
                if all(method.name != "join" for method in self.program.graph.methods):
                    return "join"
            case ast.Call(ast.Name(name) as func, [_, *others], keywords) if name in _CONSUMERS:
                options = [None if isinstance(arg, ast.Starred) else "start" for arg in others]
                options += [keyword.arg for keyword in keywords]
                if (
                    len(set(options) & set(_CONSUMERS[name])) == len(options)
                    and (others or name != "next")
                    and self.resolve_constant(func) is vars(builtins)[name]
                ):
                    return name
        return None

    def expand_map_calls(self, references: Container[ast.AST]) -> None:
        """Rewrite `sum(map(f, xs))` as `sum(f(item) for item in xs)`, if f is in `references`."""
        for node in ast.walk(self.node):
            match node:
                case ast.Call(args=[ast.Call(ast.Name("map") as func, [f, items], []), *_]) if (
                    f in references
                    and self.get_consumer_name(node)
                    and self.resolve_constant(func) is map
                ):
                    item = self.program.names["item"]
                    [line] = parse_template(f"($0({item}) for {item} in $1)", f, f, items)
                    node.args[0] = line.value
