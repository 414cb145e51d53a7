# %% [markdown]
# # 02 · The call stack
#
# **When a function returns, how does it know where to go back to?**
#
# The program for the Fish number stopped with "maximum recursion depth exceeded". To see what was
# exceeded, we leave B for now, and watch some much smaller programs. In about 20 minutes, with 25
# more for the exercises, you will learn to:
#
# - say what a frame holds, and when it is pushed and popped
# - count the frames that a call needs
# - predict a stack overflow, and judge when to raise the limit

# %%
import inspect
import sys

from fishcps import compare, naive, record
from fishcps.display import expecting, frames, table, unfold
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## Push and pop
#
# There is no recursion yet in this program. `square` is called from two places.


# %%
def square(x):
    return x * x


def sum_of_squares(a, b):
    first = square(a)
    second = square(b)
    return first + second


# %% [markdown]
# After one call of `square`, Python must continue at `first =`, and after the other at `second =`.
# Nothing in the code of `square` says which. So at every call Python stores some information in a
# **stack frame**, or **frame** for short. It holds two things:
#
# - the call's own variables, such as `x`
# - its **return address**: the place where the caller is waiting for the result
#
# The frames are kept in a pile, the **call stack**. A call **pushes** a frame onto the top, and a
# return **pops** it off. Step through the run. In each frame, the arrow points to the return
# address, and □ marks where the result will go.

# %%
frames(sum_of_squares, 3, 4, watch=[square, sum_of_squares])

# %% [markdown]
# ## A sum that waits
#
# The sum 1 + 2 + ... + n is n plus the sum up to n − 1.


# %%
def total(n):
    if n == 0:
        return 0
    return n + total(n - 1)


# %% [markdown] tags=["predict"]
# While `total(5)` runs, what is the greatest number of `total` frames on the stack at one time?
#
# - [ ] One :: It is natural to imagine one frame whose `n` counts down, as in a loop. But the 5 is
#   still needed afterwards, and has to be kept somewhere.
# - [ ] Five :: Almost. `total(0)` is a call too, and has a frame like any other.
# - [x] Six :: One each for 5, 4, 3, 2, 1 and 0. A frame belongs to a call, not to a function, so
#   `total(n)` needs n + 1.

# %%
unfold(total, 5)

# %% [markdown]
# Step to the end, and look at the shape of the lines. The expression grows while calls are being
# made, and no addition is done. Then it shrinks, with one addition for each return. At the widest
# point, `total(n)` has n + 1 frames.
#
# Now compare the expression with the stack beside it. From now on we usually omit the arrows, and
# label each waiting frame with the work that it must still do. If you read the stack from the
# bottom up, you are reading the expression from the outside in: `5 + □` is waiting for `4 + □`,
# which is waiting for `3 + □`. We call this **pending work**, and the stack is where Python keeps
# it.
#
# ## Printing from inside
#
# This version of `total` prints a line just before it returns.


# %%
def chatty_total(n):
    result = 0 if n == 0 else n + chatty_total(n - 1)
    print("leaving", n)
    return result


# %% [markdown] tags=["predict"]
# What does `chatty_total(2)` print?
#
# - [ ] Only `leaving 0` :: The base case, `n == 0`, can look like the end of the whole run. But a
#   `return` pops just one frame, and the frame below continues from where it was waiting.
# - [x] `leaving 0`, `leaving 1`, `leaving 2` :: The newest frame is popped first, and each has kept
#   its own `n`.
# - [ ] `leaving 2`, `leaving 1`, `leaving 0` :: That is the order in which the calls begin. They
#   end in the opposite order.
# - [ ] `leaving 0`, three times :: That would happen if the calls shared one `n`.

# %%
chatty_total(2)

# %% [markdown]
# ## A function that counts its own frames
#
# Frames are real objects. `inspect.currentframe()` returns the current one. Each frame has the name
# of its function in `f_code.co_name`, its variables in `f_locals`, and a link, `f_back`, to the
# frame that is waiting for it. So we can follow the links down the stack, and collect the `n` from
# each frame of `factorial`.


# %%
def factorial(n):
    frame, ns = inspect.currentframe(), []
    while frame.f_code.co_name == "factorial":
        ns.append(frame.f_locals["n"])
        frame = frame.f_back
    print("frames:", len(ns), "  their n, newest first:", ns)
    return 1 if n == 0 else n * factorial(n - 1)


factorial(4)

# %% [markdown]
# At the deepest point five variables called `n` exist at the same time.
#
# These frames are kept by the **runtime**, the program that runs our program. The operating system
# supplies the memory, but knows nothing about the frames. So each language can make its own rules
# about frames, as we will see in the next lesson.
#
# ## Many calls, few frames
#
# In `total`, all the calls are on the stack at the same time. That is not true of a function that
# calls itself twice, as this one does to find the Fibonacci numbers. Press Play, and watch its call
# tree: the calls that are on the stack turn blue.


# %%
def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


compare(fib, 5, lanes=["naive"], controls=["n", "play", "step"], call_tree=True)

# %% [markdown]
# At any moment, the stack holds only the path from the root of the tree to the running call. So the
# size of the tree tells us the time that a run takes, and its height tells us the number of frames.
# (Many calls in this tree repeat earlier ones. Storing each result, so that an equal call need not
# run again, is called **memoization**. Python's `functools.cache` does it for you.)
#
# We can count both the calls and the frames for B. `record` runs a function and returns a **trace**
# of the run, whose `stack` lists the number of frames at each call.

# %%
runs = [record(naive.B, 3, n) for n in range(5)]
table(
    ["call", "value", "calls made", "most frames"],
    [(run.name, run.value, len(run), max(run.stack)) for run in runs],
)

# %% [markdown]
# Here the number of frames is a little larger than the answer. That is a serious problem when the
# answer is the Fish number.
#
# ## Overflow
#
# Python limits the height of the stack, so that an infinite recursion ends in an error before it
# uses all the memory. Exceeding the limit is a **stack overflow**, which Python reports as a
# `RecursionError`.
#
# Below, the limit is set to 30, at the dashed line. Predict the smallest `n` that overflows, and
# then check with the slider.

# %%
compare(total, 20, lanes=["naive"], controls=["n", "limit", "play", "step"], max_depth=30)

# %% [markdown]
# The real limit is usually 1,000 frames, so our `total` cannot sum 100,000 numbers. (`expecting`
# only catches the error, and shows it in one line.)

# %%
with expecting(RecursionError):
    total(100_000)

# %% [markdown]
# That limit is only a setting, and `sys.setrecursionlimit` changes it.

# %%
usual = sys.getrecursionlimit()
sys.setrecursionlimit(200_000)
try:
    print(total(100_000))
finally:
    sys.setrecursionlimit(usual)

# %% [markdown]
# Calls from one Python function to another can go as deep as memory allows, so this is often the
# simplest fix. But the setting affects the whole program, and you must know how deep you will go.
# It also may not help when the recursion passes through code written in C, such as
# `functools.cache` or the `repr` of a nested list. C code uses a separate, small stack. When that
# stack is full, Python raises `RecursionError`, whatever the setting is.
#
# [Lesson 14](14-recursion-at-work.ipynb) compares this fix with the others. Until then we do not
# change the limit, and ask whether we need all these frames.
#
# ## Recap
#
# - A call pushes one **frame**, which holds its variables and its **return address**. A return pops
#   one frame.
# - The **call stack** is where Python keeps **pending work**.
# - The stack **overflows** when too many calls are waiting at the same time. The total number of
#   calls does not matter.

# %% [markdown]
# ## Exercises
#
# From now on, the checks test how your answer runs as well as what it returns. You may always
# define helper functions.
#
# ### 2.1 Powers (warm-up)
#
# 2¹⁰ is 2 × 2⁹. Write `power(b, n)`, which returns `b` to the power `n`, for an integer `n` of 0 or
# more. For example, `power(2, 10)` is `1024`.
#
# It must be recursive: the check requires the stack to grow, so neither a loop nor `**` passes.
# Before you run it, decide how many frames that example needs.


# %% nbgrader={"grade_id": "02-power", "solution": true}
def power(b, n):
    ### BEGIN SOLUTION
    if n == 0:
        return 1
    return b * power(b, n - 1)
    ### END SOLUTION


# %% nbgrader={"grade_id": "02-power-check", "grade": true, "points": 1}
check("02-power", power)

# %% [markdown]
# ### 2.2 Lists inside lists
#
# For powers, a loop would have been enough. Recursion is more useful when the data is nested,
# because each frame stores our position in one of the lists that we have not finished reading.
#
# Write `nesting(x)`, which returns how deeply lists are nested in `x`. Anything that is not a list
# has nesting 0. The nesting of a list is one more than the greatest nesting of its items, and an
# empty list has nesting 1. For example, `nesting([1, [2, [3]], []])` is `3`. You can test for a
# list with `isinstance(x, list)`.
#
# It must be recursive, though it may loop over the items of one list.


# %% nbgrader={"grade_id": "02-nesting", "solution": true}
def nesting(x):
    ### BEGIN SOLUTION
    if not isinstance(x, list):
        return 0
    deepest = 0
    for item in x:
        deepest = max(deepest, nesting(item))
    return 1 + deepest
    ### END SOLUTION


# %% nbgrader={"grade_id": "02-nesting-check", "grade": true, "points": 1}
check("02-nesting", nesting)

# %% [markdown]
# ### 2.3 Many calls, few frames (harder)
#
# Write `total_between(lo, hi)`, the sum of the integers from `lo` to `hi`, both included. You
# may assume that `lo <= hi`. For example, `total_between(3, 6)` is `18`.
#
# It must be recursive, with no `sum` or formula to do the work, and it must handle 100,000
# numbers in fewer than 25 frames.


# %% nbgrader={"grade_id": "02-halves", "solution": true}
def total_between(lo, hi):
    ### BEGIN SOLUTION
    if lo == hi:
        return lo
    middle = (lo + hi) // 2
    return total_between(lo, middle) + total_between(middle + 1, hi)
    ### END SOLUTION


# %% nbgrader={"grade_id": "02-halves-check", "grade": true, "points": 2}
check("02-halves", total_between)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Allen Downey, *Think Python*, chapter 5, is an easier introduction to recursion and stack
#   diagrams.
# - Abelson and Sussman, *Structure and Interpretation of Computer Programs*, sections 1.2.1 and
#   1.2.2, describe the shapes of recursive computations.
