"""Labels for the records of a defunctionalized continuation: `("outer", 3, f)` is `B(2, □)`."""

from functools import lru_cache
from typing import Any

from fishcps.defunc import Diagonal, Machine, Record, State
from fishcps.support.formatting import capture_value_summary, format_call, format_short_repr
from fishcps.support.text import format_integer, format_subscript
from fishcps.support.translation import format_message
from fishcps.tracing.labels import Label, create_fixed_label, create_value_label, split_around_hole
from fishcps.trampoline import Done


def is_record(value: Any) -> bool:
    """Return True if `value` is a tuple that begins with a string, its tag."""
    return type(value) is tuple and len(value) > 0 and type(value[0]) is str


def create_record_label(record: Any) -> Label:
    """Return a label with the tag and the fields of the user's `record`."""
    if not is_record(record):
        return create_value_label(capture_value_summary(record))
    fields = tuple(capture_value_summary(field) for field in record[1:6] if not is_record(field))
    return create_value_label((f"{record[0]}(", fields, ", ", ")", None))


def create_defunc_label(record: Record) -> Label:
    """Return a label for what `defunc.apply` does with the value that reaches `record`."""
    match record:
        case "outer", m, f:
            return _create_outer_label(m, f.level if type(f) is Diagonal else 0)
        case "pair" | "triple", last:
            return create_fixed_label("(", f", {format_short_repr(last)})")
        case "again", s, count:
            power = f"{format_short_repr(s)}^{format_integer(count - 1)}"
            return create_fixed_label(power if count > 1 else "", "")
        case "count", m, f, s:
            return create_fixed_label(f"({format_short_repr(s)}^", f"{format_call('', [m, f])}, …)")
        case "next", iterations:
            return create_fixed_label(f"SS^{format_integer(iterations - 1)}", "")
    return create_record_label(record)


def format_machine_formula(machine: Machine, max_records: int = 12) -> str:
    """Return all that `machine` has left to compute, as one expression of up to `max_records`."""
    k, omitted_count = machine.k, len(machine.k) - max_records
    if omitted_count > 1:
        outer, inner = k[: max_records // 2], k[max_records // 2 + omitted_count :]
        note = format_message("{count:,} more", count=omitted_count)
        omitted = create_fixed_label(f"[{note}](", ")")
        labels = [*map(create_defunc_label, outer), omitted, *map(create_defunc_label, inner)]
    else:
        labels = list(map(create_defunc_label, k))
    return _format_state(machine.state).join(split_around_hole(labels))


def _format_state(state: State) -> str:
    if isinstance(state, Done):
        return format_short_repr(state.value)
    match state:
        case "B", m, n, f:
            return format_call(_format_B_name(f.level if type(f) is Diagonal else 0), [m, n])
        case "transform", s, m, f:
            return format_call(format_short_repr(s), [m, f])
        case "repeat", s, count, m, f:
            return format_call(f"{format_short_repr(s)}^{format_short_repr(count)}", [m, f])
        case "iterate", iterations, *triple:
            return format_call(f"SS^{format_short_repr(iterations)}", triple)
    return format_call(state[0], state[1:])


@lru_cache(maxsize=256)
def _create_outer_label(m: int, level: int) -> Label:
    return create_fixed_label(f"{_format_B_name(level)}({format_integer(m - 1)}, ", ")")


def _format_B_name(level: int) -> str:
    """Return the name of the B whose f is the Diagonal of `level`: B₁ has g₁ as its f."""
    return "B" + (format_subscript(level) if level else "")
