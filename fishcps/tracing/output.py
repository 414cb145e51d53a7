"""Capturing what one thread prints, while other threads print as before."""

import sys
from threading import get_ident
from typing import Any

from fishcps.support.translation import format_plural

MAX_PRINTED_CHARACTERS = 20_000


class OutputCapture:
    """Collects stdout and stderr of thread `thread_id`. If that is None, it collects nothing."""

    def __init__(self) -> None:
        self.thread_id: int | None = get_ident()
        self._streams = {name: _CapturedStream(self, vars(sys)[name]) for name in _STREAM_NAMES}
        self._chunks: list[str] = []
        self._length = 0

    def install_streams(self) -> None:
        vars(sys).update(self._streams)

    def restore_streams(self) -> None:
        """Put the original streams back, except any that the run has replaced."""
        for name, stream in self._streams.items():
            if getattr(sys, name) is stream:
                setattr(sys, name, stream.original)

    def append_text(self, text: str) -> int:
        if self._length < MAX_PRINTED_CHARACTERS:
            self._chunks.append(text[: MAX_PRINTED_CHARACTERS - self._length])
        self._length += len(text)
        return len(text)

    def get_text(self) -> str:
        """Return the first MAX_PRINTED_CHARACTERS of the output, and a count of the rest."""
        text, omitted_count = "".join(self._chunks), self._length - MAX_PRINTED_CHARACTERS
        if omitted_count <= 0:
            return text
        note = format_plural(
            "… and {count:,} more character", "… and {count:,} more characters", omitted_count
        )
        return f"{text}\n{note}\n"


_STREAM_NAMES = "stdout", "stderr"


class _CapturedStream:
    def __init__(self, capture: OutputCapture, original: Any) -> None:
        self.capture, self.original = capture, original

    def write(self, text: str) -> Any:
        if get_ident() == self.capture.thread_id:
            return self.capture.append_text(text)
        return self.original.write(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        if get_ident() != self.capture.thread_id:
            self.original.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)
