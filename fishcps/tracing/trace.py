"""The Trace of a run: what its stack and its heap held at every step."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from fishcps.analysis.source import SourceLocation
from fishcps.support.formatting import ValueSummary, create_text_summary, format_short_repr
from fishcps.support.text import HOLE
from fishcps.support.text_width import wrap_text
from fishcps.tracing.diagnosis import diagnose_trace, find_repeated_call
from fishcps.tracing.labels import Label, create_fixed_label, create_value_label
from fishcps.tracing.stop_reason import Outcome, StopReason

TAIL_CALL_TEXT = f"return {HOLE}"  # the label of a frame that has made a tail call
EMPTY_STACK_INDEX = 0  # of the block that stands for an empty stack or continuation
REPR_WIDTH = 90  # columns; a notebook would break a longer line in the middle of a word
EMPTY_LABEL = create_fixed_label("")
NO_RESULT = object()  # the sentinel result of a step that raised

type Exit = tuple[int, int, ValueSummary]  # a step, the number of steps by its end, and its result


class Block(NamedTuple):
    """One piece of pending work: a waiting frame, a continuation closure or a record.

    Each block holds the index of the one below it. Steps share the blocks that have not changed, so
    a trace grows with its steps, and not with steps times depth.
    """

    waiting: Label  # the pending work, such as B(2, □)
    below: int
    height: int  # the number of blocks up to and including this one
    tails: int  # how many of those only wait to return the result of a tail call
    owner: Label  # of a frame: the call that created it, such as B(3, 1)
    place: SourceLocation | int  # of a frame: the call that it waits for, or a return address

    @property
    def label(self) -> str:
        return self.waiting.text

    @property
    def call(self) -> str:
        return self.owner.text

    @property
    def line(self) -> int:
        return self.place if isinstance(self.place, int) else self.place.line


class Blocks:
    """A list of Blocks, stored as one list for each field."""

    def __init__(self) -> None:
        self.labels, self.owners = [EMPTY_LABEL], [EMPTY_LABEL]
        self.below, self.heights, self.tails = [EMPTY_STACK_INDEX], [0], [0]
        self.locations: list[SourceLocation | int] = [0]

    def push(
        self,
        label: Label,
        below: int,
        is_tail: bool = False,
        owner: Label = EMPTY_LABEL,
        location: SourceLocation | int = 0,
    ) -> int:
        """Add a block on top of the one at index `below`, and return its index."""
        self.labels.append(label)
        self.below.append(below)
        self.heights.append(self.heights[below] + 1)
        self.tails.append(self.tails[below] + is_tail)
        self.owners.append(owner)
        self.locations.append(location)
        return len(self.labels) - 1

    def push_tail_calls(self, label: Label, owners: list[Label]) -> list[int]:
        """Add a stack with a tail call for each of `owners`; return the index at each height."""
        indexes = [EMPTY_STACK_INDEX, *range(len(self), len(self) + len(owners))]
        self.labels += [label] * len(owners)
        self.below += indexes[:-1]
        self.heights += range(1, len(indexes))
        self.tails += range(1, len(indexes))
        self.owners += owners
        self.locations += [0] * len(owners)
        return indexes

    def copy(self) -> Blocks:
        blocks = Blocks()
        vars(blocks).update({name: column.copy() for name, column in vars(self).items()})
        return blocks

    def __getitem__(self, index: int) -> Block:
        sizes = self.below[index], self.heights[index], self.tails[index]
        return Block(self.labels[index], *sizes, self.owners[index], self.locations[index])

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self.labels)


class Return(NamedTuple):
    """The return of `value` from the step `call`."""

    after_step: int
    frames: int  # the index of the top block of the frames that waited for it
    call: str
    value: str


class CacheHit(NamedTuple):
    """A `call` from the step `caller` that a cache answered with `result`. It is not a step."""

    caller: int
    next_step: int
    call: Label
    result: ValueSummary


class Trace:
    """One run. A step is one call of a watched function.

    The lists start empty. Those that are derived from others are computed once, when first read.
    """

    def __init__(self, name: str) -> None:
        self.name, self.printed = name, ""
        self.outcome: Outcome = "returned"
        self.value: Any = None
        self.error: BaseException | None = None  # if the outcome is "raised"
        self.stop_reason: StopReason | None = None  # if the recorder stopped the run
        self.reason = ""  # if the run did not return: a sentence, or the exception's last line
        self.overflow_top = EMPTY_STACK_INDEX  # after an overflow: the top block at max_depth
        self.cache_hits: list[CacheHit] = []  # only `compare` records these

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks()

    @cached_property
    def call_labels(self) -> list[Label]:
        """The call made at each step. Equal calls share one label."""
        return []

    @cached_property
    def callers(self) -> list[int]:
        """For each step, the step that made it, or -1."""
        return []

    @cached_property
    def stack_top(self) -> list[int]:
        """For each step, the index in `blocks` of the newest waiting frame."""
        return []

    @cached_property
    def heap_top(self) -> list[int]:
        """For each step, the index in `blocks` of the newest part of the continuation."""
        return []

    @cached_property
    def exits(self) -> list[Exit]:
        """The steps that ended, in that order."""
        return []

    @cached_property
    def calls(self) -> list[str]:
        """The call made at each step."""
        return [label.text for label in self.call_labels]

    @cached_property
    def stack(self) -> list[int]:
        """The number of frames at each step, including the running one."""
        return _get_sizes(self.blocks.heights, self.stack_top, 1)

    @cached_property
    def tail(self) -> list[int]:
        """How many of those frames only wait to return the result of a tail call."""
        return _get_sizes(self.blocks.tails, self.stack_top)

    @cached_property
    def heap(self) -> list[int]:
        """The number of continuation closures, records or paused generators at each step."""
        return _get_sizes(self.blocks.heights, self.heap_top)

    @cached_property
    def ends(self) -> dict[int, int]:
        """For each step that ended, the last step made by then."""
        return {step: step_count - 1 for step, step_count, _ in self.exits}

    @cached_property
    def results(self) -> dict[int, ValueSummary]:
        """For each step that returned, a summary of its value."""
        return {step: result for step, _, result in self.exits if result is not NO_RESULT}

    @cached_property
    def returns(self) -> list[Return]:
        """The returns, in the order in which they happened."""
        return [
            Return(self.ends[i], self.stack_top[i], self.calls[i], create_value_label(result).text)
            for i, result in self.results.items()
        ]

    @cached_property
    def repeated_call(self) -> tuple[int, int] | None:
        """If the run was stopped: the first two steps on its stack that had equal arguments."""
        return find_repeated_call(self)

    def result(self, step: int) -> Label | None:
        """Return a label for the value that `step` returned, if it returned."""
        return create_value_label(self.results[step]) if step in self.results else None

    def place(self, step: int) -> SourceLocation | None:
        """Return the source location from which `step` was called."""
        location = self.blocks.locations[self.stack_top[step]]
        return None if isinstance(location, int) else location

    def pile(self, top: int) -> list[Block]:
        """Return the block at index `top` and all those below it, oldest first."""
        blocks = []
        while top != EMPTY_STACK_INDEX:
            blocks.append(self.blocks[top])
            top = blocks[-1].below
        return blocks[::-1]

    def is_tail(self, block: Block) -> bool:
        """Return True if the frame `block` only waits to return the result of a tail call."""
        return block.tails > self.blocks.tails[block.below]

    def __len__(self) -> int:
        return len(self.call_labels)

    def __repr__(self) -> str:
        stack, heap = max(self.stack, default=0), max(self.heap, default=0)
        sizes = f"{len(self):,} steps, peak stack {stack:,}, peak heap {heap:,}"
        result = format_short_repr(self.value) if self.outcome == "returned" else self.reason
        separator = " " if self.outcome == "returned" else ": "
        heading = f"<Trace of {self.name}: {sizes}; {self.outcome}{separator}{result}>"
        paragraphs = diagnose_trace(self).paragraphs if self.stop_reason else []
        return "\n\n".join([heading, *("\n".join(wrap_text(x, REPR_WIDTH)) for x in paragraphs)])

    def set_stopped(self, reason: StopReason) -> None:
        """Record that the run was stopped for `reason`, with no value."""
        self.stop_reason, self.outcome, self.reason = reason, reason.outcome, reason.message
        self.value = self.error = None

    def set_overflowed(self, top: int, max_depth: int) -> None:
        """Record that a call on top of the block `top` exceeded `max_depth`."""
        while self.blocks.heights[top] > max_depth:
            top = self.blocks.below[top]
        self.overflow_top = top
        self.set_stopped(StopReason("stack limit", frames=max_depth))

    def copy_outcome(self, source: Any) -> None:
        """Take the outcome, value, error, reason and output of `source`, a Trace or a Guard."""
        self.outcome, self.value, self.printed = source.outcome, source.value, source.printed
        self.stop_reason, self.reason = source.stop_reason, source.reason
        self.error = source.error if source.outcome == "raised" else None

    # For a virtual machine that writes its own trace.

    def push(
        self, label: str, below: int, tail: bool = False, call: str = "", line: int = 0
    ) -> int:
        """Add a block on top of the one at index `below`, and return its index."""
        owner = create_fixed_label(call)
        return self.blocks.push(create_fixed_label(label), below, tail, owner, line)

    def add_step(
        self, call: str, frames: int, heap: int = EMPTY_STACK_INDEX, caller: int = -1
    ) -> None:
        """Record `call`, given the top blocks of the waiting `frames` and of the `heap`."""
        self.call_labels.append(create_fixed_label(call))
        self.callers.append(caller)
        self.stack_top.append(frames)
        self.heap_top.append(heap)

    def add_return(self, step: int, value: str) -> None:
        """Record that `step` has just returned `value`."""
        self.exits.append((step, len(self), create_text_summary(value)))


def _get_sizes(sizes: list[int], tops: list[int], extra: int = 0) -> list[int]:
    return [sizes[top] + extra for top in tops] if any(tops) else [extra] * len(tops)
