# %% [markdown]
# # 08 · How big is it?
#
# **What can we know about a number that we can never compute?**
#
# Our machine will not overflow, and B always finishes. In this lesson we use a little algebra to
# learn about the answer that the machine would give. In about 20 minutes, with 100 more for the
# exercises, you will learn to:
#
# - derive formulas for the rows of B, and for the number of calls that they make
# - compare the Fish number with Graham's number
# - say what kind of number it is

# %%
import sympy
from IPython.display import display

from fishcps import magnitude, naive, record
from fishcps.display import settling, show, table
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## A formula for each row
#
# For now, f is x + 1. As in the table of lesson 01, row m is the list B(m, 0), B(m, 1), and so on.
# The third rule, B(m, n) = B(m−1, B(m, n−1)), says that we get the next value in a row by applying
# the previous row to the current value. So if we have a formula for one row, we have a
# **recurrence** for the next: a rule that gives each value from the one before it.
#
# Row 2 is 2n + 3, as you may have guessed from that table. So row 3 starts at B(2, 1), which is 5,
# and each value is twice the previous value, plus 3. The algebra library sympy can solve that
# recurrence. The result is a **closed form**, a formula with no recursion in it.

# %%
n, b = magnitude.n, sympy.Function("b")

sympy.rsolve(sympy.Eq(b(n + 1), 2 * b(n) + 3), b(n), {b(0): 5})

# %% [markdown]
# `magnitude.closed_form` does this for each row in turn. The number of calls has a recurrence too:
# B(m, n) is one call, plus the calls of the inner B, plus the calls of the outer B. Its solution is
# `call_count`. You will do row 2 in exercise 8.1.

# %%
for m in (1, 3):
    display(sympy.Eq(sympy.Function("B")(m, n), magnitude.closed_form(m)))
    display(sympy.Eq(sympy.Function("calls")(m, n), magnitude.call_count(m)))

# %% [markdown]
# Algebra can contain mistakes, so we check the formulas against real runs.

# %%
rows = []
for i in range(5):
    run = record(naive.B, 3, i)
    value, calls = magnitude.closed_form(3).subs(n, i), magnitude.call_count(3).subs(n, i)
    rows.append((run.name, int(value), run.value, int(calls), len(run)))

table(["call", "value by formula", "by running", "calls by formula", "by running"], rows)

# %% [markdown]
# Each step along row 3 doubles the value, and takes about four times as many calls. The chart of a
# run shows why. B reaches its answer by adding one at a time. For each increase of two, the stack
# grows and then shrinks, which makes one peak in the chart. If the answer doubles, there are twice
# as many peaks, and they are twice as wide.

# %%
show(record(naive.B, 3, 4), controls=["play", "step", "speed"])

# %% [markdown]
# ## Row 4
#
# B(4, 0) is B(3, 1), which is 13. So B(4, 1) is B(3, 13), and our formulas for row 3 can compute
# it.

# %%
print(f"B(4, 1) is {magnitude.ackermann(4, 1):,}, and takes {magnitude.calls(4, 1):,} calls")
print(f"At a million calls a second, that is {magnitude.calls(4, 1) / 1e6 / 60:.0f} minutes")

# %% [markdown] tags=["predict"]
# Our machine could compute B(4, 1) in about an hour. How long would it need for B(4, 2)?
#
# - [ ] A few hours: four times as long :: That is the rule for row 3. But one step along row 4
#   takes us from B(3, 13) to B(3, 65533).
# - [ ] A few years, with enough memory :: It is natural to think that if a program cannot overflow,
#   we only need to wait. But we have not reduced the work.
# - [x] Far longer than the age of the universe :: It reaches its answer by adding one at a time,
#   and the answer has thousands of digits.

# %%
digits = str(magnitude.ackermann(4, 2))

print(f"B(4, 2) = {digits[:30]}…{digits[-30:]}")
print(f"It has {len(digits):,} digits")
print(f"Its number of calls has {len(str(magnitude.calls(4, 2))):,} digits")

# %% [markdown]
# **A stack-safe program can still be too slow to finish.** We removed the limit on the stack, but
# all of the work remains. We know B(4, 2) exactly, but only because a formula let us skip that
# work.
#
# Row 3 is 8 × 2ⁿ − 3, which is 2ⁿ⁺³ − 3. So if we add 3 to every value in row 4, each value is 2 to
# the power of the previous value. The result is a **tower** of twos, which is evaluated from the
# top down:
#
# $$B(4, 0) = 2^{2^2} - 3 \qquad B(4, 1) = 2^{2^{2^2}} - 3 \qquad B(4, 2) = 2^{2^{2^{2^2}}} - 3$$


# %%
def tower(height):
    return 1 if height == 0 else 2 ** tower(height - 1)


tower(3) - 3, tower(4) - 3

# %% [markdown]
# ## Larger than Graham's number
#
# Larger values have too many digits to write, so we need a notation called Knuth's **arrows**. One
# arrow is a power: 2↑3 is 2³. Each further arrow repeats the operation before it, so 2↑↑3 is
# 2↑(2↑2), a tower of three twos, and 2↑↑↑3 is 2↑↑(2↑↑2).
#
# Each row of B repeats the row before in the same way. Row 3 has one arrow and row 4 has two. In
# general B(m, n) is 2↑…↑(n + 3) − 3, with m − 2 arrows. So g(x) = B(x, x), which the first S makes,
# turns x into a number that is written with about *x arrows*.
#
# **Graham's number** is built by the same method. G₁ is 3↑↑↑↑3. G₂ is two threes with G₁ arrows
# between them, G₃ has G₂ arrows, and so on. Graham's number is G₆₄, which is 63 stages after G₁.
#
# The second S puts g at the bottom of B. We call this version B₁. Each step along its row 1 is one
# use of g.
#
# | Call | Value | Which is |
# |:--|:--|:--|
# | B₁(1, 1) | g(3) | 61 |
# | B₁(1, 2) | g(61) | a number with 59 arrows, more than G₁ |
# | B₁(1, 3) | g(g(61)) | a number with more than G₁ arrows, so more than G₂ |
# | B₁(1, 65) | and so on | more than G₆₄ |
#
# Our numbers use twos, and Graham's number uses threes. We have assumed, without proof, that a few
# extra arrows matter more than that difference. With that assumption, row 1 of B₁ already exceeds
# Graham's number. But the second S calls B₁(61, 61), which is in row 61. Two more uses of S follow,
# and then 62 more rounds of SS.
#
# ## What else can we know?

# %% [markdown] tags=["predict"]
# We cannot write the Fish number, or even the number of its digits. Can we know its last
# digit?
#
# - [x] Yes, and hundreds more :: We only need to know the number's shape, and that it is very
#   large.
# - [ ] No, since we would have to finish the computation :: There is a faster way, because the last
#   digit of a product depends only on the last digits of its factors.
# - [ ] Only whether it is odd or even :: We can know that, and the same kind of reasoning tells us
#   much more.

# %% [markdown]
# Let us find which call produces the answer.
#
# 1. The Fish number is returned by some S. So it is a value of some g, and therefore a value of
#    some B.
# 2. Every B ends by returning a value of the f at its bottom. That f is an earlier g, with a B of
#    its own. If we repeat this reasoning for each earlier g, we find that the Fish number is a
#    value of the first g. So it is B(x, x) for some x, with `succ` at the bottom.
# 3. That x is more than 4, since B(4, 4) is far too small. By the second and third rules, every
#    value in a row is a value of the row before. So the Fish number is somewhere in row 4.
#
# **The Fish number is a tower of twos, minus 3.** We cannot say how tall the tower is, but we will
# not need to.
#
# The last digit of the powers of two repeats in a cycle of four: 2, 4, 8, 6, 2, and so on. The last
# two digits repeat in a longer cycle, and so on. For x ≥ 20, the last 20 digits of 2ˣ repeat every
# 4 × 5¹⁹ steps, and 10²⁰ is a multiple of that number. So to know the last 20 digits of 2ˣ, we need
# only the last 20 digits of x.
#
# Python's `pow(2, x, modulus)` computes the remainder of 2ˣ divided by `modulus`, without computing
# all of 2ˣ. With 10²⁰ as the modulus, that is the last 20 digits. Let us build a tower one level at
# a time, and keep only those digits.

# %%
endings = {4: tower(4)}
for height in range(5, 25):
    endings[height] = pow(2, endings[height - 1], 10**20)

settling({f"{height} twos": ending for height, ending in endings.items()}, digits=20)

# %% [markdown]
# Step to the end. At each level, one more digit stops changing. The 20 digits of each level are
# computed from those of the previous level. Levels 22 and 23 have the same digits, so every higher
# level has those digits too. The Fish number's tower is far taller than that, so we only need to
# subtract 3. The same reasoning gives us the last 200 digits of the Fish number.

# %% tags=["answer"]
last = magnitude.last_digits(200)
for start in range(0, 200, 50):
    print(*[last[i : i + 10] for i in range(start, start + 50, 10)])

# %% [markdown]
# ## Recap
#
# - Rows 0 to 3 of B have **closed forms**. Row 4 is a **tower** of twos, minus 3.
# - B(4, 2) takes too many calls for any machine, and the second S makes a number that is larger
#   than Graham's number.
# - The Fish number is a tower of twos, minus 3, and that determines its last digits.
#
# That is the end of the workshop. You have taken one recursive definition, and kept its pending
# work in frames, in closures and in records. To apply these methods to your own programs, continue
# with [13 · Generators and await](13-generators-and-await.ipynb) and [14 · Recursion at
# work](14-recursion-at-work.ipynb).

# %% [markdown]
# ## Exercises
#
# Exercises 8.2 to 8.4 review the whole workshop: you write B, S and SS in each of the three styles.
# The lessons have given you the methods, and the finished code comes after the last exercise.
# Calling the package's own versions does not pass.
#
# ### 8.1 The missing row (warm-up)
#
# Find the formula for the number of calls in B(2, n), with sympy or on paper, from these facts:
#
# - B(2, 0) takes 5 calls.
# - B(2, n) is one call, then all the calls of B(2, n−1), then all those of B(1, v), where v is the
#   value of B(2, n−1).
# - B(2, n) is 2n + 3, and B(1, v) takes 2v + 2 calls.
#
# Write the formula as a function, `calls_of_B2(n)`, in plain arithmetic. For example,
# `calls_of_B2(3)` is `44`. The check tries an `n` far too large for any loop.


# %% nbgrader={"grade_id": "08-calls", "solution": true}
def calls_of_B2(n):
    ### BEGIN SOLUTION
    return 2 * n**2 + 7 * n + 5
    ### END SOLUTION


# %% nbgrader={"grade_id": "08-calls-check", "grade": true, "points": 1}
check("08-calls", calls_of_B2)

# %% [markdown]
# ### 8.2 The Fish number in frames
#
# Here are the five lines once more, and our toy transform.
#
# ```
# B(0, n)     = f(n)
# B(m, 0)     = B(m-1, 1)
# B(m, n)     = B(m-1, B(m, n-1))
# S(m, f)     = (g(m), g)     where g(x) = B(x, x), with f at the bottom
# SS(m, f, s) = (n, g, t)     where t is s repeated f(m) times, and (n, g) = t(m, f)
# ```


# %%
def succ(x):
    return x + 1


def toy(m, f):
    return m + 1, f


# %% [markdown]
# Write `B(m, n, f)`, `S(m, f)` and `SS(m, f, s)` in direct style. For example, `B(2, 3, succ)` is
# `9`, `S(2, succ)[0]` is `7` and `SS(3, succ, toy)[0]` is `7`. B must be recursive, and work for
# any f.


# %% nbgrader={"grade_id": "08-naive", "solution": true}
def B(m, n, f):
    ### BEGIN SOLUTION
    if m == 0:
        return f(n)
    if n == 0:
        return B(m - 1, 1, f)
    return B(m - 1, B(m, n - 1, f), f)
    ### END SOLUTION


def S(m, f):
    ### BEGIN SOLUTION
    def g(x):
        return B(x, x, f)

    return g(m), g
    ### END SOLUTION


def SS(m, f, s):
    ### BEGIN SOLUTION
    count = f(m)

    def t(m, f):
        for _ in range(count):
            m, f = s(m, f)
        return m, f

    return *t(m, f), t
    ### END SOLUTION


# %% nbgrader={"grade_id": "08-naive-check", "grade": true, "points": 2}
check("08-naive", B, S, SS)

# %% [markdown]
# ### 8.3 The Fish number in closures (hard)
#
# Now use CPS and a trampoline. Every function takes a continuation, even those that are passed as
# values: a function is called as `f(x, k)` and a transform as `s(m, f, k)`. The `g` and `t` that
# you make must take continuations too.
#
# To bounce to `k` with the pair `(m, f)`, write `return k, ((m, f),)`. The loop that repeats a
# transform has to become a recursion, which we give you as `repeat_k`.

# %%
from fishcps.trampoline import Done, trampoline


def succ_k(x, k):
    return k, (x + 1,)


def toy_k(m, f, k):
    return k, ((m + 1, f),)


def repeat_k(s, count, m, f, k):
    """Apply s to (m, f), count times, and pass the last pair to k."""
    if count == 0:
        return k, ((m, f),)
    return s, (m, f, lambda pair: (repeat_k, (s, count - 1, *pair, k)))


# %% [markdown]
# Write `B_k`, `S_k` and `SS_k`. `B_k` passes a number to its continuation, `S_k` passes a pair, and
# `SS_k` passes a triple. For example, `trampoline(B_k, 2, 3, succ_k, Done)` is `9` and
# `trampoline(SS_k, 3, succ_k, toy_k, Done)[0]` is `7`.
#
# The check tests them in that order, so you can run it as soon as you have `B_k`. The stack must
# stay flat.


# %% nbgrader={"grade_id": "08-cps", "solution": true}
def B_k(m, n, f, k):
    ### BEGIN SOLUTION
    if m == 0:
        return f, (n, k)
    if n == 0:
        return B_k, (m - 1, 1, f, k)
    return B_k, (m, n - 1, f, lambda v: (B_k, (m - 1, v, f, k)))
    ### END SOLUTION


def S_k(m, f, k):
    ### BEGIN SOLUTION
    def g(x, k):
        return B_k, (x, x, f, k)

    return g, (m, lambda v: (k, ((v, g),)))
    ### END SOLUTION


def SS_k(m, f, s, k):
    ### BEGIN SOLUTION
    def with_count(count):
        def t(m, f, k):
            return repeat_k, (s, count, m, f, k)

        return t, (m, f, lambda pair: (k, ((*pair, t),)))

    return f, (m, with_count)
    ### END SOLUTION


# %% nbgrader={"grade_id": "08-cps-check", "grade": true, "points": 3}
check("08-cps", B_k, S_k, SS_k)

# %% [markdown]
# ### 8.4 The Fish number in records (hard)
#
# Finally, turn every closure into data, including `g` and `t`.
#
# | Value | As data |
# |---|---|
# | the function x + 1 | `"succ"` |
# | the `g` that S makes from `f` | `("diagonal", f)` |
# | the transforms S and toy | `"S"`, `"toy"` |
# | the `t` that repeats `s`, `count` times | `("repeated", s, count)` |
#
# We give you `step`, in which lesson 07's `call` and `transform` have become cases. So the state
# `("call", f, x)` represents f(x), and `("transform", s, m, f)` represents s(m, f). In a pattern,
# `|` means "or". Read `step` first: its `"repeat"` case shows how to push a record.


# %%
def step(state, k):
    match state:
        case "B", m, n, f:
            return B_step(m, n, f, k)
        case ("S", m, f) | ("transform", "S", m, f):
            return S_step(m, f, k)
        case "SS", m, f, s:
            return SS_step(m, f, s, k)
        case "call", "succ", x:
            return apply(k, x + 1)
        case "call", ("diagonal", f), x:
            return "B", x, x, f
        case "transform", "toy", m, f:
            return apply(k, (m + 1, f))
        case "transform", ("repeated", s, count), m, f:
            return "repeat", s, count, m, f
        case "repeat", s, 0, m, f:
            return apply(k, (m, f))
        case "repeat", s, count, m, f:
            k.append(("again", s, count))
            return "transform", s, m, f
    raise ValueError(f"{state} is not a state of this machine")


def run_machine(step, state):
    k = []
    while type(state) is not Done:
        state = step(state, k)
    return state.value


# %% [markdown]
# Write `B_step`, `S_step` and `SS_step`, which each return the next state, and write `apply`. You
# need one kind of record for each continuation that you wrote in 8.3, and `apply` must also handle
# the record that `step` pushes. When `("again", s, count)` receives a pair `(m, f)`, the next state
# is `("repeat", s, count - 1, m, f)`.
#
# For example, `run_machine(step, ("B", 2, 3, "succ"))` is `9`, and
# `run_machine(step, ("S", 2, "succ"))` is `(7, ("diagonal", "succ"))`. The check tests B, S and SS
# in order.


# %% nbgrader={"grade_id": "08-defunc", "solution": true}
def B_step(m, n, f, k):
    ### BEGIN SOLUTION
    if m == 0:
        return "call", f, n
    if n == 0:
        return "B", m - 1, 1, f
    k.append(("outer", m - 1, f))
    return "B", m, n - 1, f
    ### END SOLUTION


def S_step(m, f, k):
    ### BEGIN SOLUTION
    g = ("diagonal", f)
    k.append(("pair", g))
    return "call", g, m
    ### END SOLUTION


def SS_step(m, f, s, k):
    ### BEGIN SOLUTION
    k.append(("count", m, f, s))
    return "call", f, m
    ### END SOLUTION


def apply(k, v):
    ### BEGIN SOLUTION
    while k:
        match k.pop():
            case "outer", m, f:
                return "B", m, v, f
            case "pair", g:
                v = v, g
            case "count", m, f, s:
                t = ("repeated", s, v)
                k.append(("triple", t))
                return "transform", t, m, f
            case "triple", t:
                v = *v, t
            case "again", s, count:
                return "repeat", s, count - 1, *v
    return Done(v)
    ### END SOLUTION


# %% nbgrader={"grade_id": "08-defunc-check", "grade": true, "points": 3}
check("08-defunc", step)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## All three ways
#
# We end with the package's own B, S and SS, in all three styles. **This section shows the answers
# to exercises 8.2 to 8.4**, so stop here if you plan to try them.

# %% [markdown] tags=["predict"]
# In direct style, S makes g from f, and ends with `return g(m), g`. While g(m) runs, S's frame is
# on the stack. What replaces that frame in the machine?
#
# - [ ] Nothing, since g(m) is a tail call :: It comes after the word `return`, but its result still
#   has to be put into a pair.
# - [x] A record that holds g :: The pending work is `(□, g)`, and g is the only value that this
#   work needs.
# - [ ] A record that holds m and f :: Those were needed to start the call. A record holds only what
#   is needed after it.

# %%
from fishcps import cps, defunc, naive
from fishcps.display import source

source(naive.S, cps.S_k, defunc.S_step)

# %% [markdown]
# The same pending work, `(□, g)`, is first a frame, then a lambda, and then a record. (The
# annotations after `:` and `->` are type hints, which you can ignore.)
#
# B has one call that is not a tail call, so it has one lambda and one record. `B_k` calls `f(n, k)`
# directly, instead of returning that call as a pair. This is safe, because every f immediately
# returns its own next call as a pair.

# %%
source(naive.B, cps.B_k, defunc.B_step)

# %% [markdown]
# SS has two such calls, f(m) and t(m, f). So it has two continuations, `with_count` and a lambda,
# and two records, `"count"` and `"triple"`. The bodies of all the continuations move into `apply`.

# %%
source(naive.SS, cps.SS_k, defunc.SS_step, defunc.apply)

# %% [markdown]
# ## Further reading
#
# - [naive.py](textbook/naive.py), [cps.py](textbook/cps.py) and [defunc.py](textbook/defunc.py) are
#   the three programs in full.
# - Fish, *巨大数論*, second edition, pages 92 to 99, makes the comparison with Graham's number.
# - In the On-Line Encyclopedia of Integer Sequences, [A074877](https://oeis.org/A074877) counts the
#   calls of row 3, and [A133612](https://oeis.org/A133612) lists the digits at the end of the
#   tower.
