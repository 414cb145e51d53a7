# %% [markdown]
# # 05 · CPS
#
# **Can every call be a tail call?**
#
# In lesson 04, our three statements each took a continuation, and all their calls were tail calls.
# Code that is written entirely in that way is in **continuation-passing style**, or **CPS**.
# Ordinary code is in **direct style**. In about 30 minutes, with 60 more for the exercises, you
# will learn to:
#
# - convert a function to CPS by hand, with four rules
# - convert two calls in one expression, and one call inside another
# - say what CPS does to Python's stack

# %%
from fishcps import compare
from fishcps.display import reduction, source, unfold
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## The sum, one line at a time
#
# Here is our sum in direct style, and the continuation that does nothing.


# %%
def total(n):
    if n == 0:
        return 0
    return n + total(n - 1)


def identity(v):
    return v


# %% [markdown]
# We want `total_k(n, k)`, which computes the same sum and passes it to `k`. Throughout this
# course, a name that ends in `_k` means just one thing: the function takes a continuation as its
# last parameter.
#
# The base case already has its answer, so it becomes `return k(0)`. The other case must first find
# the smaller sum. We convert it in three small steps.
#
# | Step | Result |
# |:--|:--|
# | Pass the whole result to `k` | `k(n + total(n - 1))` |
# | Put a hole where the call is: this is the call's continuation | `k(n + □)` |
# | Make the call first, and give it that continuation | `total_k(n - 1, lambda v: k(n + v))` |


# %%
def total_k(n, k):
    if n == 0:
        return k(0)
    return total_k(n - 1, lambda v: k(n + v))


total_k(5, identity)

# %% [markdown]
# The last line says: find the sum up to n − 1, call it v, and then pass n + v to `k`. The nesting
# of the expression is reversed: the recursive call was innermost, and now it is outermost.

# %% [markdown] tags=["predict"]
# The continuations in `total_k(5, identity)` all come from one `lambda v: k(n + v)`. They run after
# the recursion has reached the base case. What value of `n` does each continuation use?
#
# - [ ] 0, the latest value of `n` :: That would be true in a loop, which has one variable. Here
#   each call has an `n` of its own.
# - [x] The `n` of the call that made it :: Each call makes a new closure, which holds that call's
#   `n` and `k`.
# - [ ] An unpredictable value :: A closure's variables are not deleted with the frame. They exist
#   as long as the closure exists.

# %% tags=["hide-input"]
# Run this folded cell, then step through.
k2 = lambda v: identity(2 + v)
k1 = lambda v: k2(1 + v)
steps = """
total_k(2, identity)  # At the start, nothing is pending.
total_k(1, k2)        # `k2` is our name for the new continuation, `lambda v: identity(2 + v)`.
total_k(0, k1)        # `k1` is the next, `lambda v: k2(1 + v)`.
k1(0)                 # The base case passes 0 to its continuation.
k2(1 + 0)             # `k1` does its addition, and calls `k2`.
identity(2 + 1)       # `k2` does the same.
3                     # The last continuation returns the answer.
"""
reduction(steps, globals())

# %% [markdown]
# Each call wraps the `k` it was given in a new closure, which keeps that call's own `n`. So `k` is
# a **chain of closures**, each holding one piece of pending work and a link to the next. Closures
# are objects, so they are stored on the heap. Step through the run, and watch the chain grow. The
# labels omit `k`, since it is drawn as the amber pile.

# %%
unfold(total_k, 4, identity, watch=[total_k, identity])

# %% [markdown]
# The amber blocks are the same blocks that were blue in lesson 02. The pending work has moved to
# the heap, and every frame has only `return □` to do.
#
# ## The four rules
#
# To convert a function, add a parameter `k`, and then rewrite each `return`.
#
# | Rule | Direct style | CPS |
# |:--|:--|:--|
# | 1. A value goes to `k` | `return 0` | `return k(0)` |
# | 2. A tail call takes `k` unchanged | `return f(x)` | `return f_k(x, k)` |
# | 3. The call that Python would make first is moved to the front, and the rest becomes its continuation | `return n + f(x)` | `return f_k(x, lambda v: k(n + v))` |
# | 4. A choice is made first, and then each branch is converted | `return 0 if c else f(x)` | `return k(0) if c else f_k(x, k)` |
#
# After rule 3, look inside the new lambda, and if there are more calls there, use the rules again.
# Arithmetic, and built-ins such as `len`, do not call our functions, so we leave them in direct
# style.
#
# Rule 4 matters because a call in a branch may never be made. If we moved the call to the front of
# `return 0 if n == 0 else n + total(n - 1)`, it would be made even when `n` is 0, and the recursion
# would never end. So never move a call out of a branch.
#
# `and` and `or` are choices too, since their right side may not run. `a or b` means
# `a if a else b`, with `a` evaluated only once. So for `return f(x) or g(x)`, use rule 3 on `f(x)`,
# which always runs. Then use rule 4 inside the new lambda.
#
# Here is a first attempt at factorial, whose last line in direct style was
# `return n * factorial(n - 1)`.


# %%
def factorial_k(n, k):
    if n == 0:
        return k(1)
    return factorial_k(n - 1, lambda v: n * v)


# %% [markdown] tags=["predict"]
# What is `factorial_k(4, identity)`?
#
# - [ ] 24 :: That needs all four multiplications. After one continuation has multiplied, what calls
#   the next?
# - [ ] 4 :: That is the oldest multiplication. But the base case calls the newest continuation.
# - [x] 1 :: The newest continuation computes 1 × 1. It never calls `k`, so the rest of the chain
#   is lost.

# %%
factorial_k(4, identity)

# %% [markdown]
# The lambda never calls `k`, so only the newest multiplication was done. We have written an early
# exit by accident, which is an easy mistake to make. Fix the lambda so that it passes its product
# to `k`, and run its cell and the cell above this text again. You should get 24.
#
# ## Two calls
#
# Fibonacci ends in `return fib(n - 1) + fib(n - 2)`. When a line has several calls, first give each
# call a line and a name of its own, in the order in which they happen. Code in this shape is in
# **A-normal form**. Then each `name = call` becomes a call whose continuation is `lambda name:`,
# followed by all the later lines.
#
# ```python
# a = fib(n - 1)        #  fib_k(n - 1, lambda a:
# b = fib(n - 2)        #  fib_k(n - 2, lambda b:
# return a + b          #  k(a + b)))
# ```


# %%
def fib_k(n, k):
    if n < 2:
        return k(n)
    return fib_k(n - 1, lambda a: fib_k(n - 2, lambda b: k(a + b)))


unfold(fib_k, 4, identity)

# %% [markdown]
# The second lambda is inside the first, so it can use `a`. The two lambdas make two kinds of block.
# One waits for the result of the first call. The other holds that result while the second call
# runs.
#
# ## What the rules do not cover
#
# The four rules cover only `return` lines, and three things need more care.
#
# - **Side effects**, such as input and output. In `return input() + f(x)`, rule 3 would delay
#   `input()` until after `f` had run. To keep the order, first move `input()` to a line of its own.
# - **Loops.** If the call is inside a loop, first rewrite the loop as a recursion.
# - **`try`.** A continuation called inside a `try` would run all the rest of the program inside
#   that `try`, so its `except` would catch later errors too. [Lesson
#   14](14-recursion-at-work.ipynb) gives errors a continuation of their own.
#
# ## A call inside a call
#
# Now we convert B, whose last line we could not improve in lesson 03. We name the inner call. The
# outer one is a tail call, so by rule 2 it takes `k` unchanged.
#
# ```python
# v = B(m, n - 1)        #  B_k(m, n - 1, lambda v:
# return B(m - 1, v)     #  B_k(m - 1, v, k))
# ```


# %%
def B_k(m, n, k):
    if m == 0:
        return k(n + 1)
    if n == 0:
        return B_k(m - 1, 1, k)
    return B_k(m, n - 1, lambda v: B_k(m - 1, v, k))


source(B_k, tails=True)

# %% [markdown]
# Every call is now a tail call. The continuation does the job of the accumulator that we could not
# find: it holds the pending work in an argument.
#
# ## S and SS
#
# *On a first reading, you can skip this section.*
#
# S and SS take functions as arguments and return functions, and those functions must be in CPS too.
# The f at the bottom of B may be a g that calls another B, so it takes a continuation, as
# `f(n, k)`. The functions g, s and t also take continuations.
#
# Apart from that, the method is the same. After S has made g, it calls g(m) and returns a pair. SS
# makes two calls: f(m) for the count, and then t. Here are those lines, with their CPS on the
# right. A continuation takes one value, so a pair is passed as one tuple.
#
# ```python
# # in S
# v = g(m)             #  g(m, lambda v:
# return v, g          #  k((v, g)))
#
# # in SS
# count = f(m)         #  f(m, lambda count:
# pair = t(m, f)       #  t(m, f, lambda pair:
# return *pair, t      #  k((*pair, t))))
# ```
#
# The `*` unpacks the pair, so the result is a tuple of three items. Since t needs `count`, it has
# to be defined inside the first continuation, which must then be a `def` and not a lambda. You will
# combine these parts in exercise 8.3, and the finished code is at the end of [lesson
# 08](08-how-big-is-it.ipynb#All-three-ways).
#
# ## Does CPS use fewer frames?
#
# We wanted every call to be a tail call so that its caller's frame could be dropped. Let us see
# what happens in Python.

# %% [markdown] tags=["predict"]
# In direct style B(3, 3) needs 63 frames, and makes 2,432 calls. How many frames does `B_k` need in
# Python?
#
# - [ ] One, since the pending work is on the heap :: In Scheme one frame would be enough. But
#   Python keeps a frame for every call until that call returns.
# - [ ] About 63, since it is the same computation :: In direct style, frames are popped throughout
#   the run. When does the first call return in CPS?
# - [x] Thousands :: No call returns until the final answer is known, so the stack only grows.

# %%
compare(2, 2, lanes=["naive", "cps"], controls=["m", "n", "play", "step", "speed", "eliminate"])

# %% [markdown]
# We start with the smaller B(2, 2). Press Play. The naive stack rises and falls, while the CPS
# stack only rises, because no call returns until the very end. Now set m and n to 3. The CPS lane
# would need a frame for every one of the 2,432 calls, and more for the continuations, so it
# overflows. **In Python, CPS makes the stack worse.** It saves no memory either, since we now store
# the closures as well as the frames.
#
# But now turn on **eliminate tail calls**. Every waiting frame in the CPS lane becomes a ghost: a
# frame that elimination would drop. In lesson 03, elimination could drop 3 of 63 frames. Now it
# could drop every frame except one. We only need a way to make Python drop them.
#
# ## Recap
#
# - In **CPS** a function passes its answer to `k`, and every call is a tail call.
# - If you are not sure how to convert a line, give each call its own line and name, and turn each
#   line into a lambda.
# - The pending work moves into a **chain of closures** on the heap. Python still keeps the frames.

# %% [markdown]
# ## Exercises
#
# To check a function in CPS, we pass in a continuation of our own. It must be called once, with the
# answer, and no frame may be left waiting with work to do. If you compute the answer in direct
# style and then pass it to `k`, the check fails.
#
# ### 5.1 Powers (warm-up)
#
# This `power` saves time by squaring. Decide which of the four rules each `return` needs.


# %%
def identity(v):
    return v


def power(b, n):
    if n == 0:
        return 1
    if n % 2 == 0:
        return power(b * b, n // 2)
    return b * power(b, n - 1)


# %% [markdown]
# Write `power_k(b, n, k)`. For example, `power_k(2, 10, identity)` is `1024`.


# %% nbgrader={"grade_id": "05-power", "solution": true}
def power_k(b, n, k):
    ### BEGIN SOLUTION
    if n == 0:
        return k(1)
    if n % 2 == 0:
        return power_k(b * b, n // 2, k)
    return power_k(b, n - 1, lambda v: k(b * v))
    ### END SOLUTION


# %% nbgrader={"grade_id": "05-power-check", "grade": true, "points": 1}
check("05-power", power_k)

# %% [markdown]
# ### 5.2 The leaves of a tree
#
# Here a tree is either a leaf, which is a number, or a pair of trees.


# %%
def leaves(tree):
    if not isinstance(tree, tuple):
        return [tree]
    left, right = tree
    return leaves(left) + leaves(right)


# %% [markdown]
# Write `leaves_k(tree, k)`. For example, `leaves_k(((1, 2), 3), identity)` is `[1, 2, 3]`.


# %% nbgrader={"grade_id": "05-leaves", "solution": true}
def leaves_k(tree, k):
    ### BEGIN SOLUTION
    if not isinstance(tree, tuple):
        return k([tree])
    left, right = tree
    return leaves_k(left, lambda a: leaves_k(right, lambda b: k(a + b)))
    ### END SOLUTION


# %% nbgrader={"grade_id": "05-leaves-check", "grade": true, "points": 1}
check("05-leaves", leaves_k)

# %% [markdown]
# ### 5.3 A call inside a call
#
# For every `n` up to 101, John McCarthy's 91 function returns 91, often after many nested calls.


# %%
def m91(n):
    if n > 100:
        return n - 10
    return m91(m91(n + 11))


# %% [markdown]
# Write `m91_k(n, k)`, which makes the same calls in the same order. For example,
# `m91_k(99, identity)` is `91`.


# %% nbgrader={"grade_id": "05-m91", "solution": true}
def m91_k(n, k):
    ### BEGIN SOLUTION
    if n > 100:
        return k(n - 10)
    return m91_k(n + 11, lambda v: m91_k(v, k))
    ### END SOLUTION


# %% nbgrader={"grade_id": "05-m91-check", "grade": true, "points": 2}
check("05-m91", m91_k)

# %% [markdown]
# ### 5.4 When the argument is in CPS too (harder)
#
# If a function is given another function to call, both must be converted. The function that is
# passed as an argument then receives the continuation, so it can decide what happens next. For
# example, `invert_k` abandons the whole computation when its argument is zero.


# %%
def map_list(f, xs):
    if not xs:
        return []
    return [f(xs[0])] + map_list(f, xs[1:])


def square_k(x, k):
    return k(x * x)


def invert_k(x, k):
    if x == 0:
        return "cannot divide by zero"
    return k(1 / x)


# %% [markdown]
# Write `map_k(f_k, xs, k)`, the CPS version of `map_list`. It applies `f_k` to the items from left
# to right. Like `map_list`, it must not change `xs`. For example,
# `map_k(square_k, [1, 2, 3], identity)` is `[1, 4, 9]`, and `map_k(invert_k, [2, 0, 4], identity)`
# is `"cannot divide by zero"`.


# %% nbgrader={"grade_id": "05-map", "solution": true}
def map_k(f_k, xs, k):
    ### BEGIN SOLUTION
    if not xs:
        return k([])
    return f_k(xs[0], lambda y: map_k(f_k, xs[1:], lambda ys: k([y] + ys)))
    ### END SOLUTION


# %% nbgrader={"grade_id": "05-map-check", "grade": true, "points": 2}
check("05-map", map_k)

# %% [markdown]
# ### 5.5 Repair a conversion
#
# In direct style, a function that searches a tree for `x` ended in `return contains(left, x) or
# contains(right, x)`. Someone has converted it to CPS, and with `identity` for `k` it is always
# right. With other continuations it can give a wrong result. Find the cause, and fix it. As with
# `or`, the right branch must not be searched once `x` has been found on the left.


# %% nbgrader={"grade_id": "05-repair", "solution": true}
def contains_k(tree, x, k):
    if not isinstance(tree, tuple):
        return k(tree == x)
    left, right = tree
    ### BEGIN SOLUTION
    return contains_k(left, x, lambda found: k(True) if found else contains_k(right, x, k))
    ### END SOLUTION
    ### BEGIN BROKEN
    # return contains_k(left, x, lambda found: found or contains_k(right, x, k))
    ### END BROKEN


# %% nbgrader={"grade_id": "05-repair-check", "grade": true, "points": 2}
check("05-repair", contains_k)

# %% [markdown]
# ### 5.6 Back to direct style
#
# To read CPS, it helps to be able to apply the rules in reverse.


# %%
def mystery_k(n, k):
    if n == 0:
        return k(0)
    return mystery_k(n - 1, lambda a: mystery_k(a, lambda b: k(n - b)))


# %% [markdown]
# Write the recursive function `mystery(n)` from which this was converted. It uses no continuations,
# and `mystery(10)` is `6`.


# %% nbgrader={"grade_id": "05-direct", "solution": true}
def mystery(n):
    ### BEGIN SOLUTION
    if n == 0:
        return 0
    return n - mystery(mystery(n - 1))
    ### END SOLUTION


# %% nbgrader={"grade_id": "05-direct-check", "grade": true, "points": 1}
check("05-direct", mystery)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Eli Bendersky, ["On Recursion, Continuations and
#   Trampolines"](https://eli.thegreenplace.net/2017/on-recursion-continuations-and-trampolines/)
#   (2017), covers the same topics in Python and Clojure.
# - [Lesson 12](12-your-own-function.ipynb) has a tool that does the conversion, so you can compare
#   its results with yours.
