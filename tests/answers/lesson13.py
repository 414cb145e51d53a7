"""Right answers for lesson 13, and wrong ones as (mistake id, answer, text in the verdict...)."""


def create_contains_answer(body):
    """Return an answer to 13-contains, with `body` as the case for a list."""
    head = "def contains_gen(nest, wanted):\n    if isinstance(nest, str): return nest == wanted\n"
    return head + "".join(f"    {line}\n" for line in body.split("\n"))


LOOP = "for x in nest:\n    if (yield contains_gen(x, wanted)): return True\nreturn False"
DOWNLOAD = """
async def download(fetch, page):
    async def fetch_with_retries(page):
        for _ in range(2):
            try:
                return await fetch(page)
            except OSError:
                pass
        return await fetch(page)

    texts = []
    while page:
        text, page = await fetch_with_retries(page)
        texts.append(text)
    return texts
"""
REMEMBERING = """
def remembering(fn, argument):
    memo, keys, generators, value = {}, [argument], [fn(argument)], None
    while generators:
        try:
            n = generators[-1].send(value)
            value = memo.get(n)
            if n not in memo:
                keys.append(n)
                generators.append(fn(n))
        except StopIteration as stop:
            generators.pop()
            value = memo[keys.pop()] = stop.value
    return value
"""
OUTCOMES = """
def outcomes(fn):
    results, stack = [], [[None]]
    while stack:
        sent, generator = stack.pop(), fn()
        try:
            options = [generator.send(value) for value in sent][-1]
            stack += [[*sent, option] for option in reversed(options)]
        except StopIteration as stop:
            results.append(stop.value)
    return results
"""

RIGHT = {
    "13-contains": [
        create_contains_answer(
            "found, i = False, 0\nwhile not found and i < len(nest):\n"
            "    found = yield contains_gen(nest[i], wanted)\n    i += 1\nreturn found"
        ),
    ],
    "13-download": [DOWNLOAD],
    "13-remember": [REMEMBERING],
    "13-outcomes": [OUTCOMES],
}
WRONG = {
    "13-contains": [
        (
            "not-a-generator",
            create_contains_answer("return any(contains_gen(x, wanted) for x in nest)"),
        ),
        (
            "no-short-circuit",
            create_contains_answer(
                "found = []\nfor x in nest: found.append((yield contains_gen(x, wanted)))\n"
                "return any(found)"
            ),
        ),
        (
            "bypasses-driver",
            create_contains_answer(
                "for x in nest:\n    if (yield from contains_gen(x, wanted)): return True\n"
                "return False"
            ),
        ),
        (
            "yields-a-value",
            create_contains_answer(
                "for x in nest:\n    if (yield contains_gen(x, wanted)): yield True\nyield False"
            ),
        ),
        (
            "false-too-early",
            create_contains_answer(
                "for x in nest: return (yield contains_gen(x, wanted))\nreturn False"
            ),
        ),
        (
            "substring-match",
            create_contains_answer(LOOP).replace("nest == wanted", "wanted in nest"),
        ),
        (
            "identity-comparison",
            create_contains_answer(LOOP).replace("nest == wanted", "nest is wanted"),
        ),
    ],
    "13-download": [
        ("wrong-requests", DOWNLOAD.replace("range(2)", "range(3)")),
        ("await-missing", DOWNLOAD.replace("await fetch_with_retries(page)", "fetch(page)")),
        ("not-a-coroutine", "def download(fetch, page): return []"),
        (
            "error-not-raised",
            DOWNLOAD.replace(
                "        text, page = await fetch_with_retries(page)",
                "        try: text, page = await fetch_with_retries(page)\n"
                "        except OSError as error: return error",
            ),
        ),
        (
            "recursive-await",
            DOWNLOAD.split("    texts = []")[0]
            + "    text, page = await fetch_with_retries(page)\n"
            + "    return [text] + (await download(fetch, page) if page else [])",
        ),
        ("catches-too-much", DOWNLOAD.replace("except OSError", "except Exception")),
    ],
    "13-remember": [
        (
            "falsy-result-recomputed",
            REMEMBERING.replace("memo.get(n)", "memo.get(n) or None").replace(
                "n not in memo", "not value"
            ),
        ),
        ("stale-value-sent", REMEMBERING.replace("memo.get(n)", "memo.get(n, value)")),
        ("result-recomputed", REMEMBERING.replace("memo[keys.pop()] = ", "")),
        ("shared-cache", "kept = {}" + REMEMBERING.replace("= {},", "= kept,")),
        (
            "recursive-driver",
            """
            def remembering(fn, argument):
                memo = {}

                def run(n):
                    if n not in memo:
                        generator, value = fn(n), None
                        try:
                            while True:
                                value = run(generator.send(value))
                        except StopIteration as stop:
                            memo[n] = stop.value
                    return memo[n]

                return run(argument)
            """,
        ),
    ],
    "13-outcomes": [
        ("reversed", OUTCOMES.replace("reversed(options)", "options")),
        (
            "generator-reused",
            """
            def outcomes(fn):
                generator = fn()

                def after(value):
                    try:
                        return [r for option in generator.send(value) for r in after(option)]
                    except StopIteration as stop:
                        return [stop.value]

                return after(None)
            """,
        ),
        (
            "wrong-outcomes",
            OUTCOMES.replace("[[None]]", "[[None, o] for o in next(fn(), [])[::-1]]"),
        ),
    ],
}
