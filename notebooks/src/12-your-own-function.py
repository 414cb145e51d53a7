# %% [markdown]
# # 12 · Your own function
#
# **What does all this look like for a function of your own?**
#
# So far we have chosen the functions. But the `compare` widget can show any recursion, and the
# conversions are so mechanical that a program, `derive`, can do them. In about 30 minutes, with 70
# more for the exercises, you will learn to:
#
# - watch a function of your own in four lanes and as a call tree
# - convert it by hand, and check your work against `derive`
# - read how `derive` converts loops, helpers and methods
# - rewrite a function that `derive` refuses

# %%
import heapq
from functools import cache

from fishcps import compare, derive
from fishcps.display import expecting
from fishcps.homework import check, hand_in, hint, progress, solution
from fishcps.rewrite.derive import CannotDerive

# %% [markdown]
# ## One run, four lanes
#
# Merge sort splits a list into two halves, sorts each half, and merges the sorted halves. Give
# `compare` the function and its arguments, and press Play.


# %%
def merge(left, right):
    return list(heapq.merge(left, right))


def sort(xs):
    if len(xs) < 2:
        return xs
    mid = len(xs) // 2
    left = sort(xs[:mid])
    right = sort(xs[mid:])
    return merge(left, right)


cards = [5, 2, 8, 1, 9, 3]
compare(sort, cards)

# %% [markdown]
# For B, the lanes are four real programs. Your function is run only **once**, as you wrote it, and
# the other three lanes are calculated from that run. That is possible because all four make the
# same calls in the same order, and each frame with work left becomes one closure or one record.
#
# So whatever the function prints is printed once. If it changes a list or a global variable,
# `compare` restores the original value afterwards. When it cannot do that safely, it shows a note.
#
# ## The call tree
#
# The lanes show the calls that are in progress. A **call tree** also shows the calls that have
# finished, each under its caller. The stack is the path from the root to the running call.
#
# This function counts the routes across a grid of streets, going only down or to the right. Click a
# call to go to its step, and look for calls that are made more than once.


# %%
def routes(down, right):
    if down == 0 or right == 0:
        return 1
    return routes(down - 1, right) + routes(down, right - 1)


compare(routes, 3, 2, lanes=["naive"], call_tree=True)

# %% [markdown] tags=["predict"]
# `@cache` makes a function store its results and reuse them, which is the **memoization** of lesson
# 02. What will it do to this run?
#
# - [x] Fewer calls, and a stack of the same height :: A repeated call is answered immediately. But
#   the cache is empty until the first path has reached the bottom of the tree.
# - [ ] Fewer calls, and a lower stack :: The cache is empty at the start. Can it save any call on
#   the first path down the tree?
# - [ ] The same calls, only faster :: A call that is answered from the cache makes no calls of its
#   own, so the whole branch under it disappears.


# %%
@cache
def cached(down, right):
    if down == 0 or right == 0:
        return 1
    return cached(down - 1, right) + cached(down, right - 1)


compare(cached, 3, 2, lanes=["naive"], call_tree=True)

# %% [markdown]
# A call that the cache answers never runs the function. It is drawn with a dashed border, and has
# no calls under it. Increase the sliders in both views, and see how much of the tree the cache
# removes. A cache saves time, but it does not prevent a stack overflow. To prevent an overflow we
# must convert the function, so let us go back to `sort`.
#
# ## First by hand

# %% [markdown] tags=["predict"]
# To convert `sort` to CPS, how many new continuations must we write?
#
# - [ ] One, because there is one recursive function :: A continuation belongs to a call, not to a
#   function. Different work waits for the left half and for the right half.
# - [x] Two, one for each call of `sort` :: Both have work waiting for them. The other calls, of
#   `len` and `merge`, return without recursing, so they can stay in direct style.
# - [ ] Three, counting the call of `merge` :: We could convert `merge` to CPS too, but there would
#   be no benefit. It never calls `sort`, so it cannot make the stack deep.

# %% [markdown]
# Each call has a line and a name already, so by the rules of lesson 05, `left = sort(...)` becomes
# `sort_k(..., lambda left:`.


# %%
def sort_k(xs, k):
    if len(xs) < 2:
        return k(xs)
    mid = len(xs) // 2
    return sort_k(xs[:mid], lambda left: sort_k(xs[mid:], lambda right: k(merge(left, right))))


sort_k(cards, lambda v: v)

# %% [markdown] tags=["predict"]
# Next, each lambda becomes a record. Besides its tag, what must the record for `lambda right:`
# hold?
#
# - [ ] `xs`, `mid` and `left` :: The frame holds all three, but a record needs only what the rest
#   of the work will read. After `xs[mid:]` has been evaluated, `xs` and `mid` are no longer needed.
# - [ ] `left` and `right` :: `right` is the hole. It does not exist yet when the record is made,
#   and it will arrive as the `v` of `apply`.
# - [x] Only `left` :: The pending work is `merge(left, □)`. The lambda also uses `k`, but `k`
#   becomes the older records in the list.

# %% [markdown]
# ## Then by program
#
# `derive` reads a function's source, follows the same rules, and writes three **forms** of it: in
# CPS, on a trampoline, and defunctionalized.
#
# Find ① in each panel: it is a call, then a lambda, then a record with its case in `apply`. Do the
# same for ②.

# %%
derive(sort)

# %% [markdown]
# Its CPS is the same as the one we wrote. A variable that will be read later is called **live**,
# and a record holds exactly the live variables.
#
# The last loop is a `for` over `budget()`, instead of lesson 07's `while`. `budget()` raises
# `OutOfSteps` after many steps, so that a function with no base case cannot run forever.
#
# The three forms are real functions, and you call them with the same arguments as the original.
# Each keeps its text in `.source`, for you to copy.

# %%
forms = derive(sort)
forms.cps(cards), forms.trampolined(cards), forms.defunc(cards)

# %% [markdown]
# ## Everyday code
#
# ### Side effects
#
# This function removes letters from the end of a list, so it spells them backwards. It has the
# shape of `n + total(n - 1)`, so we convert it in the same way.


# %%
def spell(letters):
    if not letters:
        return ""
    return letters.pop() + spell(letters)


def spell_k(letters, k):
    if not letters:
        return k("")
    return spell_k(letters, lambda v: k(letters.pop() + v))


spell(list("stressed"))

# %% [markdown] tags=["predict"]
# What does `spell_k(list("stressed"), print)` do?
#
# - [ ] It prints `desserts` :: That needs each `pop` to happen before the next call. But the body
#   of a lambda does not run when the lambda is made.
# - [ ] It prints `stressed` :: It is true that each `pop` now comes after the recursive call. But
#   what makes the list shorter before that call?
# - [x] It overflows the stack :: The `pop` now waits inside the continuation. Every call gets the
#   whole list, so the base case is never reached.

# %% [markdown]
# Nothing shortens the list before the recursive call, so `spell_k` overflows. In `spell`, Python
# evaluates from left to right, so `letters.pop()` runs before the recursive call, and only its
# value waits. `derive` also evaluates `letters.pop()` first, and saves the value for the
# continuation.

# %%
derive(spell).cps

# %% [markdown]
# ### Loops
#
# This function counts the ways to climb `n` stairs, if each stride (one movement of the foot) goes
# up one, two or three stairs. The work that waits for its recursive call includes the rest of the
# loop.


# %%
def climbs(n):
    if n <= 0:
        return 1 if n == 0 else 0
    ways = 0
    for stride in range(1, 4):
        ways += climbs(n - stride)
    return ways


derive(climbs).cps

# %% [markdown]
# The loop has become a function, `climbs_loop`, whose parameters are the loop's variables. `items`
# is an iterator: an object that produces the loop's values one at a time, and keeps its position.
# So the `for` takes one value of `stride` and makes its call. The continuation then starts the next
# iteration, by calling `climbs_loop`. (`nonlocal` lets the continuation change the variable `ways`
# of the enclosing function.)
#
# A point in the code that can be reached in more than one way, such as the start of a loop or the
# line after an `if`, is a **join point**. `derive` may give it a function or a record of its own,
# to avoid copying the code that follows.
#
# ### Comprehensions and methods
#
# A comprehension, such as the `... for folder in ...` below, is a loop too. A method is a function
# whose first parameter is `self`. These nested folders are so deep that `size` would overflow, but
# its defunctionalized form does not.


# %%
class Folder:
    def __init__(self, files, folders):
        self.files, self.folders = files, folders

    def size(self):
        return self.files + sum(folder.size() for folder in self.folders)


deep = Folder(1, [])
for _ in range(20_000):
    deep = Folder(1, [deep])

derive(Folder.size).defunc(deep)

# %% [markdown]
# ### Helpers and mutual recursion
#
# The recursion does not have to be in the function that you pass to `derive`. Here it is in an
# inner helper, which lists the ways to arrange some letters.


# %%
def arrangements(letters):
    found = []

    def extend(word, rest):
        if not rest:
            found.append(word)
        for i, letter in enumerate(rest):
            extend(word + letter, rest[:i] + rest[i + 1 :])

    extend("", letters)
    return found


derive(arrangements).defunc("cod")

# %% [markdown]
# `derive` also follows functions that call one another. In this game, two players take turns to
# remove one or two stones, and the player who takes the last stone wins.


# %%
def wins(stones):
    return any(loses(stones - taken) for taken in (1, 2) if taken <= stones)


def loses(stones):
    return not wins(stones)


derive(wins).cps

# %% [markdown]
# `any` stops at the first true value, and so does the converted loop. `derive` never changes a
# result, or the order of side effects.
#
# ### When derive refuses
#
# If `derive` cannot convert a function exactly, it refuses, and says how to rewrite the function.
# It refuses generators, and recursive calls inside `try`, `with` or a lambda. `compare` can still
# show all of those.


# %%
def height(folder):
    return 1 + max(map(lambda inner: height(inner), folder.folders), default=0)


with expecting(CannotDerive):
    derive(height)

# %% [markdown]
# ## Your turn
#
# Our last function prints the moves that solve the Towers of Hanoi puzzle, for a pile of `n` discs.


# %%
def hanoi(n, start, goal, spare):
    if n > 0:
        hanoi(n - 1, start, spare, goal)
        print(start, "to", goal)
        hanoi(n - 1, spare, goal, start)


# %% [markdown] tags=["predict"]
# How many kinds of record will `hanoi` need?
#
# - [ ] None, since it uses no results :: A frame can wait without needing a value. After the first
#   call there is still a move to print, and another call to make.
# - [x] Two :: The last line has no `return`, so a little work waits even there: to discard the
#   result, and return `None`.
# - [ ] One, since its last line is a tail call :: It is written last. But a tail call's result is
#   returned unchanged, and the result of this call is not returned at all.

# %%
derive(hanoi)

# %% [markdown]
# Continuation ② only passes `None` to the next continuation. If you put `return` at the start of
# the last line of `hanoi`, ② disappears. In the lanes, a block that begins with `□;` ignores its
# value.

# %%
compare(hanoi, 3, "A", "C", "B")

# %% [markdown]
# Now replace `hanoi` with a function of your own, in those three cells. Before you run them,
# find its tail calls, and say what each record will hold.
#
# ## Recap
#
# - `compare(fn, *args)` runs a function once, and shows its lanes and its **call tree**.
# - A cache makes the call tree smaller, but it may not make the stack lower.
# - `derive(fn)` writes one continuation, and one kind of record, for each recursive call that is
#   not a tail call. The record holds the **live** variables.
# - What Python evaluates before a call must still be evaluated before it.
# - A loop that contains a recursive call becomes a function, with the loop's variables as its
#   parameters.

# %% [markdown]
# ## Exercises
#
# Do these by hand. Afterwards, see how `derive` converts the same functions.
#
# ### 12.1 First come, first served (warm-up)
#
# This function gives each customer in a queue the next ticket from a list. A careless conversion of
# it does not overflow like `spell_k`. Instead, it returns a wrong result with no error.


# %%
def serve(names, tickets):
    if not names:
        return []
    return [(names[0], tickets.pop(0))] + serve(names[1:], tickets)


# %% [markdown]
# Write `serve_k(names, tickets, k)`, in CPS. For example,
# `serve_k(["cod", "eel"], [1, 2, 3], lambda v: v)` is `[("cod", 1), ("eel", 2)]`. Like the
# original, it must remove the tickets that it uses from `tickets`, and must not change `names`.


# %% nbgrader={"grade_id": "12-tickets", "solution": true}
def serve_k(names, tickets, k):
    ### BEGIN SOLUTION
    if not names:
        return k([])
    first = names[0], tickets.pop(0)
    return serve_k(names[1:], tickets, lambda v: k([first] + v))
    ### END SOLUTION


# %% nbgrader={"grade_id": "12-tickets-check", "grade": true, "points": 1}
check("12-tickets", serve_k)

# %% [markdown]
# ### 12.2 Get past the refusal
#
# From now on, a **nest** is a number, or a tuple of any number of nests. The function below sums
# the numbers in a nest. For example, `add_up((1, (2, 3), (), 4))` is `10`. But `derive` refuses it.
#
# Find the reason, and fix the function. It must stay recursive. The check applies `derive` to your
# function, and runs the result on a nest 20,000 levels deep.


# %% nbgrader={"grade_id": "12-add-up", "solution": true}
def add_up(nest):
    ### BEGIN SOLUTION
    if not isinstance(nest, tuple):
        return nest
    return sum(add_up(item) for item in nest)
    ### END SOLUTION
    ### BEGIN BROKEN
    # try:
    #     return sum(add_up(item) for item in nest)
    # except TypeError:  # a number has no items
    #     return nest
    ### END BROKEN


# %% nbgrader={"grade_id": "12-add-up-check", "grade": true, "points": 1}
check("12-add-up", add_up)

# %% [markdown]
# ### 12.3 Three holes in one call
#
# This variant of Ikuo Takeuchi's function has long been used to measure the speed of function calls
# in the language Lisp. One of its four recursive calls is a tail call.


# %%
def tak(x, y, z):
    if y >= x:
        return z
    return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))


tak(6, 4, 2)

# %% [markdown]
# Defunctionalize it. `tak_step(state, k)` does the work of one call, where `state` is the tuple
# `(x, y, z)` and `k` is a list of records. It returns the next state, or `Done(answer)`.
# `tak_apply(k, v)` passes `v` to the records. For example, `run_machine(tak_step, (6, 4, 2))` is
# `3`. The pending work must be in `k` as plain data, and the stack must stay flat.

# %%
from fishcps.trampoline import Done, trampoline


def run_machine(step, state):
    k = []
    while type(state) is not Done:
        state = step(state, k)
    return state.value


# %% nbgrader={"grade_id": "12-tak", "solution": true}
def tak_step(state, k):
    ### BEGIN SOLUTION
    x, y, z = state
    if y >= x:
        return tak_apply(k, z)
    k.append(("first", x, y, z))
    return x - 1, y, z
    ### END SOLUTION


def tak_apply(k, v):
    ### BEGIN SOLUTION
    if not k:
        return Done(v)
    match k.pop():
        case "first", x, y, z:
            k.append(("second", x, y, z, v))
            return y - 1, z, x
        case "second", x, y, z, a:
            k.append(("third", a, v))
            return z - 1, x, y
        case "third", a, b:
            return a, b, v
    ### END SOLUTION


# %% nbgrader={"grade_id": "12-tak-check", "grade": true, "points": 2}
check("12-tak", tak_step)

# %% [markdown]
# ### 12.4 Capstone: a printer that never overflows (hard)
#
# Python's own `repr` is recursive, and overflows on a very deep nest. So does this printer, which
# writes a nest in the syntax of Lisp.


# %%
def write(nest):
    if not isinstance(nest, tuple):
        return str(nest)
    parts = []
    for item in nest:
        parts.append(write(item))
    return "(" + " ".join(parts) + ")"


write((1, (2, 3), (), 4))

# %% [markdown]
# Convert `write` to all three forms. You may define helper functions. Each form must return the
# same string as `write(nest)`.
#
# | Form | It is run as | The check requires that |
# |:--|:--|:--|
# | CPS | `write_k(nest, lambda v: v)` | every recursive call is a tail call |
# | Trampolined | `trampoline(write_bouncing, nest, Done)` | the stack stays flat |
# | Defunctionalized | `run_machine(write_step, nest)` | `k` holds plain data |
#
# The last two forms must handle nests 20,000 levels deep, and tuples of 3,000 items. The check
# tests the forms in order, so you can run it as soon as you have the first.


# %% nbgrader={"grade_id": "12-write", "solution": true}
def write_k(nest, k):
    ### BEGIN SOLUTION
    if not isinstance(nest, tuple):
        return k(str(nest))

    def loop(parts):  # len(parts) is the index of the next item
        if len(parts) == len(nest):
            return k("(" + " ".join(parts) + ")")
        return write_k(nest[len(parts)], lambda v: loop([*parts, v]))

    return loop([])
    ### END SOLUTION


def write_bouncing(nest, k):
    ### BEGIN SOLUTION
    if not isinstance(nest, tuple):
        return k, (str(nest),)

    def loop(parts):
        if len(parts) == len(nest):
            return k, ("(" + " ".join(parts) + ")",)
        return write_bouncing, (nest[len(parts)], lambda v: (loop, ([*parts, v],)))

    return loop, ([],)
    ### END SOLUTION


def write_step(nest, k):
    ### BEGIN SOLUTION
    if not isinstance(nest, tuple):
        return write_apply(k, str(nest))
    if not nest:
        return write_apply(k, "()")
    k.append(("item", nest, []))
    return nest[0]
    ### END SOLUTION


def write_apply(k, v):
    ### BEGIN SOLUTION
    while k:
        _, nest, parts = k.pop()
        parts.append(v)
        if len(parts) < len(nest):
            k.append(("item", nest, parts))
            return nest[len(parts)]
        v = "(" + " ".join(parts) + ")"
    return Done(v)
    ### END SOLUTION


# %% nbgrader={"grade_id": "12-write-check", "grade": true, "points": 4}
check("12-write", write_k, write_bouncing, write_step)

# %% [markdown]
# ### 12.5 Label the records
#
# Each item has a weight and a worth (a value). This function finds the greatest total worth of
# items that fit into a knapsack, a bag that can hold a total weight of `room`.
#
# ```python
# def best(items, i, room):
#     if i == len(items):
#         return 0
#     weight, worth = items[i]
#     skip = best(items, i + 1, room)
#     if weight > room:
#         return skip
#     take = best(items, i + 1, room - weight)
#     return max(skip, take + worth)
# ```
#
# Which variables must the record for each recursive call hold? Make `live()` return a list of two
# sets of names, such as `[{"i", "room"}, {"take"}]`, in the order of the calls.


# %% nbgrader={"grade_id": "12-live", "solution": true}
def live():
    ### BEGIN SOLUTION
    return [{"items", "i", "room", "weight", "worth"}, {"skip", "worth"}]
    ### END SOLUTION


# %% nbgrader={"grade_id": "12-live-check", "grade": true, "points": 1}
check("12-live", live)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - Olivier Danvy and Lasse Nielsen, [Defunctionalization at Work](https://www.brics.dk/RS/01/23/)
#   (2001), which uses John Reynolds's technique to connect programs that seem unrelated.
# - [Lesson 14](14-recursion-at-work.ipynb) compares these forms with the simpler fixes for a
#   RecursionError.
