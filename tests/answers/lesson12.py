"""Right answers for lesson 12, and wrong ones as (mistake id, answer, text in the verdict...)."""

FIRST_RECORD = '"room i items worth weight".split()'

RIGHT = {
    "12-live": [f'def live(): return {FIRST_RECORD}, ("worth", "skip")'],
    "12-tickets": [
        """
        def serve_k(queue, roll, then):
            if not queue:
                return then([])
            return serve_k(queue[1:], roll, lambda v, t=roll.pop(0): then([(queue[0], t), *v]))
        """,
    ],
    "12-add-up": [
        """
        def add_up(nest):
            if not isinstance(nest, tuple):
                return nest
            return add_up(nest[0]) + add_up(nest[1:]) if nest else 0
        """,
        """
        def add_up(nest, i=0, so_far=0):
            if type(nest) is int:
                return nest
            return so_far if i == len(nest) else add_up(nest, i + 1, so_far + add_up(nest[i]))
        """,
    ],
    "12-tak": [
        """
        def tak_step(state, k):
            x, y, z = state
            if y < x:
                k.append([[(z - 1, x, y), (y - 1, z, x)], []])
                return x - 1, y, z
            if not k:
                return Done(z)
            pending, results = k[-1]
            results.append(z)
            return pending.pop() if pending else tuple(k.pop()[1])
        """,
    ],
    "12-write": [
        """
        def items_k(items, k):
            if not items:
                return k([])
            return write_k(items[0], lambda a: items_k(items[1:], lambda b: k([a] + b)))

        def write_k(nest, k):
            if type(nest) is tuple:
                return items_k(nest, lambda parts: k(f"({' '.join(parts)})"))
            return k(str(nest))

        def items_t(items, k):
            if not items:
                return k, ([],)
            then = lambda a: (items_t, (items[1:], lambda b: (k, ([a] + b,))))
            return write_bouncing, (items[0], then)

        def write_bouncing(nest, k):
            if type(nest) is tuple:
                return items_t, (nest, lambda parts: (k, (f"({' '.join(parts)})",)))
            return k, (str(nest),)
        """,
    ],
}

WRONG = {
    "12-live": [
        ("not-two-sets", 'def live(): return ["items", "skip"]'),
        ("missing-variable", 'def live(): return [{"items", "i", "room", "weight"}, {"skip"}]'),
        ("includes-hole", f'def live(): return [{FIRST_RECORD}, ["skip", "take", "worth"]]'),
        ("dead-variable", f'def live(): return [{FIRST_RECORD}, ["skip", "room", "worth"]]'),
    ],
    "12-tickets": [
        (
            "pop-in-continuation",
            """
            def serve_k(names, tickets, k):
                if not names:
                    return k([])
                return serve_k(names[1:], tickets, lambda v: k([(names[0], tickets.pop(0))] + v))
            """,
        ),
        (
            "reversed",
            """
            def serve_k(names, tickets, k):
                if not names:
                    return k([])
                pair = names[0], tickets.pop(0)
                return serve_k(names[1:], tickets, lambda v: k(v + [pair]))
            """,
        ),
        (
            "tickets-not-removed",
            """
            def serve_k(names, tickets, k):
                if not names:
                    return k([])
                return serve_k(names[1:], tickets[1:], lambda v: k([(names[0], tickets[0])] + v))
            """,
            "would leave `[3]`",
        ),
        (
            "argument-mutated",
            """
            def serve_k(names, tickets, k):
                if not names:
                    return k([])
                pair = names.pop(0), tickets.pop(0)
                return serve_k(names, tickets, lambda v: k([pair] + v))
            """,
        ),
    ],
    "12-add-up": [
        (
            "derive-refuses",
            """
            def add_up(nest):
                try:
                    return sum([add_up(item) for item in nest])
                except TypeError:
                    return nest
            """,
        ),
        (
            "list-as-nest",
            """
            def add_up(nest):
                if not isinstance(nest, tuple):
                    return nest
                if not nest:
                    return 0
                first, *rest = nest
                return add_up(first) + add_up(rest)
            """,
        ),
        (
            "empty-tuple",
            "def add_up(t): return t if type(t) is int else add_up(t[0]) + add_up(t[1:])",
        ),
    ],
    "12-tak": [
        (
            "outer-call-missing",
            """
            def tak_apply(k, v):
                while k:
                    match k.pop():
                        case "first", x, y, z:
                            k.append(("second", x, y, z))
                            return y - 1, z, x
                        case "second", x, y, z:
                            return z - 1, x, y
                return Done(v)
            """,
        ),
    ],
    "12-write": [
        (
            "direct-style-then-k",
            "def write_k(nest, k): return k(write(nest))",
        ),
        (
            "reversed",
            """
            def write_k(nest, k):
                def loop(i, parts):
                    if i == len(nest):
                        return k("(" + " ".join(parts) + ")")
                    return write_k(nest[i], lambda v: loop(i + 1, [v, *parts]))
                return loop(0, []) if type(nest) is tuple else k(str(nest))
            """,
        ),
        ("stack-grows", "write_bouncing = write_k"),
        (
            "empty-tuple",
            """
            def write_step(nest, k):
                if type(nest) is not tuple:
                    return write_apply(k, str(nest))
                k.append(("item", nest, []))
                return nest[0]
            """,
        ),
    ],
}
