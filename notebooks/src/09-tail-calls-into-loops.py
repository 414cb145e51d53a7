# %% [markdown]
# # 09 · Tail calls into loops
#
# **If a tail call is only a jump, why not write the jump?**
#
# A trampoline keeps the stack flat, but we had to change every `return` to use it. When every tail
# call is a **self-call**, from a function to itself, there is a faster method. It is so mechanical
# that a program can apply it for us. In about 25 minutes, with 40 more for the exercises, you will
# learn to:
#
# - turn a tail-recursive function into a loop, by hand and with `@tailrec`
# - decide which calls can become jumps
# - say why the language Kotlin does this only when you ask for it
# - predict what happens to closures that are made in such a loop

# %%
import math
import traceback

from fishcps import record, tailrec
from fishcps.display import expecting, expecting_warnings, show, source
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## A jump to the top
#
# The series 1 + 1/4 + 1/9 + 1/16 + ... slowly approaches π²/6. Here is the sum of its first `n`
# terms, with an accumulator. It makes one self-call, and that is a tail call. `pi_from` turns the
# sum into an estimate of π.


# %%
def series(n, acc):
    if n == 0:
        return acc
    return series(n - 1, acc + 1 / n**2)


def pi_from(total):
    return math.sqrt(6 * total)


pi_from(series(100, 0))

# %% [markdown]
# That estimate is poor: it is wrong in the second decimal place. We need far more terms, and each
# term costs a frame.

# %%
with expecting(RecursionError):
    series(1_000_000, 0)

# %% [markdown]
# Consider what the tail call does. It gives `n` and `acc` new values, in a new frame, and starts
# again at the top of the same function. The old frame will never be used again, so we can store the
# new values in the old frame instead. That needs two changes:
#
# 1. Put the body inside `while True:`.
# 2. Replace the tail call with an assignment to the parameters.


# %%
def series_loop(n, acc):
    while True:
        if n == 0:
            return acc
        n, acc = n - 1, acc + 1 / n**2


pi_from(series_loop(1_000_000, 0))

# %% [markdown]
# That estimate is much better. Each call has become one **iteration** of the loop.
#
# Let us do the same for Fibonacci. Its tail-recursive form passes two consecutive Fibonacci
# numbers, `a` and `b`, which start as 0 and 1.


# %%
def fib(n, a, b):
    if n == 0:
        return a
    return fib(n - 1, b, a + b)


def fib_loop(n, a, b):
    while True:
        if n == 0:
            return a
        n = n - 1
        a = b
        b = a + b


fib(6, 0, 1)

# %% [markdown] tags=["predict"]
# What is `fib_loop(6, 0, 1)`?
#
# - [ ] 8 :: The three assignments look like the three arguments, but they do not happen together.
#   Which `a` does the last one see?
# - [ ] 13 :: The loop runs exactly six iterations, as it should. The bug is in what each iteration
#   does.
# - [x] 32 :: When `b = a + b` runs, `a` has already been overwritten with `b`. So `b` is added to
#   itself, and the numbers double.

# %%
[fib_loop(n, 0, 1) for n in range(7)]

# %% [markdown]
# A call evaluates all of its arguments before any parameter gets its value. The loop must do so
# too, with one **simultaneous assignment**:
#
# ```python
# n, a, b = n - 1, b, a + b
# ```
#
# The change is mechanical, but it is easy to make a mistake, so it is a good task for a program.
#
# ## Asking for the loop
#
# In Kotlin, a language related to Java, the keyword `tailrec` asks the compiler to make this
# change. Here is our series in that language.
#
# ```kotlin
# tailrec fun series(n: Int, acc: Double): Double =
#     if (n == 0) acc else series(n - 1, acc + 1.0 / n / n)
# ```
#
# Python has no such keyword, so this course provides a function, `tailrec`. It reads another
# function's source code, and returns a new function that uses the loop. We use it as a
# **decorator**: `@tailrec` above `def f` is short for `f = tailrec(f)` after it.


# %%
@tailrec
def flat_series(n, acc):
    if n == 0:
        return acc
    return flat_series(n - 1, acc + 1 / n**2)


pi_from(flat_series(1_000_000, 0))

# %% [markdown]
# The code is recursive, but it sums a million terms without an overflow. Here is a short run of
# `series` and of `flat_series`.

# %%
before, after = record(series, 8, 0), record(flat_series, 8, 0)
show({"as written": before, "with @tailrec": after}, controls=["play", "step"])

# %% [markdown]
# Nine calls in nine frames have become one call in one frame. The second lane has no more steps to
# show, because a step is a call and the iterations are not calls.
#
# Next we try Fibonacci, where we made a mistake by hand.


# %%
@tailrec
def fib(n, a, b):
    if n == 0:
        return a
    return fib(n - 1, b, a + b)


print(f"The 10,000th Fibonacci number has {len(str(fib(10_000, 0, 1))):,} digits.")

# %% [markdown]
# We can check the loop ourselves. The new function stores its code, as text, in `.source`.

# %%
source(fib.source)

# %% [markdown]
# It is our loop, with the simultaneous assignment, and with one test that we did not think of. In
# Python, `fib(...)` calls whatever the name `fib` means *at that moment*, and we have already
# defined `fib` twice in this notebook. So the function is also stored under the name `itself`. The
# loop starts another iteration only if `fib` is still that function. Otherwise it makes an ordinary
# call.
#
# Kotlin has the same problem with a method that a subclass may override (replace). It solves the
# problem by not allowing `tailrec` on such a method.
#
# ## A call on the last line
#
# Here is the sum from lesson 02, with its recursive call on the last line.
#
# ```python
# @tailrec
# def total(n):
#     if n == 0:
#         return 0
#     return n + total(n - 1)
# ```

# %% [markdown] tags=["predict"]
# What will `@tailrec` do with it?
#
# - [ ] It makes a loop, since the call is last :: It is written last, but `n + □` runs after it. A
#   jump would never come back to do the addition.
# - [x] It changes nothing, and warns :: The frame is still needed, to hold `n + □`. The call is not
#   changed, and a warning says why.
# - [ ] It adds an accumulator, then makes a loop :: That would regroup the additions. With
#   floats, `(a + b) + c` can differ from `a + (b + c)`, and `@tailrec` never changes a result.

# %%
with expecting_warnings():  # shows each warning in one line

    @tailrec
    def total(n):
        if n == 0:
            return 0
        return n + total(n - 1)


# %% [markdown]
# When you write `@tailrec`, you make a claim: "every self-call in this function is a tail call". If
# the claim is false, or a later edit makes it false, you get a warning when the function is
# defined, instead of an overflow on the first large input. You also get a warning if there is no
# tail call at all. Kotlin's compiler gives the same two warnings. Neither Kotlin nor `@tailrec`
# turns a call inside `try` into a jump, because the frame must stay to catch errors.
#
# The claim can also be partly true, as it is for B.


# %%
def B(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return B(m - 1, 1)
    return B(m - 1, B(m, n - 1))


before = record(B, 3, 3)
with expecting_warnings():
    B = tailrec(B)

show({"as written": before, "with @tailrec": record(B, 3, 3)}, controls=["play", "step", "speed"])

# %% [markdown]
# Two calls have become jumps, and the warning names the third. A jump is not a step, so the second
# run has about half as many steps. But its maximum stack height falls only from 63 frames to 60, as
# in lesson 03.
#
# ## Why is it not automatic?
#
# The change is **opt-in**: it happens only where you ask for it. One reason is that your claim can
# then be checked. Another reason is that frames with no work left are still useful: they show a
# debugger which calls led to the current one.
#
# `harmonic` should compute 1/n + ... + 1/2 + 1, but it makes one call too many and divides by
# zero. We catch the error, and list the frames that a debugger would see.


# %%
def frames_at_the_error(fn, *args):
    try:
        fn(*args)
    except ZeroDivisionError as error:
        frames = [frame for frame, line in traceback.walk_tb(error.__traceback__)]
        for frame in frames[1:]:  # the first frame belongs to frames_at_the_error
            print(f"{frame.f_code.co_name}, with n = {frame.f_locals['n']}")


def harmonic(n, acc):
    return acc if n < 0 else harmonic(n - 1, acc + 1 / n)


frames_at_the_error(harmonic, 3, 0)

# %% [markdown]
# We see every call, from the first to the one that failed. Here is the same error in the loop.

# %%
harmonic = tailrec(harmonic)

frames_at_the_error(harmonic, 3, 0)

# %% [markdown]
# We can still see where the error happened, but not the calls that led to it. Keeping tracebacks
# complete is one of the reasons why Python itself does not eliminate tail calls.

# %% [markdown] tags=["predict"]
# `fib(-1, 0, 1)` counts down from -1, and so never reaches 0. What happens, now that `fib` has
# `@tailrec`?
#
# - [x] It runs until you stop it :: An infinite tail recursion becomes an infinite loop, here as in
#   Kotlin.
# - [ ] It raises RecursionError :: That error means that there are too many frames. The loop has
#   one frame, and never needs another.
# - [ ] It gives a TailCallWarning :: The call is a valid tail call. `@tailrec` checks whether a
#   call is in tail position, not whether the calls ever end.

# %%
record(fib, -1, 0, 1).reason  # a safe way to try it, which takes some seconds

# %% [markdown]
# When the stack cannot overflow, an infinite recursion becomes an infinite loop. `record` stopped
# this one for us. If you start an infinite loop yourself, restart the kernel.
#
# ## Closures in a loop
#
# This function makes one closure, `lambda: n`, on each call, and collects the closures in the list
# `made`. (`[*made, x]` is a new list: the items of `made`, and then `x`.) Afterwards we call all
# the closures.


# %%
def countdown(n, made):
    if n == 0:
        return made
    return countdown(n - 1, [*made, lambda: n])


[closure() for closure in countdown(3, [])]

# %% [markdown]
# We turn it into a loop with our two changes, including the simultaneous assignment.


# %%
def countdown_loop(n, made):
    while True:
        if n == 0:
            return made
        n, made = n - 1, [*made, lambda: n]


# %% [markdown] tags=["predict"]
# What do the three closures from `countdown_loop(3, [])` return?
#
# - [ ] 3, 2, 1 :: That would be true if a closure kept the value of `n`. It keeps the variable, and
#   reads the variable when it is called.
# - [ ] 2, 1, 0 :: Each closure does see the assignment that follows it. It sees all the later ones
#   as well.
# - [x] 0, 0, 0 :: There is one frame, so there is one `n`. All three closures share it, and by the
#   time they are called it is 0.

# %%
[closure() for closure in countdown_loop(3, [])]

# %% [markdown]
# A closure looks up its free variables when it is called, not when it is made. This is known as
# **late binding**. It does no harm in a recursion, where every call has variables of its own, but
# the iterations of a loop share the same variables. We call that the **closure trap**.
#
# CPS makes a closure on nearly every call, so a simple loop would give wrong results for it.
# `@tailrec` detects the closure and writes a different loop.


# %%
@tailrec
def total_k(n, k):
    if n == 0:
        return k(0)
    return total_k(n - 1, lambda v: k(n + v))


source(total_k.source)

# %% [markdown]
# You have seen this loop before: it is a trampoline. `one_round` runs one iteration. Instead of
# making its tail call, it returns the next arguments, wrapped in an `Again` object. So each
# iteration is a real call with new variables, and it returns before the next one begins.

# %% [markdown] tags=["predict"]
# `@tailrec` gave no warning. Will `total_k(100_000, lambda v: v)` return?
#
# - [ ] Yes: every call is a tail call, and they are jumps now :: Only the calls to `total_k` are
#   jumps. `k(n + v)` is a tail call to another function.
# - [x] No: it overflows after `n` has reached 0 :: Counting down to 0 is a loop. Then the newest
#   closure calls the next one, and so on, and each of those calls takes a frame.
# - [ ] No: it overflows before `n` reaches 0 :: Each `one_round` returns before the next is called.
#   Only the chain of closures grows, and it is on the heap.

# %%
with expecting(RecursionError):
    total_k(100_000, lambda v: v)

# %% [markdown]
# A loop can jump only to its own top. So tail calls from one function to another still need the
# trampoline of lesson 06, or a runtime that eliminates them, like the one in [lesson
# 10](10-a-tail-call-instruction.ipynb).
#
# ## Recap
#
# - A tail call from a function to itself is a **simultaneous assignment** and a jump to the top.
# - `@tailrec` writes that loop, and keeps it in `.source`. Any other self-call stays a call, with a
#   warning that says why.
# - It is **opt-in** because the claim can then be checked, and because the dropped frames were
#   useful: they appeared in the traceback, and their limit stopped an infinite recursion.
# - The **iterations** of a loop share their variables. A closure needs new variables in each
#   iteration.
#
# ## Exercises
#
# ### 9.1 Euclid by hand (warm-up)
#
# This function finds the greatest common divisor of two non-negative integers.
#
# ```python
# def gcd(a, b):
#     if b == 0:
#         return a
#     return gcd(b, a % b)
# ```
#
# Write it as a loop, with no recursion and no `@tailrec`. For example, `gcd(48, 18)` is `6`.


# %% nbgrader={"grade_id": "09-gcd", "solution": true}
def gcd(a, b):
    ### BEGIN SOLUTION
    while True:
        if b == 0:
            return a
        a, b = b, a % b
    ### END SOLUTION


# %% nbgrader={"grade_id": "09-gcd-check", "grade": true, "points": 1}
check("09-gcd", gcd)

# %% [markdown]
# ### 9.2 Make the claim true
#
# If a number is even, divide it by 2. Otherwise, multiply it by 3 and add 1. This function counts
# how many such steps are needed to reach 1, but `@tailrec` cannot turn it into a loop.
#
# ```python
# def collatz(n):
#     if n == 1:
#         return 0
#     return 1 + collatz(n // 2 if n % 2 == 0 else 3 * n + 1)
# ```
#
# Rewrite it so that `collatz(2**5000)` returns. Keep it recursive, and let `@tailrec` make the
# loop. You may add a parameter with a default value, or a helper function. The check passes only
# `n`. For example, `collatz(6)` is `8`.

# %%
from fishcps import tailrec


# %% nbgrader={"grade_id": "09-collatz", "solution": true}
def collatz(n):
    ### BEGIN SOLUTION
    @tailrec
    def onward(n, steps):
        if n == 1:
            return steps
        return onward(n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1)

    return onward(n, 0)
    ### END SOLUTION


# %% nbgrader={"grade_id": "09-collatz-check", "grade": true, "points": 1}
check("09-collatz", collatz)

# %% [markdown]
# ### 9.3 Move the call out of the try
#
# This function sums the words that `int` can convert to a number, and skips the rest.
#
# ```python
# def add_up(words, i=0, acc=0):
#     if i == len(words):
#         return acc
#     try:
#         return add_up(words, i + 1, acc + int(words[i]))
#     except ValueError:
#         return add_up(words, i + 1, acc)
# ```
#
# Both calls follow `return`, but neither is a tail call. During the first call, the frame must stay
# to catch an error. During the second, it must stay to finish handling an error.
#
# Rewrite the function so that `@tailrec` can turn it into a loop, and apply `@tailrec`. You may add
# parameters with default values, or a helper function. The check passes only `words`. For example,
# `add_up(["1", "fish", "-3", "fish"])` is `-2`.


# %% nbgrader={"grade_id": "09-add-up", "solution": true}
def add_up(words):
    ### BEGIN SOLUTION
    @tailrec
    def onward(i, acc):
        if i == len(words):
            return acc
        try:
            number = int(words[i])
        except ValueError:
            number = 0
        return onward(i + 1, acc + number)

    return onward(0, 0)
    ### END SOLUTION


# %% nbgrader={"grade_id": "09-add-up-check", "grade": true, "points": 2}
check("09-add-up", add_up)

# %% [markdown]
# ### 9.4 Avoid the closure trap (harder)
#
# This function builds a continuation from a list of functions. `chain([f, g, h], k)` calls none of
# them, and returns a function of `v` that computes `k(f(g(h(v))))`.
#
# ```python
# def chain(steps, k):
#     if not steps:
#         return k
#     return chain(steps[1:], lambda v: k(steps[0](v)))
# ```
#
# Write `chain` as a loop, with no recursion and no `@tailrec`. For example,
# `chain([abs, min], str)([4, -7])` is `"7"`. Try our two changes first, and explain to yourself why
# the result is wrong.


# %% nbgrader={"grade_id": "09-chain", "solution": true}
def chain(steps, k):
    ### BEGIN SOLUTION
    def before(k, step):  # each call has a k and a step of its own
        return lambda v: k(step(v))

    while steps:
        steps, k = steps[1:], before(k, steps[0])
    return k
    ### END SOLUTION


# %% nbgrader={"grade_id": "09-chain-check", "grade": true, "points": 2}
check("09-chain", chain)

# %% [markdown]
# ### 9.5 The recursion in two loops
#
# The change works in the other direction too. This function finds the first pair of indices whose
# numbers have the sum `target`.
#
# ```python
# def find_pair(xs, target):
#     for i in range(len(xs)):
#         for j in range(i + 1, len(xs)):
#             if xs[i] + xs[j] == target:
#                 return i, j
#     return None
# ```
#
# Write it with `@tailrec` and no loops or comprehensions, for lists of up to 1,200 numbers. You may
# add parameters with default values, or a helper function. For example,
# `find_pair([5, 1, 4, 2], 6)` is `(0, 1)`.


# %% nbgrader={"grade_id": "09-pair", "solution": true}
def find_pair(xs, target):
    ### BEGIN SOLUTION
    @tailrec
    def onward(i, j):
        if i >= len(xs):
            return None
        if j >= len(xs):  # the inner loop has ended, so start the next outer iteration
            return onward(i + 1, i + 2)
        return (i, j) if xs[i] + xs[j] == target else onward(i, j + 1)

    return onward(0, 1)
    ### END SOLUTION


# %% nbgrader={"grade_id": "09-pair-check", "grade": true, "points": 2}
check("09-pair", find_pair)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - The Kotlin documentation, [Functions](https://kotlinlang.org/docs/functions.html), under "Tail
#   recursive functions".
# - Guido van Rossum, [Tail Recursion
#   Elimination](https://neopythonic.blogspot.com/2009/04/tail-recursion-elimination.html) (2009), explains why Python does not do this for you.
