"""A small stack machine with a tail-call instruction, modelled on .NET's `tail.` prefix.

Read the modules in this order: instructions, function, verifier, machine, tracer.
"""

from fishcps.vm.function import Function
from fishcps.vm.machine import Machine, StackOverflow
from fishcps.vm.tracer import trace
from fishcps.vm.verifier import VerifyError, verify

__all__ = ["Function", "Machine", "StackOverflow", "VerifyError", "trace", "verify"]
