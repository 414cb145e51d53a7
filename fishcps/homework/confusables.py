"""Advice on a SyntaxError caused by a character that only resembles an ASCII character."""

from unicodedata import east_asian_width, normalize

from fishcps.support.translation import format_message, mark_message

_ASCII_EQUIVALENTS = dict(zip("“”‘’−–×、。「」", "\"\"''--*,.[]", strict=True))

# Indexed by whether the character is full-width, then by whether it is a space.
_TEMPLATES = [
    [
        mark_message("Line {line} has a special `{found}`. Python needs an ordinary `{expected}`."),
        mark_message("Line {line} has a special space. Python needs an ordinary space."),
    ],
    [
        mark_message(
            "Line {line} has a full-width `{found}`. Python needs an ordinary `{expected}`."
        ),
        mark_message("Line {line} has a full-width space. Python needs an ordinary space."),
    ],
]


def explain_confusable_character(error: SyntaxError) -> list[str]:
    """Return paragraphs of advice if `error` points at a confusable character, or else none."""
    line, index = error.text or "", (error.offset or 1) - 1
    found = line[index : index + 1]
    expected = _ASCII_EQUIVALENTS.get(found, normalize("NFKC", found))
    if found.isascii() or len(expected) != 1 or not expected.isascii() or expected.isdigit():
        return []
    template = _TEMPLATES[east_asian_width(found) in "FW"][expected == " "]
    marked_line = f"{line[:index]}▶{found}◀{line[index + 1 :].rstrip()}"
    return [
        format_message(template, line=error.lineno, found=found, expected=expected),
        format_message("It is marked here: `{code}`", code=marked_line),
        format_message(
            "It comes from an input method, such as one for Japanese, or from pasted text. Switch "
            "to direct input, type it again, and run the cell."
        ),
    ]
