"""Splitting of a normalized function into basic blocks.

A basic block here is a list of ordinary statements, which may branch but contain no recursive
call. Every path through it ends in `return`, `raise`, a `RecursiveCall` or a `Jump`.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fishcps.analysis.ast_utils import clone_ast, is_exhaustive_match, strip_trailing_continue
from fishcps.analysis.scope import Exit, VariableUsage
from fishcps.rewrite.derive.control_flow import (
    LOOP_EXITS,
    LoopExhausted,
    contains_recursive_call,
    iter_exits,
)
from fishcps.rewrite.derive.function_info import FunctionInfo

TAIL_CALL_NUMBER = 0  # the other recursive calls are numbered from 1
MAX_CONTINUATION_NESTING = 6  # a longer chain of calls continues in a join point
MAX_DUPLICATED_RETURN_NODES = 8  # a larger `return` that branches share gets a join point
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()


@dataclass(eq=False)
class BasicBlock:
    """The start of `function`, the code after a call, a loop's head, or where branches join."""

    function: FunctionInfo
    tag: str  # "first" follows the first call, "rest" follows branches, and "loop" is a head
    call_number: int = 0  # of the call that it follows, if any
    result_name: str | None = None  # the variable that receives the result of that call
    live_names: list[str] = field(default_factory=list)  # the other variables that it needs
    body: list[ast.stmt] = field(default_factory=list)

    def iter_nodes(self) -> Iterator[Any]:
        return ast.walk(ast.Module(self.body))


class Jump(Exit):
    """A statement that continues at the block `successor`."""

    _fields = ()

    def __init__(self, successor: BasicBlock) -> None:
        self.successor = successor

    def get_live_names(self) -> list[str]:
        return self.successor.live_names


class RecursiveCall(Exit):
    """A statement that makes `call` and continues at `successor`, which is None for a tail call."""

    _fields = ("args",)

    def __init__(self, call: Any, successor: BasicBlock | None) -> None:
        self.callee_info, self.args, self.successor = call.recursive_callee, call.args, successor

    def get_live_names(self) -> list[str]:
        return self.successor.live_names if self.successor else []


@dataclass
class _OpenPath:
    """An unfinished list of statements in `block`, inside `nesting` continuations."""

    body: list[ast.stmt]
    block: BasicBlock
    nesting: int = 0


@dataclass
class _LoopContext:
    head: BasicBlock
    break_paths: list[_OpenPath] = field(default_factory=list)
    exhausted_paths: list[_OpenPath] = field(default_factory=list)


class BlockBuilder:
    """Splits the functions of one derivation, whose calls share one numbering."""

    def __init__(self) -> None:
        self.numbered_calls: list[tuple[FunctionInfo, ast.Call, int]] = []
        self._counts: Counter[str] = Counter()
        self._loops: list[_LoopContext] = []

    def split_function(self, function: FunctionInfo, body: list[ast.stmt]) -> None:
        """Split the normalized `body` into `function.blocks`, the first of which is its start."""
        self._function = function
        self._add_body([*body, ast.Return(ast.Constant(None))], [self._create_block("start")])
        for first in (block.body[0] for block in function.blocks):
            if isinstance(first, ast.For | ast.While) and hasattr(first, "is_split"):
                first.body = strip_trailing_continue(first.body)

    def _add_body(self, body: list[ast.stmt], paths: list[_OpenPath]) -> list[_OpenPath]:
        """Add `body` after all of `paths`, and return the paths that remain open."""
        for node in body:
            if not paths:
                break
            if isinstance(node, LOOP_EXITS) or _is_small_return(node):
                self._add_exit(node, paths)
                return []
            if hasattr(node, "is_split"):
                paths = self._add_loop(node, paths)
            else:
                needs_join = len(paths) > 1 or paths[0].nesting >= MAX_CONTINUATION_NESTING
                path = self._add_join_point("rest", paths) if needs_join else paths[0]
                paths = self._add_statement(node, path)
        return paths

    def _add_statement(self, node: ast.stmt, path: _OpenPath) -> list[_OpenPath]:
        def add_branch(owner: Any, field_name: str) -> list[_OpenPath]:
            body, branch = getattr(owner, field_name), _OpenPath([], path.block, path.nesting)
            setattr(owner, field_name, branch.body)
            return self._add_body(body, [branch])

        call: Any = getattr(node, "value", None)
        match node:
            case _ if not contains_recursive_call(node):
                path.body.append(node)
                falls_through = VariableUsage([node]).falls_through
                for body, statement, _ in list(iter_exits([node], LOOP_EXITS)):
                    if statement in body:  # and not dead code after another exit
                        del body[body.index(statement) :]
                        self._add_exit(statement, [_OpenPath(body, path.block, path.nesting)])
                return [path] if falls_through else []
            case ast.Return():
                self.numbered_calls.append((self._function, call, TAIL_CALL_NUMBER))
                path.body.append(RecursiveCall(call, None))
                return []
            case ast.Assign([ast.Name(name)]):
                return self._add_call(call, name, path)
            case ast.If(_, _, orelse):
                # The first branch will never fall through, so the second needs no `else`.
                path.body.append(node)
                node.orelse = []
                return add_branch(node, "body") + self._add_body(orelse, [path])
            case ast.Match(_, cases):
                path.body.append(node)
                paths = [after for case in cases for after in add_branch(case, "body")]
                return paths if is_exhaustive_match(node) else [*paths, path]
            case ast.Try(_, handlers):
                path.body.append(node)
                paths = [after for handler in handlers for after in add_branch(handler, "body")]
                return paths + add_branch(node, "orelse")
        return self._add_call(call, None, path)

    def _add_loop(self, node: Any, paths: list[_OpenPath]) -> list[_OpenPath]:
        """Put the loop `node` in a block of its own, where it iterates until it makes a call.

        The code after the loop goes in its `else`, since no `break` remains in it.
        """
        head = self._add_join_point("loop", paths).block
        head.body.append(node)
        body, orelse, node.body, node.orelse = node.body, node.orelse, [], []
        self._loops.append(_LoopContext(head))
        self._add_exit(ast.Continue(), self._add_body(body, [_OpenPath(node.body, head)]))
        loop = self._loops.pop()
        if not (isinstance(getattr(node, "test", None), ast.Constant) and node.test.value):
            loop.exhausted_paths.append(_OpenPath(node.orelse, head))
        return self._add_body(orelse, loop.exhausted_paths) + loop.break_paths

    def _add_exit(self, node: ast.stmt, paths: list[_OpenPath]) -> None:
        """End each of `paths` with the `return`, `continue` or `break` statement `node`."""
        for path in paths:
            if isinstance(node, ast.Return):
                path.body.append(clone_ast(node))
            elif isinstance(node, ast.Continue):
                head = self._loops[-1].head
                path.body.append(ast.Continue() if path.block is head else Jump(head))
            elif isinstance(node, LoopExhausted):
                self._loops[-1].exhausted_paths.append(path)
            else:
                self._loops[-1].break_paths.append(path)

    def _add_call(self, call: Any, result_name: str | None, path: _OpenPath) -> list[_OpenPath]:
        self._counts["call"] = number = self._counts["call"] + 1
        self.numbered_calls.append((self._function, call, number))
        tag = _ORDINALS[number - 1] if number <= len(_ORDINALS) else f"call{number}"
        after = self._create_block(tag, number, result_name, path.nesting + 1)
        path.body.append(RecursiveCall(call, after.block))
        return [after]

    def _add_join_point(self, kind: str, paths: list[_OpenPath]) -> _OpenPath:
        self._counts[kind] = count = self._counts[kind] + 1
        joined = self._create_block(kind if count == 1 else f"{kind}{count}")
        for path in paths:
            path.body.append(Jump(joined.block))
        return joined

    def _create_block(
        self, tag: str, call_number: int = 0, result_name: str | None = None, nesting: int = 0
    ) -> _OpenPath:
        self._function.blocks.append(
            block := BasicBlock(self._function, tag, call_number, result_name)
        )
        return _OpenPath(block.body, block, nesting)


def _is_small_return(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.Return)
        and sum(isinstance(n, ast.expr) for n in ast.walk(node)) <= MAX_DUPLICATED_RETURN_NODES
        and not contains_recursive_call(node)
    )
