"""Read a function's syntax tree, and compile rewritten trees in the scope of that function."""

import __future__

import ast
import copy
import linecache
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

from fishcps.analysis.ast_utils import (
    clone_ast,
    get_parameter_defaults,
    list_parameters,
    make_function_def,
)
from fishcps.analysis.scope import find_enclosing_class_name, mangle_name
from fishcps.analysis.source import (
    Definition,
    NoSource,
    find_definition,
    iter_code_objects,
    parse_source,
    read_source_file,
)
from fishcps.analysis.syntax import validate_syntax
from fishcps.support.translation import format_message

_FUTURE_FLAGS = __future__.annotations.compiler_flag  # the only one that changes generated code
_CLASS_PREFIX = "_" * 9  # makes a class name unique; name mangling ignores leading underscores


def get_verified_definition(fn: FunctionType) -> Definition:
    """Return a private copy of the syntax tree of `fn`.

    Raise NoSource unless the source compiles to the code that `fn` runs, and
    UnsupportedSyntaxError if it cannot be analyzed. Both are a SourceError.
    """
    code = fn.__code__
    linecache.checkcache(code.co_filename)  # the module may have been edited and reloaded
    text = read_source_file(code, fn.__globals__)
    try:
        node = find_definition(code, fn.__globals__)
    except NoSource:
        if not text:
            raise
    else:
        validate_syntax(node)
        # pytest rewrites the asserts in a test file, so that code never equals its source's.
        is_test = any("@pytest_ar" in nested.co_names for nested in iter_code_objects(code))
        if is_test or code in _recompile_source(text, node, code.co_flags & _FUTURE_FLAGS):
            return clone_ast(node)  # type: ignore[no-any-return]
    raise NoSource(
        format_message(
            "The source of {name} in {filename} is not the code that is running.",
            name=code.co_name,
            filename=code.co_filename,
        ),
        format_message("If the file has been edited, reload it or restart Python."),
    )


def compile_in_function_scope(
    fn: FunctionType,
    definitions: Sequence[ast.FunctionDef],
    extras: Iterable[str] = (),
    filename: str | None = None,
) -> dict[str, CodeType]:
    """Compile `definitions` as if they were defined beside `fn`, and return their code by name.

    They have the free variables (type parameters included), name mangling and `__future__` flags
    of `fn`, and the additional free variables `extras`. Their own decorators, annotations, type
    parameters and defaults are ignored. Line numbers refer to `filename`, by default that of `fn`.
    """
    code = fn.__code__
    # This module is never run. The function's parameters become free variables. The class mangles
    # private names, and hides the names of the definitions from their bodies.
    module: Any = ast.parse("def scope():\n class owner: pass")
    scope, owner = module.body[0], module.body[0].body[0]
    scope.args.args = [ast.arg(name) for name in dict.fromkeys([*code.co_freevars, *extras])]
    owner.name = _CLASS_PREFIX + find_enclosing_class_name(fn)
    owner.body = [_strip_header(node) for node in definitions]
    ast.fix_missing_locations(module)
    compiled = _compile_module(module, filename or code.co_filename, code.co_flags & _FUTURE_FLAGS)
    codes = {nested.co_qualname: nested for nested in iter_code_objects(compiled)}
    old, new = f"scope.<locals>.{owner.name}.", code.co_qualname.removesuffix(code.co_name)
    return {node.name: _requalify(codes[old + node.name], old, new) for node in definitions}


def create_function_in_scope(
    fn: FunctionType, code: CodeType, extras: Mapping[str, CellType]
) -> FunctionType:
    """Return a function that runs `code` with the globals and cells of `fn`, and `extras`."""
    cells = dict(zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True), **extras)
    cells.setdefault("__class__", CellType())  # outside a class, super() must still fail
    closure = tuple(cells[name] for name in code.co_freevars)
    return FunctionType(code, fn.__globals__, closure=closure)


def _compile_module(module: ast.Module, filename: str, flags: int) -> CodeType:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # already shown once
        return compile(module, filename, "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]


def _recompile_source(text: str, node: Definition, flags: int) -> Iterator[CodeType]:
    """Yield the code of the statement around `node`, as a notebook compiles it, then of `text`."""
    statements = [top for top in parse_source(text).body if (top.end_lineno or 0) >= node.lineno]
    try:
        yield from iter_code_objects(_compile_module(ast.Module(statements[:1]), "", flags))
        yield from iter_code_objects(_compile_file(text, flags))
    except SyntaxError:  # the file was edited after it was imported
        return


@lru_cache(maxsize=8)
def _compile_file(text: str, flags: int) -> CodeType:
    return _compile_module(parse_source(text), "", flags)


def _strip_header(node: ast.FunctionDef) -> ast.FunctionDef:
    """Return a shallow copy of `node` without the expressions that its `def` would evaluate."""
    args = copy.replace(node.args, defaults=[], kw_defaults=[None] * len(node.args.kwonlyargs))
    # co_firstlineno is the line of the first decorator, and find_definition depends on it.
    decorators: list[ast.expr] = [
        ast.copy_location(ast.Constant(0), old) for old in node.decorator_list
    ]
    return copy.replace(node, args=args, decorator_list=decorators, type_params=[], returns=None)


def _requalify(value: Any, old: str, new: str) -> Any:
    """Replace the prefix `old` by `new` in `value`: a qualified name, or code that has some."""
    if isinstance(value, CodeType):
        constants = tuple(_requalify(constant, old, new) for constant in value.co_consts)
        qualname = _requalify(value.co_qualname, old, new)
        return value.replace(co_qualname=qualname, co_consts=constants)
    return new + value.removeprefix(old) if type(value) is str and value.startswith(old) else value


class ArgumentBinder:
    """Matches call expressions to the signature `args` of `fn`.

    `definition` and `code` are a function with that signature that returns its parameters.
    """

    def __init__(self, fn: FunctionType, args: ast.arguments) -> None:
        self._names = [parameter.arg for parameter in list_parameters(args)]
        parameters = ast.Tuple([ast.Name(name) for name in self._names])
        self.definition = make_function_def(fn.__code__.co_name, args, [ast.Return(parameters)])
        self.code = compile_in_function_scope(fn, [self.definition])[self.definition.name]
        # Called with argument nodes, this returns each parameter's node, or None for a default.
        self._bind = create_function_in_scope(fn, self.code, {})
        self._bind.__defaults__ = (None,) * len(args.defaults)
        self._bind.__kwdefaults__ = {
            mangle_name(name, fn): None for name in get_parameter_defaults(args)
        }

    def bind_call(
        self, call: ast.Call, defaults: Mapping[str, ast.expr], receiver: ast.expr | None = None
    ) -> dict[str, ast.expr] | None:
        """Map each parameter to its expression in `call`, in evaluation order.

        `receiver` is an implicit first argument. Return None if the mapping is known only at run
        time, or needs a default that is not in `defaults`. Raise TypeError if `call` does not fit.
        """
        args = [receiver, *call.args] if receiver else call.args
        keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        if len(keywords) < len(call.keywords) or any(type(arg) is ast.Starred for arg in args):
            return None
        arguments = [*args, *keywords.values()]
        values = dict(zip(self._names, self._bind(*args, **keywords), strict=True))
        values |= {name: clone_ast(defaults.get(name)) for name in values if values[name] is None}
        if None in values.values():
            return None
        values = {name: _pack_variadic(value) for name, value in values.items()}
        indexes = {
            name: sorted(arguments.index(node) for node in ast.walk(value) if node in arguments)
            for name, value in values.items()
        }
        order = sorted(values, key=lambda name: indexes[name] or [len(arguments)])
        if [index for name in order for index in indexes[name]] != list(range(len(arguments))):
            return None  # a named parameter comes between two arguments that go to **kwargs
        return {name: values[name] for name in order}


def _pack_variadic(value: ast.expr | tuple[ast.expr, ...] | dict[str, ast.expr]) -> ast.expr:
    if isinstance(value, tuple):
        return ast.Tuple(list(value))
    if isinstance(value, dict):
        return ast.Dict([ast.Constant(key) for key in value], list(value.values()))
    return value
