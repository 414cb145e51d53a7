# %% [markdown]
# # 15 · From interpreter to machine
#
# **What happens if we convert a whole programming language to CPS?**
#
# So far we have converted one function at a time. An **interpreter** is a function that runs other
# programs. If we convert the interpreter once, every program that it runs gets the benefit. This is
# the problem for which defunctionalization was invented. In about 30 minutes, with 50 more for the
# exercises, you will learn to:
#
# - write an interpreter for a tiny language, and turn it into a machine
# - see why that machine eliminates tail calls
# - add call/cc, `shift` and `reset`, and build generators from them
#
# You need lessons 04 to 07, but none of the other optional lessons.

# %% tags=["prerequisite"]
import operator

from fishcps.display import Panel, Scene, stepper, trying
from fishcps.homework import check, hand_in, hint, progress, solution
from fishcps.trampoline import Done

# %% [markdown]
# ## A tiny language
#
# A program in our language is one **expression**. There are six kinds, which we call **forms**.
# Parentheses group the parts of a form, and the operator is written first.
#
# | Form | Example | In Python |
# |:--|:--|:--|
# | A number | `5` | `5` |
# | A variable | `n` | `n` |
# | An operator: `+`, `-`, `*` or `=` | `(- n 1)` | `n - 1` |
# | A choice | `(if test yes no)` | `yes if test else no` |
# | A function of one parameter | `(lambda n (* n 2))` | `lambda n: n * 2` |
# | A call | `(f 5)` | `f(5)` |
#
# `parse` turns the text of a program into nested tuples. You do not need to study it.


# %% tags=["prerequisite"]
def parse(text):
    stack = [[]]
    for token in text.replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = tuple(stack.pop())
            stack[-1].append(finished)
        else:
            stack[-1].append(int(token) if token.isdigit() else token)
    return stack[0][0]


parse("((lambda n (* n 2)) 5)")

# %% [markdown]
# ## The interpreter
#
# To **evaluate** an expression is to find its value. For that we need the **environment**, `env`,
# which is a dictionary of the variables and their values. The interpreter has one case for each
# form. (The pattern `int()` matches any integer, and `str()` matches any string.)

# %% tags=["prerequisite"]
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "=": operator.eq}


def evaluate(expression, env):
    match expression:
        case int():
            return expression
        case str():
            return env[expression]
        case "lambda", name, body:
            return lambda x: evaluate(body, env | {name: x})
        case "if", test, yes, no:
            return evaluate(yes if evaluate(test, env) else no, env)
        case op, left, right:
            return OPERATORS[op](evaluate(left, env), evaluate(right, env))
        case function, argument:
            return evaluate(function, env)(evaluate(argument, env))


evaluate(parse("((lambda n (* n 2)) 5)"), {})

# %% [markdown]
# A `lambda` of our language becomes a Python closure. When it is called, it evaluates its body in
# `env | {name: x}`, which is a copy of `env` with the parameter added.
#
# To give a function a name, we store it in the same environment that it was made in. Then the body
# of the function can find that name, so the function can be recursive. Here are the sum from lesson
# 02, and a loop that is written as a tail call.

# %%
TOTAL = "(lambda n (if (= n 0) 0 (+ n (total (- n 1)))))"
COUNTDOWN = "(lambda n (if (= n 0) 0 (countdown (- n 1))))"

direct_env = {}
direct_env["total"] = evaluate(parse(TOTAL), direct_env)
direct_env["countdown"] = evaluate(parse(COUNTDOWN), direct_env)

evaluate(parse("(total 5)"), direct_env)

# %% [markdown] tags=["predict"]
# `(total 10000)` has 10,000 additions waiting, and `(countdown 10000)` has none. Which of them can
# this interpreter finish?
#
# - [ ] Both :: Our language has no recursion limit of its own. But every call in it is made by a
#   call in Python.
# - [ ] Only `countdown` :: Its call is a tail call, and so are the Python calls that run it. But
#   Python keeps a frame for a tail call too.
# - [x] Neither :: The interpreter uses Python's stack as the stack of our language, so our language
#   has the same limit.

# %%
for text in "(total 10000)", "(countdown 10000)":
    with trying():
        print(evaluate(parse(text), direct_env))

# %% [markdown]
# Our language has inherited Python's stack, because the interpreter does not say where pending work
# is kept. We know two transformations that make the pending work explicit.
#
# ## First transformation: CPS
#
# We apply the rules of lesson 05. Each value goes to `k`, and each call of `evaluate` that is not a
# tail call gets a new continuation. The functions of our language now take a continuation too.


# %%
def evaluate_k(expression, env, k):
    match expression:
        case int():
            return k(expression)
        case str():
            return k(env[expression])
        case "lambda", name, body:
            return k(lambda x, k: evaluate_k(body, env | {name: x}, k))
        case "if", test, yes, no:
            return evaluate_k(test, env, lambda v: evaluate_k(yes if v else no, env, k))
        case op, left, right:
            return evaluate_k(
                left, env, lambda a: evaluate_k(right, env, lambda b: k(OPERATORS[op](a, b)))
            )
        case function, argument:
            return evaluate_k(function, env, lambda f: evaluate_k(argument, env, lambda x: f(x, k)))


evaluate_k(parse("((lambda n (* n 2)) 5)"), {}, print)

# %% [markdown]
# Look at the end of the last case, `f(x, k)`. The function is given the same `k` that the whole
# call was given. The call itself adds nothing to the continuation. That will matter soon.
#
# ## Second transformation: defunctionalization
#
# There are six Python lambdas in `evaluate_k`. As in lesson 07, each becomes a record of its free
# variables. Five of them are continuations, and their records go in the list `k`.
#
# | Lambda | Pending work | Record |
# |:--|:--|:--|
# | `lambda v:` | `(if □ yes no)` | `("test", yes, no, env)` |
# | `lambda a:` | `(op □ right)` | `("left", op, right, env)` |
# | `lambda b:` | `(op a □)` | `("right", op, a)` |
# | `lambda f:` | `(□ argument)` | `("function", argument, env)` |
# | `lambda x:` | `(f □)` | `("argument", f)` |
#
# The sixth, `lambda x, k:`, is a function of our language. Its record is
# `("closure", name, body, env)`.
#
# The CPS code makes three kinds of call, so the machine has three kinds of state.
#
# | In CPS | State |
# |:--|:--|
# | `evaluate_k(expression, env, k)` | `("evaluate", expression, env)` |
# | `k(v)` | `("apply", v)` |
# | `f(x, k)` | `("call", f, x)` |
#
# Compare `evaluate_step` with `evaluate_k`, case by case. Wherever `evaluate_k` makes a
# continuation, `evaluate_step` pushes a record.


# %% tags=["prerequisite"]
def evaluate_step(expression, env, k):
    match expression:
        case int():
            return "apply", expression
        case str():
            return "apply", env[expression]
        case "lambda", name, body:
            return "apply", ("closure", name, body, env)
        case "if", test, yes, no:
            k.append(("test", yes, no, env))
            return "evaluate", test, env
        case op, left, right:
            k.append(("left", op, right, env))
            return "evaluate", left, env
        case function, argument:
            k.append(("function", argument, env))
            return "evaluate", function, env


# %% [markdown]
# The bodies of the five continuations move into `apply`.


# %% tags=["prerequisite"]
def apply(k, v):
    if not k:
        return Done(v)
    match k.pop():
        case "test", yes, no, env:
            return "evaluate", (yes if v else no), env
        case "left", op, right, env:
            k.append(("right", op, v))
            return "evaluate", right, env
        case "right", op, a:
            return "apply", OPERATORS[op](a, v)
        case "function", argument, env:
            k.append(("argument", v))
            return "evaluate", argument, env
        case "argument", f:
            return "call", f, v


# %% [markdown]
# The body of the sixth lambda moves into the step function. The loop is the one from lesson 07.


# %% tags=["prerequisite"]
def step(state, k):
    match state:
        case "evaluate", expression, env:
            return evaluate_step(expression, env, k)
        case "apply", v:
            return apply(k, v)
        case "call", ("closure", name, body, env), x:
            return "evaluate", body, env | {name: x}
    raise TypeError("only a function can be called")


def run_machine(step, state):
    k = []
    while type(state) is not Done:
        state = step(state, k)
    return state.value


# %% [markdown]
# We add two small helpers, one to define a function and one to run a program. Now `(total 10000)`
# finishes.

# %%
functions = {}


def define(name, text):
    functions[name] = run_machine(step, ("evaluate", parse(text), functions))


def run(step, text):
    return run_machine(step, ("evaluate", parse(text), functions))


define("total", TOTAL)
define("countdown", COUNTDOWN)
run(step, "(total 10000)")

# %% [markdown]
# ## The CEK machine
#
# We only followed the rules, but the result is a well-known **abstract machine**. It is called the
# **CEK machine**, because of its three parts:
#
# - **C**, the control: the expression that is being evaluated
# - **E**, the environment
# - **K**, the continuation (written K because C is already used)
#
# The folded cell defines `watch`, which draws those three parts at every step.


# %% tags=["hide-input"]
# Run this folded cell. It defines watch(step, text).
def write(x):
    """Return an expression or a value as the text of a program."""
    match x:
        case "closure", name, _, _:
            return next((key for key in functions if functions[key] is x), f"‹lambda {name}›")
        case "continuation" | "delimited", _:
            return f"‹{x[0]}›"
        case tuple():
            return f"({' '.join(map(write, x))})"
        case list():
            return f"[{', '.join(map(write, x))}]"
    return str(x)


def write_record(record):
    """Return a record of k as an expression with a hole."""
    match record:
        case "test", yes, no, _:
            return write(("if", "□", yes, no))
        case "left", op, right, _:
            return write((op, "□", right))
        case "right", op, a:
            return write((op, a, "□"))
        case "function", argument, _:
            return write(("□", argument))
        case "argument", f:
            return write((f, "□"))
    return write((record[0], "□"))


def draw(state, k):
    """Return a scene with the machine's control, environment and continuation."""
    env = state[2] if state[0] == "evaluate" else {}
    control = write(state[1:] if state[0] == "call" else state[1])
    variables = [f"{name} = {write(v)}" for name, v in env.items() if name not in functions]
    return Scene(
        [
            Panel("C", [state[0], control]),
            Panel("E", variables),
            Panel("K", [write_record(record) for record in k], "heap"),
        ]
    )


def watch(step, text):
    """Return a view of the first 300 steps of the program `text`."""
    scenes, sizes, k = [], [], []
    state = "evaluate", parse(text), functions
    while type(state) is not Done and len(scenes) < 300:
        scenes.append(draw(state, k))
        sizes.append(len(k))
        state = step(state, k)
    return stepper(scenes.__getitem__, len(scenes), poster=sizes.index(max(sizes)))


# %% [markdown]
# Step through a small sum. Read K from the bottom up, and you will see the pending work of lesson
# 02 again: `(+ 2 □)` waits for `(+ 1 □)`.

# %%
watch(step, "(total 2)")

# %% [markdown] tags=["predict"]
# We wrote no code to recognise a tail call. While the machine runs `(countdown 1000)`, how long
# does K get?
#
# - [x] 2 records :: A record is pushed only to evaluate a part of an expression, and it is popped
#   when that part has its value. Entering a function pushes nothing.
# - [ ] About 1,000 records, one for each call :: That is how Python's frames behave. Look for an
#   `append` in the `"call"` case.
# - [ ] About 3,000 records, one for each `if`, operator and call :: Thousands are pushed, but they
#   are not all waiting at the same time.

# %%
watch(step, "(countdown 3)")

# %% [markdown]
# K is empty each time that the body of `countdown` begins. **The CEK machine eliminates tail
# calls**, with no special code for them. A call does not need a record. Only pending work needs
# one, and a tail call leaves no pending work.
#
# ## Adding a form
#
# We can extend the language without editing the machine. A new step function handles the new form,
# and passes every other state to the old step function.
#
# `(let name value body)` makes a local variable. It means the same as
# `((lambda name body) value)`, so we evaluate that expression instead.


# %%
def step_with_let(state, k):
    match state:
        case "evaluate", ("let", name, value, body), env:
            return "evaluate", (("lambda", name, body), value), env
    return step(state, k)


run(step_with_let, "(let x (+ 1 2) (* x x))")

# %% [markdown]
# ## call/cc
#
# In lesson 04, a program could use its continuation only if it was written in CPS. Now the machine
# always has the continuation, so we can give it to programs in direct style.
#
# `(call/cc (lambda c body))` evaluates `body`, with a copy of K in the variable `c`. Calling `c`
# replaces the current K with the copy. (`k[:] = saved` replaces all the items of the list `k`.)


# %%
def step_with_call_cc(state, k):
    match state:
        case "evaluate", ("call/cc", ("lambda", name, body)), env:
            return "evaluate", body, env | {name: ("continuation", list(k))}
        case "call", ("continuation", saved), x:
            k[:] = saved
            return "apply", x
    return step_with_let(state, k)


watch(step_with_call_cc, "(+ 1 (call/cc (lambda c (* 100 (c 5)))))")

# %% [markdown]
# Step to the end. When `c` is called, `(* 100 □)` disappears from K, and the answer is 6. So far
# this is an **escape continuation**, which is like an exception.
#
# But the copy of K is an ordinary value, and it still exists after `call/cc` has returned. In the
# next program, `call/cc` returns the continuation itself.
#
# ```
# (let again (call/cc (lambda c c))
#   (if (= again 0) 100 (again 0)))
# ```

# %% [markdown] tags=["predict"]
# At first `again` is a continuation, so the program calls `(again 0)`. What happens then?
#
# - [ ] An error, since `call/cc` has already returned :: That would be true of frames, which are
#   gone once they are popped. But `again` holds a copy of the records.
# - [ ] The program ends with 0 :: That would happen if the continuation were empty. It holds the
#   rest of the `let`.
# - [x] The program ends with 100 :: `call/cc` returns a second time, with 0. The body of the `let`
#   runs again, and now `again` is 0.

# %%
watch(step_with_call_cc, "(let again (call/cc (lambda c c)) (if (= again 0) 100 (again 0)))")

# %% [markdown]
# One call of `call/cc` returned twice. A continuation that can be resumed many times is a
# **multi-shot continuation**. It was easy to make, because a list can be copied.
#
# ## shift and reset
#
# `call/cc` captures all the rest of the program, so a call of `c` never returns to its caller. It
# is often more useful to capture only a part of K. That part is a **delimited continuation**, and
# two forms provide it.
#
# - `(reset body)` pushes a marker onto K, and evaluates `body`.
# - `(shift c body)` removes the records above the newest marker, puts them in the variable `c`, and
#   evaluates `body`.
#
# Calling `c` pushes a new marker and those records *on top of* the current K. So `c` returns to its
# caller, as an ordinary function does.
#
# The last case below has a **guard**, `if ...`, so it matches only when that condition is also
# true.


# %%
def step_with_shift(state, k):
    match state:
        case "evaluate", ("reset", body), env:
            k.append(("reset",))
            return "evaluate", body, env
        case "evaluate", ("shift", name, body), env:
            captured = []
            while k and k[-1] != ("reset",):
                captured.append(k.pop())
            return "evaluate", body, env | {name: ("delimited", captured[::-1])}
        case "call", ("delimited", captured), x:
            k.extend([("reset",), *captured])
            return "apply", x
        case "apply", v if k and k[-1] == ("reset",):
            k.pop()  # a value passes through the marker unchanged
            return "apply", v
    return step_with_call_cc(state, k)


# %% [markdown] tags=["predict"]
# What is the value of `(+ 1 (reset (* 2 (shift c (c (c 5))))))`?
#
# - [ ] 11 :: That is what `call/cc` would give, since its `c` never returns. This `c` does return,
#   so the outer call of `c` happens too.
# - [x] 21 :: `c` is `(* 2 □)`, so `(c (c 5))` is 20. That is the value of the `reset`, and then 1
#   is added.
# - [ ] 23 :: That would put `(+ 1 □)` into `c`. But that record is below the marker, so it stays on
#   K.
# - [ ] 41 :: That doubles three times. But `shift` *removes* `(* 2 □)` from K, so it runs only when
#   `c` is called.

# %%
watch(step_with_shift, "(+ 1 (reset (* 2 (shift c (c (c 5))))))")

# %% [markdown]
# ## Generators
#
# A **generator** is a function that can produce a value with `yield`, pause, and be resumed later.
# With `shift`, we can write `yield` in our own language. Our `yield` captures the rest of the
# generator, and returns a pair of the value and that continuation. We need only one new operator,
# to make the pair.

# %%
OPERATORS["pair"] = lambda a, b: [a, b]
define("yield", "(lambda v (shift rest (pair v rest)))")

watch(step_with_shift, "(reset (+ (yield 1) (yield 2)))")

# %% [markdown]
# The run ends at the first `yield`. To get the next value, we call the continuation in the pair.
# `collect` does that until the result is no longer a pair. We try it on `ruler`, which yields the
# heights of the marks on a ruler: `n` in the middle, and a smaller ruler on each side.


# %%
def collect(text):
    values = []
    result = run(step_with_shift, f"(reset {text})")
    while type(result) is list:
        value, rest = result
        values.append(value)
        result = run_machine(step_with_shift, ("call", rest, 0))
    return values


define(
    "ruler",
    """(lambda n (if (= n 0) 0
         (let before (ruler (- n 1))
           (let ignored (yield n)
             (ruler (- n 1))))))""",
)
collect("(ruler 3)")

# %% [markdown]
# `ruler` is an ordinary recursive function, and `yield` is an ordinary function that it calls. A
# Python generator can pause only its own frame. Our `yield` pauses all the calls that are waiting
# above the `reset`.
#
# ## Recap
#
# - If you convert an **interpreter** to CPS and defunctionalize it, you get an **abstract
#   machine**. Ours is the **CEK machine**.
# - A call pushes no record, so the machine eliminates tail calls.
# - **call/cc** copies all of K, and its continuation can be resumed many times.
# - **`shift`** captures only the part of K above the newest **`reset`**. That **delimited
#   continuation** is a function, and generators can be built from it.

# %% [markdown]
# ## Exercises
#
# These exercises use the machine that you have just built, so run the lesson's cells first.
#
# ### 15.1 Write down K (warm-up)
#
# The machine is running `(* 2 (- (if (= 3 4) 5 6) 1))`, with the empty environment `{}`. It has
# just reached the state `("evaluate", ("=", 3, 4), {})`. Return the list `k` at that moment, with
# the oldest record first. For `(+ 7 (= 3 4))`, the list would be `[("right", "+", 7)]`.


# %% nbgrader={"grade_id": "15-records", "solution": true}
def records_by_hand():
    ### BEGIN SOLUTION
    return [("right", "*", 2), ("left", "-", 1, {}), ("test", 5, 6, {})]
    ### END SOLUTION


# %% nbgrader={"grade_id": "15-records-check", "grade": true, "points": 1}
check("15-records", records_by_hand)

# %% [markdown]
# ### 15.2 A form with a tail position
#
# Add the form `(or first second)`. It works as in Python. If the value of `first` is true, that is
# the result, and `second` is not evaluated. Otherwise the result is the value of `second`. For
# example, `run(step_with_or, "(or 0 (or 7 unknown))")` is `7`.
#
# Write `step_with_or(state, k)`, which passes other states to `step`. It must evaluate `first` only
# once. `second` is in tail position, so no record may wait for it.


# %% nbgrader={"grade_id": "15-or", "solution": true}
def step_with_or(state, k):
    ### BEGIN SOLUTION
    match state:
        case "evaluate", ("or", first, second), env:
            k.append(("or", second, env))
            return "evaluate", first, env
        case "apply", v if k and k[-1][0] == "or":
            _, second, env = k.pop()
            return ("apply", v) if v else ("evaluate", second, env)
    return step(state, k)
    ### END SOLUTION


# %% nbgrader={"grade_id": "15-or-check", "grade": true, "points": 2}
check("15-or", step_with_or)

# %% [markdown]
# ### 15.3 Both outcomes
#
# This exercise is in our tiny language. We want a function `either`, so that `(either n)` runs the
# rest of the `reset` twice: once with 0 as the value of `(either n)`, and once with `n`. The value
# of the `reset` is the sum of the two results.
#
# So `(reset (+ 10 (either 3)))` is 10 + 13, which is 23. With two calls there are four outcomes,
# and `(reset (* (either 2) (either 3)))` is 0 + 0 + 0 + 6.
#
# Make `either_text()` return the text of that function, as a string. To try it, run
# `define("either", either_text())`.


# %% nbgrader={"grade_id": "15-either", "solution": true}
def either_text():
    ### BEGIN SOLUTION
    return "(lambda n (shift c (+ (c 0) (c n))))"
    ### END SOLUTION


# %% nbgrader={"grade_id": "15-either-check", "grade": true, "points": 2}
check("15-either", either_text)

# %% [markdown]
# ### 15.4 An effect handler (harder)
#
# An **effect handler** is like an exception handler that can resume the code that raised the
# exception. Raising is called *performing an effect*. Add two forms.
#
# - `(handle body name c handler)` evaluates `body`. If `body` performs no effect, its value is the
#   value of the whole form.
# - `(perform e)` evaluates `e`. Then it removes records from K, up to and including the record of
#   the newest `handle`. It evaluates the `handler` of that form, in the environment of the
#   `handle`, with the value of `e` in the variable `name` and the removed records in the variable
#   `c`.
#
# Calling `c` with a value pushes the removed records back, and resumes `body` with that value as
# the result of `perform`. `c` can be called any number of times.
#
# | Program | Value |
# |:--|--:|
# | `(handle (+ 1 (perform 5)) x c x)` | 5 |
# | `(handle (+ 1 (perform 5)) x c (c (* x 10)))` | 51 |
# | `(handle (+ (perform 1) (perform 2)) x c (c (* x 10)))` | 30 |
#
# Write `step_with_handle(state, k)`, which passes other states to `step`. You may assume that every
# `perform` is inside a `handle`.


# %% nbgrader={"grade_id": "15-handle", "solution": true}
def step_with_handle(state, k):
    ### BEGIN SOLUTION
    match state:
        case "evaluate", ("handle", body, name, c, handler), env:
            k.append(("handle", name, c, handler, env))
            return "evaluate", body, env
        case "evaluate", ("perform", expression), env:
            k.append(("perform",))
            return "evaluate", expression, env
        case "apply", v if k and k[-1][0] == "handle":
            k.pop()
            return "apply", v
        case "apply", v if k and k[-1][0] == "perform":
            k.pop()
            removed = [k.pop()]
            while removed[-1][0] != "handle":
                removed.append(k.pop())
            _, name, c, handler, env = removed[-1]
            return "evaluate", handler, env | {name: v, c: ("delimited", removed[::-1])}
        case "call", ("delimited", removed), x:
            k.extend(removed)
            return "apply", x
    return step(state, k)
    ### END SOLUTION


# %% nbgrader={"grade_id": "15-handle-check", "grade": true, "points": 3}
check("15-handle", step_with_handle)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - John Reynolds, "Definitional Interpreters for Higher-Order Programming Languages" (1972),
#   applies these two transformations to an interpreter, and introduces defunctionalization.
# - Ager, Biernacki, Danvy and Midtgaard, "A Functional Correspondence between Evaluators and
#   Abstract Machines" (2003), derive the CEK machine and several others in this way.
# - Danvy and Filinski, "Abstracting Control" (1990), introduce `shift` and `reset`.
