"""`CannotDerive`, and the reason and suggested rewrite for each kind of refusal."""

import ast
import linecache
from typing import Any

from fishcps.support.text import get_function_name
from fishcps.support.translation import format_message, mark_message

_CALL_FIRST = mark_message("Make the call in an earlier statement, and use its result here.")
_MOVE_OUT_OF_TRY = mark_message(
    "Move the call after the `try` statement or into its `else`. Or test with `if`, and report "
    "failure by returning a value such as None."
)
_CHOOSE_BY_NAME = mark_message("Choose with `if` or `match`, and call each function by name.")
_USE_FOR_LOOP = mark_message("Make the calls in a `for` loop or a list comprehension.")

# For each kind: the reason, and the rewrite.
REFUSALS = {
    "not_a_function": (
        mark_message("It is not a function written in Python with `def` or `lambda`."),
        mark_message("Pass the name of a plain function of your own."),
    ),
    # These two take both sentences from an `analysis.syntax.SourceError`.
    "no_source": ("{reason}", "{remedy}"),
    "unsupported_syntax": ("{reason}", "{remedy}"),
    "indented_too_deeply": (
        mark_message("Its derived code would have more levels of indentation than Python allows."),
        mark_message("Move the innermost branches into a separate function."),
    ),
    "coroutine": (
        mark_message("It is a coroutine."),
        mark_message("Write it with a plain `def`, without `await`."),
    ),
    "generator": (
        mark_message("The function {function} is a generator."),
        mark_message("Return a list of the values instead of yielding them."),
    ),
    "decorated": (
        mark_message(
            "The function {function} has a decorator or wrapper that cannot be converted."
        ),
        mark_message("Remove the decorator, or call the function itself."),
    ),
    "cache_attribute": (
        mark_message("It uses `{attribute}`, which would not give the same result when derived."),
        mark_message("Use that attribute outside the function that you derive."),
    ),
    "frame_access": (
        mark_message("`{accessor}` reads the frame, and derived code runs in different frames."),
        mark_message("Name the variables that you need directly."),
    ),
    "name_reassigned": (
        mark_message("The name {variable} is assigned while the program runs."),
        mark_message("Store the new value under another name."),
    ),
    "name_rebound": (
        mark_message("The name {variable} no longer refers to this function."),
        mark_message("Run `def {variable}` again, and derive the new function."),
    ),
    "different_scope": (
        mark_message("It is defined in a different scope from {caller}, which uses it."),
        mark_message("Define both functions in the same scope, or derive this one alone."),
    ),
    "passed_as_value": (
        mark_message("The function {function} is passed as a value, so its calls cannot be found."),
        _USE_FOR_LOOP,
    ),
    "call_in_generator_expression": (
        mark_message("A recursive call is inside a generator expression that may run later."),
        mark_message("Put it in square brackets, or pass it directly to `sum`, `any` or `max`."),
    ),
    "call_in_capturing_comprehension": (
        mark_message("A recursive call is inside a comprehension whose variable a closure uses."),
        mark_message("Write the comprehension as a `for` loop."),
    ),
    "call_in_lambda": (mark_message("A recursive call is inside a lambda."), _USE_FOR_LOOP),
    "call_in_definition": (
        mark_message("A recursive call is inside an inner function, class or type alias."),
        mark_message("Move that code into the body of the outer function."),
    ),
    "call_in_try": (mark_message("A recursive call is inside `try`."), _MOVE_OUT_OF_TRY),
    "call_in_with": (
        mark_message("A recursive call is inside `with`."),
        mark_message("Put the `with` in another function, around the first call."),
    ),
    "call_in_exception_type": (
        mark_message("A recursive call gives the exception type of an `except`."),
        _CALL_FIRST,
    ),
    "call_in_loop_target": (
        mark_message("A recursive call is inside the variable of a loop."),
        _CALL_FIRST,
    ),
    "call_in_case_guard": (
        mark_message("A recursive call is inside the guard of a `case`."),
        mark_message("Test it with `if` in the body of the case."),
    ),
    "call_in_assert_message": (
        mark_message("A recursive call is inside the message of an `assert`."),
        mark_message("Use `if` and `raise` instead."),
    ),
    "call_in_annotation": (
        mark_message("A recursive call is inside an annotation."),
        mark_message("Remove the annotation."),
    ),
    "call_in_format_spec": (
        mark_message("A recursive call is inside a format specification."),
        _CALL_FIRST,
    ),
    "call_in_signature": (
        mark_message("A recursive call is inside the signature of the function."),
        _CALL_FIRST,
    ),
    "exit_from_try": (
        mark_message(
            "`return`, `break` or `continue` leaves `try` or `with` near a recursive call."
        ),
        mark_message("Set a variable inside the statement, and test it with `if` afterwards."),
    ),
    "current_exception": (
        mark_message(
            "This line uses the exception that is being handled. Derived code does not keep that "
            "exception after a recursive call or a `return` inside `except`."
        ),
        mark_message("Write `except ... as error`, save `error` in a variable, and use that."),
    ),
    "stop_iteration": (
        mark_message(
            "This line can raise StopIteration during a recursive call inside a generator "
            "expression or `map`. Derived code would report that differently from Python."
        ),
        _USE_FOR_LOOP,
    ),
    "unboxable_variable": (
        mark_message(
            "The name {variable} is bound here by `case`, `except`, `class` or `type`. "
            "Elsewhere it may have no value or be shared with a closure."
        ),
        mark_message(
            "Give it a name here that nothing else uses, and copy that to a variable that has "
            "had a value since the start of the function."
        ),
    ),
    "through_constructor": (
        mark_message("Its recursion goes through a constructor."),
        mark_message("Build the parts in a plain function, and pass them to the constructor."),
    ),
    "through_property": (
        mark_message("Its recursion goes through a property."),
        mark_message("Make the property a method, and call it."),
    ),
    "through_table": (
        mark_message("Its recursion goes through a table of functions."),
        _CHOOSE_BY_NAME,
    ),
    "through_getattr": (mark_message("Its recursion goes through `getattr`."), _CHOOSE_BY_NAME),
    "through_method_value": (
        mark_message("Its recursion goes through a method that is used as a value."),
        mark_message("Call the method by name, in a loop if necessary."),
    ),
    "through_inner_lambda": (
        mark_message("Its recursion goes through an inner lambda or table."),
        mark_message("Write each function with `def`, and call it by name."),
    ),
    "recursion_elsewhere": (
        mark_message("It never calls itself. The recursion is in {function}, which it only uses."),
        mark_message("Derive {function} instead."),
    ),
    "no_visible_recursion": (
        mark_message("No call in its source leads back to it, or to any recursive function."),
        mark_message(
            "If it recurses through an operator, `len` or `str`, call the method by name."
        ),
    ),
}
# The kinds of refusal whose functions @stacksafe accepts, and runs without the call stack.
STACKSAFE_KINDS = frozenset({
    "generator", "call_in_try", "call_in_with", "exit_from_try", "current_exception",
    "call_in_capturing_comprehension", "call_in_exception_type", "call_in_loop_target",
    "call_in_case_guard", "call_in_assert_message", "call_in_format_spec", "unboxable_variable",
    "through_table", "through_getattr",
})  # fmt: skip


class CannotDerive(ValueError):
    """`derive` cannot convert the function `name` exactly.

    `kind` is a key of REFUSALS, and `fields` fills in its messages. `text` is the source line
    numbered `line`, which is 0 if there is no source.
    """

    def __init__(self, name: str, kind: str, fields: dict[str, Any], line: int, text: str) -> None:
        super().__init__(name, kind, fields, line, text)
        self.name, self.kind, self.fields, self.line, self.text = self.args

    @property
    def reason(self) -> str:
        """Why the function is refused, in whole sentences."""
        return format_message(REFUSALS[self.kind][0], **self.fields)

    @property
    def rewrite(self) -> str:
        """How to change the function so that it is accepted, in whole sentences."""
        rewrite = format_message(REFUSALS[self.kind][1], **self.fields)
        alternative = format_message(
            "If you only need deep recursion, put @stacksafe above each function in the recursion "
            "instead (see lesson 13)."
        )
        return f"{rewrite} {alternative}" if self.kind in STACKSAFE_KINDS else rewrite

    def __str__(self) -> str:
        sentences = [format_message("Cannot derive {name}.", name=self.name), self.reason]
        if self.line:
            sentences += [format_message("See line {line}, `{text}`.", **vars(self))]
        return f"{' '.join(sentences)}\n{self.rewrite}"

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows instead of a traceback, which would hold only our frames."""
        return [f"CannotDerive: {self}"]


def create_derive_error(
    fn: Any, kind: str, node: ast.AST | None = None, **fields: Any
) -> CannotDerive:
    """Return a refusal of `fn` that quotes the line of `node`, or else the first line of `fn`."""
    name, code = get_function_name(fn), getattr(fn, "__code__", None)
    line = getattr(node, "lineno", code.co_firstlineno) if code else 0
    text = linecache.getline(code.co_filename, line).strip() if code else ""
    return CannotDerive(name, kind, {"function": name} | fields, line if text else 0, text)
