"""Copy the parts of a run's result that restoring a snapshot would change."""

from collections import defaultdict
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import BuiltinMethodType, FunctionType
from typing import Any

from fishcps.tracing.object_state import IMMUTABLE_SCALAR_TYPES, Layout, get_layout

_SINGLETON_TYPES = FunctionType, type, Enum  # only the original is meaningful
_SHARED_TYPES = IMMUTABLE_SCALAR_TYPES | {type}


def copy_changed_parts(value: Any, changed_ids: set[int]) -> Any:
    """Return `value` with a copy of each part that can reach `changed_ids`. The rest is shared."""
    find_layout: Callable[[Any], Layout] = cache(_get_copy_layout)
    parents = defaultdict(list, {id(value): [value]})  # by the id of their child
    originals = []  # the parts to copy; a part with several parents is listed for each
    for parent in (pending := [value]):
        accessors, get_references, _, clone, rebuild, _ = find_layout(type(parent))
        # A new array may be a view of a changed one, so every array is copied.
        if clone or (accessors and id(parent) in changed_ids):
            originals.append(parent)
        children = [*get_references(parent)] if rebuild and get_references else []
        for accessor in accessors:
            children += () if accessor.is_raw_data else accessor.read(parent)
        for child in children:
            if type(child) not in _SHARED_TYPES:
                (known_parents := parents[id(child)]).append(parent)
                if len(known_parents) == 1:
                    pending.append(child)
    copies: dict[int, Any] = {}
    for part in originals:
        if id(part) not in copies:
            copies[id(part)] = _allocate_copy(part, find_layout(type(part)))
            originals += parents[id(part)]

    def get_copy(part: Any) -> Any:
        if copies.get(id(part), copies) is part and (rebuild := find_layout(type(part)).rebuild):
            copies[id(part)] = rebuild(part, get_copy)
        return copies.get(id(part), part)

    # Hash tables are last, since a key's hash can depend on its attributes.
    unique = {id(part): part for part in originals}.values()
    for original in sorted(unique, key=lambda part: isinstance(part, set | frozenset | dict)):
        if (duplicate := get_copy(original)) is not original:
            for accessor in find_layout(type(original)).accessors:
                accessor.write(duplicate, [get_copy(part) for part in accessor.read(original)])
    return get_copy(value)


def _get_copy_layout(cls: type) -> Layout:
    """Return the layout of `cls`, or an empty one if its instances are never copied."""
    return (not issubclass(cls, _SINGLETON_TYPES) and get_layout(cls)) or Layout()


def _allocate_copy(value: Any, layout: Layout) -> Any:
    """Return a clone of `value`, an empty object of its class, or else `value` itself."""
    cls = type(value)
    if layout.clone:
        return layout.clone(value)
    if not layout.is_restorable or hasattr(cls, "__del__"):
        return value
    allocators = (vars(base).get("__new__") for base in cls.__mro__)
    return next(new for new in allocators if type(new) is BuiltinMethodType)(cls)
