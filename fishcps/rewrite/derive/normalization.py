"""Lifting of recursive calls out of expressions, in Python's order of evaluation.

Afterwards each recursive call is the whole of `x = f(...)`, `f(...)` or `return f(...)`, with one
positional argument for each parameter. A comprehension that contained one has become a loop.

An expression is *invariant* if it is pure, cannot fail, and has the same value before and
after any call. Any other operand that Python evaluates before a recursive call is saved first.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fishcps.analysis.ast_utils import (
    COMPREHENSIONS,
    clone_ast,
    make_assignment,
    parse_template,
)
from fishcps.analysis.scope import VariableUsage
from fishcps.rewrite.derive.arguments import bind_arguments
from fishcps.rewrite.derive.comprehensions import (
    make_container_template,
    make_reduction_template,
    nest_loops,
    rename_loop_variables,
)
from fishcps.rewrite.derive.control_flow import LoopExhausted, is_recursive_call, is_recursive_loop
from fishcps.rewrite.derive.function_info import FunctionInfo

type StatementFactory = Callable[[ast.expr], ast.stmt]  # makes the statement that uses a value

_RESULT_NAMES = (*"abcdeghijpqrstuw", "result")
_CONTAINER_TYPES = {ast.List: list, ast.ListComp: list, ast.Dict: dict, ast.DictComp: dict}


class CallNormalizer:
    """Normalizes the body of `function`.

    A `_lift` method appends statements to `_output`, and returns what remains of an expression.
    """

    def __init__(self, function: FunctionInfo) -> None:
        self._function, self._names = function, function.program.names
        self._has_call_cache: dict[ast.AST, bool] = {}
        usage = VariableUsage(function.node.body, function.parameters)
        variable = (
            usage.read_before_assignment
            | usage.walrus_assigned
            | usage.closure_assigned
            | usage.deleted
        )
        self._invariant_names = function.locals - variable
        self._used_names = function.locals | {name.id for name in usage.references}
        function.container_types |= _infer_container_types(function, usage)
        is_tail = [getattr(node, "is_tail", True) for node in ast.walk(function.node)]
        self._has_single_result = is_tail.count(False) == 1
        self._output: list[ast.stmt] = []

    def normalize_body(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Return the statements that replace `body`."""
        outer, self._output = self._output, []
        for statement in body:
            self._emit_statement(statement)
        inner, self._output = self._output, outer
        return inner

    def _has_call(self, node: ast.AST) -> bool:
        """Return True if `node` contained a recursive call when it was first examined."""
        if node not in self._has_call_cache:
            children = [self._has_call(child) for child in ast.iter_child_nodes(node)]
            self._has_call_cache[node] = is_recursive_call(node) or any(children)
        return self._has_call_cache[node]

    def _has_conditional_call(self, node: ast.expr) -> bool:
        """Return True if `node` is a branching expression that may skip a recursive call."""
        if not isinstance(node, ast.IfExp | ast.BoolOp):
            return False
        first, *others = _get_operands(node)
        is_nested = isinstance(node, ast.BoolOp) and _ends_in_bool_op(first)
        return any(map(self._has_call, others)) or (is_nested and self._has_conditional_call(first))

    def _is_invariant(self, node: ast.expr) -> bool:
        function = self._function
        match node:
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return True
            case ast.Name(name) if name in self._invariant_names or name in (
                *function.temporaries,
                self._names["Template"],
                self._names["Interpolation"],
            ):
                return True
            case ast.Call(ast.Name("float") as func, [ast.Constant("inf" | "-inf")], []):
                return function.resolve_constant(func) is float
            case ast.List(items) | ast.Tuple(items):
                return all(map(self._is_invariant, items))
            case ast.Attribute(ast.Constant(value), attribute):
                return hasattr(value, attribute)
            case ast.Attribute(ast.Name(name) as owner, attribute) if (
                name in function.container_types
            ):
                return hasattr(function.container_types[name], attribute) and self._is_invariant(
                    owner
                )
        return function.is_fixed_global(node)

    # Statements

    def _emit_statement(self, node: ast.stmt) -> None:
        emit, function = self._output.append, self._function
        match node:
            case _ if not self._has_call(node):
                emit(node)
            case ast.Return(ast.expr() as value):
                self._emit_result(value, ast.Return)
            case ast.Expr(value):
                self._emit_result(value, ast.Expr)
            case ast.Assign([ast.Name(name)], value) if (
                name in function.locals | function.temporaries
            ):
                self._emit_result(value, partial(make_assignment, name))
            case ast.Assign(targets, value) if any(map(self._has_call, targets)):
                saved = self._emit_temporary(self._lift(value))
                for target in targets:
                    self._emit_store(target, saved)
            case ast.AugAssign() if self._has_call(node.value):
                self._emit_augmented_assignment(node)
            case ast.Delete(targets):
                for target in _flatten_targets(targets):
                    emit(ast.Delete([self._lift(target)]))
            case ast.If(test, body, []) if self._has_conditional_call(_apply_de_morgan(test)) and (
                statements := _split_condition(_apply_de_morgan(test), body)
            ):
                self._output += self.normalize_body(statements)
            case ast.If(test, body, orelse):
                test = self._lift_condition(test)
                emit(ast.If(test, self.normalize_body(body), self.normalize_body(orelse)))
            case ast.Match(subject, cases):
                node.subject = self._lift(subject)
                for case in cases:
                    case.body = self.normalize_body(case.body)
                emit(node)
            case ast.Try(_, handlers, orelse):
                for handler in handlers:
                    handler.body = self.normalize_body(handler.body)
                node.orelse = self.normalize_body(orelse)
                emit(node)
            case ast.For() | ast.While() if is_recursive_loop(node):
                self._emit_loop(node)
            case ast.Assert(test, message):
                if __debug__:
                    emit(ast.Assert(self._lift_condition(test), message))
            case _:
                emit(self._lift_operands(node))

    def _emit_loop(self, node: Any) -> None:
        """Emit the loop `node` in a form that can resume from its start after each call."""
        if isinstance(node, ast.For):
            iterator = ast.Call(ast.Name(self._names["iterate"]), [self._lift(node.iter)])
            node.iter = self._emit_temporary(iterator, "items")
        elif self._has_call(node.test):
            node.body.insert(0, ast.If(ast.UnaryOp(ast.Not(), node.test), [LoopExhausted()]))
            node.test = ast.Constant(True)
        node.body, node.orelse = self.normalize_body(node.body), self.normalize_body(node.orelse)
        node.is_split = True
        self._output.append(node)

    def _emit_store(self, target: ast.expr, value: ast.expr) -> None:
        """Emit `target = value`, where `target` may contain a recursive call."""
        if isinstance(target, ast.Tuple | ast.List) and self._has_call(target):
            items = {part: self._function.create_temporary("item") for part in target.elts}
            pattern = ", ".join("*" * isinstance(part, ast.Starred) + items[part] for part in items)
            self._output += parse_template(f"{pattern}, = $0", target, clone_ast(value))
            for part, name in items.items():
                inner = part.value if isinstance(part, ast.Starred) else part
                self._emit_store(inner, ast.Name(name))
        else:
            self._output.append(make_assignment(self._lift(target), clone_ast(value)))

    def _emit_augmented_assignment(self, node: ast.AugAssign) -> None:
        """Emit `x[i] += f(n)`, which reads x, i and x[i] before the call, and stores after it."""
        target: Any = node.target
        if isinstance(target, ast.Name) and target.id in self._invariant_names:
            self._output.append(ast.AugAssign(target, node.op, self._lift(node.value)))
            return
        saved_parts = {part: self._save(self._lift(part)) for part in _get_operands(target)}
        _replace_children(target, saved_parts)
        old_value = clone_ast(target)
        old_value.ctx = ast.Load()
        saved = self._emit_temporary(old_value)
        update = ast.AugAssign(ast.Name(saved.id, ast.Store()), node.op, self._lift(node.value))
        self._output += [update, make_assignment(target, saved)]

    def _emit_temporary(self, value: ast.expr, preferred_name: str = "") -> ast.Name:
        name = self._function.create_temporary(preferred_name or _suggest_name(value))
        self._output.append(make_assignment(name, value))
        return ast.Name(name)

    def _emit_result(self, node: Any, make_statement: StatementFactory) -> None:
        """Evaluate `node`, and end every path with the `make_statement` of its value."""
        node, is_returned = self._expand_comparison(node), make_statement is ast.Return
        match node:
            case ast.Call() if is_recursive_call(node) and (
                not is_returned or vars(node)["is_tail"]
            ):
                bind_arguments(self._lift_operands(node), self._is_invariant)
                self._output.append(make_statement(node))
            case ast.IfExp(test, body, orelse) if self._has_conditional_call(node):
                self._emit_branches(self._lift_condition(test), body, orelse, make_statement)
            case ast.BoolOp(op, [first, *others]) if self._has_conditional_call(node):
                test, value = self._lift_tested_value(first)
                test = test if isinstance(op, ast.Or) else ast.UnaryOp(ast.Not(), test)
                self._emit_branches(test, value, _join_operands(op, others), make_statement)
            case ast.Call() if is_returned and self._get_consumer(node) in ("any", "all"):
                self._output.append(make_statement(self._lift_comprehension(node, is_returned)))
            case _:
                self._output.append(make_statement(self._lift(node)))

    def _emit_branches(
        self, test: ast.expr, body: ast.expr, orelse: ast.expr, make_statement: StatementFactory
    ) -> None:
        outer, statement = self._output, ast.If(test)
        for self._output, node in (statement.body, body), (statement.orelse, orelse):
            self._emit_result(node, make_statement)
        self._output = outer
        outer.append(statement)

    # Expressions

    def _lift(self, node: Any) -> Any:
        """Emit the recursive calls in `node`. What it returns must be evaluated next."""
        if not self._has_call(node):
            return node
        node = self._expand_comparison(node)
        if is_recursive_call(node) or self._has_conditional_call(node):
            if is_recursive_call(
                node
            ):  # the calls in its arguments come first, and are named first
                self._lift_operands(node)
            name = self._create_result_name()
            self._emit_result(node, partial(make_assignment, name))
            return ast.Name(name)
        if self._get_consumer(node):
            return self._lift_comprehension(node)
        if isinstance(node, ast.IfExp):
            return ast.IfExp(self._lift_condition(node.test), node.body, node.orelse)
        return self._lift_operands(node)

    def _lift_condition(self, node: ast.expr) -> Any:
        """Lift the condition `node`, in which Python tests the truth of each operand only once."""
        if not self._has_call(node):
            return node
        node = self._expand_comparison(node)
        match node:
            case ast.UnaryOp(ast.Not() as op, operand):
                return ast.UnaryOp(op, self._lift_condition(operand))
            case ast.BoolOp(op, [first, *others]) if not self._has_conditional_call(node):
                return ast.BoolOp(op, [self._lift_condition(first), *others])
        return self._lift(
            self._convert_to_if_expression(node) if self._has_conditional_call(node) else node
        )

    def _lift_tested_value(self, node: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Lift an operand of `and` or `or`. Return a test of its truth, and then its value."""
        if _ends_in_bool_op(node):
            name = self._function.create_temporary("operand")
            return self._lift_condition(_assign_operands(node, name)), ast.Name(name)
        value = self._lift(node)
        if not self._is_invariant(value):  # all such values share a name, since it is used at once
            self._output.append(make_assignment(self._names["answer"], value))
            value = ast.Name(self._names["answer"])
        return value, clone_ast(value)

    def _convert_to_if_expression(self, node: ast.expr) -> ast.expr:
        """Rewrite `a or b` as `True if a else b`, and likewise `and` and `not`."""
        match self._expand_comparison(node, always=True):
            case ast.BoolOp(op, [first, *others]):
                rest = self._convert_to_if_expression(_join_operands(op, others))
                if isinstance(op, ast.Or):
                    return ast.IfExp(first, ast.Constant(True), rest)
                return ast.IfExp(first, rest, ast.Constant(False))
            case ast.IfExp(test, body, orelse):
                return ast.IfExp(
                    test,
                    self._convert_to_if_expression(body),
                    self._convert_to_if_expression(orelse),
                )
            case ast.UnaryOp(ast.Not(), operand):
                return ast.IfExp(operand, ast.Constant(False), ast.Constant(True))
        return node

    def _lift_operands(self, node: Any) -> Any:
        """Lift the operands of `node`, and save each one that is evaluated before a call."""
        operands = _get_operands(node)[is_recursive_call(node) :]
        if indexes := [index for index, part in enumerate(operands) if self._has_call(part)]:
            *earlier, last = operands[: indexes[-1] + 1]
            replacements = {part: self._save_operand(node, part) for part in earlier}
            _replace_children(node, replacements | {last: self._lift(last)})
            self._has_call_cache |= dict.fromkeys(_get_operands(node), False)
        return node

    def _save_operand(self, parent: ast.AST, operand: Any) -> Any:
        value = self._lift(operand)
        match parent:
            case ast.Dict(keys, values) if (None, operand) in zip(keys, values, strict=True):
                return self._emit_temporary(ast.Dict([None], [value]))
            case ast.Call(args=[ast.Starred() as only]) if operand is only:  # unpacked at the call
                return ast.Starred(self._save(value.value))
        return self._save(value)

    def _save(self, node: Any) -> Any:
        """Evaluate `node` now, and return an expression that gives the same value later."""
        match node:
            case ast.Starred():
                return ast.Starred(self._emit_temporary(ast.List([node])))
            case ast.keyword(None, value):
                return ast.keyword(None, self._emit_temporary(ast.Dict([None], [value])))
            case ast.FormattedValue():
                return ast.FormattedValue(self._emit_temporary(ast.JoinedStr([node])), -1)
            case ast.keyword() | ast.Slice() | ast.Tuple() if not isinstance(
                node, ast.Tuple
            ) or any(
                isinstance(item, ast.Slice) for item in node.elts
            ):  # this syntax cannot be assigned to a variable
                _replace_children(node, {part: self._save(part) for part in _get_operands(node)})
                return node
        return node if self._is_invariant(node) else self._emit_temporary(node)

    def _expand_comparison(self, node: Any, always: bool = False) -> Any:
        """Rewrite `a < b < f(n)` as `a < b and b < f(n)`, with b evaluated once."""
        match node:
            case ast.Compare(left, [op, *ops], [middle, *others]) if others and (
                always or any(map(self._has_call, others))
            ):
                repeated = clone_ast(middle)
                if not (isinstance(middle, ast.Name | ast.Constant) and self._is_invariant(middle)):
                    repeated = ast.Name(self._function.create_temporary("middle"))
                    middle = ast.NamedExpr(ast.Name(repeated.id, ast.Store()), middle)
                return ast.BoolOp(
                    ast.And(),
                    [ast.Compare(left, [op], [middle]), ast.Compare(repeated, ops, others)],
                )
        return node

    def _create_result_name(self) -> str:
        """Return `v` for a function's only non-tail call, and otherwise `a`, `b`, `c` and so on."""
        if self._has_single_result:
            self._has_single_result = False
            self._function.temporaries.add(self._names["v"])
            return self._names["v"]
        return self._function.create_temporary(*_RESULT_NAMES)

    # Comprehensions

    def _get_consumer(self, node: Any) -> str | None:
        """If `node` must become a loop, return the name of the built-in that takes its items."""
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp) and is_recursive_loop(node):
            return type(node).__name__.removesuffix("Comp").lower()
        name = self._function.get_consumer_name(node)
        is_generator = name and isinstance(node.args[0], ast.GeneratorExp)
        return name if is_generator and is_recursive_loop(node.args[0]) else None

    def _lift_comprehension(self, node: Any, is_returned: bool = False) -> Any:
        """Emit the loop that replaces `node`, and return the expression for its result."""
        source: Any = node if isinstance(node, COMPREHENSIONS) else node.args[0]
        function, consumer = self._function, self._get_consumer(node) or ""
        clauses, used_names = source.generators, set(self._used_names)
        clauses[0].iter = self._lift(clauses[0].iter)
        options = {keyword.arg: keyword.value for keyword in getattr(node, "keywords", [])}
        options |= zip(["start"], getattr(node, "args", [])[1:], strict=False)
        if variable := [name for name, value in options.items() if not self._is_invariant(value)]:
            item = self._names["item"]  # Python evaluates the iterable before these arguments
            [line] = parse_template(f"({item} for {item} in $0)", node, clauses[0].iter)
            clauses[0].iter = self._emit_temporary(line.value)
            options |= {name: self._emit_temporary(options[name], name) for name in variable}
        self._hoist_loop_variables(source)
        if isinstance(getattr(source, "elt", None), ast.Starred):  # one more `for` clause
            item = function.create_temporary("item")
            clauses.append(ast.comprehension(ast.Name(item, ast.Store()), source.elt.value, [], 0))
            source.elt = ast.Name(item)
        template = make_reduction_template(
            function, consumer, source, options, is_returned
        ) or make_container_template(function, consumer, source, options, self._is_invariant)
        parts = [source.key, source.value] if isinstance(source, ast.DictComp) else [source.elt]
        loop = nest_loops(clauses, parse_template(template.step, node, *parts, **options))
        *setup, result = parse_template(f"{template.setup}\n{template.result}", node, **options)
        self._output += [*setup, *self.normalize_body(loop)]
        self._used_names = used_names
        return result.value

    def _hoist_loop_variables(self, comprehension: Any) -> None:
        """Make the variables of `comprehension` local to the function, renamed if necessary."""
        own = sorted(VariableUsage(clause.target for clause in comprehension.generators).assigned)
        new_names = {n: self._names.create_unique(n) if n in self._used_names else n for n in own}
        rename_loop_variables(comprehension, new_names)
        for names in self._used_names, self._invariant_names, self._function.locals:
            names.update(new_names.values())


def _infer_container_types(function: FunctionInfo, usage: VariableUsage) -> dict[str, type]:
    """Return the variables that only ever hold a list or a dict, whose methods are invariant."""
    bindings = [*function.parameters, *usage.bindings]
    return {
        target.id: _CONTAINER_TYPES[type(node.value)]
        for node in ast.walk(function.node)
        if isinstance(node, ast.Assign) and type(node.value) in _CONTAINER_TYPES
        for target in node.targets
        if isinstance(target, ast.Name)
        and bindings.count(target.id) == 1
        and target in usage.references
    }


def _get_operands(node: Any) -> list[Any]:
    """Return the parts that `node` evaluates, in order. For a loop, that is its first iterable."""
    match node:
        case ast.Dict(keys, values):
            return [part for pair in zip(keys, values, strict=True) for part in pair if part]
        case ast.Assign() | ast.NamedExpr():
            return [node.value]
        case ast.For() | ast.comprehension():
            return [node.iter]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return node.generators[:1]
    return [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr | ast.keyword)]


def _replace_children(node: ast.AST, replacements: dict[Any, Any]) -> None:
    for field, old in ast.iter_fields(node):
        if isinstance(old, list):
            setattr(node, field, [replacements.get(item, item) for item in old])
        elif isinstance(old, ast.AST):
            setattr(node, field, replacements.get(old, old))


def _suggest_name(node: ast.expr) -> str:
    """Return a readable name for a variable that saves the value of `node`."""
    match node:
        case ast.Attribute(attr=name):
            return name
        case ast.Name(name):
            return f"old_{name}"
        case ast.BinOp(ast.Name(name), ast.Add() | ast.Sub() as op, ast.Constant(int(number))):
            return f"{name}_{'plus' if isinstance(op, ast.Add) else 'minus'}_{number}"
    return "saved"


def _ends_in_bool_op(node: ast.expr) -> bool:
    """Return True if Python reuses a test in `node`: `(a and b) or c` tests a only once."""
    return (
        _ends_in_bool_op(node.orelse)
        if isinstance(node, ast.IfExp)
        else isinstance(node, ast.BoolOp)
    )


def _assign_operands(node: ast.expr, name: str) -> ast.expr:
    """Rewrite `a and b` as `(name := a) and (name := b)`, at every level of `node`."""
    if isinstance(node, ast.BoolOp):
        return ast.BoolOp(node.op, [_assign_operands(value, name) for value in node.values])
    target = ast.Name(name, ast.Store())
    if isinstance(node, ast.IfExp):
        return ast.IfExp(
            node.test, ast.NamedExpr(target, node.body), _assign_operands(node.orelse, name)
        )
    return ast.NamedExpr(target, node)


def _apply_de_morgan(test: ast.expr) -> ast.expr:
    """Rewrite `not (a and b)` as `not a or not b`, and likewise for `or`."""
    match test:
        case ast.UnaryOp(ast.Not(), ast.BoolOp(op, values)):
            dual = ast.Or() if isinstance(op, ast.And) else ast.And()
            return ast.BoolOp(dual, [ast.UnaryOp(ast.Not(), value) for value in values])
    return test


def _split_condition(test: ast.expr, body: list[Any]) -> list[ast.stmt]:
    """Return `if test: body` as one `if` for each operand, unless that would duplicate `body`."""
    match test, body:
        case ast.BoolOp(ast.And() as op, [first, *others]), _:
            return [ast.If(first, [ast.If(_join_operands(op, others), body)])]
        case ast.BoolOp(_, values), [ast.Return(ast.Constant()) | ast.Break() | ast.Continue()]:
            return [ast.If(value, clone_ast(body)) for value in values]
    return []


def _join_operands(op: ast.boolop, values: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(op, values) if len(values) > 1 else values[0]


def _flatten_targets(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for node in targets:
        yield from _flatten_targets(node.elts) if isinstance(node, ast.Tuple | ast.List) else [node]
