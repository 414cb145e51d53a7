"""The nondeterministic evaluator of SICP 4.3, implemented with continuations.

>>> [write(value) for value in run("(list (amb 1 2) (amb 'a 'b))")]
['(1 a)', '(1 b)', '(2 a)', '(2 b)']

Read evaluator.py first. reader.py and analyser.py convert program text to its closures, and
session.py runs them on the trampoline.
"""

from typing import Any

from fishcps.amb.data import NIL, AmbError, Pair, Symbol, write
from fishcps.amb.session import Session, run

__all__ = ["NIL", "AmbError", "Pair", "Session", "Symbol", "run", "write"]


def load_ipython_extension(shell: Any) -> None:
    """Register `%%amb` and `%amb` with `shell`. `%load_ext fishcps.amb` calls this."""
    from fishcps.amb.magic import AmbMagics  # importing IPython is slow

    shell.register_magics(AmbMagics)
    shell.extension_manager.load_extension("fishcps")  # it registers the view for `%%amb tree`
