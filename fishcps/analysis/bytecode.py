"""Facts read from bytecode, for code whose source may be missing. Only this file names opcodes."""

import dis
from functools import lru_cache
from types import CodeType

from fishcps.analysis.source import iter_code_objects

GLOBAL_READS = "LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"
GLOBAL_WRITES = "STORE_GLOBAL", "DELETE_GLOBAL"
ATTRIBUTE_WRITES = ("STORE_ATTR",)
IMPORTS = ("IMPORT_NAME",)


@lru_cache(maxsize=1024)
def find_code_names(code: CodeType, *operations: str) -> frozenset[str]:
    """Return the names that `code`, or code nested in it, passes to the opcodes `operations`."""
    opcodes = {dis.opmap[name] for name in operations}
    return frozenset(
        instruction.argval
        for nested in iter_code_objects(code)
        if not opcodes.isdisjoint(nested.co_code[::2])  # much faster than disassembly
        for instruction in dis.get_instructions(nested)
        if instruction.opcode in opcodes
    )


def is_result_returned(code: CodeType, offset: int) -> bool:
    """Return True if the instruction at `offset` has no exception handler, and a return follows."""
    bytecode = dis.Bytecode(code)
    handlers = bytecode.exception_entries  # type: ignore[attr-defined]
    if any(handler.start <= offset < handler.end for handler in handlers):
        return False
    next_offset = offset + 1
    for instruction in bytecode:
        if instruction.offset >= next_offset:
            if instruction.opname != "JUMP_FORWARD":
                return instruction.opname == "RETURN_VALUE"
            next_offset = instruction.argval
    return False


def is_constant_returned(code: CodeType, offset: int) -> bool:
    """Return True if the return instruction at `offset` directly follows the load of a constant.

    This includes the implicit `return None`, but not small integers, which have their own opcode.
    """
    return "CONST" in dis.opname[code.co_code[offset - 2]]
