"""`derive`, which runs the passes, and the objects that it returns."""

import ast
import inspect
import linecache
from annotationlib import Format
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import CellType, FunctionType, MethodType
from typing import Any
from zlib import crc32

from fishcps.adapters import get_unchecked_function
from fishcps.analysis.call_graph import CallGraph, find_reachable
from fishcps.analysis.source import iter_code_objects
from fishcps.rewrite.compiler import compile_in_function_scope, create_function_in_scope
from fishcps.rewrite.derive import runtime
from fishcps.rewrite.derive.basic_blocks import BlockBuilder
from fishcps.rewrite.derive.closure_codegen import ClosureFormGenerator
from fishcps.rewrite.derive.codegen import FormGenerator
from fishcps.rewrite.derive.discovery import ProgramInfo
from fishcps.rewrite.derive.errors import CannotDerive, create_derive_error
from fishcps.rewrite.derive.indirect_recursion import find_unconverted_recursion
from fishcps.rewrite.derive.inner_functions import iter_inner_components
from fishcps.rewrite.derive.listing import IMPORTABLE_NAMES, create_original_listing
from fishcps.rewrite.derive.liveness import assign_live_names
from fishcps.rewrite.derive.normalization import CallNormalizer
from fishcps.rewrite.derive.record_codegen import RecordFormGenerator
from fishcps.rewrite.derive.simplification import simplify_body
from fishcps.rewrite.derive.validation import mark_recursive_calls
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_natural_number
from fishcps.trampoline import Done


class _FinalState(Done):
    """The `Done` of a defunctionalized form. No argument has this type, so none can end a run."""

    __slots__ = ()


class Form:
    """One derived form of `fn`. Call it as you would call `fn`. Its code is in `source`.

    `record` counts a call of a code object in `watched` as a step, and finds its continuation in
    the parameter named `k`.
    """

    def __init__(
        self, style: str, fn: Any, generator: FormGenerator, max_steps: int | None
    ) -> None:
        program, self._fn = generator.program, fn
        self.style, self.listing, self.k = style, generator.generate_listing(), program.names["k"]
        self.source, self.__name__ = self.listing.text, program.functions[0].name
        overrides = {
            "Done": _FinalState if style == "defunc" else Done,
            "budget": partial(runtime.budget, max_steps),
            "trampoline": partial(runtime.trampoline, max_steps=max_steps),
        }
        values = {name: value for name, (_, value) in program.constants.items()} | {
            program.names[name]: overrides.get(name) or getattr(import_module(module), name)
            for module, names in IMPORTABLE_NAMES.items()
            for name in names
        }
        functions = _compile_form(program, self.source, values)
        entry = functions[self.__name__]
        self._run = MethodType(entry, fn.__self__) if isinstance(fn, MethodType) else entry
        steps = {generator.get_step_name(f) for f in generator.components if not f.is_generated}
        codes = (code for f in functions.values() for code in iter_code_objects(f.__code__))
        self.watched = tuple(code for code in codes if code.co_name in steps) or (entry.__code__,)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self._fn, annotation_format=Format.FORWARDREF)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(*args, **kwargs)

    def __repr__(self) -> str:
        return self.source


class Derivation:
    """The three `forms` of a function: `cps`, `trampolined` and `defunc`."""

    def __init__(self, fn: Any, program: ProgramInfo, max_steps: int | None) -> None:
        builder = BlockBuilder()
        _split_recursive_functions(program, builder)
        self._unconverted = find_unconverted_recursion(program)
        self._is_converted = bool(program.components)
        self.original = create_original_listing(program, builder.numbered_calls)
        self.cps, self.trampolined, self.defunc = self.forms = (
            Form("cps", fn, ClosureFormGenerator(program, is_trampolined=False), max_steps),
            Form("trampolined", fn, ClosureFormGenerator(program, is_trampolined=True), max_steps),
            Form("defunc", fn, RecordFormGenerator(program), max_steps),
        )

    @property
    def note(self) -> str:
        """A sentence about recursion that is absent or not converted, or else an empty string."""
        if self._unconverted:
            return format_message(
                "These functions are still recursive, and use the stack in every form: {names}.",
                names=", ".join(self._unconverted),
            )
        return (
            ""
            if self._is_converted
            else format_message(
                "{name} never calls itself by name. There is nothing to convert, and no stack "
                "is saved.",
                name=self.cps.__name__,
            )
        )

    def __repr__(self) -> str:
        return "\n\n".join(f"# {form.style}\n{form.source}" for form in self.forms)


def derive(fn: Callable[..., Any], *, max_steps: int | None = runtime.MAX_CALLS) -> Derivation:
    """Generate the CPS, trampolined and defunctionalized forms of the recursive function `fn`.

    Raise CannotDerive, with the line, the reason and a rewrite, if the forms would not do exactly
    what `fn` does. The last two forms raise OutOfSteps after about `max_steps` calls, or when a run
    takes too much time or memory. `max_steps=None` removes all three limits.
    """
    max_steps = None if max_steps is None else validate_natural_number(max_steps, "max_steps")
    fn = get_unchecked_function(fn)
    try:
        return Derivation(fn, ProgramInfo(fn, include_helpers=True), max_steps)
    except IndentationError:
        raise create_derive_error(fn, "indented_too_deeply") from None
    except CannotDerive:
        graph = CallGraph(fn)
        if not any(start in find_reachable(graph, start) for start in list(graph)[:1]):
            raise
    # The obstacle may be in a recursive function that `fn` only uses, which can stay as it is.
    return Derivation(fn, ProgramInfo(fn, include_helpers=False), max_steps)


def _split_recursive_functions(program: ProgramInfo, builder: BlockBuilder) -> None:
    """Split each recursive function into blocks, and add the components of inner functions."""
    for function in (pending := program.functions[:]):
        component = next((group for group in program.components if function in group), [])
        for _, callee in function.iter_references():
            callee.is_entry |= callee not in component
        if component:
            mark_recursive_calls(function, component)
            body = simplify_body(function)
            builder.split_function(function, CallNormalizer(function).normalize_body(body))
            assign_live_names(function)
        bodies = [block.body for block in function.blocks] or [function.node.body]
        for body in bodies if program.include_helpers else []:
            for inner in iter_inner_components(function, ast.Module(body)):
                program.components.append(inner)
                pending += inner


def _compile_form(
    program: ProgramInfo, text: str, values: dict[str, Any]
) -> dict[str, FunctionType]:
    """Compile the functions in `text`, under a file name from which tracebacks can quote it.

    They see each other and `values` as closure cells, so the user's globals do not change.
    """
    fn, entry = program.fn, program.functions[0]
    filename = f"derived {entry.name} {crc32(text.encode()):08x}"
    lines = [f"{line}\n" for line in text.split("\n")]
    linecache.cache[filename] = len(text), None, lines, filename
    definitions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    siblings = {node.name: CellType() for node in definitions if node.name != entry.name}
    cells = program.cells | siblings | {name: CellType(value) for name, value in values.items()}
    codes = compile_in_function_scope(fn, definitions, cells, filename)
    compiled = {name: create_function_in_scope(fn, code, cells) for name, code in codes.items()}
    for name, cell in siblings.items():
        cell.cell_contents = compiled[name]
    # The defaults are the original's own objects, and an invalid call reports the original's name.
    for function in program.functions:
        for name in compiled.keys() & {function.name, function.binder_name}:
            if original := function.defaults_source:
                new = compiled[name]
                new.__defaults__ = original.__defaults__ if new.__code__.co_argcount else None
                new.__kwdefaults__, new.__qualname__ = (
                    original.__kwdefaults__,
                    original.__qualname__,
                )
    return compiled
