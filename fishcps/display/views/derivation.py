"""HTML for the results of `derive`, with each recursive call numbered alike in every form."""

from fishcps.display.rendering.lanes import LANE_TITLES
from fishcps.display.rendering.scene import Line, Panel, Scene
from fishcps.display.views.source_code import highlight_source
from fishcps.rewrite.derive import Derivation, Form
from fishcps.rewrite.derive.basic_blocks import TAIL_CALL_NUMBER
from fishcps.rewrite.derive.listing import Listing
from fishcps.support.translation import format_message, join_sentences


def render_html(value: Derivation | Form) -> str:
    """Return the HTML for `value`. A single form has no numbers, so that it can be copied."""
    if isinstance(value, Form):
        return _render_panel(format_message(LANE_TITLES[value.style][0]), Listing(value.source, []))
    panels = [_render_panel(format_message("As written"), value.original)]
    panels += [
        _render_panel(format_message(LANE_TITLES[f.style][0]), f.listing) for f in value.forms
    ]
    # The defunctionalized form is about as long as the other three, so it has its own column.
    columns = "".join(
        f'<div style="flex:1 1 460px;max-width:max-content">{"".join(column)}</div>'
        for column in (panels[:3], panels[3:])
    )
    caption = Scene([], _format_caption(value)).html()
    return f'{caption}<div style="display:flex;flex-wrap:wrap">{columns}</div>'


def _format_caption(derivation: Derivation) -> str:
    numbers, sentences = {span.call_number for span in derivation.original.highlights}, []
    if numbers - {TAIL_CALL_NUMBER}:
        sentences.append(
            format_message(
                "A numbered call has work waiting for it. Its number marks the continuation that "
                "holds that work, and the record that stands for the continuation."
            )
        )
    if TAIL_CALL_NUMBER in numbers:
        sentences.append(
            format_message(
                "A call with a solid underline is a tail call, and adds no pending work."
            )
        )
    return join_sentences(*sentences, derivation.note)


def _render_panel(title: str, listing: Listing) -> str:
    return Scene([Panel(title, _highlight_lines(listing))]).html()


def _highlight_lines(listing: Listing) -> list[Line]:
    """Return the lines of `listing` after its imports, with a badge before each numbered part."""
    badges = {start: _format_badge(number) for start, _, number in listing.highlights if number}
    text, new_offsets = "", []
    for offset, character in enumerate(listing.text):
        new_offsets.append(len(text))
        if offset >= listing.body_start and not (character == "\n" and text.endswith("\n\n")):
            text += badges.get(offset, "") + character
    new_offsets.append(len(text))
    styles = [
        (new_offsets[start], new_offsets[end], "tail" if number == TAIL_CALL_NUMBER else "waits")
        for start, end, number in listing.highlights
    ]
    return highlight_source(text, styles)


def _format_badge(number: int) -> str:
    return f"{chr(ord('①') + number - 1)} " if number <= 20 else f"({number}) "
