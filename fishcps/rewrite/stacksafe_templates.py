"""The code that @stacksafe generates. `{role}` is a generated name, and `$0` an expression.

A *helper* is an inner function that has the loops of one comprehension.
"""

import ast
from textwrap import indent
from typing import NamedTuple

IS_FUNCTION_BODY = (
    "{type}({value} := $0) is {runtime}.GeneratorType and {value}.__name__ is {runtime}.FUNCTION"
)
TAKE_VALUE = "({value}, {value} := None)[0]"  # so that the temporary keeps no object alive
# Tells the driver, after all cleanup, that the body is returning.
BODY = """
{is_returning} = True
try:
    pass
except:
    {is_returning} = False
    raise
finally:
    if {is_returning}:
        yield {runtime}.RETURNING
"""
FOR_LOOP = """
{loop} = {runtime}.CallStack()
try:
    for {value} in {loop}.start_loop($0):
        if {value} is {loop}:
            yield {loop}
            continue
        $1, {value} = {value}, None
finally:
    if {loop}.bodies:
        yield from {loop}.close_loop()
"""
# A generator cannot raise StopIteration. So a helper returns it, and HELPER_CALL raises it.
# The unreachable `yield` makes a generator of a helper that has no other.
STOP_ITERATION_HANDLER = """
except {runtime}.builtins.StopIteration as {error}:
    {results} = {runtime}.CallStack()
    {results}.error = {error}
    return {results}
    yield
"""
# A helper reads the function's `local_names` as free variables, for which the error differs.
NAME_ERROR_HANDLER = """
except {runtime}.builtins.NameError as {error}:
    if {error}.name in {local_names} and not {error}.__traceback__.tb_next:
        raise {runtime}.builtins.UnboundLocalError(
            f"cannot access local variable {{{error}.name!r}} "
            "where it is not associated with a value"
        ) from None
    raise
"""
HELPER_CALL = (
    "{value}.get_result() if {type}({value} := (yield from $0)) is {runtime}.CallStack "
    f"else {TAKE_VALUE}"
)


class HelperTemplate(NamedTuple):
    """The statements before, in and after the loops of a helper. A starred item has its own."""

    setup: str
    step: str
    unpacking_step: str
    result: str = "return {results}"


COMPREHENSIONS = {
    ast.ListComp: HelperTemplate("{results} = []", "{results}.append($0)", "{results}.extend($0)"),
    ast.SetComp: HelperTemplate("{results} = {{*()}}", "{results}.add($0)", "{results}.update($0)"),
    ast.DictComp: HelperTemplate(
        "{results} = {{}}", "{results}.update({{$0: $1}})", "{results}.update({{**$0}})"
    ),
    ast.GeneratorExp: HelperTemplate("", "yield $0", "for {item} in $0: yield {item}", ""),
}


def _create_consumer(initial: str, step: str, result: str) -> HelperTemplate:
    """Return the template for `fn(items, *args, **kwargs)`, where `step` uses one `{item}`."""
    step, result = (
        f"try:\n{indent(text, '    ')}{STOP_ITERATION_HANDLER}"
        for text in (step, f"return {result}")
    )
    unpacking_step = f"for {{item}} in $0:\n{indent(step, '    ')}"
    return HelperTemplate(
        f"{{results}} = {initial}", "{item} = $0\n" + step, unpacking_step, result
    )


_CALL = "{fn}({results}, **{kwargs})"
_EXTREMUM_STEP = """
{key} = {kwargs}.get("key")
{score} = {item} if {key} is None else {key}({item})
if not {results} or {score} %s {best_score}:
    {results}, {best_score} = [{item}], {score}
"""
_EXTREMUM_INITIAL = "[{fn}([0], **{kwargs} | {{'key': None}})][:0] if {kwargs} else []"
_EXTREMUM_RESULT = "{results}[0] if {results} else " + _CALL
# A consumer is a built-in that iterates over its first argument. Each template uses an item when
# the built-in does, before the next is computed. A call of `fn` validates the arguments.
CONSUMERS = {
    "sum": _create_consumer(
        "{runtime}.Sum({fn}((), *{args}, **{kwargs})) if {args} or {kwargs} else 0",
        "{results} = {results} + {item} if {type}({item}) is {runtime}.builtins.int "
        "else {runtime}.add_term({results}, {item})",
        "{results}.value if {type}({results}) is {runtime}.Sum else {results}",
    ),
    "any": _create_consumer("{fn}((), **{kwargs})", "if {item}: return True", "False"),
    "all": _create_consumer("{fn}((), **{kwargs})", "if not {item}: return False", "True"),
    "min": _create_consumer(_EXTREMUM_INITIAL, _EXTREMUM_STEP % "<", _EXTREMUM_RESULT),
    "max": _create_consumer(_EXTREMUM_INITIAL, _EXTREMUM_STEP % ">", _EXTREMUM_RESULT),
    "next": _create_consumer(
        "{fn}({runtime}.builtins.iter([None]), *{args}, **{kwargs})",
        "return {item}",
        "{fn}({runtime}.create_empty_generator($0), *{args})",
    ),
    "set": _create_consumer("{fn}((), **{kwargs})", "{results}.add({item})", "{results}"),
    "frozenset": _create_consumer("[]", "{results} += {{{item}}}", _CALL),  # hashes each item
    "dict": _create_consumer("{{}}", "{results}.update([{item}])", _CALL),
    "extend": _create_consumer("{fn}((), **{kwargs})", "{fn}([{item}])", "None"),
} | dict.fromkeys(
    ["list", "tuple", "sorted", "join"],
    _create_consumer("[]", "{results}.append({item})", _CALL),
)
