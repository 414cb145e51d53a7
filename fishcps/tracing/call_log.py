"""The log that the recorder writes during a run, and the Trace that is computed from it later."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import accumulate, batched, compress
from typing import Any

from fishcps.support.formatting import ValueSummary
from fishcps.tracing.frame_labels import CallSite, Results
from fishcps.tracing.labels import Label
from fishcps.tracing.trace import EMPTY_LABEL, EMPTY_STACK_INDEX, NO_RESULT, Blocks, Exit, Trace

NO_CALLER = -1
MAX_RESULTS = 16  # the most results of earlier calls that a frame's label shows


class CallLog:
    """A table with a row for each step, and for each helper: any other frame that waits for a step.

    A row's height is the number of frames that wait below it.
    """

    def __init__(self) -> None:
        self.heights: list[int] = []
        self.calls: list[Label] = []
        self.caller_rows: list[int] = []  # NO_CALLER at height 0
        self.sites: list[CallSite | None] = []  # where the caller waits; None at height 0
        # The three fields of each Exit, counting rows. Tuples would slow the garbage collector.
        self.exit_fields: list[Any] = []
        self.caller_labels: dict[int, Label] = {}  # by row, where they cannot be inferred later
        self.helper_rows: dict[int, int] = {}  # helper row -> row of the nearest step below it
        self.heap_tops: dict[int, int] = {}  # by row; a missing one has an empty heap
        self.heap_blocks = Blocks()
        self._results: dict[int, list[tuple[int, str, ValueSummary]]] = defaultdict(list)
        self._indexed_count = 0  # of `exit_fields`

    def count_steps(self) -> int:
        return len(self.calls) - len(self.helper_rows)

    def get_step_row(self, row: int) -> int:
        """Return `row` if it is a step; otherwise the row of the nearest step below it."""
        return self.helper_rows.get(row, row)

    def find_results(self, caller_row: int, row: int) -> Results:
        """Return the results that `caller_row` had received by the time that `row` started."""
        for index in range(self._indexed_count, len(self.exit_fields), 3):
            exit_row, result = self.exit_fields[index], self.exit_fields[index + 2]
            if (site := self.sites[exit_row]) and site.result_key and result is not NO_RESULT:
                entry = exit_row, site.result_key, result
                self._results[self.caller_rows[exit_row]].append(entry)
        self._indexed_count = len(self.exit_fields)
        entries = self._results.get(caller_row, [])
        end = bisect_left(entries, (row,))
        return tuple([entry[1:] for entry in entries[max(0, end - MAX_RESULTS) : end]])

    def get_caller_label(self, row: int) -> Label:
        """Return the label of the frame that waits for `row`."""
        if (site := self.sites[row]) is None:
            return EMPTY_LABEL
        if label := self.caller_labels.get(row):
            return label
        caller_row = self.caller_rows[row]
        results = self.find_results(caller_row, row) if site.earlier_calls else ()
        return site.infer_label(self.calls[caller_row], results)


class RecordedTrace(Trace):
    """A Trace whose columns are computed from `log` when they are first read."""

    def __init__(self, name: str, log: CallLog) -> None:
        super().__init__(name)
        self._log = log

    @cached_property
    def call_labels(self) -> list[Label]:
        return self._select_steps(self._log.calls)

    @cached_property
    def stack(self) -> list[int]:
        return [height + 1 for height in self._select_steps(self._log.heights)]

    @cached_property
    def stack_top(self) -> list[int]:
        return self._select_steps(self._block_indexes[:-1])

    @cached_property
    def heap_top(self) -> list[int]:
        tops = [EMPTY_STACK_INDEX] * len(self._log.calls)
        for row, top in self._log.heap_tops.items():
            tops[row] = top
        return self._select_steps(tops)

    @cached_property
    def callers(self) -> list[int]:
        if not self._log.helper_rows:
            return self._log.caller_rows
        return [self.get_step(row) for row in self._select_steps(self._log.caller_rows)]

    @cached_property
    def exits(self) -> list[Exit]:
        exits: list[Any] = list(batched(self._log.exit_fields, 3, strict=True))
        if not self._log.helper_rows:
            return exits
        counts = self._step_counts
        return [(self.get_step(row), counts[end], result) for row, end, result in exits]

    @cached_property
    def blocks(self) -> Blocks:
        """The blocks of the heap, then one for each row: the frame that waits for that row."""
        log, blocks, indexes = self._log, self._log.heap_blocks.copy(), self._block_indexes
        below = [indexes[row] for row in log.caller_rows]
        owners = [log.calls[row] for row in log.caller_rows]
        blocks.labels += [
            (site and site.labels_by_call.get(owner)) or log.get_caller_label(row)
            for row, (site, owner) in enumerate(zip(log.sites, owners, strict=True))
        ]
        blocks.below += below
        blocks.heights += log.heights
        blocks.owners += owners
        blocks.locations += [site.location if site else 0 for site in log.sites]
        tails = blocks.tails
        for index, site in zip(below, log.sites, strict=True):
            tails.append(tails[index] + 1 if site and site.is_tail else tails[index])
        return blocks

    @cached_property
    def _block_indexes(self) -> list[int]:
        """The top block of the frames that wait below each row, and last, below NO_CALLER."""
        rows = enumerate([*self._log.heights, 0], len(self._log.heap_blocks))
        return [index if height else EMPTY_STACK_INDEX for index, height in rows]

    @cached_property
    def _is_step(self) -> list[bool]:
        is_step = [True] * len(self._log.calls)
        for row in self._log.helper_rows:
            is_step[row] = False
        return is_step

    @cached_property
    def _step_counts(self) -> list[int]:
        """The number of steps before each row."""
        return list(accumulate(self._is_step, initial=0))

    def get_step(self, row: int) -> int:
        """Return the step that `row` of the log is, or that it works for."""
        row = self._log.get_step_row(row)
        return NO_CALLER if row == NO_CALLER else self._step_counts[row]

    def _select_steps(self, column: list[Any]) -> list[Any]:
        return list(compress(column, self._is_step)) if self._log.helper_rows else column
