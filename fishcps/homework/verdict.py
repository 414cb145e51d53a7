"""The result of a check as data: how it is displayed, saved in a notebook and read back."""

from dataclasses import dataclass, field
from typing import Any, Self

from fishcps.homework.card import STATUS_STYLES, Card, Status
from fishcps.support.translation import format_message, mark_message
from fishcps.tracing.trace import Trace

METADATA_KEY = "fishcps_verdict"  # in the metadata of the output that displays a verdict
VERDICT_FORMAT = 1

_TITLES = {
    "passed": mark_message("Passed"),
    "failed": mark_message("Not yet"),
    "not attempted": mark_message("Not attempted yet"),
}
_PARTIAL_TITLE = mark_message("Right so far, but the next part is not attempted yet")
_DETAIL_LABELS = {
    "tried": mark_message("Tried"),
    "expected": mark_message("Expected"),
    "got": mark_message("Got"),
    "raised": mark_message("Raised"),
    "calls": mark_message("Calls"),
    "origin": mark_message("From line"),
    "line": mark_message("Line"),
    "printed": mark_message("Printed"),
}


@dataclass(repr=False)
class Verdict:
    """The result of checking the answers to one exercise.

    `message` and `advice` are already translated, and backticks mark code in them. `mistake_id`
    does not depend on the language, or on the learner's names and values.
    """

    status: Status
    exercise_id: str
    message: str
    mistake_id: str = ""  # empty unless the status is "failed"
    advice: str = ""
    details: dict[str, str] = field(default_factory=dict)  # the keys are those of _DETAIL_LABELS
    printed_lines: list[str] = field(default_factory=list)
    is_partial: bool = False  # earlier parts passed, and the next part is not attempted
    diagnostic_errors: list[str] = field(default_factory=list)  # bugs in built-in diagnostics
    plot: tuple[Trace, int] | None = field(default=None, compare=False)  # not saved

    @property
    def progress_status(self) -> Status:
        """The status in the progress overview, where a partial answer counts as tried."""
        return "failed" if self.is_partial else self.status

    def to_json(self) -> dict[str, Any]:
        """Return every field except `plot`, and the format number, as data for `json.dumps`."""
        fields = {name: value for name, value in vars(self).items() if name != "plot"}
        return {"format": VERDICT_FORMAT, **fields}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Create a verdict from `data`, a result of `to_json`."""
        return cls(**{name: data[name] for name in data.keys() & cls.__dataclass_fields__})

    def format_body(self) -> str:
        """Return the message, details, printed lines and advice as plain text."""
        return self._create_card().format_body()

    def render_body(self) -> str:
        """Return the message, details, printed lines, advice and plot as HTML."""
        return self._create_card().render_body()

    def __repr__(self) -> str:
        return repr(self._create_card())

    def _repr_html_(self) -> str:
        return self._create_card()._repr_html_()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        return {}, {METADATA_KEY: self.to_json()}

    def _create_card(self) -> Card:
        texts = {**self.details, "printed": "\n".join(self.printed_lines)}
        footer = format_message(
            'For a hint, run `hint("{id}")` in a new cell.', id=self.exercise_id
        )
        return Card(
            format_message(_PARTIAL_TITLE if self.is_partial else _TITLES[self.status]),
            self.message,
            [self.advice],
            self.exercise_id,
            [
                (format_message(v), texts[key])
                for key, v in _DETAIL_LABELS.items()
                if texts.get(key)
            ],
            plot=self.plot,
            footer=footer if self.status == "failed" else "",
            style=STATUS_STYLES[self.status],
        )


def read_saved_verdict(output: dict[str, Any]) -> Verdict | None:
    """Return the verdict that `output`, an output of a saved notebook cell, displays, if any.

    Releases 0.1 and 0.2 saved no data. Their plain text starts with the status mark and ends its
    first line with the exercise id in parentheses, so only those two fields are recovered.
    """
    match output.get("metadata", {}).get(METADATA_KEY):
        case {"status": str(status), "exercise_id": str()} as data if status in STATUS_STYLES:
            return Verdict.from_json(data)
    heading = "".join(output.get("data", {}).get("text/plain", "")).partition("\n")[0]
    for status, style in STATUS_STYLES.items():
        if heading.startswith(f"{style.mark} ") and heading.endswith(")"):
            return Verdict(status, heading[heading.rfind("(") + 1 : -1], "")
    return None
