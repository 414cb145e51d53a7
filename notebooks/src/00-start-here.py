# %% [markdown]
# # 00 · Start here
#
# **When a function calls itself, where does the unfinished work go?** In a notebook, press
# Shift+Enter twice to run the cell below. Then drag **m** and **n**, and watch the picture change.

# %%
from fishcps import compare

compare()

# %% [markdown]
# If you see an error, or no sliders, run the next cell. It checks your installation, and says how
# to fix it.

# %% tags=["live-only"]
try:
    from fishcps.display import check_setup
except ImportError:
    print("This kernel lacks fishcps. Open the course by its link, or with `fishcps lab`.")
else:
    check_setup()

# %% [markdown]
# In the next 10 minutes you will learn to read that picture, and to see how the course is
# organised. If you can write a recursive Python function, you know enough to begin.
#
# ## What you are looking at
#
# The picture has four panels, called **lanes**. Each lane is computing the same number, B(m, n),
# with the same calls in the same order. B is a short recursive function, which you will meet in the
# next lesson. Each call of it is one **step**.
#
# A call often has to wait for another to finish. The work that it must do afterwards is **pending
# work**. Each pale block is one piece of pending work, and □ is the **hole** where the result of
# the other call will go. So `B(0, □)` means "when the number is ready, call B with 0 and that
# number". A block that says `return □` only returns the number unchanged. The solid block on top is
# the call that is running now.
#
# The lanes differ only in where they keep their blocks. Blue blocks are on the **call stack**,
# which Python manages for us. Python limits the height of the stack, for safety. Amber (orange)
# blocks are on the **heap**, the memory where lists and other objects are stored. A tall pile of
# blocks is scaled down to fit, so read its height from the number under it. The chart shows the
# height of each pile over the whole run.
#
# Here are three things to try.
#
# 1. Press **Play**. Then pause, and go one step at a time with the buttons beside it. After a click
#    on the picture, the space bar and the arrow keys do the same.
# 2. Count the blocks that say `B(…, □)` in each lane. At every step, all the lanes have the same
#    count.
# 3. Set **m** to 3. One lane reaches the **stack limit**, the dashed line, and stops. This is
#    called an **overflow**.
#
# The first lane, "naive", is ordinary Python, in which each function returns its result to its
# caller. This way of writing is called **direct style**. Later lessons explain the other lanes and
# the switches.

# %% [markdown] tags=["predict"]
# B(1, 1000) is only 1,002, but during the computation a thousand calls have to wait at the same
# time. With a stack limit of 200, how many of the four lanes reach the answer?
#
# - [ ] All four :: The answer is small, but what overflows a stack is the number of calls that are
#   waiting.
# - [x] Two :: The last two lanes keep their pending work on the heap, where the limit does not
#   apply.
# - [ ] None :: Every lane has a thousand blocks to keep, but only blue ones count towards the
#   limit.

# %%
from fishcps import lanes
from fishcps.display import table

runs = lanes(1, 1000, max_depth=200)
table(
    ["lane", "tallest stack", "tallest heap", "outcome"],
    [(name, max(run.stack), max(run.heap), run.outcome) for name, run in runs.items()],
)

# %% [markdown]
# Every lane had a thousand pieces of work to keep. The two that kept them only on the heap reached
# the answer. That is the one idea of this course: **pending work never disappears, it moves.** We
# will move it from the stack into functions, and from functions into plain data, one small step at
# a time.
#
# ## The map
#
# The main part of the course, the workshop, has eight lessons. Take them in order. The minutes are
# estimates.
#
# | Lesson | Its question | Minutes to read | For all the exercises |
# |:--|:--|--:|--:|
# | [01 · The Fish number](01-the-fish-number.ipynb) | How large a number can five lines define? | 20 | 25 |
# | [02 · The call stack](02-the-call-stack.ipynb) | How does a function know where to go back to? | 20 | 25 |
# | [03 · Tail calls](03-tail-calls.ipynb) | Does every call need to come back? | 20 | 45 |
# | [04 · Continuations](04-continuations.ipynb) | Can we hold the rest of a program in a variable? | 30 | 40 |
# | [05 · CPS](05-cps.ipynb) | Can every call be a tail call? | 30 | 60 |
# | [06 · Trampolines](06-trampolines.ipynb) | How can we recurse deeply on a flat stack? | 25 | 45 |
# | [07 · Defunctionalization](07-defunctionalization.ipynb) | Can we save a running computation to a file? | 30 | 75 |
# | [08 · How big is it?](08-how-big-is-it.ipynb) | What can we know about a number that we cannot compute? | 20 | 100 |
#
# Seven optional lessons follow. **Take 13 and 14 first**, since they apply these ideas to everyday
# Python. You can take the rest in any order.
#
# | Lesson | Its subject |
# |:--|:--|
# | [13 · Generators and await](13-generators-and-await.ipynb) | The continuations that Python already has |
# | [14 · Recursion at work](14-recursion-at-work.ipynb) | What to do about a `RecursionError` |
# | [09 · Tail calls into loops](09-tail-calls-into-loops.ipynb) | A decorator that rewrites recursion |
# | [10 · A tail-call instruction](10-a-tail-call-instruction.ipynb) | A small virtual machine |
# | [11 · amb](11-amb.ipynb) | A language that searches, built from two continuations |
# | [12 · Your own function](12-your-own-function.ipynb) | All four lanes, for code that you write |
# | [15 · From interpreter to machine](15-from-interpreter-to-machine.ipynb) | Where these ideas come from, and delimited continuations |
#
# The [glossary](glossary.ipynb) explains each term, and gives it in Japanese.
#
# ## How a lesson works
#
# Run the cells from the top with Shift+Enter, and change whatever you are curious about. At a
# **Predict** box, choose an answer, and click it. If a cell never finishes, choose
# *Kernel ▸ Restart Kernel*, and run the lesson from the top again.
#
# Each lesson ends with exercises, which check themselves. You can type any of these into a cell:
#
# - `hint("2.1")` gives a hint for exercise 2.1, and another each time you run it.
# - `solution("2.1")` shows a worked answer.
# - `progress()` shows which exercises you have passed, as it does below.
# - `hand_in("Your Name")` collects your saved lessons into one file for an instructor.

# %% tags=["live-only"]
from fishcps.homework import hand_in, hint, progress, solution

progress()
