# %% [markdown]
# # 11 · amb
#
# **How can a program go back and choose again?**
#
# The textbook *Structure and Interpretation of Computer Programs* (SICP) describes a language in
# which a program states conditions, and the language searches for values that satisfy them. We will
# build that language from closures. In about 45 minutes, with 45 more for the exercises, you will
# learn to:
#
# - read a little Scheme, even if you have never seen it before
# - follow a search as it chooses, fails and chooses again
# - write such a search in CPS
# - build the language yourself, one kind of expression at a time

# %%
import operator
from collections import ChainMap

from fishcps import record
from fishcps.amb import evaluator, run
from fishcps.display import expecting, reduction, searching, show, source
from fishcps.homework import check, hand_in, hint, progress, solution

# %load_ext fishcps.amb

# %% [markdown]
# ## A short introduction to Scheme
#
# The language is a small version of Scheme. Scheme has one rule of grammar: write an opening
# parenthesis, an operation, its arguments, and a closing parenthesis. There are no commas, and even
# `+` goes first. Every expression has a value, so there is no `return` either.
#
# | Scheme | Python |
# |:--|:--|
# | `(f x y)` | `f(x, y)` |
# | `(+ x (* 2 y))` | `x + 2 * y` |
# | `(= x 5)` | `x == 5` |
# | `(list 2 3)`, which prints as `(2 3)` | `[2, 3]` |
# | `(if test yes no)` | `yes if test else no` |
# | `(define n 0)` | `n = 0` |
# | `(define (f x) body)` | `def f(x): return body` |
# | `; a comment` | `# a comment` |
#
# We also need `let`, which makes local variables. It has a list of `(name value)` pairs, in
# parentheses, and then the expressions that use those names. The expressions run in order, and the
# last one gives the value of the `let`.
#
# A cell that starts with `%%amb` is in this language.

# %% active="ipynb"
# %%amb all
# (define (double n) (* 2 n))
#
# (let ((x 3)                 ; x = 3
#       (y (double 5)))       ; y = double(5)
#   (list x y (+ x y)))       ; [x, y, x + y]

# %% [markdown]
# ## A language that searches
#
# We asked for `all` the values of that program, and of course there was only one. Now we add
# something that ordinary Scheme lacks. **`amb`**, for "ambiguous", makes an expression with several
# possible values: `(amb 1 2 3)` may be 1, 2 or 3.
#
# With nothing to choose from, `(amb)` **fails**, and an earlier `amb` has to choose again.
# `(require test)` fails in the same way if the test is false. So this program says: choose x,
# choose y, require that x + y is 5, and return both.

# %% active="ipynb"
# %%amb
# (let ((x (amb 1 2 3))
#       (y (amb 1 2 3)))
#   (require (= (+ x y) 5))
#   (list x y))

# %% [markdown]
# We wrote no loop, but the program found two numbers whose sum is 5. We can reject that answer, and
# ask for another.

# %%
# %amb try-again

# %% [markdown] tags=["predict"]
# The first pair to be tried was `x` = 1, `y` = 1, which failed. Which pair came next?
#
# - [ ] `x` = 2, `y` = 1 :: That would go back to the oldest choice. A failure goes back to the
#   newest one that has something left to try.
# - [x] `x` = 1, `y` = 2 :: The newest choice is changed first, like the variable of the inner loop
#   in two nested loops.
# - [ ] None: `amb` calculates which values will pass :: It cannot know that in advance. It tries
#   each value in order, and runs the rest of the program to test the value.

# %% [markdown]
# Step through the search. Each diamond is a **choice point**, an `amb` that has been reached, and
# each ✗ is a **dead end**, a point where the program fails. Going back from a dead end to a choice
# point is **backtracking**.
#
# Watch the pile on the right, which holds the choices not yet tried. After each dead end, its top
# entry says what happens next.

# %% active="ipynb"
# %%amb tree
# (let ((x (amb 1 2 3))
#       (y (amb 1 2 3)))
#   (require (= (+ x y) 5))
#   (list x y))

# %% [markdown]
# The rest of this lesson builds that pile.
#
# ## Three statements with backtracking
#
# In lesson 04 we joined three statements by giving each a continuation, `k`, the rest of the
# program. `a` added one, `b` doubled, and `c` subtracted three.
#
# Suppose that `c` must not go below zero, and that `a` may add either one or two. `c` needs a way
# to reject a value, but `k` leads only forwards. So we pass a second continuation, which leads
# back.
#
# - The **success continuation**, `succeed(value, fail)`, is our old `k`: the rest of the program.
# - The **failure continuation**, `fail()`, is what to do instead if this path is a dead end.
#
# `succeed` is given `fail` together with the value, because a dead end may come much later in the
# program.


# %%
def a(x, succeed, fail):
    return succeed(x + 1, lambda: succeed(x + 2, fail))  # makes a new failure continuation


def b(y, succeed, fail):
    return succeed(y * 2, fail)  # passes `fail` on, unchanged


def c(z, succeed, fail):
    return succeed(z - 3, fail) if z >= 3 else fail()  # may call `fail`


# %% [markdown]
# Read `a` like this: "Continue with `x + 1`. If that fails, continue with `x + 2`. If that fails
# too, call the original `fail`."
#
# We join the statements as before, but this time we give the continuations names. There are two
# ways for a run to end, so there are two last continuations.


# %%
def after_a(y, fail):
    return b(y, after_b, fail)


def after_b(z, fail):
    return c(z, found, fail)


def found(value, fail):  # the last success continuation
    return value


def no_more():  # the last failure continuation
    return "no more values"


# %% [markdown] tags=["predict"]
# In `a(0, after_a, no_more)`, `a` tries 1, `b` doubles it, and `c` calls `fail()`. How does the
# program get back to `a`?
#
# - [ ] `c` returns to `b`, and `b` returns to `a` :: Nothing returns until the very end. Every call
#   here is a tail call, including `fail()`.
# - [ ] `fail()` raises an exception, which `a` catches :: There is no `raise` and no `try`. `fail`
#   is an ordinary function.
# - [x] It does not: `fail` is a closure that calls `a`'s `succeed` again :: `a` runs once. The
#   lambda that it made keeps `succeed`, so the rest of the program can be run a second time,
#   with 2.

# %% [markdown]
# Let us follow that run by hand, as in lesson 04. The lambda that `a` makes needs a name too: it is
# `retry`.

# %% tags=["hide-input"]
# Run this folded cell, then step through.
retry = lambda: after_a(2, no_more)

steps = """
a(0, after_a, no_more)  # At the start there is nothing to go back to.
after_a(1, retry)       # `a` passes 0 + 1, and a new failure continuation, `retry`.
b(1, after_b, retry)    # `retry` is passed together with the value.
after_b(2, retry)       # `b` doubles the value, and passes `retry` unchanged.
c(2, found, retry)      # 2 - 3 would be below zero: this is a dead end.
retry()                 # So `c` calls its failure continuation.
after_a(2, no_more)     # The rest of the program starts again, with 0 + 2.
b(2, after_b, no_more)  # `a` has no choices left, so `fail` is `no_more` again.
after_b(4, no_more)     # `b` doubles.
c(4, found, no_more)    # This time `c` accepts the value.
found(1, no_more)       # It succeeds with 4 - 3.
1                       # The last success continuation returns the answer.
"""
reduction(steps, globals())

# %% [markdown]
# Here is the call stack during that run. Press Play, and notice that it only grows. Backtracking
# pops nothing, and no frame has any work left: each is just `return □`.

# %%
backtracking = record(a, 0, after_a, no_more, watch=[a, b, c])
show({"three statements": backtracking}, controls=["play", "step"])

# %% [markdown]
# ## An evaluator, one form at a time
#
# We wrote `a`, `b` and `c` by hand. An **evaluator**, or interpreter, is a program that runs other
# programs. Ours will work by making such functions from a program's text. Each expression becomes a
# closure, which we call its **code**:
#
# ```python
# code(env, succeed, fail)
# ```
#
# Our statements took a number. Code instead takes `env`, the **environment**: a dictionary of the
# variables and their values. For each kind of expression, or **form**, we write one function that
# makes its code.
#
# ### Constants and variables
#
# A constant or a variable has its value immediately, so its code passes that value to `succeed`.


# %%
def constant(value):
    return lambda env, succeed, fail: succeed(value, fail)


def variable(name):
    return lambda env, succeed, fail: succeed(env[name], fail)


variable("x")({"x": 7}, found, no_more)

# %% [markdown]
# There are two stages here. `variable("x")` only makes the closure. Calling the closure runs it,
# and a search may do that many times.
#
# ### amb
#
# This form is like statement `a`, but for any number of choices. With no choices, it fails.
# Otherwise it runs the first choice, with a failure continuation that tries the others.


# %%
def amb(*choices):
    def code(env, succeed, fail):
        if not choices:
            return fail()
        return choices[0](env, succeed, lambda: amb(*choices[1:])(env, succeed, fail))

    return code


# %% [markdown]
# To get another value after a success, we call `fail`. So we can collect every value, with a last
# success continuation that stores each value and then fails deliberately.
#
# `searching` steps through a run of our own closures. Each continuation holds the one before it, so
# both are drawn as piles. Watch the `fail` pile for `(amb 1 (amb) 2)`: each entry is the lambda in
# `amb`, labelled with the choices not yet tried. An entry that says `(amb)` has no choices left,
# and only calls the previous failure continuation.


# %%
def values(code, env):
    collected = []

    def keep(value, fail):
        collected.append(value)
        return fail()

    return code(env, keep, lambda: collected)


searching(values, amb(constant(1), amb(), constant(2)), {})

# %% [markdown]
# ### Sequence
#
# `(begin first second)` runs one expression and then another, and has the value of the second. We
# join them as we joined statements in lesson 04: the success continuation of `first` is a function
# that runs `second`. That function ignores the value it is given.


# %%
def sequence(first, second):
    def code(env, succeed, fail):
        return first(env, lambda _, fail2: second(env, succeed, fail2), fail)

    return code


one_or_two = amb(constant(1), constant(2))
values(sequence(one_or_two, constant("hello")), {})

# %% [markdown] tags=["predict"]
# What would go wrong if we gave `second` the original `fail`, instead of `fail2`?
#
# - [x] A failure in `second` would skip the choices made in `first` :: `fail2` is `fail` with the
#   choice points of `first` added on top. Without `fail2`, those choices are never tried.
# - [ ] Nothing, since they are the same function :: They are the same only when `first` makes no
#   choice. If it does, it succeeds with a new failure continuation, as `a` did.
# - [ ] `second` would run twice :: Code runs twice only if a continuation is called again. Here we
#   would have discarded `fail2`, which is the function that does that.

# %% [markdown]
# So always pass the newest failure continuation. Step through the run. The entry `(begin □ hello)`
# leaves the `succeed` pile, and appears there again after the failure.

# %%
searching(values, sequence(one_or_two, constant("hello")), {})

# %% [markdown]
# ### If
#
# `(if test yes no)` has the same shape. The test's continuation looks at the value, and runs one
# branch. In Scheme, the only false value is `False`, which is written `#f`. Even 0 and the empty
# list are true.


# %%
def conditional(test, yes, no):
    def code(env, succeed, fail):
        def decide(value, fail2):
            return (no if value is False else yes)(env, succeed, fail2)

        return test(env, decide, fail)

    return code


true_or_false = amb(constant(True), constant(False))
searching(values, conditional(true_or_false, one_or_two, constant("no")), {})

# %% [markdown]
# ### Lambda and calls
#
# `(lambda (x) body)` is Python's `lambda x: body`. Scheme's word for a function is **procedure**,
# and we will use it for the functions of our language.
#
# A lambda succeeds immediately, with a procedure, `made`. When `made` is called, it is given its
# arguments and the caller's two continuations. It runs the body in a larger environment, which has
# the parameters too.
#
# For that we use a `ChainMap`, a list of dictionaries that are searched in order. Its method
# `new_child` returns a longer `ChainMap`, with a new dictionary at the front.


# %%
def procedure(parameters, body):
    def code(env, succeed, fail):
        def made(args, succeed2, fail2):
            inner = env.new_child(dict(zip(parameters, args, strict=True)))
            return body(inner, succeed2, fail2)

        return succeed(made, fail)

    return code


# %% [markdown]
# A call such as `(+ x 1)` has three parts: `+`, `x` and `1`. We run them from left to right, like a
# sequence, but keep their values in the list `got`. When we have them all, the first is a procedure
# and the others are its arguments.


# %%
def call(*parts):
    def gather(got, env, succeed, fail):
        if len(got) == len(parts):
            return got[0](got[1:], succeed, fail)
        then = lambda value, fail2: gather([*got, value], env, succeed, fail2)
        return parts[len(got)](env, then, fail)

    return lambda env, succeed, fail: gather([], env, succeed, fail)


# %% [markdown]
# `[*got, value]` makes a new list, and that is important. `then` may be called again with another
# value, so `got` must stay unchanged.
#
# We need some procedures to start from. A **primitive** is a Python function, wrapped so that it
# passes its result to `succeed`. With primitives we can watch `(+ (amb 1 2) (amb 1 2))`.


# %%
def primitive(fn):
    return lambda args, succeed, fail: succeed(fn(*args), fail)


def standard_env():
    functions = {"+": operator.add, "=": operator.eq, "list": lambda *xs: xs}
    return ChainMap({name: primitive(fn) for name, fn in functions.items()})


searching(values, call(variable("+"), one_or_two, one_or_two), standard_env())

# %% [markdown]
# `call` does not mention choices, but it has tried every combination. It only had to pass the
# newest failure continuation.
#
# ### Assignment
#
# `(set! n value)` gives a new value to a variable that already exists. The `!` is only part of the
# name. In this program `n` starts at 0, and the third line is Python's `n = n + x`.
#
# ```scheme
# (define n 0)
# (let ((x (amb 1 2 3)))
#   (set! n (+ n x))
#   (require (= x 3))
#   n)
# ```

# %% [markdown] tags=["predict"]
# The `set!` runs three times, once for each `x`. What should the answer be?
#
# - [ ] 6, which is 1 + 2 + 3 :: Then the answer would depend on paths that were abandoned. The
#   program should behave as if `amb` had chosen 3 first.
# - [x] 3 :: A failed path must have no lasting effect, so backtracking has to undo its assignments.
# - [ ] 0 :: Only the assignments on failed paths are undone. The path that succeeds keeps its
#   assignment.

# %% [markdown]
# Calling an old continuation does not restore old values, since the environment has been changed.
# So an assignment puts an entry of its own on the `fail` pile. That entry restores the old value,
# and then calls the previous failure continuation.


# %%
def assignment(name, expression):
    def code(env, succeed, fail):
        def assign(value, fail2):
            home = next(names for names in env.maps if name in names)  # the dictionary with `name`
            old, home[name] = home[name], value

            def undo():
                home[name] = old
                return fail2()

            return succeed("ok", undo)

        return expression(env, assign, fail)

    return code


searching(values, sequence(assignment("n", one_or_two), variable("n")), ChainMap({"n": 0}))

# %% [markdown]
# Now step through the whole program, and watch `n` go back to 0 after each dead end. Then change
# `set!` to `permanent-set!`, which makes no `undo`, and run the cell again.

# %% active="ipynb" tags=["answer"]
# %%amb tree
# (define n 0)
# (let ((x (amb 1 2 3)))
#   (set! n (+ n x))
#   (require (= x 3))
#   n)

# %% [markdown]
# ### From text to code
#
# The last task is to choose the right function for each form. The package's `read` turns text into
# a list of expressions. A name becomes a string, and anything in parentheses becomes a `Pair`,
# which is Scheme's kind of list. Its first item tells us the form.

# %%
from fishcps.amb import Pair
from fishcps.amb.reader import read

form, *parts = read("(if (= x 3) n (amb))")[0]
print("form:", form, "  parts:", parts)

# %% [markdown]
# `analyse` turns such an expression into code, by analysing its parts and passing them to one of
# our functions. A `let` needs nothing new, since it is a call of a lambda: in Python's terms,
# `(let ((x 3)) body)` is `(lambda x: body)(3)`.


# %%
def analyse(x):
    if not isinstance(x, Pair):
        return variable(x) if isinstance(x, str) else constant(x)
    match list(x):
        case "begin", first, second:
            return sequence(analyse(first), analyse(second))
        case "if", test, yes, no:
            return conditional(analyse(test), analyse(yes), analyse(no))
        case "amb", *choices:
            return amb(*map(analyse, choices))
        case "set!", name, value:
            return assignment(name, analyse(value))
        case "lambda", parameters, body:
            return procedure(list(parameters), analyse(body))
        case "let", bindings, body:
            names, expressions = zip(*bindings, strict=True)
            return call(procedure(names, analyse(body)), *map(analyse, expressions))
        case parts:
            return call(*map(analyse, parts))


def evaluate(text):
    return values(analyse(read(text)[0]), standard_env())


# %% [markdown]
# That is a whole evaluator, although it has no `define`, and a body can be only one expression.
# Here is our first search again. We have no `require`, so we use `if` instead.

# %%
evaluate("""
(let ((x (amb 1 2 3)) (y (amb 1 2 3)))
  (if (= (+ x y) 5) (list x y) (amb)))
""")

# %% [markdown]
# ## On a trampoline
#
# Our evaluator has the same problem as all CPS in Python. No call returns until the search ends, so
# even backtracking makes the stack deeper. This search for three digits whose sum is 27 has too
# many dead ends.

# %%
digit = "(amb 0 1 2 3 4 5 6 7 8 9)"
all_nines = f"""
(let ((x {digit}) (y {digit}) (z {digit}))
  (if (= (+ x (+ y z)) 27) (list x y z) (amb)))
"""

with expecting(RecursionError):
    evaluate(all_nines)

# %% [markdown]
# Lesson 06 has the solution. Every call is a tail call, so we return it to a trampoline. The
# package's evaluator, which runs the `%%amb` cells, does exactly that. Here is its `sequence`. If
# you ignore the type hints, it is our `sequence` with each call returned as a pair. It has no
# `fail2`. The newer failure continuation is also named `fail`, which hides the older one, so the
# code cannot use the wrong one.

# %%
source(evaluator.sequence)

# %% [markdown]
# From Python we use that evaluator through `run`, and `next` asks it for one value. Its last
# success continuation keeps the `fail` that it is given, so another `next` can try again.

# %%
next(run(all_nines))

# %% [markdown]
# ## The same search as plain loops
#
# Here is a puzzle that SICP solves. Baker, Cooper, Fletcher, Miller and Smith live in a building
# with five floors, each on a different floor, and each `require` is a clue. Who lives where? (A
# Scheme name may have `-` or `?` in it, so `a-floor` and `apart?` are ordinary names.)
#
# This tree is too big to draw completely, so each finished branch is replaced by a card that shows
# its number of dead ends. Drag the slider, or press **Next answer**.

# %% active="ipynb"
# %%amb tree
# (define (a-floor) (amb 1 2 3 4 5))
# (define (apart? a b) (> (abs (- a b)) 1))
#
# (let ((baker (a-floor)) (cooper (a-floor)) (fletcher (a-floor))
#       (miller (a-floor)) (smith (a-floor)))
#   (require (distinct? (list baker cooper fletcher miller smith)))  ; no two share a floor
#   (require (< baker 5))                ; Baker lives below the top floor
#   (require (> cooper 1))               ; Cooper lives above the bottom floor
#   (require (< 1 fletcher 5))           ; Fletcher is on neither of those floors
#   (require (> miller cooper))          ; Miller lives above Cooper
#   (require (apart? smith fletcher))    ; at least one floor between these two
#   (require (apart? fletcher cooper))   ; and between these two
#   (list baker cooper fletcher miller smith))

# %% [markdown]
# Each row of that tree is a `for` loop. The success continuation is the loop's body, and the
# failure continuation is `continue`. These loops reach the same answer as the tree does, after the
# same number of dead ends.

# %%
floors, dead_ends = range(1, 6), 0
for baker in floors:
    for cooper in floors:
        for fletcher in floors:
            for miller in floors:
                for smith in floors:
                    homes = baker, cooper, fletcher, miller, smith
                    if not (
                        len(set(homes)) == 5
                        and baker < 5
                        and cooper > 1
                        and 1 < fletcher < 5
                        and miller > cooper
                        and abs(smith - fletcher) > 1
                        and abs(fletcher - cooper) > 1
                    ):
                        dead_ends += 1
                        continue
                    print(homes, f"after {dead_ends:,} dead ends")

# %% [markdown]
# When loops can do the search, they are faster, because they make no closures. But the rest of the
# program must be written inside the loops, and the number of loops is fixed. An `amb` can be inside
# a procedure, such as `a-floor`. The search can backtrack to it even after that procedure has
# returned its value.
#
# So a recursion can make as many choices as it needs. `pay` finds the ways to pay an amount with
# coins worth 5, 2 and 1. No coin may be larger than the one before, so that each way is found only
# once. `cons` puts an item on the front of a list.

# %% active="ipynb"
# %%amb all
# (define (pay amount largest)
#   (if (= amount 0)
#       (list)                                        ; nothing to pay: []
#       (let ((coin (amb 5 2 1)))
#         (require (<= coin (min amount largest)))
#         (cons coin (pay (- amount coin) coin)))))   ; [coin] + pay(amount - coin, coin)
#
# (pay 6 5)

# %% [markdown]
# Change `all` to `tree` to see that search.
#
# ## Recap
#
# - Each expression becomes **code**: a closure that takes an **environment** and two continuations.
# - The **success continuation**, `succeed(value, fail)`, is the rest of the program. `amb` calls it
#   once for each choice.
# - The **failure continuation**, `fail()`, is what to do at a dead end. Only `amb` and assignment
#   make a new one. Sequence, `if` and calls pass the newest one unchanged.
# - Each failure continuation holds the one before it, so they form a pile. These closures hold the
#   information that nested loops keep in their loop variables.
# - **Backtracking** is a tail call. It needs no exceptions and no access to the stack, so it runs
#   on a trampoline.
#
# ## Exercises
#
# ### 11.1 Two squares (warm-up)
#
# Which numbers are the sum of two squares? Two more pieces of the language will help.
# `(an-integer-between low high)` chooses an integer from `low` to `high`, both included, in
# increasing order. And `let*` is a `let` in which each value can use the names before it. For
# instance, the values of `(splits 4)` are `(1 3)` and `(2 2)`:
#
# ```scheme
# (define (splits n)
#   (let* ((a (an-integer-between 1 n))
#          (b (- n a)))
#     (require (<= a b))
#     (list a b)))
# ```
#
# Write a Scheme procedure `(two-squares n)`. Its values are the lists `(a b)` of integers for
# which 1 ≤ a ≤ b and a² + b² = n, with the smallest `a` first. For example, the values of
# `(two-squares 50)` are `(1 7)` and `(5 5)`.
#
# Test your procedure in a new cell that starts with `%%amb all` and ends with a call of the
# procedure. Then make the Python function `two_squares` return your definition as a string, in
# triple quotes.


# %% nbgrader={"grade_id": "11-squares", "solution": true}
def two_squares():
    ### BEGIN SOLUTION
    return """
    (define (two-squares n)
      (let* ((a (an-integer-between 1 n))
             (b (an-integer-between a n)))
        (require (= (+ (* a a) (* b b)) n))
        (list a b)))
    """
    ### END SOLUTION


# %% nbgrader={"grade_id": "11-squares-check", "grade": true, "points": 1}
check("11-squares", two_squares)

# %% [markdown]
# ### 11.2 require, as a form
#
# The other exercises add forms to the evaluator that we built, with no trampoline. Each function
# takes code and returns code, as `sequence` does. As in `sequence`, every call of code or of a
# continuation must be a tail call.
#
# Write `require(test)`. Its code runs `test`. If the value is `False` it fails, and otherwise it
# succeeds with `"ok"`. The test may make choices of its own, so
# `values(require(amb(constant(False), constant(0))), {})` is `["ok"]`.


# %% nbgrader={"grade_id": "11-require", "solution": true}
def require(test):
    ### BEGIN SOLUTION
    def code(env, succeed, fail):
        def decide(value, fail2):
            return fail2() if value is False else succeed("ok", fail2)

        return test(env, decide, fail)

    return code
    ### END SOLUTION


# %% nbgrader={"grade_id": "11-require-check", "grade": true, "points": 1}
check("11-require", require)

# %% [markdown]
# ### 11.3 Once is enough
#
# Write `once(expression)`. Its code succeeds with the first value of `expression`, and never goes
# back for another: a later failure goes directly to the choices that were made before the `once`.
# If `expression` has no value, the code fails. So `values(once(one_or_two), {})` is `[1]`.
#
# You may assume that `expression` makes no assignment. When you have finished, think about why that
# matters.


# %% nbgrader={"grade_id": "11-once", "solution": true}
def once(expression):
    ### BEGIN SOLUTION
    def code(env, succeed, fail):
        return expression(env, lambda value, _: succeed(value, fail), fail)

    return code
    ### END SOLUTION


# %% nbgrader={"grade_id": "11-once-check", "grade": true, "points": 2}
check("11-once", once)

# %% [markdown]
# ### 11.4 A search inside a search (harder)
#
# Write `all_of(expression)`. Its code succeeds exactly once, with a list of all the values of
# `expression`. The list may be empty. So `values(all_of(one_or_two), {})` is `[[1, 2]]`.
#
# The same code may be run many times in one search. Remember also that it may make only tail calls,
# so it cannot call `values` and wait for the list.


# %% nbgrader={"grade_id": "11-all", "solution": true}
def all_of(expression):
    ### BEGIN SOLUTION
    def code(env, succeed, fail):
        collected = []

        def keep(value, fail2):
            collected.append(value)
            return fail2()

        return expression(env, keep, lambda: succeed(collected, fail))

    return code
    ### END SOLUTION


# %% nbgrader={"grade_id": "11-all-check", "grade": true, "points": 2}
check("11-all", all_of)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Abelson and Sussman, *Structure and Interpretation of Computer Programs*, second edition,
#   section 4.3, which says that John McCarthy invented `amb`. Its example programs run in `%%amb`
#   cells. In section 4.3.3, an "execution procedure" is what we have called code.
# - `amb` is often built on lesson 04's `call/cc`. Our evaluator holds the continuations already, so
#   it can easily provide `call/cc` too: try `source(evaluator.call_cc)`.
