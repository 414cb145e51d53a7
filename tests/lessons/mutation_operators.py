"""Generate mutants: copies of a cell's source that each differ from it by one small change."""

import ast
import re
from collections import Counter
from copy import copy
from itertools import combinations

OPERATOR_REPLACEMENTS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod, ast.Sub],
    ast.Mod: [ast.FloorDiv, ast.Sub],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE, ast.In],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.Gt, ast.Eq, ast.NotEq],
    ast.Gt: [ast.GtE, ast.Lt, ast.Eq, ast.NotEq],
    ast.LtE: [ast.Lt, ast.Gt, ast.Eq],
    ast.GtE: [ast.Gt, ast.Lt, ast.Eq],
    ast.Is: [ast.IsNot, ast.Eq],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
# Python functions and exception classes, VM instructions, and Scheme tokens.
TOKEN_REPLACEMENTS = {
    "max": ["min"],
    "reversed": ["list", "sorted"],
    "sum": ["max"],
    "int": ["float"],
    "str": ["repr"],
    "OSError": ["Exception"],
    "ValueError": ["Exception"],
    "StopIteration": ["Exception"],
    "add": ["sub", "mul"],
    "sub": ["add"],
    "mul": ["add"],
    "div": ["rem", "sub"],
    "rem": ["div", "sub"],
    "brtrue": ["brfalse"],
    "brfalse": ["brtrue"],
    "let*": ["let"],
    "=": ["<=", ">="],
    "+": ["-", "*"],
    "*": ["+"],
    "1": ["0", "2"],
}
SCHEME_VARIABLES = {"a": ["b", "n", "1"], "b": ["a", "n"], "n": ["a", "b", "(- n 1)"]}


def generate_mutants(source):
    """Return {description: source} for the mutants of the functions that `source` defines.

    A description reads "old -> new". It ends in " #2" for the second such change, and so on.
    """
    tree, mutants, occurrences = ast.parse(source), {}, Counter()
    seen_sources = {ast.unparse(tree)}
    for function in tree.body:
        local_names = find_local_names(function)
        for context, node in iter_mutable_nodes(function):
            for replacement in iter_replacements(node, local_names):
                mutant_source = ast.unparse(replace_node(tree, node, replacement))
                if mutant_source not in seen_sources and is_valid_python(mutant_source):
                    seen_sources.add(mutant_source)
                    description = describe_change(context, replace_node(context, node, replacement))
                    occurrences[description] += 1
                    suffix = f" #{occurrences[description]}" * (occurrences[description] > 1)
                    mutants[description + suffix] = mutant_source
    return mutants


def find_local_names(function):
    """Return the sorted names of the parameters and variables anywhere inside `function`."""
    names = set()
    for node in ast.walk(function):
        match node:
            case ast.arg(name) | ast.Name(name, ast.Store()) | ast.MatchAs(name=str(name)):
                names.add(name)
    return sorted(names - {"_"})


def iter_mutable_nodes(parent):
    """Yield (context, node) for the nodes under `parent`, where `context` is shown to name it."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # a docstring
        is_leaf = isinstance(node, ast.Name | ast.Constant)
        yield parent if is_leaf and not hasattr(parent, "orelse") else node, node
        yield from iter_mutable_nodes(node)


def iter_replacements(node, local_names):
    """Yield the nodes that may replace `node`."""
    if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
        yield ast.Pass()
    for operator in OPERATOR_REPLACEMENTS.get(type(getattr(node, "op", None)), []):
        yield copy_with(node, op=operator())
    for field in {"args", "elts", "values"} & set(node._fields):
        if isinstance(node, ast.Call | ast.Tuple | ast.List | ast.BoolOp):
            items = getattr(node, field)
            for i, j in combinations(range(len(items)), 2):
                swapped = [*items[:i], items[j], *items[i + 1 : j], items[i], *items[j + 1 :]]
                yield copy_with(node, **{field: swapped})
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(None):
            yield ast.Constant(0)
        case ast.Constant(str(text)) if "(define" in text:
            yield from map(ast.Constant, iter_scheme_mutants(text))
        case ast.Constant(str(text)):
            yield from map(ast.Constant, [text + "X", *TOKEN_REPLACEMENTS.get(text, [])])
        case ast.Name(name, ast.Load()):
            candidates = local_names if name in local_names else TOKEN_REPLACEMENTS.get(name, [])
            yield from map(ast.Name, candidates)
        case ast.BinOp(left, _, right):
            yield from (copy_with(node, left=right, right=left), left, right)
        case ast.Compare(_, [operator], _):
            yield from (copy_with(node, ops=[op()]) for op in OPERATOR_REPLACEMENTS[type(operator)])
            yield from iter_truthiness_tests(node)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.If(test, body, orelse):
            yield copy_with(node, test=ast.UnaryOp(ast.Not(), test))
            yield copy_with(node, test=ast.Constant(True))
        case ast.IfExp(_, body, orelse):
            yield from (copy_with(node, body=orelse, orelse=body), body, orelse)
        case ast.While(test, body):
            yield ast.If(test, body)
        case ast.For(_, iterable):
            for template in "list({})[::-1]", "list({})[1:]", "list({})[:-1]":
                changed = ast.parse(template.format(ast.unparse(iterable)), mode="eval").body
                yield copy_with(node, iter=changed)
        case ast.Return(value) if value:
            yield ast.Expr(value)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Call(ast.Attribute(_, "pop"), args):
            yield copy_with(node, args=[] if args else [ast.Constant(0)])
        case ast.Call(ast.Attribute(receiver, "emit" | "label")):
            yield receiver
        case ast.Call(_, [argument]) | ast.Yield(argument) | ast.Await(argument):
            yield argument
        case ast.Lambda(_, body):
            yield body
        case ast.FunctionDef(decorator_list=[_]):
            yield copy_with(node, decorator_list=[])


def iter_truthiness_tests(comparison):
    """Yield `not x` for `x is None` or `x is False`, and `x` for `x is not None`."""
    match comparison:
        case ast.Compare(left, [ast.Is()], [ast.Constant()]):
            yield ast.UnaryOp(ast.Not(), left)
        case ast.Compare(left, [ast.IsNot()], [ast.Constant()]):
            yield left


def iter_scheme_mutants(text):
    """Yield copies of the Scheme program `text`, each with one token replaced."""
    for token in re.finditer(r"[^\s()]+", text):
        for replacement in (TOKEN_REPLACEMENTS | SCHEME_VARIABLES).get(token[0], []):
            yield text[: token.start()] + replacement + text[token.end() :]


def copy_with(node, **fields):
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def replace_node(root, target, replacement):
    """Return a copy of `root`, a node or a list of nodes, with `replacement` for `target`."""
    if root is target:
        return replacement
    if isinstance(root, list):
        return [replace_node(item, target, replacement) for item in root]
    if not isinstance(root, ast.AST) or not root._fields:
        return root
    fields = {name: replace_node(part, target, replacement) for name, part in ast.iter_fields(root)}
    return copy_with(root, **fields)


def describe_change(old, new):
    """Return "old -> new", with the first line in which the nodes `old` and `new` differ."""
    old_lines, new_lines = (
        ast.unparse(node).replace("\\n", "\n").split("\n") for node in (old, new)
    )
    pairs = zip(old_lines, [*new_lines, ""], strict=False)
    return next(f"{a.strip()} -> {b.strip()}" for a, b in pairs if a != b)


def is_valid_python(source):
    try:
        compile(source, "<mutant>", "exec")
    except SyntaxError:
        return False
    return True
