# %% [markdown]
# # 10 · A tail-call instruction
#
# **What if the machine itself knew how to make a tail call?**
#
# A trampoline is needed only because the runtime keeps every frame. .NET, the runtime of the
# languages C# and F#, has an instruction that drops a frame. We will try that instruction on a
# small machine of our own. In about 30 minutes, with 50 more for the exercises, you will learn to:
#
# - read code for a stack machine, and build a function from it while a program runs
# - count the frames of a factorial with and without the tail-call instruction
# - say where that instruction is allowed

# %%
from fishcps import vm
from fishcps.display import expecting, show, source, step_through
from fishcps.homework import check, hand_in, hint, progress, solution

# %% [markdown]
# ## A stack machine
#
# A **virtual machine**, or VM, is a program that simulates a processor. It runs **instructions**,
# each of which does one small operation. Our VM, like the VM of .NET, is a **stack machine**: an
# instruction pops its input values, called **operands**, from a stack, and pushes its result there.
# That stack is the **operand stack**. It holds values, while the call stack holds frames.
#
# | Instruction | What it does |
# |:--|:--|
# | `ldc 3` | Load a constant: push 3. |
# | `ldarg x` | Load an argument: push the value of `x`. |
# | `add`, `sub`, `mul` | Pop b, then a. Push `a + b`, `a - b` or `a * b`. |
# | `ret` | Pop a value, and return it. |
#
# To **emit** an instruction is to add it to the end of a function. Each `emit` returns the
# function, so we can put several on a line. Here is `2 * (x - 3)`.

# %%
f = vm.Function("f", "x")  # its name, then its parameters
f.emit("ldc", 2)
f.emit("ldarg", "x").emit("ldc", 3).emit("sub")
f.emit("mul").emit("ret")

f(10)

# %% [markdown]
# That function did not exist until the cell ran, and Python can call it like any other.
#
# Step through the call below. On the left is the **listing**: the instructions in order, each with
# a number, its **address**. The arrow points to the instruction that runs next. Notice that the 2
# stays at the bottom of the operand stack while the machine computes `x - 3`. On the right is the
# call stack, with one frame so far.

# %%
step_through(f, 10)

# %% [markdown]
# ## Factorial, one instruction at a time
#
# Recursion needs a way to choose and a way to call. A **label** is a name for an address, and a
# **branch** is an instruction that jumps to a label.
#
# | Instruction | What it does |
# |:--|:--|
# | `brfalse done` | Pop a value. If it is 0, go to the label `done`. |
# | `brtrue done` | Pop a value. If it is not 0, go to the label `done`. |
# | `call g` | Pop g's arguments, the last one on top. Run g in a new frame, and push its result. |
#
# The next function is `1 if n == 0 else n * fact(n - 1)`. The method `label` gives a name to the
# address of the next instruction.

# %%
fact = vm.Function("fact", "n")
fact.emit("ldarg", "n").emit("brfalse", "done")  # if n == 0, go to done
fact.emit("ldarg", "n")  # n
fact.emit("ldarg", "n").emit("ldc", 1).emit("sub")  # n - 1
fact.emit("call", fact).emit("mul").emit("ret")  # return n * fact(n - 1)
fact.label("done").emit("ldc", 1).emit("ret")  # return 1

fact(5)

# %% [markdown] tags=["predict"]
# `fact(5)` has pushed a 5, and has just called `fact(4)`. Where is that 5 now?
#
# - [ ] At the bottom of the operand stack that `fact(4)` is using :: That would be true if the
#   calls shared one frame. Each call gets a frame of its own, and its operand stack starts empty.
# - [x] In the frame of `fact(5)`, which is waiting :: `call` popped only the argument, 4. The 5
#   stays where it was until a result is pushed on top of it and `mul` pops both values.
# - [ ] Nowhere: it has been multiplied into the answer :: That is how a loop would do it. Here
#   `mul` comes after `call`, and cannot run until the call returns.

# %% [markdown]
# Step forward until there are several frames, and then watch each `ret` pass a value to the frame
# below.

# %%
step_through(fact, 5)

# %% [markdown]
# Each waiting frame holds one value, and will resume at the address of `mul`. This is how the
# machine stores `5 * □`: the value is the 5, and the return address says "multiply".
#
# ## The prefix
#
# With an accumulator, the multiplication comes before the call, which is then a tail call.
#
# ```python
# def fact(n, acc):
#     return acc if n == 0 else fact(n - 1, n * acc)
# ```
#
# The machine has one more instruction for this. It is written `tail.`, with a dot, and it is a
# **prefix**: it changes the instruction after it. It tells `call` to drop the caller's frame. This
# is the tail-call elimination of lesson 03.
#
# Since emitting is ordinary Python, one function can make a factorial with or without the prefix.


# %%
def emit_factorial(prefix):
    fact = vm.Function("fact", "n", "acc")
    fact.emit("ldarg", "n").emit("brfalse", "done")
    fact.emit("ldarg", "n").emit("ldc", 1).emit("sub")  # n - 1
    fact.emit("ldarg", "n").emit("ldarg", "acc").emit("mul")  # n * acc
    if prefix:
        fact.emit("tail.")
    fact.emit("call", fact).emit("ret")
    fact.label("done").emit("ldarg", "acc").emit("ret")
    return fact


plain, prefixed = emit_factorial(prefix=False), emit_factorial(prefix=True)
plain(5, 1), prefixed(5, 1)

# %% [markdown] tags=["predict"]
# `plain` has the accumulator but no prefix. What is the greatest number of frames that
# `plain(5, 1)` has at one time?
#
# - [ ] One :: An accumulator makes the frames unnecessary, but it does not remove them. `call`
#   pushes a frame without looking at what comes next.
# - [ ] Five :: There are five multiplications, but the call with `n` equal to 0 needs a frame too.
# - [x] Six :: One for each `n` from 5 down to 0, as in Python. Five of them wait only to run `ret`.

# %% [markdown]
# `vm.trace` is `record` for the VM: it runs a function, and records the frames at every call. Here
# are all three factorials.

# %%
runs = {
    "No accumulator": vm.trace(fact, 5),
    "Accumulator": vm.trace(plain, 5, 1),
    "Accumulator and prefix": vm.trace(prefixed, 5, 1),
}
show(runs, controls=["play", "step"])

# %% [markdown]
# We need both changes to reduce six frames to one. The accumulator removes the pending work from
# the waiting frames, and the prefix removes the frames.
#
# Running `tail.` only sets a flag, `self.tail`. Here is what the machine does at a call. The
# **callee** is the function that is being called.

# %%
source(vm.Machine.call)

# %% [markdown]
# The order matters. First the machine pops the arguments from the operand stack. Next it drops the
# caller's frame, and then it pushes the callee's frame. If you step through `call` below, you will
# find a moment with no frame at all. Notice, too, that the `ret` at address 10 never runs.

# %%
step_through(prefixed, 5, 1)

# %% [markdown]
# Our machine allows 1,000 frames, so `plain` cannot compute the factorial of 2,000. `prefixed` can
# compute it even when `max_depth` allows a single frame. The answer is too long to print, so we
# count its binary digits.

# %%
with expecting(vm.StackOverflow):
    plain(2000, 1)

prefixed(2000, 1, max_depth=1).bit_length()

# %% [markdown]
# ## A prefix in another place
#
# If one instruction saves so much, do we still need the accumulator? Let us put the prefix into the
# first factorial, the one that ends in `n * fact(n - 1)`. Printing a function shows its listing.

# %%
hasty = vm.Function("hasty", "n")
hasty.emit("ldarg", "n").emit("brfalse", "done")
hasty.emit("ldarg", "n")
hasty.emit("ldarg", "n").emit("ldc", 1).emit("sub")
hasty.emit("tail.").emit("call", hasty).emit("mul").emit("ret")
hasty.label("done").emit("ldc", 1).emit("ret")

print(hasty)

# %% [markdown] tags=["predict"]
# Suppose that the machine ran these instructions without checking them. What would `hasty(5)`
# return?
#
# - [x] 1 :: When a frame is dropped, its `n * □` is lost. The last call returns 1 directly to
#   Python, and no `mul` ever runs.
# - [ ] 120, in one frame :: The prefix does not turn a call into a tail call. It drops the frame,
#   and the pending multiplication was in that frame.
# - [ ] 5 :: That assumes that the first frame stays to do its `mul`. But that frame is dropped
#   first.

# %% [markdown]
# We can try it by using `vm.Machine` directly, which checks nothing.

# %%
vm.Machine().run(hasty, [5])

# %% [markdown]
# The answer is wrong, and nothing tells us so. That is why an ordinary call first passes the code
# to the **verifier**. The verifier reads the code without running it, and rejects any code that
# breaks a rule.

# %%
with expecting(vm.VerifyError):
    hasty(5)

# %% [markdown]
# Our rules for the prefix are the same as in .NET. Together they guarantee that the frame holds no
# pending work.
#
# 1. `tail.` comes directly before a call, and no branch jumps to that call, skipping the prefix.
# 2. `ret` comes directly after the call: there is nothing left to do.
# 3. The operand stack holds only what the call needs: there is nothing left to keep.
#
# To check the third rule, the verifier follows every path through the code and counts the values
# that each instruction pops and pushes.
#
# ## Two functions
#
# Here are `even` and `odd`, each ending in a tail call to the other. They return 1 for true and 0
# for false. We create both functions before we emit any instructions, so that each can refer to the
# other.

# %%
even, odd = vm.Function("even", "n"), vm.Function("odd", "n")

for this, other, at_zero in [(even, odd, 1), (odd, even, 0)]:
    this.emit("ldarg", "n").emit("brfalse", "done")
    this.emit("ldarg", "n").emit("ldc", 1).emit("sub")
    this.emit("tail.").emit("call", other).emit("ret")
    this.label("done").emit("ldc", at_zero).emit("ret")

# %% [markdown] tags=["predict"]
# How many frames does `even(10_000)` need?
#
# - [ ] It overflows, since neither function calls itself :: That would be true if the prefix only
#   jumped back to the top of the same function. But a tail call can be to any function.
# - [ ] Two, one for each function :: A frame belongs to a call, not to a function. The frame of
#   `even` is dropped before the frame of `odd` is pushed.
# - [x] One :: Dropping a frame and pushing another works for any callee.

# %%
run = vm.trace(even, 10_000)
print("calls:", len(run), "  frames:", max(run.stack))

# %% [markdown]
# We do not even need to know the callee when the code is emitted. `calli 1` is an **indirect
# call**: it pops a function, and then calls it with one argument. That is what `return k(x + 1)`
# needs. Here is that function, which we run with `even` as its continuation.

# %%
succ_k = vm.Function("succ_k", "x", "k")
succ_k.emit("ldarg", "x").emit("ldc", 1).emit("add")
succ_k.emit("ldarg", "k").emit("tail.").emit("calli", 1).emit("ret")

step_through(succ_k, 2, even)

# %% [markdown]
# Three different functions run, and there is never more than one frame.
#
# In CPS every call is a tail call. So on a machine that has closures as well as the prefix, as
# .NET does, a CPS program needs no trampoline. The pending work is still there, in the
# continuations: the prefix removes only frames that had no pending work.
#
# ## The prefix in .NET
#
# In .NET, a function built at run time is a `DynamicMethod`. Here is our prefixed factorial in C#.
# You only need to read it. Arguments are identified by number, so `Ldarg_0` is `ldarg n`.
# `Ldc_I4_1` is `ldc 1`, and `Tailcall` is the prefix.
#
# ```csharp
# var fact = new DynamicMethod("fact", typeof(int), new[] { typeof(int), typeof(int) });
# var il = fact.GetILGenerator();
# var done = il.DefineLabel();
#
# il.Emit(OpCodes.Ldarg_0);  il.Emit(OpCodes.Brfalse, done);
# il.Emit(OpCodes.Ldarg_0);  il.Emit(OpCodes.Ldc_I4_1);    il.Emit(OpCodes.Sub);
# il.Emit(OpCodes.Ldarg_0);  il.Emit(OpCodes.Ldarg_1);     il.Emit(OpCodes.Mul);
# il.Emit(OpCodes.Tailcall); il.Emit(OpCodes.Call, fact);  il.Emit(OpCodes.Ret);
# il.MarkLabel(done);        il.Emit(OpCodes.Ldarg_1);     il.Emit(OpCodes.Ret);
#
# var call = (Func<int, int, int>)fact.CreateDelegate(typeof(Func<int, int, int>));
# Console.WriteLine(call(5, 1));
# ```
#
# The C# compiler does not emit the prefix for your own methods; the F# compiler can. Python runs on
# a stack machine too, as its `dis` module will show you, but it has no such prefix.
#
# ## Recap
#
# - In a **stack machine**, a frame holds a call's arguments, its **operand stack**, and the
#   **address** at which the call will continue.
# - `call` always pushes a frame. After the **prefix** `tail.`, `call` drops the caller's frame
#   first.
# - That works for any **callee**: the same function, another function, or a function that was
#   passed as an argument.
# - The **verifier** allows the prefix only where the frame has nothing left to do or to keep.
#
# ## Exercises
#
# In the first three exercises, you write a Python function that emits a VM function and returns it.
# If a VM function gives a wrong result, `step_through` will show you why. You may also use these
# instructions.
#
# | Instruction | What it does |
# |:--|:--|
# | `div`, `rem` | Pop b, then a. Push `a // b`, or `a % b`. |
# | `ceq`, `clt`, `cgt` | Pop b, then a. Push 1 if `a == b`, `a < b` or `a > b`, and otherwise 0. |
# | `br done` | Go to the label `done`, with no test. Nothing is popped. |
# | `dup`, `pop` | `dup` pushes a copy of the top value. `pop` discards the top value. |
#
# ### 10.1 The sum, by formula (warm-up)
#
# Emit a function of one parameter, `n`, that returns `n * (n + 1) // 2`, the sum from 1 to n.
#
# For example, `emit_triangle()(4)` is `10`.

# %% nbgrader={"grade_id": "10-triangle", "solution": true}
from fishcps import vm


def emit_triangle():
    triangle = vm.Function("triangle", "n")
    ### BEGIN SOLUTION
    triangle.emit("ldarg", "n")
    triangle.emit("ldarg", "n").emit("ldc", 1).emit("add")
    triangle.emit("mul").emit("ldc", 2).emit("div").emit("ret")
    ### END SOLUTION
    return triangle


# %% nbgrader={"grade_id": "10-triangle-check", "grade": true, "points": 1}
check("10-triangle", emit_triangle)

# %% [markdown]
# ### 10.2 Euclid in one frame
#
# Emit `gcd(a, b)`, which is `a if b == 0 else gcd(b, a % b)`. For example, `emit_gcd()(48, 18)` is
# `6`.
#
# It must make the recursive call, and never have more than one frame.


# %% nbgrader={"grade_id": "10-gcd", "solution": true}
def emit_gcd():
    gcd = vm.Function("gcd", "a", "b")
    ### BEGIN SOLUTION
    gcd.emit("ldarg", "b").emit("brfalse", "done")
    gcd.emit("ldarg", "b")
    gcd.emit("ldarg", "a").emit("ldarg", "b").emit("rem")
    gcd.emit("tail.").emit("call", gcd).emit("ret")
    gcd.label("done").emit("ldarg", "a").emit("ret")
    ### END SOLUTION
    return gcd


# %% nbgrader={"grade_id": "10-gcd-check", "grade": true, "points": 1}
check("10-gcd", emit_gcd)

# %% [markdown]
# ### 10.3 B, with every prefix it can have
#
# Emit `B(m, n)`, with the prefix on each call where the prefix is allowed. For example,
# `emit_b()(2, 3)` is `9`.
#
# ```python
# def B(m, n):
#     if m == 0:
#         return n + 1
#     if n == 0:
#         return B(m - 1, 1)
#     return B(m - 1, B(m, n - 1))
# ```
#
# Then look at `show({"B": vm.trace(emit_b(), 3, 3)})`. What is in the frames that remain?


# %% nbgrader={"grade_id": "10-b", "solution": true}
def emit_b():
    b = vm.Function("B", "m", "n")
    ### BEGIN SOLUTION
    b.emit("ldarg", "m").emit("brtrue", "m > 0")
    b.emit("ldarg", "n").emit("ldc", 1).emit("add").emit("ret")
    b.label("m > 0").emit("ldarg", "m").emit("ldc", 1).emit("sub")  # both cases need m - 1
    b.emit("ldarg", "n").emit("brtrue", "n > 0")
    b.emit("ldc", 1).emit("tail.").emit("call", b).emit("ret")
    b.label("n > 0").emit("ldarg", "m").emit("ldarg", "n").emit("ldc", 1).emit("sub")
    b.emit("call", b)  # m - 1 waits under its result, so this frame must stay
    b.emit("tail.").emit("call", b).emit("ret")
    ### END SOLUTION
    return b


# %% nbgrader={"grade_id": "10-b-check", "grade": true, "points": 2}
check("10-b", emit_b)

# %% [markdown]
# ### 10.4 A compiler that finds the tail calls (hard)
#
# So far you have been the compiler, turning an expression into instructions and deciding where the
# prefix goes. Now write a program that does this.
#
# Write `emit_body(f, expression)`. It is given a `vm.Function` with no code yet, and emits code
# that returns the expression's value, with the prefix on every tail call and on no other call.
#
# | Expression | Meaning |
# |:--|:--|
# | `7` | That integer. |
# | `"n"` | That argument. |
# | `("add", a, b)` | `a + b`, where a and b are expressions. Likewise `"sub"` and `"mul"`. |
# | `("if", test, yes, no)` | `yes if test != 0 else no`. Only one of `yes` and `no` is evaluated. |
# | `("call", g, a, b, ...)` | A call of the `vm.Function` g, with any number of arguments. |
#
# For example, this should give the prefixed factorial:
#
# ```python
# fact = vm.Function("fact", "n", "acc")
# emit_body(fact, ("if", "n", ("call", fact, ("sub", "n", 1), ("mul", "n", "acc")), "acc"))
# ```
#
# An `"if"` can appear anywhere, even inside another `"if"`, and all the labels of a function must
# be different. A label can be any string, so you can put a number in each.


# %% nbgrader={"grade_id": "10-compiler", "solution": true}
def emit_body(f, expression):
    ### BEGIN SOLUTION
    def emit(expression, tail):
        """Emit code that returns the value if it is in tail position, and otherwise pushes it."""
        match expression:
            case int():
                f.emit("ldc", expression)
            case str():
                f.emit("ldarg", expression)
            case "if", test, yes, no:
                emit(test, False)
                otherwise, end = f"else {len(f.code)}", f"end {len(f.code)}"
                f.emit("brfalse", otherwise)
                emit(yes, tail)
                if not tail:
                    f.emit("br", end)
                f.label(otherwise)
                emit(no, tail)
                if not tail:
                    f.label(end)
                return  # in tail position, each branch has its own ret
            case "call", g, *args:
                for arg in args:
                    emit(arg, False)
                if tail:
                    f.emit("tail.")
                f.emit("call", g)
            case op, a, b:
                emit(a, False)
                emit(b, False)
                f.emit(op)
        if tail:
            f.emit("ret")

    emit(expression, True)
    ### END SOLUTION


# %% nbgrader={"grade_id": "10-compiler-check", "grade": true, "points": 3}
check("10-compiler", emit_body)

# %% tags=["live-only"]
progress()

# %% [markdown]
# ## Further reading
#
# - The .NET documentation of
#   [OpCodes.Tailcall](https://learn.microsoft.com/dotnet/api/system.reflection.emit.opcodes.tailcall)
#   gives the rules, and the few cases where .NET keeps the frame anyway. They are standardised in
#   ECMA-335, section III.2.4.
# - The rest of our machine is short. Try `source(vm.Machine.step)`.
