# %% [markdown]
# # 14 · Recursion at work
#
# **Real code has raised a RecursionError. What should we do about it?**
#
# Real programs rarely compute B. But they do parse text, and traverse directories and documents,
# and sometimes the input is nested more deeply than anyone expected. The first half of this lesson
# diagnoses such an error, and then measures seven ways to fix one. The second half uses
# defunctionalization for other jobs, and you can skip it on a first reading. In about 25 minutes
# for each half, with 55 more for the exercises, you will learn to:
#
# - distinguish an infinite recursion from one that is only deep
# - choose between a higher recursion limit, a loop, an explicit stack, `@stacksafe` and others
# - turn functions into data that can be stored or sent
# - handle exceptions when you manage the stack yourself
# - save a traversal to a file, restart Python, and continue it

# %%
import json
import re
import sys
import traceback
from contextlib import contextmanager

from fishcps import compare, record, stacksafe
from fishcps.display import expecting, looping, paging, table
from fishcps.driver import drive
from fishcps.homework import check, hand_in, hint, progress, solution
from fishcps.trampoline import Done, trampoline

# %% [markdown]
# ## A parser overflows
#
# This calculator reads formulas such as `9-(3-2)`. Its grammar has two rules:
#
# - A *formula* is an operand. Or it is a formula, then `-`, then an operand.
# - An *operand* is a digit, or a formula in parentheses.
#
# A parser is a program that reads text by following a grammar. A **recursive-descent parser** has
# one function for each rule. Each function starts reading at the index `i`. It returns a value, and
# the index of the first character that it has not used.


# %%
def parse_formula(text, i):
    if "-" not in text[i:]:
        return parse_operand(text, i)
    left, i = parse_formula(text, i)
    right, i = parse_operand(text, i + 1)
    return left - right, i


def parse_operand(text, i):
    if text[i] != "(":
        return int(text[i]), i + 1
    result, i = parse_formula(text, i + 1)
    return result, i + 1


parse_formula("(7)", 0)

# %% [markdown]
# That is right: the value is 7, and three characters were used. Then a user types `9-3-2`, and
# sends us this traceback.


# %%
def print_traceback(fn, *args):
    try:
        fn(*args)
    except RecursionError:
        print(re.sub(r'File ".*", ', "", traceback.format_exc()))  # without the file names


print_traceback(parse_formula, "9-3-2", 0)

# %% [markdown]
# The traceback shows which line repeats, but not why. A `RecursionError` has two possible causes,
# and they need different fixes. The recursion may be **infinite**, which is a bug. Or it may be
# finite, and only too **deep** for the stack.
#
# ### Infinite, or only deep?

# %% [markdown] tags=["predict"]
# Suppose that we raise the recursion limit to a million. What does `parse_formula("9-3-2", 0)` do?
#
# - [ ] It returns 4 :: That would be true if the recursion were only deep. But five characters
#   should not need a thousand frames.
# - [ ] It returns 8, which is 9-(3-2) :: It never reaches the subtraction. Look at the arguments of
#   the call that comes before it.
# - [x] It overflows again, a little later :: `parse_formula` calls itself with the same `text` and
#   the same `i`. So the new call does the same, and no limit is high enough.

# %% [markdown]
# To find the cause, we need the arguments, and a traceback omits them. `record` keeps them. It also
# looks for a call that was made again, with equal arguments, while the first was still waiting.
# Below are those two calls.

# %%
trace = record(parse_formula, "9-3-2", 0, watch=[parse_formula, parse_operand])
first, second = trace.repeated_call
trace.calls[first], trace.calls[second]

# %% [markdown]
# `compare` makes the same check, and explains the result under the picture. We give it a small
# stack, so that we can read the frames.

# %% tags=["answer"]
compare(parse_formula, "9-3-2", 0, lanes=["naive"], controls=["step"], max_depth=12)

# %% [markdown]
# Our parser uses nothing except its arguments, so a repeated call proves that the recursion is
# infinite. The cause is the first rule, in which a formula *starts* with a formula. This is **left
# recursion**: the parser calls itself before it has read a character.
#
# The fix is to state the rule in another way. A formula is an operand, followed by any number of
# subtractions. That is a loop.


# %%
def parse_formula(text, i):
    left, i = parse_operand(text, i)
    while text[i : i + 1] == "-":
        right, i = parse_operand(text, i + 1)
        left -= right
    return left, i


parse_formula("9-3-2", 0), parse_formula("9-(3-2)", 0)

# %% [markdown]
# A month later, another `RecursionError` is reported. This time a program wrote the formula, with
# 2,000 levels of parentheses. We make the same check.

# %%
generated = "(" * 2000 + "9" + "-1)" * 2000
compare(parse_formula, generated, 0, lanes=["naive"], controls=["step"], max_depth=12)

# %% [markdown]
# No call repeats. That alone would prove nothing, since a function that never reaches its base case
# can have new arguments in every call. But `compare` continues past the limit, and here it reached
# the end of the run. So this recursion is only deep. When `compare` cannot reach the end, read the
# first and last calls that it lists, and ask whether they approach a base case.
#
# The code is right, so we would prefer not to rewrite it. The decorator `@stacksafe` keeps the
# waiting calls on the heap instead of the stack. Every function in the recursion needs it.


# %%
@stacksafe
def parse_formula(text, i):
    left, i = parse_operand(text, i)
    while text[i : i + 1] == "-":
        right, i = parse_operand(text, i + 1)
        left -= right
    return left, i


@stacksafe
def parse_operand(text, i):
    if text[i] != "(":
        return int(text[i]), i + 1
    result, i = parse_formula(text, i + 1)
    return result, i + 1


parse_formula(generated, 0)

# %% [markdown]
# **Diagnose first.** On the left-recursive parser, `@stacksafe` would only have delayed the error,
# until it had used 500 MB of memory.
#
# ## Deep JSON
#
# The decorator is one of several fixes for a deep recursion, and it is not always the best. We will
# compare them on a simpler function.
#
# Here is a thread from a web forum: a post and all the replies under it. Each post has its replies
# in `"children"`, and the number of readers who liked it in `"likes"`. The function `likes` sums
# those numbers.

# %%
thread = json.loads("""
{"by": "cod", "likes": 3, "children": [
    {"by": "eel", "likes": 1, "children": [
        {"by": "ray", "likes": 4, "children": []},
        {"by": "cod", "likes": 0, "children": []}]},
    {"by": "dab", "likes": 2, "children": []}]}
""")


def likes(post):
    total = post["likes"]
    for child in post["children"]:
        total += likes(child)
    return total


compare(likes, thread, lanes=["naive"], controls=["play", "step"], call_tree=True)

# %% [markdown]
# This is good code. The stack grows with the *depth* of the thread and not with its size, so a
# million posts are no problem if the thread is shallow. Then two users start a long discussion, in
# which each replies to the other's last reply. We build a thread of that shape, 20,000 posts deep.


# %%
def create_chain(depth, last_post):
    post = last_post
    for _ in range(depth - 1):
        post = {"by": "eel", "likes": 1, "children": [post]}
    return post


deep = create_chain(20_000, {"by": "ray", "likes": 1, "children": []})

with expecting(RecursionError):
    likes(deep)

# %% [markdown]
# If the data had a cycle, such as a post among its own replies, this recursion would be infinite.
# But this data is only deep.
#
# ### Raise the limit
#
# The **recursion limit** is only a setting, which `sys.setrecursionlimit` changes. It applies to
# the whole program, so we restore it afterward.


# %%
@contextmanager
def recursion_limit(frames):
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, frames))
    try:
        yield  # the body of the `with` runs here
    finally:
        sys.setrecursionlimit(before)


def likes_raised(post):
    with recursion_limit(25_000):
        return likes(post)


likes_raised(deep)

# %% [markdown]
# As we saw in lesson 02, this is often enough, and we did not have to change `likes`. Some time
# later, a colleague shortens its body to one line.
#
# ```python
# return post["likes"] + sum(likes(child) for child in post["children"])
# ```

# %% [markdown] tags=["predict"]
# We may raise the limit as high as we want. What does that version do on a thread 100,000 posts
# deep?
#
# - [ ] It works, just as before :: It gives the same sums. But look at what is between one call of
#   `likes` and the next.
# - [ ] It works, but needs twice as high a limit :: The generator expression does add a frame at
#   each level, but each level also calls `sum`.
# - [x] It still raises `RecursionError` :: `sum` is written in C, so each level now also uses the C
#   stack. That stack is small, and the recursion limit does not make it any larger.

# %% [markdown]
# A higher limit does not help a recursion that passes **through C code**, and it is easy to write
# one by accident. The fix here is to use the `for` loop again.
#
# | The recursion passes through | 100,000 deep, with the limit raised, on Python 3.14 and 3.15 |
# |:--|:--|
# | Plain calls of Python functions, or a list comprehension | It works. |
# | `any(...)` or `all(...)` of a generator expression | It works, because Python compiles these two as loops. |
# | `sum(...)` or `max(...)` of a generator expression, `map`, or `@cache` | `RecursionError` |
# | `json.dumps` on the deep data | `RecursionError` |
#
# Remember the last row, whichever fix you choose. `json`, `pickle`, `repr` and `==` are all
# recursive, so do not print `deep`. It is best to store very deep data without nesting, as a table
# in which each row names its parent.
#
# ### A loop
#
# A sum of integers is the same in any order. So no post has to wait for its replies, and all we
# need is a list of the posts that we still have to visit. Such a list is a **worklist**. Step
# through it below, where `‹cod›` stands for a post by cod.


# %%
def likes_loop(post):
    total, todo = 0, [post]
    while todo:
        post = todo.pop()
        total += post["likes"]
        todo += post["children"]
    return total


looping(likes_loop, thread, stack="todo", watch=["post", "total"])

# %% [markdown] tags=["predict"]
# How long does `todo` get during `likes_loop(deep)`?
#
# - [ ] 20,000 posts, one for each frame that `likes` needed :: Those frames were waiting to do an
#   addition. Here we add a post's likes when we pop it, and then we no longer need the post.
# - [x] One post :: Each post is popped before its only reply is pushed. `total` is an accumulator,
#   as in lesson 03, and nothing waits.
# - [ ] It doubles at each level :: It grows only where a post has more than one reply.

# %% [markdown]
# Here is a thread of the same shape, with four posts. Step through it, and watch the length of
# `todo`.

# %%
last_post = {"by": "ray", "likes": 1, "children": []}
looping(likes_loop, create_chain(4, last_post), stack="todo", watch=["post", "total"])

# %% [markdown]
# At any depth, the list never holds more than one post of that thread. A worklist is good for
# counting, searching and collecting. It is the only fix that removes the pending work. The others
# only store it in a different way.
#
# ### An explicit stack
#
# Often, though, a post does need the results of its replies. We might want to show the total beside
# every post, or write a closing tag after the last reply. Then we must keep what the frames kept,
# in a list of our own: an **explicit stack**.
#
# A waiting frame of `likes` holds two things, its `total` so far and its position in the `for`
# loop. An iterator can hold the position: `rest = iter(children)` makes one, and each `next(rest,
# None)` gives one more child, or `None` when there are no more. So a call becomes a push of `total`
# and `rest`, and a return becomes a pop.


# %%
def likes_stack(post):
    stack = []
    total, rest = post["likes"], iter(post["children"])
    while True:
        child = next(rest, None)
        if child is not None:  # a call
            stack.append((total, rest))
            total, rest = child["likes"], iter(child["children"])
        elif stack:  # a return
            result = total
            total, rest = stack.pop()
            total += result
        else:
            return total


looping(likes_stack, thread, stack="stack", watch=["total", "rest"])

# %% [markdown]
# ### A generator driver
#
# That works, but it no longer looks like `likes`, and with three or four recursive calls it would
# be hard to write correctly. Generators let us keep the function's structure. A **generator** is a
# call that can pause at a `yield`, keeping its variables and its position. We put `yield` in front
# of the recursive call. That pauses the function, and gives the call to a loop, the **driver**.
#
# The driver keeps the paused generators in a list. When a call ends, the driver resumes the
# generator that was waiting for it. It uses `send` to give it a result, or `throw` to raise an
# error at its `yield`. [Lesson 13](13-generators-and-await.ipynb) builds the driver step by step.
# It is the same for every function, so we have imported it, as `drive`.


# %%
def likes_gen(post):
    total = post["likes"]
    for child in post["children"]:
        total += yield likes_gen(child)
    return total


drive(likes_gen(deep))

# %% [markdown]
# `@stacksafe`, which fixed the parser, makes this change automatically. It also converts the
# one-line version with `sum`, which a higher limit could not help.


# %%
@stacksafe
def likes_safe(post):
    total = post["likes"]
    for child in post["children"]:
        total += likes_safe(child)
    return total


@stacksafe
def likes_sum(post):
    return post["likes"] + sum(likes_sum(child) for child in post["children"])


likes_safe(deep), likes_sum(deep)

# %% [markdown]
# ### A trampoline, and a machine
#
# *On a first reading, you can run the next two cells without studying them.*
#
# The last two ways come from earlier lessons. A lambda cannot continue a `for` loop, so the loop's
# variables become parameters: `i` counts the replies that are done, and `total` is their sum. While
# a reply is being counted, the trampoline of lesson 06 keeps these in a closure, `then`. Its work
# is to add the reply's result to `total`, and continue with the next reply.


# %%
def likes_bouncing(post, i, total, k):
    if i == len(post["children"]):
        return k, (post["likes"] + total,)
    then = lambda v: (likes_bouncing, (post, i + 1, total + v, k))
    return likes_bouncing, (post["children"][i], 0, 0, then)


trampoline(likes_bouncing, deep, 0, 0, Done)

# %% [markdown]
# For the machine of lesson 07, that closure becomes a record of its free variables. There is only
# one kind of record, so the work of `apply` fits into the last four lines of the step function.


# %%
def likes_step(state, k):
    post, i, total = state
    if i < len(post["children"]):
        k.append(("add", post, i, total))
        return post["children"][i], 0, 0
    v = post["likes"] + total
    if not k:
        return Done(v)
    _, post, i, total = k.pop()
    return post, i + 1, total + v


def likes_machine(post):
    k, state = [], (post, 0, 0)
    while type(state) is not Done:
        state = likes_step(state, k)
    return state.value


likes_machine(deep)

# %% [markdown]
# ## Which should I use?
#
# We have seven ways to get the same answer. Let us measure them, here on your own computer.

# %%
ways = {
    "Raise the limit": likes_raised,
    "A loop": likes_loop,
    "An explicit stack": likes_stack,
    "A generator driver": lambda post: drive(likes_gen(post)),
    "@stacksafe": likes_safe,
    "A trampoline": lambda post: trampoline(likes_bouncing, post, 0, 0, Done),
    "A machine": likes_machine,
}

# %% [markdown] tags=["predict"]
# Speed is not the only thing that matters. When plain recursion raises an error 100 levels deep,
# the traceback has all 100 frames, to show which calls led to it. Which of the other ways keeps all
# of them too?
#
# - [ ] None, since their call stacks are flat :: A traceback is not a picture of the stack. It is a
#   list of the frames that the error has passed through.
# - [x] The generator driver :: It raises the error in each paused generator in turn, and each one
#   adds its frame to the traceback. `@stacksafe` does the same, but keeps only the first ten and
#   the last ten.
# - [ ] The trampoline :: The error leaves the loop at once. The waiting closures are never called,
#   so they add no frames.

# %% [markdown]
# The folded cell below makes a table with these columns. Open it if you would like to see how.
#
# - **Time**, for 20,000 posts: in the deep thread, and in a shallow one with four replies to a
#   post.
# - **Memory**, for each level of depth, at the moment when the most work is pending.
# - **Frames in the traceback**, after an error 100 levels deep.
# - **Saved by**: whether `json` or `pickle` can save one piece of the pending work, for the small
#   thread.

# %% tags=["hide-input"]
# Run this folded cell to measure the seven ways.
import gc
import pickle
import timeit
import tracemalloc
from collections import defaultdict
from contextlib import suppress

posts = [{"by": "cod", "likes": 1, "children": []} for _ in range(20_000)]
for number in range(1, 20_000):
    posts[(number - 1) // 4]["children"].append(posts[number])
shallow = posts[0]


def measure_milliseconds(way, post):
    """Return the best time of five runs of `way` on `post`."""
    assert way(post) == 20_000
    return f"{1000 * min(timeit.repeat(lambda: way(post), number=1, repeat=5)):.1f}"


def measure_bytes_per_level(way, depth=2_000):
    """The last post has no likes, so reading them calls `sample_memory` at the deepest point."""
    samples = []

    def sample_memory():
        heap, _ = tracemalloc.get_traced_memory()
        # tracemalloc does not see the call stack. getsizeof overstates a frame a little.
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
        samples.append(heap + sum(map(sys.getsizeof, frames)))
        return 0

    for levels in (depth, 2 * depth):  # the difference omits what does not grow
        post = create_chain(levels, defaultdict(sample_memory, children=[]))
        gc.collect()  # so that no object is reused from an earlier run, unseen
        tracemalloc.start()
        way(post)
        tracemalloc.stop()
    return round(max(0, samples[1] - samples[0]) / depth / 10) * 10


def count_traceback_frames(way):
    try:
        way(create_chain(100, {"by": "a post with no likes", "children": []}))
    except KeyError as error:
        return len({frame for frame, _ in traceback.walk_tb(error.__traceback__)})


def find_serializer(piece):
    for module in (json, pickle):
        with suppress(TypeError, AttributeError, pickle.PicklingError):
            module.dumps(piece)
            return module.__name__
    return "✗"


pieces = [
    sys._getframe(),  # a frame
    thread,  # a post on the worklist
    (3, iter(thread["children"])),  # a total and an iterator
    likes_gen(thread),  # a generator
    likes_gen(thread),  # a generator again
    lambda v: v,  # a closure
    ("add", thread, 0, 0),  # a record
]
rows = []
for (name, way), piece in zip(ways.items(), pieces, strict=True):
    times = measure_milliseconds(way, deep), measure_milliseconds(way, shallow)
    costs = *times, measure_bytes_per_level(way), count_traceback_frames(way)
    rows.append((name, *costs, find_serializer(piece)))
table(["", "deep, ms", "shallow, ms", "bytes per level", "frames in traceback", "saved by"], rows)

# %% [markdown]
# Your numbers will differ from ours, but the pattern should be similar.
#
# - **The plain loop is best** on the deep thread, in time and in memory, if you can use it. But its
#   worklist grows with the *width* of a thread. For one post with 20,000 replies it takes 160 kB,
#   while the recursion needs only two frames.
# - **A higher limit is the fastest way to keep the recursion.** On shallow data it is about as fast
#   as the loop. It keeps the traceback, and it changes no code.
# - **`@stacksafe` needs the least rewriting when the depth has no bound, but it is not fast.** On
#   shallow data it takes several times as long as plain recursion, like the driver and the
#   trampoline. None of these three saves memory. With `sum(...)` instead of the `for` loop,
#   `@stacksafe` takes at least twice as long again.
#
# Even so, all seven take only milliseconds. If your function does a lot of work at each step, you
# will not notice the difference, so choose by what the code has to do.
#
# | Use | When | But |
# |:--|:--|:--|
# | **A loop** | Nothing waits for the result of a call. | Many recursions do need their results. |
# | **A raised limit** | The program is your own, you know how deep the data can be, and the calls are plain Python. | It affects the whole program, and does not help recursion through C. |
# | **An explicit stack** | You are writing a library, or the depth has no bound, and there are only one or two recursive calls. | The code loses its structure, and the traceback no longer shows the callers. |
# | **`@stacksafe`** | The depth has no bound, and there are many calls, nested loops, `try` or `yield`. | It is slower, and cannot be saved. It needs this package, and the function's source. |
# | **A generator driver** | The same, in a program that cannot depend on this package. | You write each `yield`, and each comprehension as a loop. |
# | **A trampoline** | The calls are tail calls already, or you need a continuation that can be resumed twice. | Any other recursion must be converted to CPS first. |
# | **A machine** | The work must be paused, inspected, saved or sent elsewhere. | It needs the most code. To save it, put the ids of posts in the records, since `json` overflows on a deeply nested post. |
#
# That completes our answer to the `RecursionError`. The rest of the lesson is about the last row:
# what we gain when a program's next steps are data.
#
# *On a first reading, you can skip the next three sections, and continue at [The
# recipe](#The-recipe). Exercises 14.2 and 14.4 need them.*
#
# ## Filters as data
#
# Defunctionalization is not only for continuations. Suppose that readers of the forum can search
# it, and we build each search from small closures.


# %%
def by(name):
    return lambda post: post["by"] == name


def liked(least):
    return lambda post: post["likes"] >= least


def both(first, second):
    return lambda post: first(post) and second(post)


search = both(by("cod"), liked(2))
other_search = both(by("eel"), liked(5))
search(thread), other_search(thread)

# %% [markdown]
# Then somebody asks for a "Save this search" button.

# %%
with expecting(TypeError):
    json.dumps(search)

# %% [markdown] tags=["predict"]
# We will replace the closures with records. How many kinds of record do we need?
#
# - [x] Three :: One for each `lambda` in the source. A record holds that lambda's free variables,
#   the ones that it takes from outside.
# - [ ] Six :: Our two searches are six closures, so they will be six records. But some of them run
#   the same code.
# - [ ] There is no limit, since searches can be nested :: A record can hold other records, just as
#   the closure of `both` holds other closures.

# %% [markdown]
# The method is the same as in lesson 07. Each lambda becomes a record, and its body becomes a case
# of one function, which we called `apply` there. The records are lists this time, since JSON has no
# tuples.


# %%
def matches(search, post):
    match search:
        case "by", name:
            return post["by"] == name
        case "liked", least:
            return post["likes"] >= least
        case "both", first, second:
            return matches(first, post) and matches(second, post)
    raise ValueError(f"not a search: {search}")


saved = json.dumps(["both", ["by", "cod"], ["liked", 2]])
search = json.loads(saved)

table(
    ["by", "likes", f"matches `{saved}`"],
    [(post["by"], post["likes"], matches(search, post)) for post in [thread, *thread["children"]]],
)

# %% [markdown]
# A search can now go into a database or a URL. It can also be given a second meaning, by a second
# function with the same cases: for example, one that translates it into English or into SQL. The
# cost is that the kinds of search are fixed. Anyone could write a new closure, but a new kind of
# record needs a new case in each of those functions.
#
# You have probably done this without knowing its name. A job on a queue, such as
# `{"task": "resize", "width": 200}`, is a defunctionalized closure, and the program that runs the
# jobs is its `apply`.
#
# ## Exceptions
#
# If we manage the stack ourselves, we must also manage exceptions. To see how they work, here is a
# very small spreadsheet. A formula is a number, or `("/", a, b)`, or `("try", a, b)`, which means
# "a, but if that divides by zero, then b".


# %%
def value(formula):
    match formula:
        case "/", a, b:
            return value(a) / value(b)
        case "try", a, b:
            try:
                return value(a)
            except ZeroDivisionError:
                return value(b)
    return formula


formula = ("/", 12, ("try", ("/", ("/", 1, 0), 5), 4))  # 12 / (1 / 0 / 5, or else 4)
value(formula)

# %% [markdown]
# A call can end in two ways, by returning or by raising, and a different "rest of the program"
# follows each. So in CPS it takes **two continuations**. `ok` is our usual `k`, and `fail` stands
# for the nearest handler, the code that runs after an error. To raise an error, we call `fail`, as
# the division does when `y` is 0.
#
# Only `"try"` makes a new `fail`. It evaluates `a` with a handler that says "evaluate `b` instead".
# `a` and `b` are given the same `ok`, since the program continues in the same way after either of
# them.


# %%
def value_k(formula, ok, fail):
    match formula:
        case "/", a, b:

            def after_a(x):
                return value_k(b, lambda y: ok(x / y) if y else fail(), fail)

            return value_k(a, after_a, fail)
        case "try", a, b:
            return value_k(a, ok, lambda: value_k(b, ok, fail))
    return ok(formula)


uncaught = lambda: "#DIV/0!"  # the last handler, for an error that no "try" catches
value_k(formula, lambda v: v, uncaught), value_k(("/", 1, 0), lambda v: v, uncaught)

# %% [markdown]
# Now we defunctionalize. `value_k` makes three kinds of closure, so there are three kinds of
# record.
#
# | Closure | Record | Its work |
# |:--|:--|:--|
# | `after_a` | `("then", b)` | Keep the number that arrives, and evaluate `b`. |
# | `lambda y: ...` | `("divide", x)` | Divide `x` by the number that arrives. |
# | `lambda: value_k(b, ...)` | `("catch", b)` | After an error, evaluate `b`. |
#
# A handler always belongs to some point in the pending work, so one list can hold both
# continuations. `try` pushes a **catch record**, which marks that point. To raise an error, we pop
# records until we reach a catch record. This is called **unwinding** the stack.
#
# The machine's state, `now`, is either the formula to evaluate next, or a number to give to the
# newest record.


# %%
def unwind(k):
    while k:
        match k.pop():
            case "catch", b:
                return b
    raise ZeroDivisionError("nothing caught it")


def value_machine(now):
    k = []
    while k or isinstance(now, tuple):
        match now:
            case "/", a, b:
                k.append(("then", b))
                now = a
            case "try", a, b:
                k.append(("catch", b))
                now = a
            case v:  # a number
                match k.pop():
                    case "then", b:
                        k.append(("divide", v))
                        now = b
                    case "divide", x:
                        now = x / v if v else unwind(k)
    return now


looping(value_machine, formula, stack="k", watch=["now"])

# %% [markdown]
# Step forward to the division by zero. The record `('then', 5)` is discarded, and its work is never
# done. But `('divide', 12)` is below the catch record, so it remains, and receives the 4.

# %% [markdown] tags=["predict"]
# In `("try", 6, 4)` there is no error, and the 6 arrives with `("catch", 4)` on top of `k`. What
# does the machine do with that record?
#
# - [ ] It evaluates the 4 :: Only `unwind` does that. A handler does not run when there is no
#   error.
# - [ ] It leaves the record on `k`, for later errors :: Then an error *after* the `try` would be
#   caught by a handler that is no longer active.
# - [x] It pops the record, and the 6 continues unchanged :: The record is popped and matches
#   neither case. That is how the machine leaves a `try` block.

# %%
looping(value_machine, ("/", ("try", 6, 4), 2), stack="k", watch=["now"])

# %% [markdown]
# The catch record is popped, and nothing is done with it. So a handler is active exactly while its
# record is on the stack.
#
# ## A traversal that survives a restart
#
# The forum keeps its users in a binary search tree. Each name has a left child, for the names that
# come before it, and a right child, for those that come after.
#
# ```
#               ling
#            /        \
#         dab          ray
#        /   \        /   \
#     carp   hake   pike  sole
#     /  \    /
#  bass  cod eel
# ```
#
# We store the tree without nesting, as a database would: each name is a key, and its value names
# its two children. To list the names alphabetically, we use an **in-order traversal**: the left
# side, then the name, then the right side.

# %%
users = {
    "ling": ["dab", "ray"],
    "dab": ["carp", "hake"],
    "carp": ["bass", "cod"],
    "hake": ["eel", None],
    "ray": ["pike", "sole"],
    **{leaf: [None, None] for leaf in ["bass", "cod", "eel", "pike", "sole"]},
}


def visit(tree, name):
    if name is not None:
        visit(tree, tree[name][0])
        print(name, end=" ")
        return visit(tree, tree[name][1])


visit(users, "ling")

# %% [markdown]
# We want to send these names one page at a time, and the request for the next page may come
# tomorrow, after the server has been restarted. A generator could pause between pages, but we have
# seen that it cannot be saved. We need the pending work as data.

# %% [markdown] tags=["predict"]
# `visit` calls itself twice. What must an explicit stack hold for it?
#
# - [ ] Two kinds of record, one for each call :: The second call is a tail call, so nothing waits
#   for it.
# - [ ] Every name that has been printed so far :: That work is finished. A continuation holds only
#   what remains to be done.
# - [x] One name for each left call that is in progress :: What waits for the left call is "print
#   `name`, then visit its right side". With only one kind of record, we need no tag.

# %% [markdown]
# Only the left call has work waiting for it, and one name is enough to describe that work. So going
# left pushes a name. When there is no name further left, we pop a name, add it to the result, and
# go to its right child. Here is that loop, on the part of the tree under `"dab"`.


# %%
def visit_loop(tree, name):
    stack, seen = [], []
    while stack or name is not None:
        if name is not None:
            stack.append(name)
            name = tree[name][0]
        else:
            name = stack.pop()
            seen.append(name)
            name = tree[name][1]
    return seen


looping(visit_loop, users, "dab", stack="stack", watch=["name", "seen"])

# %% [markdown]
# Textbooks often give this loop with no explanation, but we have derived it. Its whole state is
# `stack` and `name`. Let us move those two into a dictionary, the **cursor**, where `name` is kept
# under `"next"`.
#
# `advance` runs the loop until it has one name to give. It goes left as far as it can, pops a name,
# stores its right child as `"next"`, and returns the name. The next call continues from there. So
# the loop has become an **iterator**, and `advance` is its `next`.


# %%
def advance(tree, cursor):
    while cursor["next"] is not None:
        cursor["stack"].append(cursor["next"])
        cursor["next"] = tree[cursor["next"]][0]
    if not cursor["stack"]:
        return None
    name = cursor["stack"].pop()
    cursor["next"] = tree[name][1]
    return name


paging(advance, users, {"next": "ling", "stack": []})

# %% [markdown]
# The cursor holds only names, and its stack is never longer than the depth of the tree. So we can
# send the first page, and write the cursor to a file. We save the tree with it, since we have no
# database.

# %%
cursor = {"next": "ling", "stack": []}
print("page:", [advance(users, cursor) for _ in range(4)])

with open("14-bookmark.json", "w") as file:
    json.dump({"tree": users, "cursor": cursor}, file)

cursor

# %% [markdown]
# **Now restart Python.** Choose *Kernel ▸ Restart Kernel…* from the menu, and confirm. Every
# variable and every function will be gone. Then continue with the cell below, and do not run any of
# those above. It imports what the rest of the lesson needs, and tells you whether the restart
# worked.

# %% tags=["live-only"]
import json

from fishcps.homework import check, hand_in, hint, progress, solution

print("This is still the old kernel." if "cursor" in globals() else "A new kernel, with no cursor.")

# %% [markdown]
# The next cell is the program that runs tomorrow. It has the same code for `advance`, and all that
# it knows about the traversal comes from the file. Run it several times.


# %%
def advance(tree, cursor):
    while cursor["next"] is not None:
        cursor["stack"].append(cursor["next"])
        cursor["next"] = tree[cursor["next"]][0]
    if not cursor["stack"]:
        return None
    name = cursor["stack"].pop()
    cursor["next"] = tree[name][1]
    return name


with open("14-bookmark.json") as file:
    bookmark = json.load(file)

page = [advance(bookmark["tree"], bookmark["cursor"]) for _ in range(4)]
print("page:", [name for name in page if name is not None] or "no more names")

with open("14-bookmark.json", "w") as file:
    json.dump(bookmark, file)

# %% [markdown]
# It continued from the fifth name, without visiting the first four again. A recursion that began in
# one run of Python has been finished by another.
#
# A saved cursor is a file format, and needs the same care as any other format. It is valid only for
# the tree that it came from, and only for code that reads its records in the same way. Where the
# keys are in order, as here, there is also a simpler way to save the position: keep the last name,
# and search for the one after it. The stack works for any traversal, sorted or not.
#
# ## The recipe
#
# **When you get a RecursionError**, use the first of these steps that applies.
#
# 1. **Look for a bug.** Run it with `record` or `compare`. Does a call repeat? Does it fail to
#    reach a base case? Does the data have a cycle? If so, fix that.
# 2. **If nothing waits** for the recursive calls, write a loop, with a worklist if there are
#    several calls.
# 3. **If the work must be saved or inspected**, make a machine.
# 4. **If the program is yours and the depth has a bound**, raise the limit, and restore it
#    afterward. Check that the recursion does not pass through C code.
# 5. **Otherwise move the stack to the heap.** Put `@stacksafe` on every function in the recursion.
#    If that is too slow, or you cannot use this package, write an explicit stack or use a driver.
#
# **To turn a recursion into an explicit stack or a machine:**
#
# | In the recursion | In the loop |
# |:--|:--|
# | The parameters | The state |
# | A tail call | Change the state, and push nothing. |
# | Any other call | Push a record, and change the state. Each such call has its own tag. |
# | The variables that are read after that call | The fields of its record |
# | A `for` loop around the call | One more field: an iterator, or an index if it is to be saved |
# | `return v` | Pop a record, and do its work with `v`. If no record is left, `v` is the answer. |
# | `try`, and `raise` | `try` pushes a catch record, and `raise` pops until it finds one. |
#
# Keep the recursive version in your tests. Compare the two on many small inputs, and try the new
# one on an input that is very deep.
#
# ## Recap
#
# - Diagnose first. A call that repeats while it is still waiting suggests an **infinite**
#   recursion, and no technique fixes that.
# - A **worklist** or a raised **recursion limit** is often enough, and both are fast.
# - An **explicit stack**, a **generator driver** or **`@stacksafe`** works at any depth, with no
#   global setting.
# - Any fixed set of lambdas can become records and one function that interprets them.
# - An exception handler is a second continuation, or a **catch record** on the stack.
# - A **cursor** is a defunctionalized continuation. It is data, so it can be kept after its program
#   ends.

# %% [markdown]
# ## Exercises
#
# ### 14.1 Fix the outline (warm-up)
#
# `outline` lists the posts of a thread in reading order, each with its depth, so that a page can
# indent it.
#
# ```python
# def outline(post, depth=0):
#     lines = [(depth, post["by"])]
#     for child in post["children"]:
#         lines += outline(child, depth + 1)
#     return lines
# ```
#
# For the thread in the next cell, it gives `[(0, "cod"), (1, "eel"), (2, "ray"), (1, "dab")]`.

# %%
chat = {
    "by": "cod",
    "children": [
        {"by": "eel", "children": [{"by": "ray", "children": []}]},
        {"by": "dab", "children": []},
    ],
}

# %% [markdown]
# In the cell below, a colleague has replaced the recursion with a worklist. The new version never
# overflows, but it has two faults, which `outline(chat)` will show you. Fix it, so that it gives
# what the original gives, for threads up to 20,000 deep. It must not change the thread.


# %% nbgrader={"grade_id": "14-outline", "solution": true}
def outline(post):
    ### BEGIN SOLUTION
    lines, todo = [], [(0, post)]
    while todo:
        depth, post = todo.pop()
        lines.append((depth, post["by"]))
        todo += [(depth + 1, child) for child in reversed(post["children"])]
    return lines
    ### END SOLUTION
    ### BEGIN BROKEN
    # lines, todo, depth = [], [post], 0
    # while todo:
    #     post = todo.pop()
    #     lines.append((depth, post["by"]))
    #     depth += 1
    #     todo += post["children"]
    # return lines
    ### END BROKEN


# %% nbgrader={"grade_id": "14-outline-check", "grade": true, "points": 1}
check("14-outline", outline)

# %% [markdown]
# ### 14.2 Undo, tomorrow
#
# This editor changes a list of lines, and returns a closure that undoes the change. Its users would
# like Undo to work even after they have closed the program and opened it again.
#
# ```python
# def edit(lines, action, i, text=None):
#     if action == "insert":
#         lines.insert(i, text)
#         return lambda: lines.pop(i)
#     if action == "delete":
#         old = lines.pop(i)
#         return lambda: lines.insert(i, old)
#     if action == "replace":
#         old, lines[i] = lines[i], text
#         return lambda: edit(lines, "replace", i, old)
# ```
#
# Defunctionalize it. Your `edit` makes the same change and returns a record, and `undo(lines,
# record)` does what the closure did. For example, if `lines` is `["cod", "eel"]`, then `record =
# edit(lines, "delete", 0)` leaves `["eel"]`, and `undo(lines, record)` restores `"cod"`.
#
# The check makes several edits, passes the lines and the records through JSON, and then undoes the
# edits, newest first. A record must stay small, so it cannot hold a copy of all the lines.


# %% nbgrader={"grade_id": "14-undo", "solution": true}
def edit(lines, action, i, text=None):
    ### BEGIN SOLUTION
    if action == "insert":
        lines.insert(i, text)
        return ["delete", i]
    if action == "delete":
        return ["insert", i, lines.pop(i)]
    old, lines[i] = lines[i], text
    return ["replace", i, old]
    ### END SOLUTION


def undo(lines, record):
    ### BEGIN SOLUTION
    edit(lines, *record)  # each record is itself an edit, so `edit` can serve as `apply`
    ### END SOLUTION


# %% nbgrader={"grade_id": "14-undo-check", "grade": true, "points": 2}
check("14-undo", edit, undo)

# %% [markdown]
# ### 14.3 What to install first
#
# `needs` is a dictionary that maps each package to a list of the packages that it needs. Several
# packages may need the same one, but there are no cycles. This function lists what to install, so
# that each package appears once, after all the packages that it needs. That is called a topological
# sort.
#
# ```python
# def install_order(needs, package):
#     order, seen = [], set()
#
#     def visit(name):
#         if name not in seen:
#             seen.add(name)
#             for other in needs[name]:
#                 visit(other)
#             order.append(name)
#
#     visit(package)
#     return order
# ```
#
# Write it with an explicit stack, so that it gives exactly the same list, and handles a chain of
# 20,000 packages. For example, `install_order({"app": ["web", "log"], "web": ["log"], "log": []},
# "app")` is `["log", "web", "app"]`.


# %% nbgrader={"grade_id": "14-install", "solution": true}
def install_order(needs, package):
    ### BEGIN SOLUTION
    order, seen, stack = [], set(), [("visit", package)]
    while stack:
        match stack.pop():
            case "visit", name if name not in seen:
                seen.add(name)
                stack.append(("finish", name))  # the work that waits for the loop
                stack += [("visit", other) for other in reversed(needs[name])]
            case "finish", name:
                order.append(name)
    return order
    ### END SOLUTION


# %% nbgrader={"grade_id": "14-install-check", "grade": true, "points": 2}
check("14-install", install_order)

# %% [markdown]
# ### 14.4 One move a day (harder)
#
# In the legend of the Towers of Hanoi, monks are moving a pile of 64 discs from one peg to another.
# This prints their moves, but there are 2⁶⁴ − 1 of them, and no computer will run for that long.
#
# ```python
# def hanoi(n, start, goal, spare):
#     if n > 0:
#         hanoi(n - 1, start, spare, goal)
#         print(start + goal)
#         hanoi(n - 1, spare, goal, start)
# ```
#
# Write a cursor for this recursion. `first_cursor(n)` returns one for `hanoi(n, "A", "C", "B")`, as
# a list or a dictionary. `next_move(cursor)` changes the cursor in place and returns the next move,
# or `None` when there are no more. With two discs, the moves are `"AB"`, `"AC"` and `"BC"`.
#
# The check passes the cursor through JSON before every move, and asks for the first few hundred
# moves of the 64 discs.


# %% nbgrader={"grade_id": "14-hanoi", "solution": true}
def first_cursor(n):
    ### BEGIN SOLUTION
    return {"call": [n, "A", "C", "B"], "stack": []}
    ### END SOLUTION


def next_move(cursor):
    ### BEGIN SOLUTION
    n, start, goal, spare = cursor["call"]
    while n > 0:  # the first call: push the work that waits for it
        cursor["stack"].append([n, start, goal, spare])
        n, goal, spare = n - 1, spare, goal
    if not cursor["stack"]:
        return None
    n, start, goal, spare = cursor["stack"].pop()
    cursor["call"] = [n - 1, spare, goal, start]  # nothing waits for the second call
    return start + goal
    ### END SOLUTION


# %% nbgrader={"grade_id": "14-hanoi-check", "grade": true, "points": 3}
check("14-hanoi", first_cursor, next_move)

# %% [markdown]
# ### 14.5 Diagnose a parser
#
# This parser counts the atoms in a chemical formula. A *group* is a sequence of parts. A *part* is
# a capital letter or a group in parentheses, and may be followed by one digit, which multiplies its
# count. So `count_atoms("H2O")` should be 3, and `count_atoms("C(CH3)4")` should be 17.
#
# Users report a `RecursionError` on `"C(CH3)4"`, and on a generated formula with 20,000 levels of
# parentheses. The two errors have different causes. Diagnose each one, with a call such as
# `compare(count_atoms, "C(CH3)4")`, and fix both. You may assume that the formula is valid.

# %%
from fishcps import compare, record, stacksafe


# %% nbgrader={"grade_id": "14-parser", "solution": true}
def count_atoms(text):
    return parse_group(text, 0)[0]


### BEGIN SOLUTION
@stacksafe
def parse_group(text, i):
    total = 0
    while text[i : i + 1] not in ("", ")"):
        count, i = parse_part(text, i)
        total += count
    return total, i


@stacksafe
def parse_part(text, i):
    count = 1
    if text[i] == "(":
        count, i = parse_group(text, i + 1)
    i += 1  # skip the letter, or the ")"
    if text[i : i + 1].isdigit():
        return count * int(text[i]), i + 1
    return count, i


### END SOLUTION
### BEGIN BROKEN
# def parse_group(text, i):
#     total = 0
#     while text[i : i + 1] not in ("", ")"):
#         count, i = parse_part(text, i)
#         total += count
#     return total, i
#
#
# def parse_part(text, i):
#     count = 1
#     if text[i] == "(":
#         count, i = parse_group(text, i)
#     i += 1  # skip the letter, or the ")"
#     if text[i : i + 1].isdigit():
#         return count * int(text[i]), i + 1
#     return count, i
### END BROKEN


# %% nbgrader={"grade_id": "14-parser-check", "grade": true, "points": 2}
check("14-parser", count_atoms)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - James Koppel, [The Best Refactoring You've Never Heard
#   Of](https://www.pathsensitive.com/2019/07/the-best-refactoring-youve-never-heard.html) (2019), a
#   talk on defunctionalization for working programmers. It too uses filters and an in-order
#   traversal as its examples.
# - [What's New in Python 3.11](https://docs.python.org/3/whatsnew/3.11.html), under "Inlined Python
#   function calls", on why plain calls no longer use the C stack.
# - [Lesson 12](12-your-own-function.ipynb) has `derive`, which writes the trampoline and the
#   machine for you.
