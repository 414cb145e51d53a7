"""The layout of the lanes' piles, as lookup tables. A pile is a stack or heap drawn as blocks.

Every layout rule is here: how tall a pile is, how many of its blocks have labels, which blocks
are ghosts (frames that tail-call elimination would drop), and what the band that stands for the
remaining blocks says. `Pile.iter_cells` and widget.js only look the results up, so the browser
plays without a kernel, and the tables grow with the run and not with steps times depth.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from math import log
from operator import itemgetter, sub
from typing import Any

from fishcps.support.translation import format_message, mark_message
from fishcps.tracing.labels import Label, create_fixed_label
from fishcps.tracing.trace import Trace

MAX_ROWS = 13  # the height of a lane, in blocks
LINEAR_ROWS = 8  # if a pile exceeds MAX_ROWS, the scale is logarithmic above this depth
# By block style: its CSS class, and the class and text of a band that begins with that block.
# A band always has at least two blocks.
BLOCK_STYLES = [
    ("waiting", "band", mark_message("{count:,} more")),
    ("ghost", "band", mark_message("{count:,} more")),
    ("ghost", "band ghosts", mark_message("{count:,} ghosts")),  # only ghosts are below it
]
COUNTER_TEXTS = {
    "stack": mark_message("stack {count:,}"),
    "heap": mark_message("heap {count:,}"),
    "peak": mark_message("peak {count:,}"),
    "ghosts": mark_message("ghosts {count:,}"),
}


class PileScale:
    """The scale that all piles share. `heights` and `label_counts` are indexed by pile size."""

    def __init__(self, max_size: int) -> None:
        self.max_size, self.row_count = max_size, min(MAX_ROWS, max(max_size, 5))
        self.label_counts = list(range(min(max_size, MAX_ROWS) + 1))
        self.heights: list[float] = list(self.label_counts)  # in rows
        if max_size > MAX_ROWS:
            sizes = range(LINEAR_ROWS + 1, max_size + 1)
            factor = (MAX_ROWS - LINEAR_ROWS) / log(max_size / LINEAR_ROWS)
            self.label_counts[sizes.start :] = [LINEAR_ROWS - 1] * len(sizes)
            self.heights[sizes.start :] = [
                LINEAR_ROWS + factor * log(size / LINEAR_ROWS) for size in sizes
            ]

    def get_ticks(self) -> dict[int, float]:
        """Return round sizes that are far enough apart to label, each with its height."""
        ticks = [self.max_size]
        for size in (digit * 10**exponent for exponent in range(6, -1, -1) for digit in (5, 2, 1)):
            if 2 < size < self.max_size and self.heights[ticks[-1]] - self.heights[size] >= 0.9:
                ticks.append(size)
        return {size: self.heights[size] for size in ticks}


class Pile:
    """The "stack" or "heap" (`kind`) of `trace` at every step, as `columns`.

    Indexed by step: `tops` (the top block) and `running` (the running call; empty for a heap).
    Indexed by block: `labels`, `below`, `styles` (see BLOCK_STYLES), `sizes` (the blocks up to
    and including it), `counts` (those that are not ghosts) and `bandCounts` (a band's number).
    """

    def __init__(self, kind: str, trace: Trace, eliminate: bool = False) -> None:
        self.kind, self.overflows, blocks = kind, trace.outcome == "overflowed", trace.blocks
        self.running_count = int(kind == "stack")
        tops, running = (
            (trace.stack_top, trace.call_labels) if kind == "stack" else (trace.heap_top, [])
        )
        if kind == "stack" and trace.overflow_top:  # one more step shows the full stack
            top = blocks[trace.overflow_top]
            tops, running = [*tops, top.below], [*running, top.waiting]
        sizes = counts = band_counts = blocks.heights
        styles = bytes(len(sizes))
        if eliminate and kind == "stack":
            counts = list(map(sub, sizes, blocks.tails, strict=True))
            band_counts = [kept or size for kept, size in zip(counts, sizes, strict=True)]
            pairs = zip(counts, blocks.below, strict=True)
            styles = bytes([(kept == counts[below]) + (not kept) for kept, below in pairs])
        # About half of all piles never have a waiting block, and zero bytes cost almost nothing.
        self.is_empty = not any(tops[:: 1 + len(tops) // 50]) and tops.count(0) == len(tops)
        self.tops = bytes(len(tops)) if self.is_empty else tops
        # By step: the waiting blocks that are not ghosts.
        self.waiting_counts = self.tops if self.is_empty else _get_items(counts, tops)
        self.columns: dict[str, Sequence[Any]] = {
            "tops": self.tops,
            "running": running,
            "labels": blocks.labels,
            "below": blocks.below,
            "styles": styles,
            "sizes": sizes,
            "counts": counts,
            "bandCounts": band_counts,
        }

    def get_size(self, step: int) -> int:
        """Return the number of blocks at `step`, including ghosts and the running call."""
        return int(self.columns["sizes"][self.tops[step]]) + self.running_count

    def iter_cells(self, step: int, scale: PileScale) -> Iterator[tuple[str, Label]]:
        """Yield the CSS class and label of each cell at `step`, from the top down."""
        columns, block = self.columns, self.tops[step]
        yield from (("running", label) for label in columns["running"][step : step + 1])
        for _ in range(scale.label_counts[self.get_size(step)] - self.running_count):
            yield BLOCK_STYLES[columns["styles"][block]][0], columns["labels"][block]
            block = columns["below"][block]
        if block:
            _, css_class, text = BLOCK_STYLES[columns["styles"][block]]
            yield (
                css_class,
                create_fixed_label(format_message(text, count=columns["bandCounts"][block])),
            )


def _get_items(table: Any, keys: Sequence[Any]) -> Sequence[int]:
    """Return `table[key]` for each of `keys`. itemgetter is faster, but needs two keys."""
    return itemgetter(*keys)(table) if len(keys) > 1 else tuple(table[key] for key in keys)


def serialize_piles(piles: Sequence[Pile], scale: PileScale) -> dict[str, Any]:
    """Return the tables of `piles` for widget.js, with equal columns and labels sent once."""
    label_indexes: dict[Label, int] = defaultdict(count().__next__)
    columns: list[Sequence[Any]] = []

    def add_column(values: Sequence[Any]) -> int:
        with suppress(ValueError):
            return columns.index(values)
        columns.append(values)
        return len(columns) - 1

    def pack_column(values: Sequence[Any]) -> tuple[str, bytes]:
        if values and isinstance(values[0], Label):
            values = _get_items(label_indexes, values)
        with suppress(ValueError):
            return "B", bytes(values)
        with suppress(struct.error):
            return "H", struct.Struct(f"<{len(values)}H").pack(*values)
        return "I", struct.Struct(f"<{len(values)}I").pack(*values)

    return {
        "piles": [{name: add_column(c) for name, c in pile.columns.items()} for pile in piles],
        "labelCounts": add_column(scale.label_counts),
        "columns": list(map(pack_column, columns)),
        "heights": struct.pack(f"<{len(scale.heights)}f", *scale.heights),
        # One string, because ipywidgets searches every item of a list for binary buffers.
        "labels": json.dumps([label.text for label in label_indexes]),
        "styles": [(block, band, format_message(text)) for block, band, text in BLOCK_STYLES],
        "counters": {name: format_message(text) for name, text in COUNTER_TEXTS.items()},
    }
