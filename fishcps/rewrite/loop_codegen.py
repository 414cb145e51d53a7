"""Code generation for @tailrec: the function's own body, with a jump for each tail call."""

import ast
import copy
from dataclasses import dataclass
from typing import Any

from fishcps.analysis.ast_utils import (
    NameGenerator,
    list_parameters,
    make_arguments,
    parse_expression,
    parse_template,
    strip_trailing_continue,
)
from fishcps.analysis.scope import VariableUsage

type Statements = list[ast.stmt]
_ARITHMETIC_NODES = (
    (ast.While, ast.If, ast.Break, ast.Continue, ast.Pass, ast.Assert, ast.Assign, ast.AugAssign)
    + (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.NamedExpr, ast.Tuple)
    + (ast.Constant, ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context)
)


@dataclass
class SelfCall:
    """A call of the function's own name. Whether it reaches the function is checked at run time."""

    node: ast.Call
    is_bound: bool  # Python supplies the first argument, as in self.f(...)
    obstacle: object  # None, or a value whose `str` says why it must stay an ordinary call
    arguments: dict[str, ast.expr] | None = None  # from ArgumentBinder.bind_call


@dataclass
class JumpGenerator:
    """Rewrites the statements of `node` that return one of `jumps`. Subclasses define the jump."""

    node: ast.FunctionDef
    jumps: dict[ast.Call, SelfCall]
    names: NameGenerator
    self_names: list[str]  # of the functions whose calls a jump can replace
    has_other_decorator: bool

    def __post_init__(self) -> None:
        self.parameters = [parameter.arg for parameter in list_parameters(self.node.args)]
        self.docstring = self.node.body[:1] if ast.get_docstring(self.node) is not None else []
        self.body = self.node.body[len(self.docstring) :]

    def generate_jump(self, call: SelfCall, in_loop: bool) -> Statements:
        """Return the replacement of `call`. `in_loop` is True inside one of the user's loops."""
        raise NotImplementedError

    def generate_loop_exit(self, in_loop: bool) -> Statements:
        """Return the statements that follow one of the user's loops if it contains a jump."""
        return []

    def parse_at_def(self, template: str) -> list[Any]:
        """Parse `template` as statements that a traceback shows at `def f`."""
        line, column = self.node.lineno, self.node.col_offset
        end = column + len(f"def {self.node.name}")
        location = ast.Pass(lineno=line, end_lineno=line, col_offset=column, end_col_offset=end)
        return parse_template(template, location)

    def rewrite_block(self, block: Statements, in_loop: bool = False) -> Statements:
        """Return `block` with its tail calls replaced by jumps. `block` is not changed."""
        return [new for statement in block for new in self._rewrite_statement(statement, in_loop)]

    def _rewrite_statement(self, old: Any, in_loop: bool) -> Statements:
        if not self._has_jump(old):
            return [old]
        if isinstance(old, ast.Return) and old.value:
            return self._rewrite_return(old.value, in_loop)
        if isinstance(old, ast.Match):
            cases = [
                copy.replace(case, body=self.rewrite_block(case.body, in_loop))
                for case in old.cases
            ]
            return [copy.replace(old, cases=cases)]
        exits_loop = isinstance(old, ast.For | ast.While) and any(map(self._has_jump, old.body))
        body = self.rewrite_block(old.body, in_loop or exits_loop)
        new = copy.replace(old, body=body, orelse=self.rewrite_block(old.orelse, in_loop))
        return [new, *self.generate_loop_exit(in_loop)] if exits_loop else [new]

    def _has_jump(self, node: ast.AST) -> bool:
        return any(descendant in self.jumps for descendant in ast.walk(node))

    def _rewrite_return(self, value: ast.expr, in_loop: bool) -> Statements:
        """Return statements that are equivalent to `return value`."""
        match value:
            case ast.Call() if call := self.jumps.get(value):
                return self.generate_guard(call) + self.generate_jump(call, in_loop)
            case ast.IfExp(test, body, orelse) if self._has_jump(value):
                branch = ast.copy_location(ast.If(test, self._rewrite_return(body, in_loop)), test)
                return [branch, *self._rewrite_return(orelse, in_loop)]
            case ast.BoolOp(op, [*operands, last]) if self._has_jump(value):
                exits = [new for node in operands for new in self._generate_short_circuit(node, op)]
                return exits + self._rewrite_return(last, in_loop)
        return parse_template("return $0", value, value)

    def _generate_short_circuit(self, operand: ast.expr, op: ast.boolop) -> Statements:
        """Return statements that return `operand` if it decides the result of `op`."""
        name, is_or = self.names["value"], isinstance(op, ast.Or)
        template = f"{name} = $0\nif {'' if is_or else 'not '}{name}: return {name}"
        if isinstance(operand, ast.BoolOp | ast.IfExp):
            # Python tests `a` only once in `(a and b) or c`, provided that the operator is kept.
            marker, keyword = self.names["UNDECIDED"], "or" if is_or else "and"
            template = f"{name} = $0 {keyword} {marker}\nif {name} is not {marker}: return {name}"
        return parse_template(template, operand, operand)

    def generate_guard(self, call: SelfCall) -> Statements:
        """Return statements that make `call` as an ordinary call if its name has been rebound."""
        names, func = self.names, call.node.func
        lookup, callee = [], ast.unparse(func)
        if isinstance(func, ast.Attribute):  # the lookup may run code, so it happens only once
            callee = names["callee"]
            lookup = parse_template(f"{callee} = $0", func, func)
        ordinary = copy.replace(call.node, func=parse_expression(callee) if lookup else func)
        target = f"{callee}.__func__" if call.is_bound else callee
        test = " and ".join(f"{target} is not {name}" for name in self.self_names)
        if call.is_bound:
            test = f"{names['type']}({callee}) is not {names['MethodType']} or {test}"
        line = call.node.lineno
        warning = f"{names['warn_of_wrapper']}({line}); " if self.has_other_decorator else ""
        return lookup + parse_template(f"if {test}: {warning}return $0", func, ordinary)

    def generate_binder_call(self, call: SelfCall) -> ast.expr:
        """Return an expression that binds the arguments of `call` at run time, giving a tuple."""
        binder = self.names["arguments"]
        if call.is_bound:
            binder = f"{self.names['MethodType']}({binder}, {self.names['callee']}.__self__)"
        return copy.replace(call.node, func=parse_expression(binder))


class WhileLoopGenerator(JumpGenerator):
    """Generates a `while True` loop, in which a jump assigns to the parameters."""

    def generate_function(self) -> ast.FunctionDef:
        body = self.rewrite_block(self.body)
        if VariableUsage(body).falls_through:
            body += self.parse_at_def("return None")
        if "again" in self.names:
            body = self.parse_at_def(f"{self.names['again']} = False") + body
        [loop] = self.parse_at_def("while True: pass")
        loop.body = strip_trailing_continue(body)
        return copy.replace(self.node, body=[*self.docstring, loop])

    def generate_jump(self, call: SelfCall, in_loop: bool) -> Statements:
        jump = f"{self.names['again']} = True; break" if in_loop else "continue"
        if call.arguments is None:
            template = f"[{', '.join(self.parameters)}] = $0; {jump}"
            return parse_template(template, call.node, self.generate_binder_call(call))
        # `n = n` is omitted, unless `n` may have been deleted or is reassigned by another argument.
        unstable = VariableUsage(self.body).deleted | VariableUsage([call.node]).walrus_assigned
        changed = {
            name: value
            for name, value in call.arguments.items()
            if name in unstable or not (isinstance(value, ast.Name) and value.id == name)
        }
        placeholders = ", ".join(f"${index}" for index in range(len(changed)))
        assignment = f"{', '.join(changed)} = {placeholders}; " if changed else ""
        return parse_template(assignment + jump, call.node, *changed.values())

    def generate_loop_exit(self, in_loop: bool) -> Statements:
        return self.parse_at_def(f"if {self.names['again']}: {'break' if in_loop else 'continue'}")


class TrampolineGenerator(JumpGenerator):
    """Generates a trampoline that calls `one_round` for each iteration, with new variables."""

    def generate_step_function(self) -> ast.FunctionDef:
        """Return `one_round`, which returns the result or else `Again(next arguments)`."""
        args, body = make_arguments(*self.parameters), self.rewrite_block(self.body)
        return copy.replace(self.node, args=args, body=body, returns=None)

    def generate_function(self) -> ast.FunctionDef:
        first_step = f"{self.names['one_round']}({', '.join(self.parameters)})"
        body = self.parse_at_def(self.format_trampoline(first_step))
        return copy.replace(self.node, body=self.docstring + body)

    def format_trampoline(self, first_step: str) -> str:
        """Return the source of a trampoline that starts with the expression `first_step`."""
        names, result = self.names, self.names["result"]
        return (
            f"{result} = {first_step}\n"
            f"while {names['type']}({result}) is {names['Again']}:\n"
            f"    {result} = {names['one_round']}(*{result})\n"
            f"return {result}"
        )

    def generate_jump(self, call: SelfCall, in_loop: bool) -> Statements:
        template = f"return {self.names['Again']}($0)"
        return parse_template(template, call.node, self.generate_argument_tuple(call))

    def generate_argument_tuple(self, call: SelfCall) -> ast.expr:
        """Return an expression for the arguments of `call`, in the order of the parameters."""
        if call.arguments is not None and list(call.arguments) == self.parameters:
            return ast.Tuple(list(call.arguments.values()))
        return self.generate_binder_call(call)


class InlineTrampolineGenerator(TrampolineGenerator):
    """Starts the trampoline at the first jump, so that a non-tail call takes one frame, not two."""

    def generate_function(self) -> ast.FunctionDef:
        return copy.replace(self.node, body=self.docstring + self.rewrite_block(self.body))

    def generate_jump(self, call: SelfCall, in_loop: bool) -> Statements:
        template = self.format_trampoline(f"{self.names['Again']}($0)")
        return parse_template(template, call.node, self.generate_argument_tuple(call))


class ArithmeticLoopGenerator(WhileLoopGenerator):
    """Generates a loop without guards, which would take a fifth of the time of pure arithmetic.

    Arithmetic on local ints and floats runs no code that could rebind the function's name, so the
    name and the argument types are checked once, before the loop.
    """

    def generate_guard(self, call: SelfCall) -> Statements:
        return []

    def generate_fast_path(self) -> Statements:
        """Return the statements to run before the guarded loop: none unless it is arithmetic."""
        loop, names = self.generate_function().body[-1], self.names
        variables = _list_arithmetic_variables(loop)
        used = {variable.id for variable in variables}
        assigned = {variable.id for variable in variables if isinstance(variable.ctx, ast.Store)}
        is_called_by_name = all(isinstance(call.func, ast.Name) for call in self.jumps)
        if not (used and used <= assigned.union(self.parameters) and is_called_by_name):
            return []
        get_type, flag = names["type"], names["is_arithmetic"]
        tests = [
            f"{get_type}({name}) is {names['int']} or {get_type}({name}) is {names['float']}"
            for name in self.parameters
            if name in used
        ]
        tests.append(" or ".join(f"{self.node.name} is {name}" for name in self.self_names))
        check, branch = self.parse_at_def(
            f"try: {flag} = ({') and ('.join(tests)})\n"
            f"except {names['NameError']}: {flag} = False\n"
            f"if {flag}: pass"
        )
        return [check, copy.replace(branch, body=[loop])]


def _list_arithmetic_variables(loop: ast.stmt) -> list[ast.Name]:
    """Return the names in `loop` outside `return` and `raise`, or [] if it is not arithmetic."""
    nodes: list[ast.AST] = [loop]
    for node in nodes:
        if isinstance(node, _ARITHMETIC_NODES):
            nodes += ast.iter_child_nodes(node)
        elif not isinstance(node, ast.Name | ast.Return | ast.Raise):
            return []
    return [node for node in nodes if isinstance(node, ast.Name)]
