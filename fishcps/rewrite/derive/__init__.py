"""`derive`: convert a recursive function to CPS, trampolined and defunctionalized source code.

`forms` runs these passes in order:

    discovery        finds the functions involved, and the recursive components of their call graph
    validation       refuses what cannot be converted exactly, as does `indirect_recursion`
    simplification   drops declarations, and moves `return` out of `try` and `with`
    normalization    lifts each recursive call into a statement of its own
    basic_blocks     splits the body at each recursive call and join point
    liveness         finds the variables that each block needs
    closure_codegen, record_codegen    generate the source code, which imports from `runtime`

A pass records its results as attributes of AST nodes, which `clone_ast` preserves:

    callee             Name, Attribute: the FunctionInfo that it refers to       (discovery)
    replacements       inner FunctionDef: the FunctionInfos generated instead    (inner_functions)
    literal            Call: the t-string that it was expanded from              (template_strings)
    recursive_callee   Call: the FunctionInfo of a call to convert; `is_tail`    (validation)
    eager              GeneratorExp: it is consumed as soon as it is created     (validation)
    is_free            Name: it is in a closure                                  (simplification)
    is_split           For, While: it contains a call to convert                 (normalization)
"""

from fishcps.rewrite.derive.errors import CannotDerive
from fishcps.rewrite.derive.forms import Derivation, Form, derive
from fishcps.rewrite.derive.runtime import (
    Cache,
    Sum,
    Variables,
    add_term,
    budget,
    identity,
    is_bound,
    iterate,
    trampoline,
)
from fishcps.trampoline import Done

__all__ = [
    "CannotDerive",
    "Derivation",
    "Form",
    "derive",
    # Generated source code imports the rest.
    "Cache",
    "Done",
    "Sum",
    "Variables",
    "add_term",
    "budget",
    "identity",
    "is_bound",
    "iterate",
    "trampoline",
]
