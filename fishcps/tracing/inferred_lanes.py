"""The lanes of a learner's function: one real run, and three lanes that are inferred from it.

The pending work in each frame of the real run is on the heap in the other styles.
"""

from fishcps.tracing.frame_labels import TAIL_CALL_LABEL
from fishcps.tracing.labels import Label, create_fixed_label
from fishcps.tracing.stop_reason import StopReason
from fishcps.tracing.trace import EMPTY_STACK_INDEX, Blocks, Trace

_CONTINUATION_CALL = create_fixed_label("k(…)")


def infer_trampolined_lane(direct: Trace) -> Trace:
    """Return `direct` with a stack of one, and a heap block for each frame that has work left."""
    blocks, tops = direct.blocks, direct.stack_top
    if any(direct.heap_top):  # the paused generators of a @stacksafe function
        tops = [heap or stack for heap, stack in zip(direct.heap_top, tops, strict=True)]
    if any(blocks.tails):
        old, blocks, new_indexes = blocks, Blocks(), list[int]()
        for label, below, height, tails in zip(
            old.labels, old.below, old.heights, old.tails, strict=True
        ):
            top = new_indexes[below] if height else EMPTY_STACK_INDEX
            has_work = height and tails == old.tails[below]
            new_indexes.append(blocks.push(label, top) if has_work else top)
        tops = [new_indexes[top] for top in tops]
    lane = Trace(direct.name)
    lane.copy_outcome(direct)
    lane.blocks, lane.call_labels, lane.heap_top = blocks, direct.call_labels, tops
    lane.stack_top, lane.callers = [EMPTY_STACK_INDEX] * len(direct), [-1] * len(direct)
    lane.exits = direct.exits if direct.error else []  # the CPS lane needs to know where it raised
    if direct.outcome == "overflowed":
        lane.set_stopped(StopReason("source overflow", frames=max(direct.stack, default=0)))
    return lane


def infer_cps_lane(trampolined: Trace, max_depth: int) -> Trace:
    """Return `trampolined` without its trampoline, within `max_depth` frames.

    Each call leaves a frame on the stack, and so does each call of a continuation.
    """
    blocks, heap_top = trampolined.blocks.copy(), EMPTY_STACK_INDEX
    frames: list[Label] = []  # the call of each waiting frame; none ever returns
    heights: list[int] = []  # the number of those frames at each step

    def push_frames(step: int, continuation_count: int) -> None:
        """Push the frame of `step`, then `continuation_count` frames, as far as `max_depth`."""
        frames.append(trampolined.call_labels[step])
        frames.extend([_CONTINUATION_CALL] * min(continuation_count, max_depth))

    for step, next_heap_top in enumerate(trampolined.heap_top):
        shared = next_heap_top
        while shared > heap_top:  # blocks are numbered in the order of their creation
            shared = blocks.below[shared]
        if step:
            push_frames(step - 1, blocks.heights[heap_top] - blocks.heights[shared])
        if len(frames) >= max_depth:
            break
        heights.append(len(frames))
        heap_top = next_heap_top
    else:
        # The last value passes through the remaining continuations, until one of them raises.
        final_steps = [x for x in trampolined.results if trampolined.ends[x] == len(heights) - 1]
        if final_steps or (heights and trampolined.outcome == "returned"):
            uncalled_count = trampolined.heap[final_steps[-1]] if final_steps else 0
            push_frames(len(heights) - 1, blocks.heights[heap_top] - uncalled_count)
    indexes = blocks.push_tail_calls(TAIL_CALL_LABEL, frames)
    tops = [indexes[height] for height in heights]
    lane = _truncate_steps(trampolined, len(tops))
    lane.blocks, lane.stack_top, lane.callers = blocks, tops, list(range(-1, len(tops) - 1))
    if len(trampolined) and len(frames) >= max_depth:
        lane.set_overflowed(indexes[-1], max_depth)
    return lane


def apply_stack_limit(trace: Trace, max_depth: int) -> Trace:
    """Return `trace`, up to the first step that needs more than `max_depth` frames."""
    if max(trace.stack, default=0) <= max_depth:
        return trace
    step_count = next(step for step, depth in enumerate(trace.stack) if depth > max_depth)
    lane = _truncate_steps(trace, step_count)
    lane.set_overflowed(trace.stack_top[step_count], max_depth)
    return lane


def _truncate_steps(trace: Trace, step_count: int) -> Trace:
    lane = Trace(trace.name)
    lane.copy_outcome(trace)
    lane.blocks = trace.blocks
    lane.call_labels, lane.callers = trace.call_labels[:step_count], trace.callers[:step_count]
    lane.stack_top, lane.heap_top = trace.stack_top[:step_count], trace.heap_top[:step_count]
    lane.exits = [entry for entry in trace.exits if entry[1] <= step_count]
    return lane
