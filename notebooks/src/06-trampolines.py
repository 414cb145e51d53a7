# %% [markdown]
# # 06 · Trampolines
#
# **How can we recurse 100,000 calls deep, without raising Python's limit?**
#
# In CPS no frame has any work left, but Python keeps them all. It drops a frame only when the
# function returns. So we will make each function return *before* its tail call is made. In about 25
# minutes, with 45 more for the exercises, you will learn to:
#
# - return a call instead of making it
# - run a function in CPS on a flat stack, one that does not grow
# - measure what that costs, in time and in memory

# %%
import timeit
import tracemalloc

from fishcps import OutOfSteps, compare, cps, record
from fishcps.display import bounces, expecting, show, table, trying
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## Return the next call
#
# Here are the two functions from lesson 03. Every call in them is a tail call.


# %%
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


# %% [markdown]
# A tail call is the last thing that a function does. So the function could return first, and let
# its caller make the call. To do that, it wraps the call in a function of no arguments, such as
# `lambda: odd(3)`. A call that is wrapped like this, to be made later, is a **thunk**.


# %%
def even(n):
    return True if n == 0 else lambda: odd(n - 1)


def odd(n):
    return False if n == 0 else lambda: even(n - 1)


# %% [markdown] tags=["predict"]
# We call `even(2)`, and then call what it returns. What is `even(2)()`?
#
# - [ ] `True` :: That will be the final answer, but each call takes only one step.
# - [ ] `False` :: `odd(1)` does run, but its `n` is not 0.
# - [x] A function :: `even(2)` returns a thunk for `odd(1)`. Calling that returns a thunk for
#   `even(0)`.

# %%
even(2)()

# %% [markdown]
# To reach the answer, we must keep calling the result until the result is no longer a function. A
# loop can do that for us.


# %%
def bounce(x):
    while callable(x):
        x = x()
    return x


bounce(even(100_000))

# %% [markdown]
# This loop is a **trampoline**. The loop makes a call, which pushes one frame. That call returns to
# the loop, and the loop makes the next call. So the stack goes up and down, like a person jumping
# on a trampoline. One such call and return is a **bounce**. We have eliminated the tail calls
# ourselves.
#
# Press Play to compare the two stacks. The loop's own frame is not drawn.

# %%
calling = record(is_even, 12, watch=[is_even, is_odd])
bouncing = record(bounce, lambda: even(12), watch=[even, odd])

show({"Making the call": calling, "Returning the call": bouncing}, controls=["play", "step"])

# %% [markdown]
# ## CPS on a trampoline
#
# This works only for tail calls. If we wrote `n + (lambda: total(n - 1))`, we would be adding a
# number to a function. That is why we needed CPS, which makes every call a tail call. So let us
# take `total_k`, and put `lambda:` in front of the recursive call.


# %%
def identity(v):
    return v


def total_thunks(n, k):
    if n == 0:
        return k(0)
    return lambda: total_thunks(n - 1, lambda v: k(n + v))


bounce(total_thunks(5, identity))

# %% [markdown] tags=["predict"]
# What does `bounce(total_thunks(100_000, identity))` do?
#
# - [ ] It returns the sum :: The recursive call is returned as a thunk. But there are two other
#   tail calls here.
# - [x] It reaches 0, and then overflows :: `k(0)` calls a continuation, which calls
#   the next, and so on. None of those calls bounces.
# - [ ] It overflows before it reaches 0 :: Until then, each call returns a thunk, and the
#   stack stays flat.

# %%
with trying():
    print(bounce(total_thunks(100_000, identity)))

# %% [markdown]
# The stack stayed flat until `n` reached 0. But then `k(0)` called a continuation, which called the
# next, and so on, with no bounce between them. The calls of `k` are tail calls too, and they need
# thunks like any other.


# %%
def total_thunks(n, k):
    if n == 0:
        return lambda: k(0)
    return lambda: total_thunks(n - 1, lambda v: lambda: k(n + v))


bounce(total_thunks(100_000, identity))

# %% [markdown]
# That is a recursion 100,000 calls deep. It took two steps: convert to CPS, and then return each
# tail call instead of making it.
#
# Be careful inside a `try` or a `with`. A call there is not a tail call, since the block must stay
# active while the call runs. If you return the call as a thunk, it runs after the block has ended,
# and the `except` does not catch its errors.


# %%
def careful(text):
    try:
        return lambda: int(text)
    except ValueError:
        return "not a number"


with trying():
    print(bounce(careful("fish")))

# %% [markdown]
# ## Add a comma
#
# Thunks have two drawbacks. `lambda v: lambda:` is hard to read, and `bounce` cannot distinguish a
# thunk from an answer that is itself a function. A simpler way to represent a call is as a
# **pair**: the function, and a tuple of its arguments. To get the pair, add a comma.
#
# | Make the call | Return it as a thunk | Return it as a pair |
# |:--|:--|:--|
# | `return f(x, k)` | `return lambda: f(x, k)` | `return f, (x, k)` |
# | `return k(0)` | `return lambda: k(0)` | `return k, (0,)` |
# | `lambda v: k(n + v)` | `lambda v: lambda: k(n + v)` | `lambda v: (k, (n + v,))` |
#
# A tuple of one argument needs a comma of its own, and inside a lambda the pair needs parentheses.
# To mark the end, our last continuation will be `Done`. `Done(answer)` makes an object that only
# holds the answer, in its `value` attribute. In the loop, `fn(*args)` unpacks the tuple into
# separate arguments.

# %%
from fishcps.trampoline import Done, trampoline


def total_bouncing(n, k):
    if n == 0:
        return k, (0,)
    return total_bouncing, (n - 1, lambda v: (k, (n + v,)))


def run_pairs(fn, *args):
    while True:
        result = fn(*args)
        if type(result) is Done:
            return result.value
        fn, args = result


run_pairs(total_bouncing, 100_000, Done)

# %% [markdown]
# From now on we use the package's `trampoline`. It is that same loop, with a limit on the number of
# bounces so that a program with a mistake cannot run forever. Since a pair is easy to read, we can
# watch every bounce of a run.

# %%
bounces(total_bouncing, 4, Done)

# %% [markdown]
# ## B on a trampoline
#
# Here is lesson 05's `B_k`, with the commas added to all four of its tail calls.


# %%
def B_bouncing(m, n, k):
    if m == 0:
        return k, (n + 1,)
    if n == 0:
        return B_bouncing, (m - 1, 1, k)
    return B_bouncing, (m, n - 1, lambda v: (B_bouncing, (m - 1, v, k)))


trampoline(B_bouncing, 3, 3, Done)

# %% [markdown] tags=["predict"]
# B(3, 3) makes 2,432 calls, and in direct style up to 59 frames have real work waiting. On the
# trampoline it needs one frame. How long does its chain of closures get?
#
# - [ ] It stays short :: The trampoline removes the frames that had nothing to do. The real
#   pending work must still be stored.
# - [x] 59 :: There is one closure for each naive frame that has real work left.
# - [ ] 2,432 :: Only the inner call makes a closure, and a closure is dropped once it has been
#   resumed.

# %%
compare(3, 3, lanes=["naive", "cps", "trampolined"])

# %% [markdown]
# In the chart, the amber heap is just below the blue line of the naive stack. If you do not count
# the running call and the frames that only `return □`, the two heights are equal at every step. The
# pending work is all still there, but it is now on the heap, where the only limit is the amount of
# memory.
#
# The package's `cps` module has the whole Fish number in this style. (Its functions keep names such
# as `B_k`, since they still take a continuation.) `cps.B` runs its B on a trampoline, here 100,000
# calls deep.

# %%
cps.B(1, 100_000)

# %% [markdown]
# ## The price
#
# Each bounce builds a pair and takes one iteration of a loop, and each piece of pending work is a
# closure. Let us measure the cost on your computer, with a sum that is small enough for direct
# recursion too.


# %%
def total(n):
    return 0 if n == 0 else n + total(n - 1)


def total_loop(n):
    acc = 0
    for i in range(n + 1):
        acc += i
    return acc


def microseconds(run):
    return round(min(timeit.repeat(run, number=20, repeat=5)) / 20 * 1e6)


table(
    ["the sum up to 500", "microseconds"],
    [
        ("a loop", microseconds(lambda: total_loop(500))),
        ("direct recursion", microseconds(lambda: total(500))),
        ("on a trampoline", microseconds(lambda: trampoline(total_bouncing, 500, Done))),
    ],
)

# %% [markdown]
# The trampoline is the slowest, so if a plain loop can solve your problem, use the loop. Next we
# measure memory: `tracemalloc` reports the largest amount that was in use at any moment.


# %%
def peak_kilobytes(n):
    tracemalloc.start()
    trampoline(total_bouncing, n, Done)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak // 1000


table(["n", "kilobytes on the heap"], [(n, peak_kilobytes(n)) for n in [500, 5_000, 50_000]])

# %% [markdown]
# Ten times the depth takes roughly ten times the memory. In exchange, we get a function
# that needs only a few frames, whatever its input. Such a function is called **stack-safe**. So we
# can try the Fish number again.

# %%
with expecting(OutOfSteps):
    cps.fish(max_steps=1_000_000)

# %% [markdown]
# This time there was no overflow, and the program was still running when it reached our limit on
# the number of steps. We would like to see what work was left, but that work is hidden inside
# closures. The next lesson makes it visible.
#
# ## Recap
#
# - Instead of making a tail call, return it, as a **thunk** or a **pair**. A **trampoline** is the
#   loop that makes the calls.
# - A function in CPS is **stack-safe** when all its calls bounce, including the calls of `k`.
# - The pending work is still there, in the chain of closures. It costs time and memory.

# %% [markdown]
# ## Exercises
#
# ### 6.1 Count the bounces (warm-up)
#
# Every step of a trampolined program passes through one loop, which makes that loop a good place to
# monitor the program. Here is a small program to monitor.


# %%
def countdown(n):
    if n == 0:
        return "lift-off"
    return lambda: countdown(n - 1)


# %% [markdown]
# Write `count_bounces(x)`, a trampoline for thunks, which returns the final value and the number of
# thunks that it called. For example, `count_bounces(countdown(3))` is `("lift-off", 3)`. The stack
# must stay flat.


# %% nbgrader={"grade_id": "06-count", "solution": true}
def count_bounces(x):
    ### BEGIN SOLUTION
    bounces = 0
    while callable(x):
        x = x()
        bounces += 1
    return x, bounces
    ### END SOLUTION


# %% nbgrader={"grade_id": "06-count-check", "grade": true, "points": 1}
check("06-count", count_bounces)

# %% [markdown]
# ### 6.2 Euclid, 100,000 calls deep
#
# Euclid found the greatest common divisor of two positive numbers by subtracting the smaller from
# the larger until they were equal. Both calls below are tail calls, but `gcd_direct(100_001, 1)`
# overflows.

# %%
from fishcps.trampoline import Done, trampoline


def bounce(x):
    while callable(x):
        x = x()
    return x


def gcd_direct(a, b):
    if a == b:
        return a
    if a > b:
        return gcd_direct(a - b, b)
    return gcd_direct(a, b - a)


# %% [markdown]
# Write `gcd_bouncing(a, b)`, which takes the same steps but returns each tail call. Then write
# `gcd(a, b)`, which runs `gcd_bouncing` on a trampoline and returns the number. For example,
# `gcd(12, 18)` is `6`.
#
# Here and in the next two exercises, you may use thunks with `bounce`, or pairs with `trampoline`.
# A plain loop does not pass. If you use pairs here, there is no `k` to end the run, so finish with
# `return Done(a)`.


# %% nbgrader={"grade_id": "06-gcd", "solution": true}
def gcd_bouncing(a, b):
    ### BEGIN SOLUTION
    if a == b:
        return a
    if a > b:
        return lambda: gcd_bouncing(a - b, b)
    return lambda: gcd_bouncing(a, b - a)
    ### END SOLUTION


def gcd(a, b):
    ### BEGIN SOLUTION
    return bounce(gcd_bouncing(a, b))
    ### END SOLUTION


# %% nbgrader={"grade_id": "06-gcd-check", "grade": true, "points": 1}
check("06-gcd", gcd)

# %% [markdown]
# ### 6.3 An alternating sum
#
# This function finds the alternating sum `xs[0] - xs[1] + xs[2] - ...`, as `xs[0]` minus the
# alternating sum of the rest. It increases an index, `i`, because copying `xs[1:]` at every step
# would be slow.


# %%
def alternate_k(xs, i, k):
    if i == len(xs):
        return k(0)
    return alternate_k(xs, i + 1, lambda v: k(xs[i] - v))


# %% [markdown]
# Write `alternate_bouncing(xs, i, k)`, the same function converted for a trampoline. Then write
# `alternate(xs)`, which runs it. For example, `alternate([10, 3, 1])` is `8`. It must handle 20,000
# numbers.


# %% nbgrader={"grade_id": "06-alternate", "solution": true}
def alternate_bouncing(xs, i, k):
    ### BEGIN SOLUTION
    if i == len(xs):
        return k, (0,)
    return alternate_bouncing, (xs, i + 1, lambda v: (k, (xs[i] - v,)))
    ### END SOLUTION


def alternate(xs):
    ### BEGIN SOLUTION
    return trampoline(alternate_bouncing, xs, 0, Done)
    ### END SOLUTION


# %% nbgrader={"grade_id": "06-alternate-check", "grade": true, "points": 2}
check("06-alternate", alternate)

# %% [markdown]
# ### 6.4 A very tall tree (harder)
#
# Real trees can be very unbalanced. For example, the tree for the expression `1 + 2 + ... + 5000`
# is thousands of levels deep. This time you do both steps: convert this function to CPS, and then
# convert it for a trampoline.


# %%
def height_direct(tree):
    if not isinstance(tree, tuple):
        return 0
    left, right = tree
    return 1 + max(height_direct(left), height_direct(right))


# %% [markdown]
# Write `height_bouncing(tree, k)`, and `height(tree)`, which runs it. For example,
# `height(((1, 2), 3))` is `2`.
#
# It must handle trees 20,000 levels deep. If you build such a tree yourself, do not print it or
# compare it with another, since `repr` and `==` are recursive too.


# %% nbgrader={"grade_id": "06-height", "solution": true}
def height_bouncing(tree, k):
    ### BEGIN SOLUTION
    if not isinstance(tree, tuple):
        return k, (0,)
    left, right = tree

    def after_left(a):
        return height_bouncing, (right, lambda b: (k, (1 + max(a, b),)))

    return height_bouncing, (left, after_left)
    ### END SOLUTION


def height(tree):
    ### BEGIN SOLUTION
    return trampoline(height_bouncing, tree, Done)
    ### END SOLUTION


# %% nbgrader={"grade_id": "06-height-check", "grade": true, "points": 2}
check("06-height", height)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - [cps.py](textbook/cps.py) is the whole Fish number in this style. Read it only after you have
#   done exercise 8.3.
# - The language Clojure has a built-in version of our `bounce`, called
#   [`trampoline`](https://clojuredocs.org/clojure.core/trampoline).
