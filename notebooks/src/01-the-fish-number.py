# %% [markdown]
# # 01 · The Fish number
#
# **How large a number can five lines define?**
#
# In 2002, people on a Japanese message board were competing to name the largest number. One of
# them, who used the name Fish (ふぃっしゅっしゅ), gave an answer that is short enough to write in five
# lines. It will be our example throughout the course. In about 20 minutes, with 25 more for the
# exercises, you will learn to:
#
# - evaluate the function B by hand
# - follow what S and SS do, on small examples
# - run the whole definition

# %%
from fishcps import compare, naive
from fishcps.display import table, trying, unfold
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## The five lines
#
# Here is the definition. There is no need to understand it yet, because we will study it one part
# at a time.
#
# ```
# B(0, n)     = f(n)
# B(m, 0)     = B(m-1, 1)
# B(m, n)     = B(m-1, B(m, n-1))
# S(m, f)     = (g(m), g)     where g(x) = B(x, x)
# SS(m, f, s) = (n, g, t)     where t is s repeated f(m) times, and (n, g) = t(m, f)
# ```
#
# Only B is needed for lessons 02 to 06, so give it most of your attention.
#
# ## Three rules for B
#
# The first three lines are rules for B, and we use the first rule that matches the arguments. They
# mention a function f, and we say that f is **at the bottom** of B, since every calculation ends in
# a call of f. For now, f just adds one.


# %%
def B(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return B(m - 1, 1)
    return B(m - 1, B(m, n - 1))


B(1, 1)

# %% [markdown]
# Let us find that answer by hand. The third rule puts one B inside another, and the outer one
# cannot start until the inner one has been evaluated.
#
# ```
# B(1, 1) = B(0, B(1, 0))     by the third rule
#         = B(0, B(0, 1))     by the second, on the inner B
#         = B(0, 2)           by the first, on the inner B
#         = 3                 by the first
# ```
#
# Here is B(2, 1), one rule at a time. The highlighted call is the one that is evaluated next.
# Predict the following line, and then step forward.

# %%
unfold(B, 2, 1, piles=False)

# %% [markdown]
# We can also draw that run as a **call tree**, in which each call is joined to the calls that it
# makes. A call that uses the third rule has two branches: first the inner B, and then the outer.
# Press Play, and notice that each call gets its value only when its branches have finished. A call
# that repeats an earlier one is coloured teal (blue-green). The pile on the left is the subject of
# the next lesson.

# %%
compare(B, 2, 1, lanes=["naive"], controls=["m", "n", "play", "step"], call_tree=True)

# %% [markdown] tags=["predict"]
# B(1, 1) is 3 and B(2, 1) is 5. The only arithmetic in B is adding one and subtracting one. About
# how large is B(4, 1)?
#
# - [ ] 9 :: That continues the pattern 3, 5, 7. But each m repeats all the work of the m before it,
#   so the pattern does not last.
# - [ ] About 30 :: Doubling is a natural guess, but B finds a faster kind of growth with every m.
# - [x] About 65,000 :: It is 65,533, reached entirely by adding one. Lesson 08 computes it.
# - [ ] It never finishes :: In every call either m gets smaller, or m stays the same and n gets
#   smaller. That cannot continue forever, so B always finishes.

# %%
table(
    ["B(m, n)", "n = 0", "1", "2", "3", "4", "5"],
    [[f"m = {m}"] + [B(m, n) for n in range(6)] for m in range(4)],
)

# %% [markdown]
# The row for m = 1 adds two, row 2 roughly doubles, and row 3 grows like the powers of two. Row 4
# soon becomes too slow to compute: B(4, 1) is B(3, 13), which is 65,533 and takes billions of
# calls. With x + 1 at the bottom, B is known as **Ackermann's function**.
#
# ## S makes a faster-growing function
#
# *On a first reading, you can skip this section and the next, and continue at [The
# number](#The-number). You will need S and SS for exercises 1.2 and 1.3, and for lesson 08.*
#
# Each row of the table grows faster than the row before it. So if we follow the diagonal, B(0, 0),
# B(1, 1), B(2, 2) and so on, we get a function that grows faster than every row. That is g(x) =
# B(x, x), in the fourth line.
#
# The package's `naive.B(m, n, f)` is our B, with any f that we like at the bottom. (**Naive** is
# our word for code that follows the definition directly, in ordinary Python. Its standard name is
# **direct style**.) With `naive.B`, we can make the diagonal for any f. The function that adds one
# is called `succ`, for successor.


# %%
def succ(x):
    return x + 1


def diagonal(f):
    def g(x):
        return naive.B(x, x, f)

    return g


g = diagonal(succ)
g(0), g(1), g(2), g(3)

# %% [markdown]
# Notice that `diagonal` takes a function and returns a function. A function that does either is a
# **higher-order function**. Inside `g`, the name `f` is a **free variable**: `g` uses it, but it
# belongs to the surrounding call. Python keeps `f` for as long as `g` exists, even after `diagonal`
# has returned. A function together with its free variables is called a **closure**.
#
# S takes a number m and a function f. It makes the diagonal g, and returns g(m) and g: a larger
# number and a faster-growing function. A **transform** is any function that, like S, takes a pair
# of a number and a function, and returns another such pair.

# %%
m, g = naive.S(3, succ)
m

# %% [markdown]
# One S takes us from 3 to 61. We could pass the new pair to S again, which would call `B(61, 61)`
# with g at the bottom. We should not try that. Even B(1, 2) would then be g(61), which has more
# digits than the universe has atoms.
#
# ## SS makes a stronger transform
#
# The fifth line makes a stronger transform, t, by repeating a transform s. The number of
# repetitions, which we call the count, is f(m). SS applies t to the pair (m, f), and returns the
# new number, the new function, and t itself.
#
# The real S makes numbers too large to experiment with, so here is a simple transform, `toy`, that
# only adds one to the number. Starting from 3, the count is succ(3), which is 4. So t applies `toy`
# four times, and takes 3 to 7.


# %%
def toy(m, f):
    return m + 1, f


m, f, t = naive.SS(3, succ, toy)
m

# %% [markdown] tags=["predict"]
# We pass those three results to SS again. The new count is succ(7) = 8, so it applies `t` eight
# times, starting from 7. What number does it return?
#
# - [ ] 15 :: That would be `toy` eight times. But the transform being repeated is now `t`, which
#   does more.
# - [x] 39 :: Each use of `t` applies `toy` four times, so we add 8 × 4 to 7.
# - [ ] 2,047 :: That happens if `t` computes a new count from each pair it is given, so that 7
#   becomes 15, then 31, and so on.

# %%
naive.SS(m, f, t)[0]

# %% [markdown]
# It is easy to make a mistake here, and some published programs have made it. **SS computes its
# count only once.** The count is f(m), and the t that it makes always repeats that many times,
# whatever pair t is later given. So our `t` adds four to any number.

# %%
t(0, succ)[0], t(1000, succ)[0]

# %% [markdown]
# A third application of SS gives 1,319. You will write SS for yourself in exercise 1.3.
#
# ## The number
#
# Start from 3, `succ` and the real S, and apply SS 63 times. The resulting number is the
# **Fish number**.
#
# Why 63? The goal was to exceed Graham's number, a famous large number. The message board had
# described it as the 63rd stage of a repeated process, so Fish also chose 63.


# %%
def fish():
    m, f, s = 3, succ, naive.S
    for _ in range(63):
        m, f, s = naive.SS(m, f, s)
    return m


# %% [markdown] tags=["predict"]
# What happens when we call `fish()`?
#
# - [x] It stops with an error almost immediately :: Too many calls are waiting at the same time,
#   and Python refuses to start another.
# - [ ] It runs for as long as we let it :: It would, if time were the only limit.
# - [ ] The numbers grow too large for Python's integers :: Python's integers grow as they need to.
#   And since we only add one at a time, the numbers grow slowly.

# %%
with trying():  # shows any error in one line
    fish()

# %% [markdown]
# The program stopped during the second S of the very first SS, and the package's `naive.fish()`
# does the same. No technique will let us see this program finish, because there is too much work.
# But this error has a different cause. Python has no more space for the calls that are *waiting*,
# and that is something we can change.
#
# ## Recap
#
# - **B** is three rules, with a function f at the bottom. The third puts one call inside another.
# - **S** is a transform: from (m, f) it makes (g(m), g), where g(x) = B(x, x).
# - **SS** repeats a transform f(m) times, and computes that count only once.
# - The Fish number is SS applied 63 times. The naive program overflows almost immediately.

# %% [markdown]
# ## Exercises
#
# Each exercise has a cell for you to fill in and a cell that checks it. Replace the line
# `raise NotImplementedError()` with your answer, run that cell, and then run the check. You can try
# as often as you like. If you need help, run `hint("1.1")` in a new cell. If the hints are not
# enough, run `solution("1.1")`.
#
# ### 1.1 Evaluate B by hand (warm-up)
#
# Everything in this course is about the order in which calls happen, so it is useful to follow a
# few on paper. Evaluate B(1, 2) by the three rules, with x + 1 at the bottom. Return every call of
# B that is made, in the order in which the calls begin, as a list of pairs `(m, n)`. For B(1, 0)
# the list would be `[(1, 0), (0, 1)]`.


# %% nbgrader={"grade_id": "01-calls", "solution": true}
def calls_by_hand():
    ### BEGIN SOLUTION
    return [(1, 2), (1, 1), (1, 0), (0, 1), (0, 2), (0, 3)]
    ### END SOLUTION


# %% nbgrader={"grade_id": "01-calls-check", "grade": true, "points": 1}
check("01-calls", calls_by_hand)

# %% [markdown]
# ### 1.2 A transform from a transform
#
# SS takes a transform and makes a stronger one. That is an unusual kind of function, so we practise
# by writing a smaller one of the same kind. Here are two simple transforms to test it with, `toy`
# and `boost`. (`lambda x: 2 * f(x)` is a short way to write a function of `x`.)


# %%
def succ(x):
    return x + 1


def toy(m, f):
    return m + 1, f


def boost(m, f):
    return f(m), lambda x: 2 * f(x)


# %% [markdown]
# Write `twice(s)`. It returns a new transform, which applies `s` to a pair and then applies `s` to
# the resulting pair. For example, `twice(toy)(3, succ)[0]` is `5`.


# %% nbgrader={"grade_id": "01-twice", "solution": true}
def twice(s):
    ### BEGIN SOLUTION
    def t(m, f):
        m, f = s(m, f)
        return s(m, f)

    return t
    ### END SOLUTION


# %% nbgrader={"grade_id": "01-twice-check", "grade": true, "points": 1}
check("01-twice", twice)

# %% [markdown]
# ### 1.3 Fix SS (harder)
#
# Here is an attempt at SS. Its first answer is right, but its second should be 39.


# %%
def trapped_SS(m, f, s):
    def t(number, function):
        for _ in range(function(number)):
            number, function = s(number, function)
        return number, function

    n, g = t(m, f)
    return n, g, t


n, g, t = trapped_SS(3, succ, toy)
n, trapped_SS(n, g, t)[0]

# %% [markdown]
# Find where it differs from the definition, and write a corrected version, `mended_SS(m, f, s)`.
# The check gives your `t` other pairs, to see how often it repeats `s`. Calling the package's own
# SS does not pass.


# %% nbgrader={"grade_id": "01-mend", "solution": true}
def mended_SS(m, f, s):
    ### BEGIN SOLUTION
    count = f(m)  # computed once, from the pair that SS was given

    def t(number, function):
        for _ in range(count):
            number, function = s(number, function)
        return number, function

    n, g = t(m, f)
    return n, g, t
    ### END SOLUTION


# %% nbgrader={"grade_id": "01-mend-check", "grade": true, "points": 2}
check("01-mend", mended_SS)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - [naive.py](textbook/naive.py) is the whole definition in Python. Read it only after you have
#   done exercise 1.3.
# - Fish, *巨大数論*, second edition, pages 88 to 92, in Japanese, has the definition and its story. The author publishes it at [github.com/kyodaisuu/googology](https://github.com/kyodaisuu/googology).
