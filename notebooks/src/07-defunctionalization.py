# %% [markdown]
# # 07 · Defunctionalization
#
# **Can we save a running computation to a file, and finish it tomorrow?**
#
# The continuation holds all that is left to do. But it is a chain of closures, which we can neither
# read nor save. So we will replace the functions with plain data, a step that is called
# **defunctionalization**. In about 30 minutes, with 75 more for the exercises, you will learn to:
#
# - replace each lambda with a record
# - turn the result into a list and a loop
# - print, pause, save and resume a computation

# %%
import inspect
import pickle
from pathlib import Path

from fishcps import OutOfSteps, compare, defunc, succ
from fishcps.display import expecting, machine, source
from fishcps.homework import check, hand_in, hint, progress, solution
from fishcps.trampoline import Done, trampoline

# %% [markdown]
# ## Back to the sum
#
# We start from the sum on its trampoline, and change one thing at a time.


# %%
def total_bouncing(n, k):
    if n == 0:
        return k, (0,)
    return total_bouncing, (n - 1, lambda v: (k, (n + v,)))


# %% [markdown] tags=["predict"]
# `trampoline(total_bouncing, 100, Done)` makes a hundred closures. How do they differ from one
# another?
#
# - [ ] Each has different code :: There is only one `lambda` in the program, and they all run it.
# - [x] In their `n` and their `k` :: A closure is some code together with its free variables.
# - [ ] In their `n`, their `k` and their `v` :: `v` is the hole. It is not stored, but arrives when
#   the closure is called.

# %%
fn, args = total_bouncing(100, Done)  # make one step, and look at the pair
first_closure = args[1]
inspect.getclosurevars(first_closure).nonlocals

# %% [markdown]
# All hundred closures run the same code, and differ only in `n` and `k`.
#
# ## First change: a record for each lambda
#
# This function receives only two kinds of continuation: the closures of its one lambda, and `Done`.
# To describe a continuation, we only need to say which kind it is, and give the values of its free
# variables. We can write that as a **record**: a tuple that starts with a **tag**, a string that
# names its kind. (This meaning of "record" is not related to the function `record`, which made our
# traces.)
#
# | Continuation | Free variables | Record |
# |:--|:--|:--|
# | `Done` | none | `("done",)` |
# | `lambda v: (k, (n + v,))` | `n` and `k` | `("add", n, k)` |
#
# A record cannot be called. So wherever we called `k` with `v`, we now call a new function,
# `apply(k, v)`. It looks at the tag, and does what that continuation did.


# %%
def total_records(n, k):
    if n == 0:
        return apply, (k, 0)  # was k, (0,)
    return total_records, (n - 1, ("add", n, k))  # was the lambda


def apply(k, v):
    match k:
        case ("done",):
            return Done(v)
        case ("add", n, rest):
            return apply, (rest, n + v)  # the body of the lambda


trampoline(total_records, 5, ("done",))

# %% [markdown]
# If `match` is new to you, it tries each `case` in order, and runs the first that matches. The
# pattern `("add", n, rest)` matches a tuple of three items that starts with `"add"`, and assigns
# the other two items to `n` and `rest`. The parentheses are optional, but the commas are not.
#
# That is the whole method of defunctionalization. The continuation is now something that we can
# read, or even write by hand. This one is 3 + (2 + (1 + □)).

# %%
k = ("add", 1, ("add", 2, ("add", 3, ("done",))))
trampoline(apply, k, 100)

# %% [markdown]
# ## Second change: a list
#
# Each of those records holds the next. We always add a record at the front, and `apply` always
# takes a record from the front. A Python list can do the same, with `append` and `pop`, if we keep
# the newest record at the end. Then records no longer need to hold the rest, and the empty list can
# represent `("done",)`.


# %%
def total_list(n, k):
    if n == 0:
        return apply_list, (k, 0)
    k.append(("add", n))
    return total_list, (n - 1, k)


def apply_list(k, v):
    if not k:
        return Done(v)
    match k.pop():
        case "add", n:
            return apply_list, (k, n + v)


trampoline(total_list, 5, [])

# %% [markdown]
# This list is an **explicit stack**. Each record is like a frame, and its tag is like a return
# address. We have a call stack again, but now it is our own data.
#
# ## Third change: apply becomes a loop
#
# `apply_list` bounces only to itself, so it can be a `while` loop. It then needs no trampoline, and
# we can call it directly.


# %%
def total_apply(k, v):
    while k:
        match k.pop():
            case "add", n:
                v = n + v
    return Done(v)


# %% [markdown]
# ## Fourth change: return only the argument
#
# The one bounce that remains is `total_list, (n - 1, k)`. It always names the same function and the
# same list, so it is enough to return `n - 1`. We call that the **state**, since it says which call
# comes next. A **step function** does the work of one call, and returns the next state or `Done`.


# %%
def total_step(n, k):
    if n == 0:
        return total_apply(k, 0)
    k.append(("add", n))
    return n - 1


k, state = [], 3
while type(state) is not Done:
    print("state:", state, "  k:", k)
    state = total_step(state, k)
state

# %% [markdown]
# There is no recursion left, and no closure. A state, a list of records and a loop together form an
# **abstract machine**, or **machine** for short. The loop will be the same for every machine, so we
# give it a name.


# %%
def run_machine(step, state):
    k = []
    while type(state) is not Done:
        state = step(state, k)
    return state.value


# %% [markdown]
# ## Two lambdas, two records
#
# Fibonacci had two lambdas, so it needs two kinds of record.
#
# ```python
# return fib_k(n - 1, lambda a: fib_k(n - 2, lambda b: k(a + b)))
# ```
#
# | Continuation | Record | What `apply` does with `v` |
# |:--|:--|:--|
# | `lambda a: fib_k(n - 2, ...)` | `("first", n)` | pushes `("second", v)`, and continues with the call for n − 2 |
# | `lambda b: k(a + b)` | `("second", a)` | passes a + v to the next record |
#
# The second row is like the sum's `"add"`, but the first needs something new. Its lambda calls
# `fib_k`, and a machine makes a call by returning it as the next state. So `apply` leaves its loop,
# and the other records wait in the list until a value comes.


# %%
def fib_step(n, k):
    if n < 2:
        return fib_apply(k, n)
    k.append(("first", n))
    return n - 1


def fib_apply(k, v):
    while k:
        match k.pop():
            case "first", n:
                k.append(("second", v))
                return n - 2
            case "second", a:
                v = a + v
    return Done(v)


run_machine(fib_step, 10)

# %% [markdown] tags=["predict"]
# Starting from 5, this machine takes 15 steps. How long does `k` get?
#
# - [ ] 2, one record of each kind :: There are two kinds, but every waiting call has a record of
#   its own.
# - [x] 4 :: It holds the waiting calls on one path down the call tree, as the frames did in lesson
#   02.
# - [ ] 14, one for each call except the first :: That many are pushed, but each is popped when its
#   value comes.

# %%
k, state = [], 5
while type(state) is not Done:
    print("state:", state, "  k:", k)
    state = fib_step(state, k)

# %% [markdown]
# ## The Fish machine
#
# *This section and the next apply the method to B, S and SS, which adds several kinds of record. On
# a first reading, you can run their cells and continue at [Pause it, save it, resume
# it](#Pause-it,-save-it,-resume-it).*
#
# `B_k` has one lambda, `lambda v: B_k(m - 1, v, k)`. It waits to make the outer call, so we tag its
# record `"outer"`. B has two arguments, so the state is a pair.


# %%
def B_step(state, k):
    m, n = state
    if m == 0:
        return B_apply(k, n + 1)
    if n == 0:
        return m - 1, 1
    k.append(("outer", m))
    return m, n - 1


def B_apply(k, v):
    if not k:
        return Done(v)
    _, m = k.pop()
    return m - 1, v


run_machine(B_step, (3, 3))

# %% [markdown]
# The package's `defunc` module does the same for the whole Fish number. There B has an f at the
# bottom, and is only one of several functions to call. So each state starts with a tag too, as in
# `("B", m, n, f)`. Its `"outer"` record holds f as well as m. Let us pass 5 to such a record.

# %%
defunc.apply([("outer", 3, succ)], 5)

# %% [markdown]
# The next call is B(2, 5), as the third rule says.
#
# But continuations were not our only closures. The g that S makes is also a closure, with the free
# variable `f`, and we treat it in the same way. It becomes a record, `Diagonal(f)`. And just as
# `k(v)` became `apply(k, v)`, so `f(x, k)` becomes `call(f, x, k)`, which has a case for each kind
# of function. (Its last line is for any other function that you supply.)

# %%
source(defunc.call)

# %%
defunc.call(succ, 3, []), defunc.call(defunc.Diagonal(succ), 3, [])

# %% [markdown]
# `succ` has its answer immediately, and passes it to `apply`. A `Diagonal` has a call of B to make,
# and returns it as the next state. In the same way, the t that SS makes becomes
# `Repeated(s, count)`, which a function named `transform` interprets.
#
# Now we have all four lanes of lesson 00. Frames, closures and records hold the same work at the
# same step.

# %%
compare(2, 3)

# %% [markdown]
# ## Watch it run
#
# A `defunc.Machine` holds a state and a list. Each record represents an expression with a hole. So
# we can put each expression into the hole of the one below it, and read the whole machine as a
# formula. These are the lines that we stepped through in lesson 01.

# %%
machine(defunc.Machine("B", 2, 1, succ), poster=4)

# %% [markdown]
# And here, at last, is the Fish number itself. Its first state, `"iterate"`, asks for 63 rounds of
# SS. In the formula, `S^4` is S repeated four times, `g₁` is the function that the first S makes,
# and `B₁` is B with `g₁` at the bottom.
#
# S and SS need five more kinds of record, one for each of their continuations.
#
# | Tag | Waits for | And then |
# |:--|:--|:--|
# | `"pair"` | g(m), in S | pairs it with g |
# | `"count"` | f(m), in SS | makes t, and applies it |
# | `"again"` | one use of s, in t | applies s the remaining number of times |
# | `"triple"` | t(m, f), in SS | adds t to the pair |
# | `"next"` | one round of SS | runs the remaining rounds |
#
# Take the first few steps slowly, and watch the calls of SS and S expand. Then drag the slider to
# the right. B(3, 3) returns 61 near the end of the slider, and the second S begins.

# %%
fish = defunc.Machine("iterate", 63, 3, succ, defunc.S)
machine(fish, steps=2500, poster=2445)

# %% [markdown]
# The naive program overflowed in that second S. This machine runs for as long as we let it.

# %%
with expecting(OutOfSteps):
    fish.run(max_steps=1_000_000)

machine(fish, steps=50)

# %% [markdown]
# After a million steps, we can still read what is left to do, starting from the innermost part of
# the formula. The second S is computing its number, which it will pair with `g₂`. Two more uses of
# S will follow, and then 62 more rounds of SS.
#
# ## Pause it, save it, resume it
#
# When a run reaches its limit on steps, it raises `OutOfSteps`. That exception holds the machine,
# exactly as it was when it stopped. Python's `pickle` module cannot save a frame or a closure, but
# it can write a machine to a file.

# %%
try:
    defunc.B(3, 3, max_steps=1000)
except OutOfSteps as stop:
    Path("machine.pickle").write_bytes(pickle.dumps(stop.machine))

# %% [markdown] tags=["predict"]
# That file holds B(3, 3), paused after 1,000 of its 2,432 steps. About how large is it?
#
# - [x] Less than a kilobyte :: It needs only the next call and the records that are waiting now.
# - [ ] Tens of kilobytes, to hold the 1,000 steps :: Finished steps are not stored. A continuation
#   holds only the work that remains.
# - [ ] Megabytes, to hold Python's memory :: The state and the list hold everything that the
#   computation needs.

# %%
len(Path("machine.pickle").read_bytes())

# %% [markdown]
# The next cell needs only the file, so you can restart the kernel before you run it. (If you
# do, run the first cell again before the exercises.) Loading a pickle can run any code that its
# author chose, so load only files that you made.

# %%
import pickle

with open("machine.pickle", "rb") as file:
    resumed = pickle.load(file)

print(resumed)
print(resumed.run(), resumed)

# %% [markdown]
# The copy did not start from the beginning. It ran only the 1,432 steps that were left.
#
# ## Recap
#
# - To **defunctionalize**, replace each lambda with a **record** of its free variables, and move
#   its body into a case of **`apply`**. Other closures get records too, and a case of **`call`**.
# - The continuation becomes an **explicit stack**, and the program becomes a **machine**.
# - A machine is plain data. It can be printed, paused, saved and resumed.

# %% [markdown]
# ## Exercises
#
# ### 7.1 Give the records their meaning (warm-up)
#
# A record means whatever `apply` does with it. Here are three kinds.
#
# | Record | Pending work |
# |---|---|
# | `("add", a)` | a + □ |
# | `("times", a)` | a × □ |
# | `("from", a)` | a − □ |
#
# Write `apply_all(k, v)`, which passes `v` through a list of such records, and returns the
# resulting number (not wrapped in `Done`). As always, the newest record is at the end. So for 100 −
# 2 × (1 + □), `apply_all([("from", 100), ("times", 2), ("add", 1)], 9)` is `80`. The stack must
# stay flat.


# %% nbgrader={"grade_id": "07-apply", "solution": true}
def apply_all(k, v):
    ### BEGIN SOLUTION
    while k:
        match k.pop():
            case "add", a:
                v = a + v
            case "times", a:
                v = a * v
            case "from", a:
                v = a - v
    return v
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-apply-check", "grade": true, "points": 1}
check("07-apply", apply_all)

# %% [markdown]
# ### 7.2 A whole machine
#
# Repeated division by two gives the binary digits of a number from last to first. So each digit has
# to wait until the digits before it are known. In this CPS version, the digits wait in closures.

# %%
from fishcps.trampoline import Done


def binary_k(n, k):
    if n < 2:
        return k(str(n))
    return binary_k(n // 2, lambda v: k(v + str(n % 2)))


# %% [markdown]
# Defunctionalize it, in three parts:
#
# 1. `binary_step(n, k)` does the work of one call. It returns the next `n`, or `Done(answer)`.
# 2. `binary_apply(k, v)` passes `v` to the records in the list `k`.
# 3. `binary(n)` is the loop, and returns the answer itself: `binary(6)` is `"110"`.
#
# In every exercise on machines, the check inspects `k` between steps. The pending work must be
# there, as plain data with no functions in it, and the stack must stay flat. Only the loop may call
# the step function. You may choose the form of the records.


# %% nbgrader={"grade_id": "07-binary", "solution": true}
def binary_step(n, k):
    ### BEGIN SOLUTION
    if n < 2:
        return binary_apply(k, str(n))
    k.append(("digit", n % 2))
    return n // 2
    ### END SOLUTION


def binary_apply(k, v):
    ### BEGIN SOLUTION
    while k:
        match k.pop():
            case "digit", d:
                v = v + str(d)
    return Done(v)
    ### END SOLUTION


def binary(n):
    ### BEGIN SOLUTION
    k, state = [], n
    while type(state) is not Done:
        state = binary_step(state, k)
    return state.value
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-binary-check", "grade": true, "points": 2}
check("07-binary", binary_step, binary)

# %% [markdown]
# ### 7.3 A record that makes a call
#
# In McCarthy's 91 function, as in B, the pending work is another call.


# %%
def run_machine(step, state):
    k = []
    while type(state) is not Done:
        state = step(state, k)
    return state.value


def m91_k(n, k):
    if n > 100:
        return k(n - 10)
    return m91_k(n + 11, lambda v: m91_k(v, k))


# %% [markdown]
# Write `m91_step(n, k)` and `m91_apply(k, v)`. For example, `run_machine(m91_step, 99)` is `91`.
# When the check passes, look at what your records hold. What simpler data could replace all of
# those records? The check accepts that version too.


# %% nbgrader={"grade_id": "07-m91", "solution": true}
def m91_step(n, k):
    ### BEGIN SOLUTION
    if n > 100:
        return m91_apply(k, n - 10)
    k.append(("again",))
    return n + 11
    ### END SOLUTION


def m91_apply(k, v):
    ### BEGIN SOLUTION
    if k:
        k.pop()  # every record is the same, so a counter could replace the records
        return v
    return Done(v)
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-m91-check", "grade": true, "points": 2}
check("07-m91", m91_step)

# %% [markdown]
# ### 7.4 A calculator with no recursion (harder)
#
# An evaluator is a function that computes the value of an expression. If you defunctionalize one,
# you get a stack machine. In our tiny language, an expression is a number, or a pair
# `(left, right)`, which means left minus right.


# %%
def evaluate(expression):
    if not isinstance(expression, tuple):
        return expression
    left, right = expression
    return evaluate(left) - evaluate(right)


# %% [markdown]
# Convert it to CPS on paper, then write `evaluate_step(expression, k)` and `evaluate_apply(k, v)`.
# For example, 10 − (4 − 1) is 7, so `run_machine(evaluate_step, (10, (4, 1)))` is `7`. It must
# handle expressions 20,000 levels deep.


# %% nbgrader={"grade_id": "07-evaluate", "solution": true}
def evaluate_step(expression, k):
    ### BEGIN SOLUTION
    if not isinstance(expression, tuple):
        return evaluate_apply(k, expression)
    left, right = expression
    k.append(("then", right))
    return left
    ### END SOLUTION


def evaluate_apply(k, v):
    ### BEGIN SOLUTION
    while k:
        match k.pop():
            case "then", right:
                k.append(("from", v))
                return right
            case "from", a:
                v = a - v
    return Done(v)
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-evaluate-check", "grade": true, "points": 2}
check("07-evaluate", evaluate_step)

# %% [markdown]
# ### 7.5 Label the records
#
# This machine was made from a recursive function, `riddle(n)`, by someone who chose unhelpful tags.


# %%
def riddle_step(n, k):
    if n == 0:
        return riddle_apply(k, 1)
    k.append(("red", n))
    return n - 1


def riddle_apply(k, v):
    while k:
        match k.pop():
            case "red", n:
                k.append(("blue", 3 * v))
                return n // 2
            case "blue", a:
                v = a - v
    return Done(v)


# %% [markdown]
# Write `label(tag, number)`, which says what pending work a record represents, like the labels on
# the blocks in the lanes. Return a Python expression as a string, with `v` for the hole. The
# expression may call `riddle`. In the lesson's sum, the label of `("add", 5)` would be `"5 + v"`.


# %% nbgrader={"grade_id": "07-label", "solution": true}
def label(tag, number):
    ### BEGIN SOLUTION
    if tag == "red":
        return f"3 * v - riddle({number // 2})"
    return f"{number} - v"
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-label-check", "grade": true, "points": 2}
check("07-label", label)

# %% [markdown]
# ### 7.6 Find the recursion in a loop (harder)
#
# A loop with an explicit stack is often a recursion that someone has already converted.


# %%
def marks_loop(n):
    found, stack = [], []
    while n > 0 or stack:
        if n > 0:
            stack.append(n)
            n -= 1
        else:
            n = stack.pop()
            found.append(n)
            n -= 2
    return found


# %% [markdown]
# Write `marks(n)`, which gives the same list by plain recursion, with no loop and no stack of its
# own. For example, `marks(3)` is `[1, 2, 3, 1]`.


# %% nbgrader={"grade_id": "07-marks", "solution": true}
def marks(n):
    ### BEGIN SOLUTION
    if n <= 0:
        return []
    return marks(n - 1) + [n] + marks(n - 2)
    ### END SOLUTION


# %% nbgrader={"grade_id": "07-marks-check", "grade": true, "points": 2}
check("07-marks", marks)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - When you have done exercise 8.4, read [naive.py](textbook/naive.py), [cps.py](textbook/cps.py)
#   and [defunc.py](textbook/defunc.py) side by side. Each case in one file has a matching case in
#   the others.
# - James Koppel, ["The Best Refactoring You've Never Heard
#   Of"](https://www.pathsensitive.com/2019/07/the-best-refactoring-youve-never-heard.html) (2019),
#   is a talk on this method for professional programmers.
# - Danvy and Nielsen, ["Defunctionalization at Work"](https://www.brics.dk/RS/01/23/) (2001), study
#   its uses. John Reynolds invented the method.
