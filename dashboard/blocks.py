"""Blocks on a page: the answer, its cautions, the main figures, tabs, and one fold for the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import streamlit as st

from ctcore.analyses.blocks import (
    Block,
    Chart,
    Embedded,
    Points,
    Sentence,
    Supplement,
    Table,
    flattened,
)
from ctcore.figures.export import file_name
from ctcore.notices import Notice
from dashboard import kept, state, ui
from dashboard.kept import Keeping

Panel = Callable[[list[Block]], None]
FOLD = "Method and notes"
# A longer table scrolls, and can be sorted and searched.
MOST_PLAIN_ROWS = 10


def show(
    blocks: Sequence[Block],
    *,
    tab_key: str | None = None,
    panels: Mapping[str, Panel] | None = None,
    command: str = "",
    below: Callable[[], None] | None = None,
    chart: Callable[[Chart], None] | None = None,
) -> None:
    """Draw a whole result.

    Parameters
    ----------
    tab_key
        The key of the supplements' tabs. Only the open one is worked out.
    panels
        Tabs that need controls, by title. Each is given its supplement's blocks, or none if the
        result has no such supplement, and calls `draw` for them. They set the order of the tabs.
    command
        The command line that repeats the result.
    below
        Draws what stands between the result and the fold, such as buttons.
    chart
        Draws each main chart, in place of the usual figure and its downloads.
    """
    supplements = {block.title: block for block in blocks if isinstance(block, Supplement)}
    shown = list(flattened(block for block in blocks if not isinstance(block, Supplement)))
    draw(shown, chart)
    panels = panels or {}
    titles = list(dict.fromkeys([*panels, *supplements]))
    tabs = st.tabs(titles, key=tab_key, on_change="rerun") if titles else []
    for title, tab in zip(titles, tabs, strict=True):
        if tab.open:
            with tab, ui.guard():
                opened = list(flattened([supplements[title]] if title in supplements else []))
                panels.get(title, draw)(opened)
                shown += opened
    if below:
        below()
    fold(shown, command)


def draw(blocks: Iterable[Block], chart: Callable[[Chart], None] | None = None) -> None:
    """Draw blocks in their order, but for those that belong in the `fold`."""
    for place, run in groupby(_with_captions(blocks), _place):
        if place == "box":
            ui.notices(block for block in run if isinstance(block, Notice))
        elif place in ("text", "legend"):
            # Each element slows every click on its page, so neighbours share one.
            write = st.markdown if place == "text" else st.caption
            write(_paragraphs(block for block in run if isinstance(block, Sentence | Points)))
        else:
            for block in run:
                _draw_alone(block, chart)


def _with_captions(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in flattened(blocks):
        yield block
        if isinstance(block, Chart | Table) and block.caption:
            yield Sentence(block.caption, "legend")


def _place(block: Block) -> str:
    if isinstance(block, Sentence):
        return "text" if block.role in ("answer", "plain") else block.role
    return "box" if isinstance(block, Notice) else "text" if isinstance(block, Points) else "alone"


def _draw_alone(block: Block, chart: Callable[[Chart], None] | None) -> None:
    if isinstance(block, Sentence) and block.role == "code":
        st.code(block.text, language=None, wrap_lines=True)
    elif isinstance(block, Embedded):
        st.iframe(block.html, height=block.height)
    elif isinstance(block, Chart) and chart:
        chart(block)
    elif isinstance(block, Chart):
        ui.figure(block.figure, block.name)
    elif isinstance(block, Table):
        table = ui.short_table if len(block.frame) <= MOST_PLAIN_ROWS else ui.table
        table(block.frame, block.name)


def fold(blocks: Sequence[Block], command: str = "") -> None:
    """The method, all of the page's routine notes so far, and the command that repeats the work."""
    methods = [block for block in blocks if isinstance(block, Sentence) and block.role == "method"]
    notes = [block for block in blocks if isinstance(block, Notice) and block.level == "note"]
    while waiting := state.view().notes:
        notes.append(waiting.pop(0))
    if not (methods or notes or command):
        return
    with st.expander(FOLD):
        if methods or notes:
            points = Points([*dict.fromkeys(note.on_screen for note in notes)])
            st.markdown(_paragraphs([*methods, points]))
        if command:
            ui.repeat(command)


def offer_report(
    title: str,
    make: Callable[[], Sequence[Block]],
    simulated: bool | None = None,
    keep: Keeping | None = None,
) -> None:
    """A button that saves the blocks, every supplement included, as one HTML file.

    They are of the open cohort, unless they say for themselves whether they are `simulated`. With
    what to `keep`, a second button keeps the result for the manuscript.
    """
    cohort = ui.need_cohort() if simulated is None else None

    def html() -> str:
        from ctcore.render.html import result_html

        return result_html(title, make(), cohort, bool(simulated))

    with st.container(horizontal=True):
        ui.download("Download this as a report", html, file_name(title, ".html"))
        if keep:
            kept.offer(title, keep)


def _paragraphs(blocks: Iterable[Sentence | Points]) -> str:
    return "\n\n".join(map(_markdown, blocks))


def _markdown(block: Sentence | Points) -> str:
    if isinstance(block, Points):
        return "\n".join(f"- {ui.text(item)}" for item in block.items)
    return f"**{ui.text(block.text)}**" if block.role == "answer" else ui.text(block.text)
