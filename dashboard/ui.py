"""The pieces that every page is made of."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial, wraps
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.runtime.scriptrunner import StopException
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ctcore.cohort.cohort import DAYS_IN, Cohort
from ctcore.errors import InputError
from ctcore.figures.export import csv_bytes, file_name
from ctcore.figures.style import PAPER_LAYOUT
from ctcore.notices import Notice, cautions
from ctcore.workspace import drafts
from dashboard import echo, state

_HERE = Path(__file__).parent
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_WORD_JOINER = "\u2060"
_EDIT = ":material/edit:"
# Of a table's column, in pixels. Streamlit takes a single long cell for an outlier, and clips it.
_LETTER, _PADDING, _NARROWEST_SET, _WIDEST = 6.5, 20, 120, 400
# Streamlit finds links, emoji and icons after it has undone escapes. An unseen joiner stops it.
_SHORTHAND = re.compile(r":(?=\S)|(?<=www)(?=\.)|@", re.IGNORECASE)


def script(page: str) -> Path:
    return _HERE / "views" / page / f"{page}.py"


def go(page: str) -> NoReturn:
    st.switch_page(script(page))


def stop() -> NoReturn:
    """End this run. `st.stop` would also drop a click that waits for a fragment's next run."""
    raise StopException


def text(words: object) -> str:
    """Users' text, such that Markdown finds no formatting, link or image in it."""
    line = " ".join(str(words.on_screen if isinstance(words, Notice) else words).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _SHORTHAND.sub(rf"\g<0>{_WORD_JOINER}", line))


@contextmanager
def guard() -> Iterator[None]:
    """Show what the user can put right as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        st.error(text(error.text))
    except OSError as error:
        cause = text(error.strerror or error)
        st.error(f"A file could not be read or written: {cause}. What was saved before is intact.")


def run_as_fragment(page: Callable[[], None]) -> None:
    """Draw a page whose controls redraw it alone, without the sidebar and the title.

    Each run starts again from the notices of that frame.
    """
    frame = state.view()
    said, notes = [*frame.notices], [*frame.notes]
    n_earlier = count()

    @st.fragment
    @wraps(page)
    def run() -> None:
        if next(n_earlier):
            echo.begin_run()
        state.view().notices[:], state.view().notes[:] = said, notes
        with guard():
            page()

    run()


def notices(messages: Iterable[Notice], *, shown: bool = True) -> None:
    """Cautions in yellow, which the page's downloads carry too. Notes are folded."""
    said, notices = state.view().notices, list(messages)
    if shown:
        _boxes(cautions(notices))
    for notice in cautions(notices):
        message = notice.public().text
        st.html(f'<div hidden class="page-notice">{html.escape(message)}</div>')  # for charts.js
        if message not in said:
            said.append(message)
    state.view().notes.extend(notice for notice in notices if notice.level == "note")


def _boxes(doubts: Sequence[Notice]) -> None:
    """One for the result, and one for the open cohort's file, with the way to answer it."""
    cohort, entry = (state.cohort(), state.cohort_entry()) if doubts else (None, None)
    of_file = [notice for notice in doubts if cohort and notice in cohort.warnings]
    if of_result := [notice for notice in doubts if notice not in of_file]:
        st.warning("\n\n".join(map(text, of_result)))
    if not (of_file and entry):
        return
    workspace = state.view().workspace
    with st.container(gap=None):
        st.warning("\n\n".join(map(text, of_file)))
        can_reopen = drafts.kept_draft(workspace, entry) and not drafts.read_draft(workspace)
        if can_reopen and any(notice.options for notice in of_file):
            key = f"read again {len(state.view().notices)}"
            if st.button("Change how the file is read", key=key, type="tertiary", icon=_EDIT):
                drafts.reopen_draft(workspace, entry)
                go("cohort")


def empty(message: str, button: str, page: str) -> NoReturn:
    """End a page that has nothing to show yet, with the way to the next step."""
    st.info(message)
    if st.button(button, type="primary"):
        go(page)
    stop()


def need_cohort() -> Cohort:
    cohort = state.cohort()
    if cohort is None:
        empty("This page needs a cohort. Upload one, or try an example.", "Add a cohort", "cohort")
    return cohort


def ask_time_unit() -> None:
    cohort = state.cohort()
    if cohort is None or cohort.time is None or cohort.time_unit:
        return
    question = "The file does not say what unit its times are in. Which is it?"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(question, width="content")
        unit = st.selectbox(
            question, list(DAYS_IN), None, placeholder="Choose a unit", width=180,
            label_visibility="collapsed", key=state.key("time unit"),
        )  # fmt: skip
    if unit:
        state.set_time_unit(unit)
        st.rerun()


def figure(chart: Figure, name: str, *, downloads: bool = True, **options: Any) -> Any:
    """A chart that the browser can save as SVG or PNG. `name` is unique on the page."""
    options.setdefault("key", state.key(f"figure:{name}"))
    config = {"displaylogo": False, "modeBarButtonsToRemove": ["toImage", "lasso2d", "select2d"]}
    buttons = "".join(
        f'<button data-format="{kind}" data-name="{file_name(name)}">{kind.upper()}</button>'
        for kind in ("svg", "png")
    )
    with st.container(gap=None):
        selection = st.plotly_chart(chart, config=config | options.pop("config", {}), **options)
        if downloads:
            st.html(f'<div class="figure-downloads">Download {buttons}</div>')
    return selection


def table(
    frame: pd.DataFrame, name: str, *, download: pd.DataFrame | None = None, **options: Any
) -> Any:
    """A table with a CSV button, which saves `download` if that is given."""
    options["column_config"] = _widths(frame) | options.get("column_config", {})
    with st.container(gap=None, horizontal_alignment="right"):
        selection = st.dataframe(frame, hide_index=True, placeholder="–", **options)
        _offer_csv(frame if download is None else download, name)
    return selection


def short_table(frame: pd.DataFrame, name: str) -> None:
    """A few rows of finished cells, as plain HTML. It wraps, and draws far faster than a grid."""

    def row(tag: str, cells: Iterable[object]) -> str:
        texts = ("–" if pd.isna(cell) else html.escape(str(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    rows = [row("th", frame.columns), *(row("td", cells) for cells in frame.to_numpy(object))]
    with st.container(gap=None, horizontal_alignment="right"):
        st.html(f'<div class="short-table"><table>{"".join(rows)}</table></div>')
        _offer_csv(frame, name)


def _offer_csv(frame: pd.DataFrame, name: str) -> None:
    st.download_button(
        "Download CSV",
        partial(csv_bytes, frame, state.view().notices),
        file_name(name, ".csv"),
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
    )


def _widths(frame: pd.DataFrame) -> dict[Any, Any]:
    """Room for the longest cell of each column of text."""
    widths = {}
    for name, cells in frame.head(100).select_dtypes(object).items():
        longest = max((len(str(cell)) for cell in cells), default=0)
        width = min(round(_LETTER * longest + _PADDING), _WIDEST)
        if width > _NARROWEST_SET and longest > len(str(name)):
            widths[name] = st.column_config.Column(width=width)
    return widths


def download(label: str, content: bytes | str | Callable[[], bytes | str], name: str) -> None:
    """A function is called only on the click, outside the page, so it cannot use `state`."""
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:")


def uploaded_once(label: str, name: str, **options: Any) -> UploadedFile | None:
    """An uploader for a file that the workspace is to keep. Call `empty_uploader` once it has."""
    turn = st.session_state.get(f"uploads of {name}", 0)
    return st.file_uploader(label, key=f"{name} {turn}", **options)


def empty_uploader(name: str) -> NoReturn:
    st.session_state[f"uploads of {name}"] = st.session_state.get(f"uploads of {name}", 0) + 1
    st.rerun()


def repeat(command: str) -> None:
    st.caption("To repeat this from a terminal, in the folder of your files:")
    st.code(command, language=None, wrap_lines=True)


def install_assets() -> None:
    st.html(_assets(), unsafe_allow_javascript=True)


@cache
def _assets() -> str:
    style = (_HERE / "frame.css").read_text(encoding="utf-8")
    code = (_HERE / "charts.js").read_text(encoding="utf-8")
    layout = f"window.paperLayout = {json.dumps(PAPER_LAYOUT)};"
    return f"<div hidden><style>{style}</style><script>{layout}{code}</script></div>"
