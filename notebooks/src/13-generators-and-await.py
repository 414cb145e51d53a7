# %% [markdown]
# # 13 · Generators and await
#
# **How are `yield` and `await` related to continuations?**
#
# To keep the rest of a computation, we have had to rewrite our functions and put that rest in a
# lambda. But Python has two keywords that pause a function and let it continue later. In this
# lesson we see what a paused function keeps, and how to use it. In about 35 minutes, with 40 more
# for the exercises, you will learn to:
#
# - see a paused generator as a continuation, and say how it differs from a closure
# - make a recursion stack-safe without changing its structure, by hand and with `@stacksafe`
# - turn a trampoline into a scheduler that runs several tasks in turn
# - write a small event loop, and run both callbacks and `async def` on it

# %%
import asyncio
import types
from collections import deque

from fishcps import lanes, record, stacksafe
from fishcps.display import driving, expecting, expecting_warnings, show, side_by_side, turns
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## A function that pauses
#
# In lesson 04, `price` needed a number that it did not have yet. It wrapped the rest of its work in
# a lambda, and we called that lambda when the number arrived. Here is the same idea with `yield`.


# %%
def price(count):
    each = yield "How much is one fish?"
    return f"{count} fish at {each} each come to {count * each}"


order = price(3)
order.send(None)

# %% [markdown]
# A function with `yield` in it is a **generator function**. Calling it runs none of its body. It
# only makes a **generator**: an object that holds the function's frame, ready to start.
#
# `send(None)` starts it, as `next(order)` would. It runs until it reaches the `yield`, gives us the
# question, and pauses. Its frame has left the call stack, but the generator keeps it, with all its
# variables. We can read them.

# %%
order.gi_frame.f_locals

# %% [markdown]
# You may know `yield` only as a way to give values to a `for` loop. But it is an expression, so it
# can also receive a value. The paused frame is waiting at `each = □`, and `send` fills the hole.
#
# When a generator reaches `return`, Python raises `StopIteration`, with the result in its `value`.
# This helper sends a value and catches that result.


# %%
def finish(generator, value):
    try:
        generator.send(value)
    except StopIteration as stop:
        return stop.value


finish(order, 20)

# %% [markdown]
# So a paused generator is the rest of a function, waiting for one value. That is a continuation,
# and `order.send(20)` is how we write `k(20)`.

# %% [markdown] tags=["predict"]
# We have sent 20 to `order`. What does `finish(order, 25)` give now?
#
# - [ ] `'3 fish at 25 each come to 75'` :: A closure would give that, since each call of it makes a
#   new frame. A generator has only one frame, and that frame ran to its end when we sent 20.
# - [ ] `'3 fish at 20 each come to 60'` :: The result was delivered once, in the `StopIteration`.
#   The generator does not remember it.
# - [x] `None` :: The generator has run to its end, and it cannot return to an earlier point. Now it
#   only raises `StopIteration` with no value.

# %%
print(finish(order, 25))

# %% [markdown]
# A generator is a **one-shot continuation**: each pause can be resumed only once. It also holds
# only one frame, so it is only the rest of its own function. Our `k` was the rest of the whole
# program. So for a recursion, we will need one generator for each call that waits.
#
# ## Recursion on a driver
#
# Here is the sum from lesson 02, with one word added. `total_gen(n - 1)` runs nothing, since it
# only makes a generator. So the `yield` says: "here is a call that I need. Please run it, and send
# me its result."


# %%
def total_gen(n):
    if n == 0:
        return 0
    return n + (yield total_gen(n - 1))


# %% [markdown]
# The loop that answers such requests is called a **driver**. It keeps the paused generators in a
# list, and always resumes the newest. If that generator yields a call, which is a new generator,
# the driver pushes the call. If it returns, the driver pops it, and sends its result to the
# generator below.


# %%
def drive(generator):
    paused, value = [generator], None
    while paused:
        try:
            call = paused[-1].send(value)  # run the newest to its next `yield`
            paused.append(call)
            value = None  # a new generator must be started with None
        except StopIteration as stop:  # it returned
            paused.pop()
            value = stop.value
    return value


drive(total_gen(3))

# %% [markdown] tags=["predict"]
# While `drive(total_gen(3))` runs, what is the greatest number of `total_gen` frames on the *call
# stack* at one time?
#
# - [x] One :: A generator's frame is on the call stack only while it runs, and the driver runs one
#   at a time. The others are paused in the list.
# - [ ] Two, the caller and the one that it calls :: The caller makes the new generator, but does
#   not run it. It has paused, and left the stack, before the driver starts the new one.
# - [ ] Four, one for each of 3, 2, 1 and 0 :: Four frames do exist at the deepest point, but three
#   of them are in the list.

# %%
driving(drive, total_gen(3))

# %% [markdown]
# Step to the end. The pile of paused generators grows and shrinks just as the call stack did in
# lesson 02. But this pile is an ordinary list on the heap, so the recursion limit does not apply.

# %%
drive(total_gen(100_000))

# %% [markdown]
# The driver is a trampoline: control returns to a loop before each call, and the loop makes the
# call. But this time we did not convert to CPS first. Python made each continuation for us, at the
# `yield`.
#
# ## Loops and try
#
# Generators are most useful where CPS is most difficult. A call inside a `for` loop needs a
# continuation that holds the rest of the loop, and a call inside `try` needs one that remembers the
# handler, the `except` block. A paused frame holds both already.
#
# This function sums a nested list of strings. It should ignore a string that is not a number.


# %%
def add_up(nest):
    if isinstance(nest, str):
        return int(nest)
    total = 0
    for item in nest:
        try:
            total += yield add_up(item)
        except ValueError:
            pass
    return total


drive(add_up(["1", ["2", "3"]]))

# %% [markdown] tags=["predict"]
# `int("fish")` raises `ValueError`. What does `drive(add_up(["1", ["fish", "3"]]))` do?
#
# - [ ] It returns 4 :: That is what plain recursion would do. But an exception travels down the
#   call stack, and the generator with the `try` is not on it.
# - [x] It raises `ValueError` :: The frame under `add_up("fish")` is the driver's, so the exception
#   goes there. Our driver does not catch it, and the paused generators never receive it.
# - [ ] It returns 1 :: For that, the outermost call would have to catch the error. But it is paused
#   too, so it is not on the call stack.

# %%
with expecting(ValueError):
    drive(add_up(["1", ["fish", "3"]]))

# %% [markdown]
# The driver now does the stack's job, so it must deliver errors as well as results. A generator has
# a second method for this. `throw(error)` resumes it by raising the error at the `yield` where it
# paused.
#
# Here is the finished driver. When `failed` is true, `value` is an error and not a result, so the
# next generator is resumed with `throw` instead of `send`.


# %%
def drive(generator):
    paused, value, failed = [generator], None, False
    while paused:
        resume = paused[-1].throw if failed else paused[-1].send
        try:
            paused.append(resume(value))  # it made a call
            value, failed = None, False
        except StopIteration as stop:  # it returned
            paused.pop()
            value, failed = stop.value, False
        except Exception as error:  # it raised
            paused.pop()
            value, failed = error, True
    if failed:
        raise value
    return value


drive(add_up(["1", ["fish", "3"]]))

# %% [markdown]
# Step forward until `add_up('fish')` fails, and see how the driver passes the error to its caller
# with `throw`. Notice that each paused generator keeps its own `total`, and its own position in the
# loop.

# %%
driving(drive, add_up(["1", ["fish", "3"]]))

# %% [markdown]
# This is the whole technique: **put `yield` in front of each recursive call, and run the outermost
# call with `drive`.** There are two rules of syntax. Inside a larger expression, the `yield` needs
# parentheses. And Python does not allow it in a comprehension or a generator expression, so write
# those as `for` loops.
#
# The driver is the same for every function. To use it outside this lesson, write `from
# fishcps.driver import drive`.
#
# ## B in a lane
#
# *On a first reading, you can skip this section.*
#
# Let us try it on B. All three calls get a `yield`, the tail calls too.


# %%
def B_gen(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return (yield B_gen(m - 1, 1))
    return (yield B_gen(m - 1, (yield B_gen(m, n - 1))))


drive(B_gen(3, 3))

# %% [markdown] tags=["predict"]
# At its deepest, naive B(3, 3) has one running frame and 62 that wait. Of those, 59 have real work
# left, and the trampoline has 59 closures. How many generators are paused at the same point in
# `drive(B_gen(3, 3))`?
#
# - [ ] None, since the stack is flat :: A flat stack means that the pending work is somewhere else.
#   It still has to be kept.
# - [ ] 59, one for each closure :: CPS makes no closure for a tail call. But the driver cannot tell
#   that a generator has only `return □` left to do.
# - [x] 62, one for each waiting frame :: The driver moves every frame to the heap, whether or not
#   it has work left. It does not eliminate tail calls.

# %%
generators = record(drive, B_gen(3, 3), watch=B_gen)
print("most frames:", max(generators.stack), "  most paused generators:", max(generators.heap))

# %% [markdown]
# Here is a smaller run, beside two lanes that you know. Press Play. In the generator lane, the heap
# has a block for each waiting frame of the naive stack. The trampolined lane omits the blocks that
# say only `return □`.

# %%
others = lanes(2, 2)
show(
    {
        "naive": others["naive"],
        "Generators": record(drive, B_gen(2, 2), watch=B_gen),
        "trampolined": others["trampolined"],
    }
)

# %% [markdown]
# ## What about yield from?
#
# Python has its own way for one generator to call another. `yield from g` runs `g` to its end, and
# yields whatever `g` yields. The value of the expression is what `g` returns. Here the question
# from `price` reaches us through `shop`, and our 20 reaches `price` through `shop` too.


# %%
def shop():
    bill = yield from price(3)
    return f"{bill}. Thank you!"


visit = shop()
visit.send(None), finish(visit, 20)

# %% [markdown]
# One `yield` paused both functions, and one `send` resumed them. Perhaps `yield from` can do the
# driver's work for us, so let us try it on the sum.


# %%
def total_from(n):
    if n == 0:
        return 0
    return n + (yield from total_from(n - 1))


drive(total_from(3))

# %% [markdown] tags=["predict"]
# What does `drive(total_from(100_000))` do?
#
# - [ ] It returns the sum, as `total_gen` did :: `total_gen` yielded each call to the driver. Here
#   nothing is ever yielded.
# - [x] It overflows the stack :: `yield from` runs the inner generator itself, on top of the outer
#   one's frame, just as an ordinary call would.
# - [ ] It returns a generator that has not been run :: `yield from` does run it. That is why
#   `total_from(3)` gave 6.

# %%
with expecting(RecursionError):
    drive(total_from(100_000))

# %% [markdown]
# Here is a short run of each sum. Press Play, and see where the waiting calls are kept.

# %% tags=["answer"]
show(
    {
        "yield": record(drive, total_gen(6), watch=total_gen),
        "yield from": record(drive, total_from(6), watch=total_from),
    },
    controls=["play", "step"],
)

# %% [markdown]
# `yield from` does not give the call to the driver. It runs the inner generator itself, and the
# outer one waits on the stack, as any caller does. The frames leave the stack only when the
# innermost generator reaches a plain `yield`, as `price` did. They all return to the stack when it
# is resumed.
#
# ## Recursive generators
#
# That is a problem for the most common use of `yield from`, which is to traverse a tree. This
# generator yields the strings of a nested list. It is **lazy**: it computes each item only when
# that item is requested. But on a deep list, it overflows before the first item.


# %%
def leaves(nest):
    if isinstance(nest, str):
        yield nest
    else:
        for item in nest:
            yield from leaves(item)


deep = "cod"
for _ in range(20_000):
    deep = [deep, "eel"]

with expecting(RecursionError):
    next(leaves(deep))

# %% [markdown]
# With `drive` we could collect all the strings in a list, but that would not be lazy. Instead, we
# remove the word `from`. Now the function yields two kinds of value: items, and generators for the
# calls that it needs.
#
# The new driver pushes each generator, as before, and yields each item to its own caller. So the
# driver is itself a generator. While it is paused, its list keeps the position in the tree.


# %%
def leaves_gen(nest):
    if isinstance(nest, str):
        yield nest
    else:
        for item in nest:
            yield leaves_gen(item)


def drive_lazily(generator):
    paused = [generator]
    while paused:
        try:
            value = next(paused[-1])
        except StopIteration:  # it returned
            paused.pop()
            continue
        if isinstance(value, types.GeneratorType):  # a call
            paused.append(value)
        else:  # an item
            yield value


items = drive_lazily(leaves_gen(deep))
first_two = next(items), next(items)
first_two

# %% [markdown] tags=["predict"]
# About 20,000 generators are now paused in the list. How many of them run during one more
# `next(items)`?
#
# - [ ] All of them, since the item must pass through each caller :: That is true of `yield from`.
#   With it, each item takes more time in a deeper tree.
# - [x] Only a few, at the top of the list :: The driver resumes only the newest generator, and
#   receives the item directly from it. The others are not involved.
# - [ ] None, since the items are already computed :: Only two items have been computed. The
#   generators have not looked at the others yet.

# %% [markdown]
# We can look inside the paused driver. One more item changes the length of its list by only one.

# %%
paused = items.gi_frame.f_locals["paused"]
len(paused), next(items), len(paused)

# %% [markdown]
# This short driver does not deliver errors or results to the paused generators, and an item must
# not be a generator. The decorator at the end of this lesson has none of those limits.
#
# ## Taking turns
#
# *This section and the next are about `await`. If you only need deep recursion, you can continue at
# [The decorator](#The-decorator).*
#
# Control returns to a trampoline at every bounce, and the trampoline does not have to continue the
# same computation. Suppose that it keeps several computations in a queue. It resumes the one at the
# front, and when that one pauses, moves it to the back.
#
# Such a loop is a **scheduler**, the computations are its **tasks**, and this order of turns is
# called **round robin**. A `yield` with no value now means "let another task run". For the queue we
# use a `deque`, which is like a list that can also be popped quickly from the front.


# %%
def round_robin(tasks):
    queue = deque(tasks)
    while queue:
        task = queue.popleft()
        try:
            task.send(None)
            queue.append(task)
        except StopIteration:
            pass


def swim(name, lengths):
    for length in range(1, lengths + 1):
        print(name, length)
        yield


turns(round_robin, [swim("cod", 3), swim("eel", 1), swim("ray", 2)])

# %% [markdown]
# Step through, and watch each task go from the front of the queue to the back. The front is at the
# bottom of the pile. In its last turn, a task prints nothing, and only ends its loop. Three loops
# are in progress at the same time, with no threads.
#
# Here is another task. Look at the indentation of its `yield`.


# %%
def shark(lengths):
    for length in range(1, lengths + 1):
        print("shark", length)
    yield


# %% [markdown] tags=["predict"]
# We run `round_robin([shark(1_000_000), swim("cod", 3)])`. When does `cod 1` get printed?
#
# - [ ] Immediately after `shark 1` :: The scheduler changes tasks at a `yield`, and not at each
#   iteration of a loop.
# - [ ] When the shark has used its share of time :: Threads work like that. But while the shark
#   runs, the scheduler is only a frame that waits for `send` to return.
# - [x] After all the million lines of the shark :: The scheduler cannot interrupt a task. It runs
#   again only when the task yields or returns.

# %%
turns(round_robin, [shark(4), swim("cod", 3)])

# %% [markdown]
# This is **cooperative multitasking**. Between one `yield` and the next, a task can be sure that no
# other task will change its data. The cost is that one slow task delays all the others.
#
# ## Callbacks and async def
#
# Real tasks mostly pause because they are waiting for something, such as a timer or a reply from
# the network. A scheduler that resumes each task when its wait has ended is an **event loop**. Here
# is a small one for a kitchen. Its clock is simulated, and jumps directly to the next timer.


# %%
class EventLoop:
    def __init__(self):
        self.now, self.timers = 0, []

    def call_later(self, minutes, callback):
        self.timers.append((self.now + minutes, callback))
        self.timers.sort(key=lambda timer: timer[0])

    def run(self):
        while self.timers:
            self.now, callback = self.timers.pop(0)
            callback()
        self.now = 0  # ready for the next meal


loop = EventLoop()


def say(dish, news):
    print(f"minute {loop.now}: {dish} {news}")


# %% [markdown]
# A dish cooks for some minutes, and then rests, away from the heat, for one more minute. If a
# function waited for that, nothing else could be cooked. So the function gives the loop a
# **callback**, a function to call when the time has passed, and returns immediately.


# %%
def cook_k(dish, minutes, k):
    def after_cooking():
        say(dish, "is resting")
        loop.call_later(1, after_resting)

    def after_resting():
        k(dish)

    say(dish, "starts cooking")
    loop.call_later(minutes, after_cooking)


cook_k("rice", 5, lambda dish: say(dish, "is served"))
cook_k("fish", 3, lambda dish: say(dish, "is served"))
loop.run()

# %% [markdown]
# Each callback is the rest of the recipe, so it is a continuation. The style resembles CPS, and the
# event loop resembles a trampoline. But it is not CPS as lesson 05 defined it, because these calls
# are not tail calls. `cook_k` *stores* its continuation in the loop, and then returns normally.
# That is why the second `cook_k` could start before the first dish was ready.
#
# Python can make these continuations for us too. Calling an `async def` function runs none of its
# body, and only makes a **coroutine**. That is almost the same as a generator: it pauses, and has
# `send` and `throw`. **In a coroutine, `await` does the job of `yield from`.**
#
# So an `await` cannot pause by itself. Some function further down the chain of calls has to reach a
# real `yield`. Here that function is `sleep`, which yields the number of minutes to wait. The
# number passes through `cook` to the caller of `send`, just as the question from `price` passed
# through `shop`.


# %%
@types.coroutine  # allows this generator to be awaited
def sleep(minutes):
    yield minutes


async def cook(dish, minutes):
    say(dish, "starts cooking")
    await sleep(minutes)
    say(dish, "is resting")
    await sleep(1)
    return dish


side_by_side({"With callbacks": cook_k, "With await": cook})

# %% [markdown]
# Both versions are divided at the same points, but on the right Python does the dividing. The code
# after each `await` was a callback, and `return dish` replaces `k(dish)`.
#
# The loop still knows only about callbacks, so one small function connects coroutines to it. It
# runs a task to its next pause, and gives the loop a callback that will resume the task.


# %%
def resume(task):
    try:
        minutes = task.send(None)
        loop.call_later(minutes, lambda: resume(task))
    except StopIteration as stop:
        say(stop.value, "is served")


def kitchen(tasks):
    for task in tasks:
        resume(task)
    loop.run()


turns(kitchen, [cook("rice", 5), cook("fish", 3)])

# %% [markdown]
# The same things happen at the same minutes as with callbacks. Now we write the whole meal as one
# coroutine.


# %%
async def dinner():
    first = await cook("rice", 5)
    second = await cook("fish", 3)
    return f"{first} with {second}"


# %% [markdown] tags=["predict"]
# With `kitchen([dinner()])`, at which minute is dinner served?
#
# - [ ] 6, since both dishes cook at the same time :: They did when they were two tasks. Here there
#   is one task, and cooking the fish is part of the continuation of cooking the rice.
# - [x] 10 :: `await` waits for its result, as any call does. The fish starts cooking at minute 6,
#   when the rice is done.
# - [ ] 0, since `await` does not wait :: The event loop is not blocked, and could run other tasks.
#   But this task does not continue until the result arrives.

# %%
kitchen([dinner()])

# %% [markdown]
# `await` lets *other* tasks run while it waits, but it does not start any. And since it works as
# `yield from` does, it does not make a recursion stack-safe: an `async def` function overflows if
# its recursion is 100,000 calls deep.
#
# Python's `asyncio` is an event loop like ours, with a real clock and real network connections. Its
# `Task` does the job of `resume`, and `gather` makes a task of each coroutine that it is given. Its
# multitasking is cooperative too. So a task that calls `time.sleep`, or computes for a long time,
# delays the others, as `shark` did.
#
# A notebook already has an event loop running, so a cell can use `await` directly. In a script you
# would start one with `asyncio.run`.

# %% active="ipynb"
# async def simmer(dish, seconds):
#     await asyncio.sleep(seconds)
#     print(dish, "is ready")
#     return dish
#
#
# await asyncio.gather(simmer("rice", 0.5), simmer("fish", 0.1))

# %% [markdown]
# ## The decorator
#
# We have put `yield` before each recursive call, and written each comprehension as a loop. That
# work follows fixed rules, so a program can do it. The decorator `@stacksafe` does it, just as
# `@tailrec` writes a loop in [lesson 09](09-tail-calls-into-loops.ipynb). We write ordinary
# recursion, and we call it in the ordinary way.


# %%
@stacksafe
def total(n):
    if n == 0:
        return 0
    return n + total(n - 1)


total(100_000)

# %% [markdown]
# The decorator has read the function's source, and has written a generator from it.

# %%
print(total.source)

# %% [markdown]
# This is our `total_gen`, with one addition. `call(total)` checks, while the program runs, whether
# the function to be called has `@stacksafe`. If it has, the call goes to the driver. So decorated
# functions can call each other by name, as methods, or through a dictionary, and none of those
# calls uses the stack.
#
# The decorator also converts comprehensions, and generator expressions that are given to `sum`,
# `max` and similar functions. In a recursive generator, we write `yield from` as usual, and the
# generator stays lazy.


# %%
@stacksafe
def height(nest):
    if isinstance(nest, str):
        return 0
    return 1 + max(height(item) for item in nest)


@stacksafe
def leaves(nest):
    if isinstance(nest, str):
        yield nest
    else:
        for item in nest:
            yield from leaves(item)


height(deep), next(leaves(deep))

# %% [markdown] tags=["predict"]
# Suppose that we write the last line of `height` as `return 1 + max(map(height, nest))`. Is it
# still stack-safe?
#
# - [ ] Yes, since `height` still has the decorator :: The decorator changes only the calls that are
#   written in the function's body. This body does not call `height`.
# - [x] No, but its results are still right :: Now `map` makes the calls, and `map` cannot pause. So
#   each call waits on the stack, and a warning says so.
# - [ ] No, and it compares generators instead of numbers :: That would happen with a generator
#   written by hand. A decorated function returns its real result to any ordinary caller.


# %%
@stacksafe
def height(nest):
    if isinstance(nest, str):
        return 0
    return 1 + max(map(height, nest))


with expecting_warnings():
    print(height(["cod"]))

# %% [markdown]
# A generator can pause only its own frame. So **every function between one recursive call and the
# next must have the decorator**. A lambda, or a built-in function such as `map`, cannot have it.
#
# ## Recap
#
# - A paused **generator** is a **one-shot continuation** of one function. `send` resumes it with a
#   value, and `throw` with an error.
# - With `yield` before each recursive call, a **driver** keeps the waiting frames in a list. The
#   function is stack-safe, and its loops and `try` blocks stay as they were.
# - `yield from` and `await` run the inner call on the call stack, so they do not make a recursion
#   stack-safe.
# - A driver that is itself a generator makes a recursive generator stack-safe, and keeps it
#   **lazy**.
# - A trampoline with a queue is a **scheduler**, and one with timers is an **event loop**.
# - **Callbacks** are continuations written by hand. With `async def`, Python makes them.
# - **`@stacksafe`** adds the `yield`s and the driver automatically.
#
# [Lesson 14](14-recursion-at-work.ipynb) measures what the driver costs, and compares it with the
# other ways to recurse deeply.

# %% [markdown]
# ## Exercises
#
# ### 13.1 Search a nest (warm-up)
#
# A **nest** is a string, or a list of nests. This function looks for a string in a nest, and stops
# as soon as it has found it.
#
# ```python
# def contains(nest, wanted):
#     if isinstance(nest, str):
#         return nest == wanted
#     return any(contains(item, wanted) for item in nest)
# ```
#
# Write it as a generator function for `drive`, called `contains_gen`. For example,
# `drive(contains_gen(["cod", ["eel"]], "eel"))` is `True`. It must handle a nest 20,000 levels
# deep, and like the original it must stop when it has the answer.


# %% nbgrader={"grade_id": "13-contains", "solution": true}
def contains_gen(nest, wanted):
    ### BEGIN SOLUTION
    if isinstance(nest, str):
        return nest == wanted
    for item in nest:
        if (yield contains_gen(item, wanted)):
            return True
    return False
    ### END SOLUTION


# %% nbgrader={"grade_id": "13-contains-check", "grade": true, "points": 1}
check("13-contains", contains_gen)

# %% [markdown]
# ### 13.2 Replace the callbacks
#
# A book is divided among several pages of a web site. `fetch_k(page, ok, failed)` asks for one
# page. Some time later it calls `ok(text, following)`, where `following` is the next page or
# `None`, or else it calls `failed(error)` with an `OSError`. This function collects the whole book.
#
# ```python
# def download_k(fetch_k, page, ok, failed):
#     def attempt(page, texts, tries):
#         def arrived(text, following):
#             if following is None:
#                 ok([*texts, text])
#             else:
#                 attempt(following, [*texts, text], 1)
#
#         def lost(error):
#             if tries == 3:
#                 failed(error)
#             else:
#                 attempt(page, texts, tries + 1)
#
#         fetch_k(page, arrived, lost)
#
#     attempt(page, [], 1)
# ```
#
# Read it carefully, and write the same function in direct style, as
# `async def download(fetch, page)`. Now `await fetch(page)` gives the pair `(text, following)`, or
# raises the `OSError`. Your function must ask for the same pages in the same order, and a book may
# have 5,000 pages. Do not catch any other exception. The check provides its own `fetch` and its own
# event loop.


# %% nbgrader={"grade_id": "13-download", "solution": true}
async def download(fetch, page):
    ### BEGIN SOLUTION
    texts, tries = [], 1
    while page is not None:
        try:
            text, page = await fetch(page)
        except OSError:
            if tries == 3:
                raise
            tries += 1
        else:
            texts.append(text)
            tries = 1
    return texts
    ### END SOLUTION


# %% nbgrader={"grade_id": "13-download-check", "grade": true, "points": 2}
check("13-download", download)

# %% [markdown]
# ### 13.3 A driver that remembers
#
# `@cache` does not work on a generator function. It would remember the generator instead of the
# result, and a generator can be run only once. But every call and every result passes through the
# driver, so the driver can remember the results.
#
# To do that, the driver has to know the argument of each call. So in this exercise a function of
# one argument yields only the *argument* of its recursive call.


# %%
def fib_gen(n):
    if n < 2:
        return n
    return (yield n - 1) + (yield n - 2)


# %% [markdown]
# Write the driver, `remembering(fn, argument)`. It must call `fn` at most once for each argument,
# and handle a recursion 20,000 deep. For example, `remembering(fib_gen, 50)` is `12586269025`. You
# do not need to deliver errors.


# %% nbgrader={"grade_id": "13-remember", "solution": true}
def remembering(fn, argument):
    ### BEGIN SOLUTION
    known = {}
    paused, value = [(argument, fn(argument))], None
    while paused:
        argument, generator = paused[-1]
        try:
            wanted = generator.send(value)
        except StopIteration as stop:
            paused.pop()
            value = known[argument] = stop.value
        else:
            if wanted in known:
                value = known[wanted]
            else:
                paused.append((wanted, fn(wanted)))
                value = None
    return value
    ### END SOLUTION


# %% nbgrader={"grade_id": "13-remember-check", "grade": true, "points": 2}
check("13-remember", remembering)

# %% [markdown]
# ### 13.4 Resuming twice (harder)
#
# In lesson 04, `both` resumed one continuation with two different values. We would like to do that
# with generators. In `lunch`, each `yield` gives a list of options, and receives the option that
# was chosen.


# %%
def lunch():
    dish = yield ["soup", "fish"]
    if dish == "soup":
        return dish
    side = yield ["rice", "chips"]
    return f"{dish} and {side}"


# %% [markdown]
# Write `outcomes(fn)`, which returns a list of every result that `fn()` can have, trying the
# options from left to right. For example, `outcomes(lunch)` is `["soup", "fish and rice", "fish and
# chips"]`. An empty list of options leads to no result at all.
#
# A generator cannot be copied or moved backward, so you will need another way to reach the same
# pause a second time. You may assume that `fn` has no side effects, and always behaves in the same
# way when it is sent the same values.


# %% nbgrader={"grade_id": "13-outcomes", "solution": true}
def outcomes(fn):
    ### BEGIN SOLUTION
    def after(choices):
        """Every result that can follow from these first choices."""
        generator = fn()
        try:
            options = generator.send(None)
            for choice in choices:  # replay them, to reach the same pause again
                options = generator.send(choice)
        except StopIteration as stop:
            return [stop.value]
        return [result for option in options for result in after([*choices, option])]

    return after([])
    ### END SOLUTION


# %% nbgrader={"grade_id": "13-outcomes-check", "grade": true, "points": 3}
check("13-outcomes", outcomes)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Guido van Rossum and Phillip Eby, [PEP 342](https://peps.python.org/pep-0342/), "Coroutines via
#   Enhanced Generators" (2005), which added `send` and `throw`. Its third example, which it calls a
#   trampoline, is both a driver and a scheduler.
# - [PEP 380](https://peps.python.org/pep-0380/) defines `yield from`, and [PEP
#   492](https://peps.python.org/pep-0492/) defines `async` and `await`.
# - A. Jesse Jiryu Davis and Guido van Rossum, "A Web Crawler With asyncio Coroutines", in *500
#   Lines or Less*, which goes from callbacks to generators to `asyncio` with real sockets.
