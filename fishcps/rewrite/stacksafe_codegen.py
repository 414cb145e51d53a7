"""The code generator of @stacksafe, which rewrites a function as a generator function."""

import ast
from inspect import isgeneratorfunction
from types import BuiltinFunctionType, FunctionType
from typing import Any

from fishcps.analysis.ast_utils import (
    LocalScopeTransformer,
    NameGenerator,
    clone_ast,
    parse_template,
)
from fishcps.analysis.scope import VariableUsage, resolve_global_expression
from fishcps.analysis.source import read_source_file
from fishcps.rewrite import stacksafe_runtime as runtime
from fishcps.rewrite import stacksafe_templates as templates

_BUILTIN_METHOD_NAMES = {name for cls in (list, dict, set, str) for name in dir(cls)}
# For each helper that `.source` can show, the comment that explains it.
_HELPER_COMMENTS = {
    "call": "# {name}(f) is the generator version of f. Any other f is called with no `yield`.",
    "consume": "# {name}(f, items) is f(items), with the items computed by the driver.",
    "delegate": "# `yield {name}(items)` is `yield from items`, done by the driver.",
}
_MAX_DUPLICATED_NODES = 500  # in a call that gets a fast path, which repeats its arguments


def generate_source(fn: FunctionType, node: ast.FunctionDef) -> str:
    """Return the `.source` of `fn`, whose syntax tree is `node`."""
    rewriter = _SourceRewriter(fn, clone_ast(node))
    listing = rewriter.rewrite_definition()
    listing.decorator_list = []
    comments = [
        comment.format(name=rewriter.names[role])
        for role, comment in _HELPER_COMMENTS.items()
        if role in rewriter.names
    ]
    return "\n".join([*comments, ast.unparse(ast.fix_missing_locations(listing)), ""])


def generate_definition(fn: FunctionType, node: ast.FunctionDef) -> tuple[Any, list[str]]:
    """Return the generator to compile for `fn`, whose tree is `node`, and the free names it adds.

    They stand for the runtime module, `type`, the decorated function and the generator itself.
    """
    rewriter = _CodeRewriter(fn, clone_ast(node))
    definition = rewriter.rewrite_definition()
    return definition, [rewriter.names[role] for role in ("runtime", "type", "itself", "own")]


class _SourceRewriter(LocalScopeTransformer):
    """Puts `yield` before each call in `node` that can reach a @stacksafe function.

    A comprehension that has such a call becomes a helper: an inner function with `for` loops.
    """

    def __init__(self, fn: FunctionType, node: ast.FunctionDef) -> None:
        self.fn, self.node, self.names = fn, node, NameGenerator(node)
        self.file_text = read_source_file(fn.__code__, fn.__globals__)
        self.declared = VariableUsage(node.body).declared
        self.iterated: set[ast.AST] = set()  # the expressions that may evaluate to a generator body
        self.declarations: list[ast.stmt] = []
        self.inner_functions: list[ast.stmt] = []  # to define at the start of the current function
        self.is_in_handler = False
        self.local_names = fn.__code__.co_varnames + fn.__code__.co_cellvars  # of the current scope

    def rewrite_definition(self) -> ast.FunctionDef:
        """Rewrite `node` in place, and return it."""
        body = self.visit_block(self.node.body)
        start = int(ast.get_docstring(self.node) is not None)
        body[start:start] = self.declarations + self.inner_functions
        self.node.body = self.wrap_body(body)
        return self.node

    def expand(self, template: str, location: Any, *parts: Any, **names: str) -> Any:
        """Return the statements of `template`, with `parts` for $0, $1... and names for {roles}."""
        for role, name in names.items():
            template = template.replace(f"{{{role}}}", name)
        return parse_template(template.format_map(self.names), location, *parts)

    def expand_expression(self, template: str, location: Any, *parts: Any) -> Any:
        """Return the one expression of `template`, like `expand`."""
        return self.expand(f"({template})", location, *parts)[0].value

    def yield_call(self, call: Any) -> Any:
        """Return an expression that gives the result of `call` to the driver."""
        return self.expand_expression("yield $0", call, call)

    def wrap_callee(self, call: ast.Call) -> Any:
        """Return the expression that creates a body for `call`, or makes an ordinary call."""
        call.func = self.expand_expression("{call}($0)", call.func, call.func)
        return self.yield_call(call)

    def can_be_stacksafe(self, node: ast.AST) -> bool:
        """Return True if `node` is a call, unless its callee is a class or is built into Python."""
        if not isinstance(node, ast.Call):
            return False
        if getattr(getattr(node.func, "value", node.func), "id", None) in self.names.values():
            return False  # a call in a template
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        value = resolve_global_expression(self.fn, node.func)
        is_builtin = type(value) is BuiltinFunctionType or issubclass(type(value), type)
        is_builtin |= isinstance(node.func, ast.Attribute) and name in _BUILTIN_METHOD_NAMES
        return not is_builtin or f"def {name}(" in self.file_text or name == self.node.name

    def visit_iterated(self, node: ast.expr) -> Any:
        """Rewrite `node`, whose value is iterated at once and is not used in any other way."""
        self.iterated.add(node)
        return self.visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        value = resolve_global_expression(self.fn, node.func)
        names = (name for name, fn in runtime.CONSUMER_FUNCTIONS.items() if value is fn)
        name = next(names, getattr(node.func, "attr", ""))
        is_consumer = runtime.is_consumer(value, name) or name in runtime.CONSUMER_METHODS.values()
        has_one_iterable = len(node.args) == 1 or node.args and name in ("sum", "next")
        if is_consumer and has_one_iterable and self._can_be_generator_body(node.args[0]):
            return self.rewrite_consumer_call(node, name)
        is_candidate = self.can_be_stacksafe(node)
        self.generic_visit(node)
        return self.wrap_callee(node) if is_candidate else node

    def rewrite_consumer_call(self, node: ast.Call, name: str) -> Any:
        """Rewrite `node`, a call of the consumer `name` on what may be a generator body."""
        self.iterated.add(node.args[0])
        self.generic_visit(node)
        node.args.insert(0, node.func)
        node.func = self.expand_expression("{consume}", node.func)
        return self.yield_call(node)

    def _can_be_generator_body(self, node: ast.AST) -> bool:
        is_expression = isinstance(node, ast.GeneratorExp)
        return self._is_convertible(node) if is_expression else self.can_be_stacksafe(node)

    def _is_convertible(self, comprehension: Any) -> bool:
        """Return True if `comprehension` needs to be, and can be, moved to an inner function."""
        parts = list(ast.walk(comprehension))
        is_fixed = any(getattr(p, "id", 0) == "super" or getattr(p, "is_async", 0) for p in parts)
        return not is_fixed and any(map(self.can_be_stacksafe, parts))

    def visit_ListComp(self, node: Any) -> Any:
        is_lazy = isinstance(node, ast.GeneratorExp)
        if not self._is_convertible(node) or is_lazy and node not in self.iterated:
            return node
        iterable = self.extract_iterable(node)
        helper = self.define_helper(node, templates.COMPREHENSIONS[type(node)], "{items}")
        return self.call_helper(helper, iterable, node)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def extract_iterable(self, comprehension: Any) -> Any:
        """Replace the first iterable of `comprehension` by a parameter, and return it rewritten."""
        first = comprehension.generators[0]
        iterable, first.iter = first.iter, self.expand_expression("{items}", first.iter)
        if self._can_be_generator_body(iterable):
            self.iterated.add(first.iter)
        return self.visit_iterated(iterable)

    def define_helper(
        self, node: Any, template: templates.HelperTemplate, parameters: str, result: str = "None"
    ) -> ast.FunctionDef:
        """Define an inner function that has the loops of the comprehension `node`, and return it.

        `parameters` is its signature, and `result` stands for $0 in `template.result`.
        """
        name, step = self.names.create_unique("comprehension"), template.step
        assigned = sorted(VariableUsage([node]).walrus_assigned)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        match parts:
            case [item, None] | [ast.Starred(item)]:
                step, parts = template.unpacking_step, [item]
        body = self.expand(step, node, *parts)
        for clause in reversed(node.generators):
            for test in reversed(clause.ifs):
                body = [ast.copy_location(ast.If(test, body), test)]
            body = [ast.copy_location(ast.For(clause.target, clause.iter, body), clause.iter)]
        ending = self.expand(template.result.replace("$0", result), node)
        outer, local_names = self.inner_functions, self.local_names
        self.inner_functions = []
        self.local_names = () if isinstance(node, ast.GeneratorExp) else local_names
        body = self.visit_block([*self.expand(template.setup, node), *body, *ending])
        definition: ast.FunctionDef = self.expand(f"def {name}({parameters}): pass", node)[0]
        definition.body = self.inner_functions + body
        self.inner_functions, self.local_names = [*outer, definition], local_names
        for variable in assigned:
            keyword = "global" if self.declared.get(variable) is ast.Global else "nonlocal"
            definition.body[:0] = self.expand(f"{keyword} {variable}", node)
            if variable not in self.declared:
                self.declarations += self.expand(f"{variable}: object", node)
        return definition

    def call_helper(self, helper: ast.FunctionDef, iterable: ast.expr, node: ast.expr) -> Any:
        """Return the expression that replaces the comprehension `node`: `helper(iterable)`."""
        call = self.expand_expression(f"{helper.name}($0)", node, iterable)
        return call if isinstance(node, ast.GeneratorExp) else self.yield_call(call)

    def wrap_body(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Return the rewritten statements `body` of a function in their final form."""
        return body

    def visit_YieldFrom(self, node: ast.YieldFrom) -> Any:
        if self.is_in_handler:
            return self.generic_visit(node)
        operand = self.visit_iterated(node.value)
        if isinstance(operand, ast.Yield):
            return operand
        return self.expand_expression("yield {delegate}($0)", node, operand)

    def visit_For(self, node: ast.For) -> Any:
        self.iterated.add(node.iter)
        return self.generic_visit(node)

    def visit_Try(self, node: Any) -> Any:
        node.body, node.orelse = map(self.visit_block, (node.body, node.orelse))
        outer, self.is_in_handler = self.is_in_handler, True
        node.handlers, node.finalbody = map(self.visit_block, (node.handlers, node.finalbody))
        self.is_in_handler = outer
        return node

    visit_TryStar = visit_Try

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.target, node.value = self.visit(node.target), node.value and self.visit(node.value)
        return node

    visit_Lambda = visit_TypeAlias = LocalScopeTransformer.visit_FunctionDef


class _CodeRewriter(_SourceRewriter):
    """Also generates what `.source` omits: the tests of what each callee and iterable really is."""

    def wrap_body(self, body: list[ast.stmt]) -> list[ast.stmt]:
        setup, guard = self.expand(templates.BODY, body[-1])
        guard.body = body
        return [setup, guard]

    def yield_call(self, call: Any, is_body: bool = False) -> Any:
        """Run the result of `call` if it is a body. If `is_body`, that needs no test."""
        body = "({value} := $0)" if is_body else "{value}"
        template = f"(yield from (yield {body}) or {{value}})"
        if self.is_in_handler:  # the callee must see the exception that is being handled
            stack = f"({{value}} := {{runtime}}.CallStack({body}).prepare_resume())"
            template = f"((yield {stack}) or {templates.TAKE_VALUE}).get_result()"
        if not is_body:
            template += f" if {templates.IS_FUNCTION_BODY} else {templates.TAKE_VALUE}"
        return self.expand_expression(template, call, call)

    def wrap_callee(self, call: ast.Call) -> Any:
        callee, direct = call.func, clone_ast(call)
        is_own_name = getattr(callee, "id", getattr(callee, "attr", None)) == self.node.name
        is_small = len([*ast.walk(direct)]) <= _MAX_DUPLICATED_NODES
        template = "{runtime}.call($0, True)" if call in self.iterated else "{runtime}.call($0)"
        call.func = self.expand_expression(template, callee, callee)
        if not (is_own_name and is_small) or isgeneratorfunction(self.fn):
            return self.yield_call(call)
        direct.func, test = self.expand_expression("{own}", callee), "$1 is {itself}"
        if isinstance(callee, ast.Attribute):
            test = "{type}({value} := $1) is {runtime}.MethodType and {value}.__func__ is {itself}"
            call.func.args[0] = self.expand_expression("{value}", callee)
            direct.args.insert(0, self.expand_expression("{value}.__self__", callee))
        fast, general = self.yield_call(direct, is_body=True), self.yield_call(call)
        return self.expand_expression(f"$0 if {test} else $2", call, fast, callee, general)

    def call_helper(self, helper: ast.FunctionDef, iterable: ast.expr, node: ast.expr) -> Any:
        call = self.expand_expression(f"{helper.name}($0)", node, iterable)
        if isinstance(node, ast.GeneratorExp):
            template = f"{helper.name}.__name__ = {{runtime}}.GENERATOR"
            self.inner_functions += self.expand(template, node)
            return call
        template = f"try: pass{templates.STOP_ITERATION_HANDLER}{templates.NAME_ERROR_HANDLER}"
        [guard] = self.expand(template, node, local_names=repr(self.local_names))
        guard.body, helper.body = helper.body, [guard]
        return self.expand_expression(templates.HELPER_CALL, node, call)

    def rewrite_consumer_call(self, node: Any, name: str) -> Any:
        """Compute the call `node` in the loops of one helper, if its callee is still `name`."""
        template, signature = templates.CONSUMERS[name], "{fn}, {items}, /, *{args}, **{kwargs}"
        callee, items = self.visit(node.func), node.args[0]
        node.func = self.expand_expression("{value}", callee)
        general = clone_ast(node)
        node.args[1:] = map(self.visit, node.args[1:])
        node.keywords = [*map(self.visit, node.keywords)]
        if not isinstance(items, ast.GeneratorExp):
            source = self.expand_expression("{item} for {item} in $0", items, items)
            iterable, loop = self.extract_iterable(source), source.generators[0].iter
            result = f"{self.names.get_or_create(loop, 'loop')}.value"  # the generator's result
            helper = self.define_helper(source, template, signature, result)
            call = self.expand_expression(f"{{runtime}}.consume({helper.name}, {name!r})", node)
            call.args, call.keywords = [*call.args, callee, iterable, *node.args[1:]], node.keywords
            return self.yield_call(call)
        iterable = self.extract_iterable(items)
        if node.args[1:] or node.keywords:
            iterable = self.expand_expression("{runtime}.start_iteration($0)", items, iterable)
        node.args[:1] = node.func, iterable
        helper = self.define_helper(items, template, signature)
        node.func = self.expand_expression(helper.name, node)
        fused = self.expand_expression(templates.HELPER_CALL, node, node)
        test = f"{{runtime}}.is_consumer({{value}} := $1, {name!r})"
        if name in runtime.CONSUMER_FUNCTIONS:  # the same test, without a call
            test = f"({{value}} := $1) is {{runtime}}.CONSUMER_FUNCTIONS[{name!r}]"
        self.generic_visit(general)
        return self.expand_expression(
            f"$0 if {test} else $2", node, fused, callee, self.wrap_callee(general)
        )

    def visit_YieldFrom(self, node: ast.YieldFrom) -> Any:
        if self.is_in_handler:
            return self.generic_visit(node)
        template = (
            "yield from (yield {value}) or {value} "
            "if {runtime}.is_generator_body({value} := {runtime}.delegate($0)) "
            f"else {templates.TAKE_VALUE}"
        )
        return self.expand_expression(template, node, self.visit_iterated(node.value))

    def visit_For(self, node: ast.For) -> Any:
        is_candidate = node.iter in self.iterated or self._can_be_generator_body(node.iter)
        super().visit_For(node)
        if not is_candidate and not isgeneratorfunction(self.fn):
            return node
        name = self.names.get_or_create(node.iter, "loop")
        setup, guard = self.expand(templates.FOR_LOOP, node.iter, node.iter, node.target, loop=name)
        guard.body[0].body += node.body
        guard.body[0].orelse = node.orelse
        return [setup, guard]
