"""Right answers for lesson 14, and wrong ones as (mistake id, answer, text in the verdict...)."""

OUTLINE = """
def outline(post):
    lines, stack = [], [(post, 0)]
    while stack:
        post, depth = stack.pop()
        lines.append((depth, post["by"]))
        for child in post["children"][::-1]:
            stack.append((child, depth + 1))
    return lines
"""
UNDO = """
def edit(lines, action, i, text=None):
    old = None if action == "insert" else lines.pop(i)
    if action != "delete":
        lines.insert(i, text)
    return {"did": action, "at": i, "old": old}

def undo(lines, record):
    if record["did"] != "delete":
        del lines[record["at"]]
    if record["did"] != "insert":
        lines.insert(record["at"], record["old"])
"""
INSTALL = """
def install_order(needs, package):
    order, seen, stack = [], {package}, [(package, 0)]
    while stack:
        name, i = stack.pop()
        if i == len(needs[name]):
            order.append(name)
            continue
        stack.append((name, i + 1))
        if needs[name][i] not in seen:
            seen.add(needs[name][i])
            stack.append((needs[name][i], 0))
    return order
"""
SEEN_WHEN_PUSHED = """
def install_order(needs, package):
    order, seen, stack = [], {package}, [(package, False)]
    while stack:
        name, finished = stack.pop()
        if finished:
            order.append(name)
        else:
            stack += [(name, True)] + [(n, False) for n in needs[name][::-1] if n not in seen]
            seen.update(needs[name])
    return order
"""
HANOI = """
def first_cursor(n):
    return [("call", n, "A", "C", "B")]

def next_move(stack):
    while stack:
        match stack.pop():
            case "move", move:
                return move
            case "call", n, a, c, b if n:
                stack += [("call", n - 1, b, c, a), ("move", a + c), ("call", n - 1, a, b, c)]
"""
PARSER = """
@stacksafe
def parse_group(text, i):
    total = 0
    while text[i : i + 1] not in ("", ")"):
        count, i = parse_part(text, i)
        total += count
    return total, i

@stacksafe
def parse_part(text, i):
    count, i = parse_group(text, i + 1) if text[i] == "(" else (1, i)
    digit = text[i + 1 : i + 2]
    return (count * int(digit), i + 2) if digit.isdigit() else (count, i + 1)
"""
PARSER_WITH_EXPLICIT_STACK = """
def count_atoms(text):
    totals, last = [0], 0
    for character in text:
        if character == "(":
            totals.append(0)
        elif character.isdigit():
            totals[-1] += last * (int(character) - 1)
        else:
            last = totals.pop() if character == ")" else 1
            totals[-1] += last
    return totals[0]
"""
INFINITE_PARSER = PARSER.replace("parse_group(text, i + 1)", "parse_group(text, i)")

RIGHT = {
    "14-outline": [OUTLINE],
    "14-undo": [UNDO],
    "14-install": [INSTALL],
    "14-hanoi": [HANOI],
    "14-parser": [PARSER, PARSER_WITH_EXPLICIT_STACK],
}
WRONG = {
    "14-outline": [
        ("reversed", OUTLINE.replace("[::-1]", "")),
        ("wrong-depths", OUTLINE.replace("(depth, post", "(len(lines), post")),
        ("breadth-first", OUTLINE.replace("[::-1]", "").replace("pop()", "pop(0)")),
        ("argument-mutated", OUTLINE.replace("[::-1]", '.reverse() or post["children"]')),
        (
            "forbidden-call",
            """
            from fishcps import stacksafe

            @stacksafe
            def outline(post, depth=0):
                replies = [outline(child, depth + 1) for child in post["children"]]
                return sum(replies, [(depth, post["by"])])
            """,
        ),
        (
            "stack-grows",
            """
            def outline(post, depth=0):
                lines = [(depth, post["by"])]
                for child in post["children"]:
                    lines += outline(child, depth + 1)
                return lines
            """,
        ),
    ],
    "14-undo": [
        ("not-json", UNDO.replace('"old": old', '"old": lambda: old')),
        ("record-too-large", UNDO.replace('"old": old', '"old": old, "all": lines')),
        ("wrong-undo", UNDO.replace('"old": old', '"old": text'), "Undoing `('delete', 0)`"),
        (
            "wrong-edit",
            UNDO.replace("    old =", "    lines = lines[:]; old ="),
        ),
    ],
    "14-install": [
        ("before-dependency", SEEN_WHEN_PUSHED, "`web` comes before `log`"),
        ("reversed", INSTALL.replace("needs[name][i]", "needs[name][~i]")),
        ("duplicate-package", INSTALL.replace("seen.add(needs[name][i])", "pass")),
    ],
    "14-parser": [
        ("infinite-recursion", INFINITE_PARSER),
        ("infinite-recursion", INFINITE_PARSER.replace("@stacksafe", "")),
        ("deep-recursion", PARSER.replace("@stacksafe", "")),
        ("deep-recursion", PARSER.replace("@stacksafe", "", 1)),
    ],
    "14-hanoi": [
        ("pegs-swapped", HANOI.replace("n - 1, b, c, a", "n - 1, b, a, c")),
        ("reversed", HANOI.replace("n - 1, a, b, c)]", "n - 1, a, b, c)][::-1]")),
        ("second-call-missing", HANOI.replace('("call", n - 1, b, c, a), ', "")),
        ("cursor-unchanged", HANOI.replace("    while", "    stack = stack[:]\n    while")),
        ("not-json", "def first_cursor(n): return [iter(range(n))]"),
        (
            "state-outside-cursor",
            """
            def first_cursor(n):
                global moves
                moves = iter(["AC"])
                return []

            def next_move(cursor):
                return next(moves, None)
            """,
        ),
    ],
}
