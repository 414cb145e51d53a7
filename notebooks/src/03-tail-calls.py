# %% [markdown]
# # 03 · Tail calls
#
# **Does every call need to come back?**
#
# A frame stays on the stack because it has work to do after the call that it made returns. But some
# frames have no work: they only receive the result and return it. Perhaps we do not need those
# frames. In about 20 minutes, with 45 more for the exercises, you will learn to:
#
# - distinguish a tail call from a call that only looks like one
# - make a function tail recursive, with an accumulator
# - calculate how many frames tail calls can save

# %%
from fishcps import compare, record
from fishcps.display import calls, frames, show, source, trying, unfold
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## Nothing left to do
#
# A **tail call** is a call whose result the caller returns unchanged. The caller does nothing more,
# and does not even store the result in a variable. A place in the code where any call would be a
# tail call is a **tail position**. The function `f` makes four calls.


# %%
def b():
    return True


def g():
    return 1


def h():
    return 2


def i():
    return 3


def f():
    if b():
        return g()
    else:
        return h() + i()


# %% [markdown] tags=["predict"]
# Which of the calls in `f` are tail calls?
#
# - [ ] Only `i()` :: It is written last, but when it returns, `f` still has an addition to do.
# - [x] Only `g()` :: Whatever `g` returns, `f` returns. In its branch of the `if`, that call is the
#   last thing that happens.
# - [ ] `g()`, `h()` and `i()` :: All three come after the word `return`. But the last line returns
#   the sum, and not the result of either call.
# - [ ] None, since `f` does not call itself :: A tail call can be to any function.

# %%
calls(f)

# %% [markdown]
# To test a call, replace it with a hole, and read what is left for the caller to do. For `i()` it
# is `return 2 + □`, which is real work. For `g()` it is `return □`, which is no work at all.
#
# ## Dropping the caller's frame
#
# Suppose that `main` calls `f`, and `f` tail-calls `g`. Then `g` returns its result to `f`, and `f`
# only returns it to `main`. We could avoid that extra step, by popping f's frame *before* the call,
# and giving `g` the return address that `f` had.
#
# | Call | Returns to | With f's frame dropped |
# |:--|:--|:--|
# | `main()` | the cell | the cell |
# | `f()` | `10 * □` in `main` | *gone* |
# | `g()` | `return □` in `f` | `10 * □` in `main` |
#
# This is **tail-call elimination**, also called tail-call optimization or TCO. The call still
# happens, and what is eliminated is the caller's frame. Step through both versions together, and
# watch the return address of `g()`.


# %%
def main():
    return 10 * f()


frames(main, watch=[main, f, g], eliminate=True)

# %% [markdown]
# Saving one frame makes little difference. But if a recursion made only tail calls, we could drop
# all of its waiting frames.
#
# ## Doing the work before the call
#
# The recursive call in lesson 02's `total` is not a tail call, because `n + □` waits for it. To
# leave nothing for afterwards, we can add *before* we call, and pass the sum so far as an extra
# argument. Such an argument is called an **accumulator**.


# %%
def total(n):
    if n == 0:
        return 0
    return n + total(n - 1)


def total_acc(n, acc=0):
    if n == 0:
        return acc
    return total_acc(n - 1, acc + n)


source(total_acc, tails=True)

# %% [markdown]
# A function is **tail recursive** if every recursive call in it is a tail call. The expression for
# `total_acc` does not grow, because the two arguments hold all that we need to remember.

# %%
unfold(total_acc, 5, piles=False)

# %% [markdown] tags=["predict"]
# With Python's usual limit, `total(100_000)` overflows. What does `total_acc(100_000)` do?
#
# - [ ] It returns the sum, since nothing is pending :: In some languages it would. But the
#   accumulator only makes the frames unnecessary. Something still has to drop them.
# - [x] It overflows, just as `total` does :: Python pushes a frame for every call, even for a tail
#   call.
# - [ ] It gets about twice as far, since its frames hold less :: The limit counts frames, whatever
#   is in them.

# %%
with trying():
    print(total_acc(100_000))

# %% [markdown]
# **Python does not eliminate tail calls.** The languages Scheme and Lua guarantee to eliminate
# them, so in those languages a tail-recursive function runs like a loop. Python keeps every frame,
# which lets a traceback show each call that led to an error. (You may have heard of Python's
# "tail-call interpreter". That name describes the C code of the interpreter itself, and it does not
# affect our calls.)
#
# Below, the frames that Scheme would drop are drawn as dashed outlines, called ghosts. Turn
# **eliminate tail calls** off and on to compare.

# %%
show({"total": record(total, 8), "total_acc": record(total_acc, 8)}, eliminate=True)

# %% [markdown]
# ## Two functions, one loop
#
# These two functions call each other, which is known as **mutual recursion**. Both calls are tail
# calls, so with elimination one frame would be enough for any `n`.


# %%
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


frames(is_even, 4, watch=[is_even, is_odd], eliminate=True)

# %% [markdown]
# ## Would elimination help B?
#
# Suppose that Python did eliminate tail calls. Here is B again. Both of its recursive cases end
# with a call.


# %%
def B(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return B(m - 1, 1)
    return B(m - 1, B(m, n - 1))


# %% [markdown] tags=["predict"]
# B(3, 3) needs 63 frames. How many would it need with tail calls eliminated?
#
# - [ ] One, since B is tail recursive :: People often say that it is. But *every* recursive call
#   has to be a tail call. Count the calls on the last line.
# - [ ] About 21, a third as many :: Two of the three calls in the code are tail calls. But what
#   matters is which kind is waiting when the stack is tallest.
# - [x] About 60 :: The inner call on the last line is not a tail call, and most of the frames are
#   waiting for that call.

# %%
calls(B)

# %%
compare(3, 3, lanes=["naive"], controls=["m", "n", "play", "step", "eliminate"], eliminate=True)

# %% [markdown]
# The stack shrinks only from 63 frames to 60. The last line of B makes two calls, and the inner one
# is not a tail call, since `B(m - 1, □)` waits for it. So **B is not tail recursive**, and
# elimination cannot prevent its overflow.
#
# B has no obvious accumulator, either. The sum had one because additions can be regrouped:
# `5 + (4 + □)` is the same as `(5 + 4) + □`, so we could do part of it early. We cannot regroup
# `B(1, B(2, □))`.
#
# So we have two problems. B has pending work that will not fit in an accumulator, and Python keeps
# frames even when they have no work. Lessons 04 and 05 solve the first, and lesson 06 the second.
#
# ## Recap
#
# - A **tail call** leaves its caller with only `return □` to do.
# - **Tail-call elimination** drops the caller's frame and gives the caller's return address to the
#   new call.
# - An **accumulator** can make a function **tail recursive**, by doing the work before the call.
# - Python keeps the frames anyway, and B's inner call is not a tail call.

# %% [markdown]
# ## Exercises
#
# ### 3.1 Find the tail calls (warm-up)
#
# This function calls eight others, `a` to `h`.
#
# ```python
# def puzzle(x):
#     if a(x):
#         return b(c(x))
#     if x > 10:
#         return 1 + d(x)
#     if x > 0:
#         return e(x) if x % 2 else f(x)[0]
#     if x == 0:
#         return g(x)
#     h(x)
# ```
#
# Which of the eight calls are tail calls? Return the names of those functions, as a set. If you
# thought that they were `a` and `c`, you would return `{"a", "c"}`.


# %% nbgrader={"grade_id": "03-spot", "solution": true}
def tail_calls_in_puzzle():
    ### BEGIN SOLUTION
    return {"b", "e", "g"}
    ### END SOLUTION


# %% nbgrader={"grade_id": "03-spot-check", "grade": true, "points": 1}
check("03-spot", tail_calls_in_puzzle)

# %% [markdown]
# ### 3.2 Factorial with an accumulator
#
# In `n * factorial(n - 1)`, a multiplication waits in every frame. Write `factorial(n, acc=1)` so
# that it is tail recursive. The check passes only `n`, and does not accept a loop. For example,
# `factorial(5)` is `120`.


# %% nbgrader={"grade_id": "03-factorial", "solution": true}
def factorial(n, acc=1):
    ### BEGIN SOLUTION
    if n == 0:
        return acc
    return factorial(n - 1, acc * n)
    ### END SOLUTION


# %% nbgrader={"grade_id": "03-factorial-check", "grade": true, "points": 1}
check("03-factorial", factorial)

# %% [markdown]
# ### 3.3 Two states, two functions
#
# A tail call never needs to come back, so it is really a jump with arguments. That makes it a good
# way to write a **state machine**: a program that is always in one of a few states, and changes
# state as it reads its input. We write one function for each state.
#
# To count words, read a text one character at a time. You are always either between words or within
# one. Write a function for each state. Both take the text that is still unread and the number of
# words begun so far, and both return the final count. Words are separated by one or more spaces.
# Every other character is part of a word. For example, `between("one fish two fish", 0)` is `4`.
#
# The two functions must call each other, and themselves, only by tail calls.


# %% nbgrader={"grade_id": "03-words", "solution": true}
def between(text, count):
    ### BEGIN SOLUTION
    if not text:
        return count
    if text[0] == " ":
        return between(text[1:], count)
    return within(text[1:], count + 1)
    ### END SOLUTION


def within(text, count):
    ### BEGIN SOLUTION
    if not text:
        return count
    if text[0] == " ":
        return between(text[1:], count)
    return within(text[1:], count)
    ### END SOLUTION


# %% nbgrader={"grade_id": "03-words-check", "grade": true, "points": 2}
check("03-words", between, within)

# %% [markdown]
# ### 3.4 Fibonacci with one tail call (harder)
#
# The Fibonacci numbers begin 0, 1, 1, 2, 3, 5, 8. Each is the sum of the previous two. In
# `fib(n - 1) + fib(n - 2)` neither call is a tail call, and the same values are computed again
# and again.
#
# Write a tail-recursive `fib(n)` that is fast enough for `fib(90)`. For example, `fib(0)` is `0`
# and `fib(10)` is `55`. You may add parameters with default values, or a helper function.


# %% nbgrader={"grade_id": "03-fib", "solution": true}
def fib(n):
    ### BEGIN SOLUTION
    def onward(left, this, following):
        if left == 0:
            return this
        return onward(left - 1, following, this + following)

    return onward(n, 0, 1)
    ### END SOLUTION


# %% nbgrader={"grade_id": "03-fib-check", "grade": true, "points": 2}
check("03-fib", fib)

# %% [markdown]
# ### 3.5 Find the recursion in a loop
#
# A tail recursion can become a loop, and a loop can become a tail recursion. These two loops find
# the prime factors of a number.


# %%
def factors_loop(n):
    found, d = [], 2
    while n > 1:
        while n % d == 0:
            found.append(d)
            n //= d
        d += 1
    return found


# %% [markdown]
# Write `factors(n)` with no loops, and with only tail calls in its recursion. For example,
# `factors(60)` is `[2, 2, 3, 5]`. Again you may add parameters or helpers.


# %% nbgrader={"grade_id": "03-factors", "solution": true}
def factors(n):
    ### BEGIN SOLUTION
    def onward(n, d, found):  # each variable that the loops change is a parameter
        if n == 1:
            return found
        if n % d == 0:
            return onward(n // d, d, found + [d])
        return onward(n, d + 1, found)

    return onward(n, 2, [])
    ### END SOLUTION


# %% nbgrader={"grade_id": "03-factors-check", "grade": true, "points": 2}
check("03-factors", factors)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Guy Steele,
#   ["Debunking the 'Expensive Procedure Call' Myth"](https://hdl.handle.net/1721.1/5753) (1977),
#   argues that calls can be as cheap as jumps.
# - Lessons [09](09-tail-calls-into-loops.ipynb) and [10](10-a-tail-call-instruction.ipynb) build
#   two kinds of elimination.
