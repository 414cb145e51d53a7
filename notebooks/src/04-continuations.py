# %% [markdown]
# # 04 · Continuations
#
# **Can we hold the rest of a program in a variable?**
#
# An accumulator stores pending work as a number, and B's pending work will not fit in a
# number. But Python has a kind of value that can represent any work: a function. In about 30
# minutes, with 40 more for the exercises, you will learn to:
#
# - write what remains of a computation as a function
# - join statements together by telling each one what comes next
# - use that to control a program, as Scheme's call/cc does

# %%
from fishcps.display import holes, reduction, trying
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## The rest of the computation
#
# Take three small functions, and the expression `f(g(h(0)))`.


# %%
def h(x):
    return x + 3


def g(x):
    return x * 10


def f(x):
    return x - 1


f(g(h(0)))

# %% [markdown]
# Python starts with `h(0)`. Imagine that we pause while that call is running, and ask what remains
# to be done. Its result must be passed to `g`, and the result of `g` must be passed to `f`. With a
# hole for the missing value, that is `f(g(□))`. This is the **continuation** of `h(0)`: all the
# rest of the computation, waiting for one value. An expression with a hole like this is also called
# an **evaluation context**.
#
# If we call the hole `v`, we can write the continuation as a Python function. By convention it is
# named `k`. (`lambda v: ...` makes a function of `v` without a `def`.)

# %%
k = lambda v: f(g(v))

k(h(0))

# %% [markdown]
# Every call has a continuation. Step through the run, and watch the continuation shrink as the work
# is done.

# %%
holes("f(g(h(0)))", globals())

# %% [markdown]
# The last continuation only returns the answer. We will need that continuation often, so we give it
# a name.


# %%
def identity(v):
    return v


# %% [markdown] tags=["predict"]
# Python evaluates `h(1) + g(2)` from left to right. `h(1)` has returned 4, and `g(2)` is about to
# return 20. What is the continuation of `g(2)`?
#
# - [ ] `4 + 20` :: That has its hole already filled. A continuation is still waiting for the value,
#   and would work for any other value.
# - [ ] `lambda v: h(1) + v` :: Almost. But `h(1)` has already finished, and this lambda would run
#   it a second time.
# - [x] `lambda v: 4 + v` :: The finished work appears as a value, 4, and the missing value is the
#   parameter.
# - [ ] `lambda v: g(v)` :: That is the call itself. Its continuation is what happens *after* it.

# %%
holes("h(1) + g(2)", globals())

# %% [markdown]
# You have seen continuations already. The frames under a running call, with their `5 + □` and
# `4 + □`, are that call's continuation, kept for us by Python. The new step is to keep it
# ourselves.
#
# ## Telling a function what comes next
#
# Here is a program of three statements.

# %%
x = 4
y = x + 1  # statement a
z = y * 2  # statement b
result = z - 3  # statement c
result

# %% [markdown]
# Each statement uses the result of the previous one. So if we write each as a function, the program
# is one nested expression, with the first statement innermost.

# %%
plain_a = lambda x: x + 1
plain_b = lambda y: y * 2
plain_c = lambda z: z - 3

plain_c(plain_b(plain_a(4)))

# %% [markdown]
# `plain_a` does not know what comes after it. It returns, and the frames on the stack do the rest.
#
# Now we make the most important change in this course. We give each function a second parameter,
# its continuation `k`. Instead of returning its result, it **passes the result to `k`**.


# %%
def a(x, k):
    return k(x + 1)


def b(y, k):
    return k(y * 2)


def c(z, k):
    return k(z - 3)


a(4, lambda y: f"a made {y}, and now it is my turn")

# %% [markdown]
# Read `a(4, k)` as "do a with 4, *and then* k". The word `return` is still there, but it only
# returns the final result of the rest of the program.
#
# To join the three functions, we start from the last, and ask what comes after each.
#
# | After | comes | so its continuation is |
# |:--|:--|:--|
# | c | nothing more | `identity` |
# | b | c, and what follows c | `lambda z: c(z, identity)` |
# | a | b, and what follows b | `lambda y: b(y, lambda z: c(z, identity))` |

# %%
a(4, lambda y: b(y, lambda z: c(z, identity)))

# %% [markdown]
# Read it from left to right: do a with 4 and call the result y; do b with y and call the result z;
# do c with z.
#
# Let us run it by hand. There are only two kinds of step. One replaces a call of `a`, `b` or `c`
# with its body. The other gives a value to a lambda: `(lambda y: ...)(5)` becomes the `...`, with
# `y` replaced by 5.

# %% tags=["hide-input"]
# Run this folded cell, then step through.
steps = """
a(4, lambda y: b(y, lambda z: c(z, identity)))  # `a` is given 4, and all the rest as its `k`.
(lambda y: b(y, lambda z: c(z, identity)))(5)   # The body of `a` is `k(4 + 1)`.
b(5, lambda z: c(z, identity))                  # The lambda is called with `y` = 5.
(lambda z: c(z, identity))(10)                  # The body of `b` is `k(5 * 2)`.
c(10, identity)                                 # The lambda is called with `z` = 10.
identity(7)                                     # The body of `c` is `k(10 - 3)`.
7                                               # The last continuation returns the answer.
"""
reduction(steps, globals())

# %% [markdown]
# No line has anything waiting *around* its call, so every one of these calls is a tail call. The
# pending work is inside an argument.
#
# ## Without the lambda
#
# Those lambdas make the code long, and you may want to omit them.

# %% [markdown] tags=["predict"]
# `y` is still 5, from our three statements. What does `a(4, b(y, identity))` do?
#
# - [x] It raises an error :: `b` runs immediately and returns 10. So `a` gets the number 10 as its
#   `k`, and tries to call it.
# - [ ] It gives 10: first a, then b :: The code looks that way. But Python evaluates the arguments
#   before it makes a call, so `b` runs first.
# - [ ] It gives 11: first b, then a :: `b` does run first, and gives 10. But look at which
#   parameter of `a` receives that 10.

# %%
with trying():
    print(a(4, b(y, identity)))

# %% [markdown]
# Python evaluates arguments first, so `b` ran before `a`, and `a` was given the number 10 as its
# `k`. We ran the rest of the program too soon, and passed its result where a function was expected.
# In the correct `a(4, lambda y: b(y, identity))`, the lambda does two jobs. It delays the work, and
# it names the value that the work is waiting for.
#
# ## Skipping the continuation
#
# Nothing forces a function to call `k`. If it does not, the rest of the program never happens.


# %%
def divide(x, y, k):
    if y == 0:
        return "cannot divide by zero"
    return k(x / y)


then = lambda q: b(q, lambda z: c(z, identity))
divide(12, 3, then), divide(12, 0, then)

# %% [markdown]
# In the second call, `b` and `c` were skipped, although neither has any code for errors. This is an
# **early exit**, like `raise` or `break`, and we have built it from an ordinary function.
#
# ## Resuming
#
# To call a continuation is to **resume** it. The function `both` uses its continuation in another
# unusual way.


# %%
def both(first, second, k):
    return [k(first), k(second)]


# %% [markdown] tags=["predict"]
# What is `both(1, 10, lambda x: a(x, lambda y: b(y, identity)))`? Remember that `a` adds 1 and `b`
# doubles.
#
# - [ ] `4` :: That treats `k(first)` like a `return`, which leaves the function. But `k` is an
#   ordinary function, and `both` continues after `k` returns.
# - [x] `[4, 22]` :: The rest of the program runs once with 1, and once with 10.
# - [ ] `[2, 11]` :: That runs only the next statement. A continuation is *all* of the rest.

# %%
both(1, 10, lambda x: a(x, lambda y: b(y, identity)))

# %% [markdown]
# The rest of the program ran twice. A continuation that can be resumed more than once is a
# **multi-shot continuation**. Frames cannot be resumed twice, since a frame is gone once it has
# been popped. But our continuations are closures, which keep their free variables for as long as we
# keep them. We can even store a continuation, and resume it after the call that made it has
# returned.

# %%
saved = []


def price(count):
    saved.append(lambda each: f"{count} fish at {each} each come to {count * each}")
    return "paused"


price(3), saved[0](20), saved[0](25)

# %% [markdown]
# A **callback** is a continuation that has been stored like this, to be called later. A paused
# generator is similar, and so is a function that is waiting at an `await`, but those can be resumed
# only once from each pause. [Lesson 13](13-generators-and-await.ipynb) is about them.
#
# ## call/cc
#
# We had to rewrite our functions to give them access to their continuations. In Scheme, any code
# can get its own continuation, with `call-with-current-continuation`, or **call/cc** for short.
# call/cc calls a function that you supply, `body`, and passes it another function, `escape`.
# Calling `escape` abandons the work that is in progress, and continues from just after the call/cc.
#
# Python has no call/cc. But when we pass continuations as arguments, call/cc is easy to write. Like
# `a` and `b`, both `body` and `escape` take a continuation as their last parameter. So `escape` has
# two continuations to choose from: the one that it is given, and the `k` of the `call_cc`. It
# ignores the first, and calls the second.


# %%
def call_cc(body, k):
    def escape(v, abandoned):
        return k(v)  # resume call_cc's continuation `k`, and ignore `abandoned`

    return body(escape, k)


def staying(escape, k):
    return a(4, lambda y: b(y, k))


def leaving(escape, k):
    return a(4, lambda y: escape(y, lambda z: b(z, k)))


then_c = lambda z: c(z, identity)
call_cc(staying, then_c), call_cc(leaving, then_c)

# %% [markdown]
# `staying` ignores its escape, so a, b and c all run, and we get 7. `leaving` escapes with a's
# result, 5. That skips b, which is inside the `call_cc`. But c comes after it and still runs, so we
# get 2. `divide` abandoned the whole program, but `escape` abandons only a part, as `raise` does
# inside a `try`. A continuation that is used only in this way is an **escape continuation**.
#
# call/cc can do more than escape. Here `storing` puts `escape` in a list, and continues normally.
# Later, after `call_cc` has returned, we call `escape` twice more.

# %%
escapes = []


def storing(escape, k):
    escapes.append(escape)
    return k(10)


call_cc(storing, then_c), escapes[0](20, identity), escapes[0](30, identity)

# %% [markdown]
# Each call went back *into* the program, at the point just after `call_cc`, and ran c again. So one
# call of `call_cc` gave three results. No exception can do that. [Lesson
# 15](15-from-interpreter-to-machine.ipynb) builds a language that has a real call/cc, and also
# **delimited continuations**, which hold only a part of the rest of the program.
#
# ## Recap
#
# - The **continuation** of a call is the rest of the computation, as a function of the missing
#   value.
# - A function can take its continuation as a parameter `k`, and end with `return k(result)`.
# - It can also ignore `k`, call it twice, or keep it for later.

# %% [markdown]
# ## Exercises
#
# ### 4.1 The rest, as a function (warm-up)
#
# Python is evaluating `100 - 2 * (square(3) + 1)`, and has just called `square(3)`. Write the
# continuation of that call as a function, `rest(v)`. If `square(3)` returns 9, as it should, the
# whole expression equals 80, so `rest(9)` is `80`. The check tries other values too.


# %% nbgrader={"grade_id": "04-rest", "solution": true}
def rest(v):
    ### BEGIN SOLUTION
    return 100 - 2 * (v + 1)
    ### END SOLUTION


# %% nbgrader={"grade_id": "04-rest-check", "grade": true, "points": 1}
check("04-rest", rest)

# %% [markdown]
# ### 4.2 Two ways to continue
#
# A search can fail, and it is difficult to report failure with a return value, since `None` might
# be the item that was found. With two continuations, the caller can say what should happen in each
# case.


# %%
def found(x):
    return f"found {x}"


def missing():
    return "missing"


def is_odd(x):
    return x % 2 == 1


# %% [markdown]
# Write `find(test, xs, found, missing)`. It calls `found(x)` for the first `x` in the list `xs` for
# which `test(x)` is true, or `missing()` if there is none. It returns whatever that continuation
# returns. For example, `find(is_odd, [2, 3, 5], found, missing)` is `"found 3"`.
#
# You may use a loop. Call exactly one continuation, exactly once, and do not test any item after
# the first match.


# %% nbgrader={"grade_id": "04-find", "solution": true}
def find(test, xs, found, missing):
    ### BEGIN SOLUTION
    for x in xs:
        if test(x):
            return found(x)
    return missing()
    ### END SOLUTION


# %% nbgrader={"grade_id": "04-find-check", "grade": true, "points": 1}
check("04-find", find)

# %% [markdown]
# ### 4.3 Every outcome
#
# By resuming its continuation many times, a function can try every possible run of the rest of the
# program. In this exercise every continuation returns a list of outcomes, like this one.


# %%
def outcome(v):
    return [v]


# %% [markdown]
# 1. Write `choose(options, k)`. It resumes `k` with each of the options in order, and joins the
#    lists that `k` returns into one list. For example, `choose([1, 2], lambda x: [x, -x])` is
#    `[1, -1, 2, -2]`.
# 2. Write `two_dice(k)`. It chooses a number from 1 to 6, then chooses another, and passes their
#    sum to `k`. So `len(two_dice(outcome))` is `36`, and `two_dice(outcome).count(7)` is `6`. It
#    must use `choose`, and have no loop of its own.


# %% nbgrader={"grade_id": "04-dice", "solution": true}
def choose(options, k):
    ### BEGIN SOLUTION
    outcomes = []
    for option in options:
        outcomes += k(option)
    return outcomes
    ### END SOLUTION


def two_dice(k):
    ### BEGIN SOLUTION
    faces = [1, 2, 3, 4, 5, 6]
    return choose(faces, lambda a: choose(faces, lambda b: k(a + b)))
    ### END SOLUTION


# %% nbgrader={"grade_id": "04-dice-check", "grade": true, "points": 2}
check("04-dice", choose, two_dice)

# %% [markdown]
# ### 4.4 Any number of statements (harder)
#
# We joined three statements by hand. An interpreter, which is a program that runs other programs,
# has to do the same for a block of any length. Here are four statements for testing. `stop` never
# calls its continuation, and `either_sign` calls it twice.


# %%
def add_one(x, k):
    return k(x + 1)


def double(x, k):
    return k(2 * x)


def stop(x, k):
    return ["stopped"]


def either_sign(x, k):
    return k(x) + k(-x)


# %% [markdown]
# Write `chain(statements, x, k)`. It runs a list of statements in order, starting from `x`, and
# passes the last result to `k`. For example, `chain([add_one, double], 3, outcome)` is `[8]`. With
# no statements, it passes `x` directly to `k`.
#
# Each statement must be given all the rest of the program as its continuation, so that `stop` skips
# all that follows it and `either_sign` runs all that follows it twice.


# %% nbgrader={"grade_id": "04-chain", "solution": true}
def chain(statements, x, k):
    ### BEGIN SOLUTION
    if not statements:
        return k(x)
    first, *others = statements
    return first(x, lambda y: chain(others, y, k))
    ### END SOLUTION


# %% nbgrader={"grade_id": "04-chain-check", "grade": true, "points": 2}
check("04-chain", chain)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - The Guile manual,
#   ["Continuations"](https://gnu.org/software/guile/manual/html_node/Continuations.html), describes
#   call/cc in a real Scheme.
# - John Reynolds,
#   ["The Discoveries of Continuations"](https://link.springer.com/article/10.1007/BF01019459)
#   (1993), describes how several people discovered this idea independently.
