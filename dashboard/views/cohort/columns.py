"""The controls that correct a reading: id, outcome, genes and the file's format."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from ctcore.cohort.cohort import DAYS_IN, Cohort, Roles
from ctcore.intake.mutations import VARIANT_SETS
from ctcore.intake.sources.cdisc import parameters
from ctcore.intake.sources.source import Source
from ctcore.intake.suggest.endpoints import endpoints_in
from dashboard.views.cohort.draft import UPLOAD_MEGABYTES, Draft

NO_READING: dict[str, Any] = dict.fromkeys(("event_value", "blank_status"))
NO_OUTCOME = NO_READING | dict.fromkeys(("time", "start", "end", "event"))


def show(draft: Draft, cohort: Cohort | None) -> None:
    source = draft.last_source
    if source is None:
        return
    st.subheader("Patients and outcome", anchor=False)
    roles = cohort.roles if cohort else Roles(draft.options.id, (), draft.options.event)
    left, right = st.columns(2, gap="large")
    with left:
        _identity(draft, source, roles)
        _time(draft, list(source.table.columns), roles)
        unit = cohort.time_unit if cohort else draft.options.time_unit
        _pick(draft, "Time unit", "time_unit", DAYS_IN, unit, placeholder="Not stated")
    with right:
        _pick(draft, "Status", "event", source.table.columns, roles.event, also=NO_READING)
        if roles.status:
            _status(draft, roles)
    with st.expander("Mutations and gene panels", icon=":material/genetics:", key="draft genes"):
        _genes(draft, source)
    with st.expander("Missing-value codes and row filters", key="draft rules"):
        _pick_many(draft, "Codes that mean missing", "missing", (), hint="Such as age=999")
        _pick_many(
            draft, "Keep only the rows with", "where", (), hint="Such as sample_type=Primary"
        )


def _identity(draft: Draft, source: Source, roles: Roles) -> None:
    table, options = source.table, draft.options
    if len(table.sheets) > 1:
        again = NO_OUTCOME | {"id": None, "endpoint": None}
        _pick(draft, "Sheet", "sheet", table.sheets, table.sheet, also=again)
    _pick(draft, "Patient id", "id", table.columns, roles.id, placeholder="Choose a column")
    endpoints = list(parameters(table) or [key or "other" for key in endpoints_in(table)])
    if len(endpoints) > 1:
        named = any(getattr(options, name) for name in ("time", "event")) or "OS" not in endpoints
        current = options.endpoint or (None if named else "OS")
        _pick(draft, "Endpoint", "endpoint", endpoints, current, also=NO_OUTCOME)


def _time(draft: Draft, columns: list[str], roles: Roles) -> None:
    options = draft.options
    start = roles.start or options.start
    if not st.toggle("Time runs between two dates", bool(start), key=draft.key("dates")):
        current = roles.time[0] if len(roles.time) == 1 and not start else options.time
        hint = " or ".join(roles.time) if roles.time and not start else "Choose a column"
        _pick(draft, "Time", "time", columns, current, {"start": None, "end": ()}, placeholder=hint)
        return
    _pick(draft, "Start date", "start", columns, start, also={"time": None})
    ends = list(roles.time if roles.start else options.end)
    chosen = st.multiselect("End dates: death, last contact", columns, ends, key=draft.key("end"))
    if chosen != ends:
        draft.answer(time=None, start=start, end=chosen)


def _status(draft: Draft, roles: Roles) -> None:
    events = [status.value for status in roles.status if status.event]
    if roles.event:
        values = [status.value for status in roles.status]
        chosen = st.multiselect("Values that mean the event", values, events, key=draft.key("yes"))
        if chosen and chosen != events:
            draft.answer(event_value=chosen)
    rows = [(s.value, "Event" if s.event else "Censored", s.patients) for s in roles.status]
    st.dataframe(pd.DataFrame(rows, columns=["Value", "Read as", "Patients"]), hide_index=True)


def _genes(draft: Draft, source: Source) -> None:
    left, right = st.columns(2)
    maf = left.file_uploader(
        "A MAF, or a list of samples and genes",
        key="draft mutations",
        max_upload_size=UPLOAD_MEGABYTES,
    )
    panels = right.file_uploader(
        "Gene panel files",
        accept_multiple_files=True,
        key="draft panels",
        max_upload_size=UPLOAD_MEGABYTES,
    )
    uploads = [maf, *panels] if maf else panels
    wanted = {"mutations": maf.name if maf else None, "panels": tuple(p.name for p in panels)}
    if any(getattr(draft.options, option) != value for option, value in wanted.items()):
        draft.attach(uploads, **wanted)
    if source.calls is not None:
        classes = source.calls["variant"].dropna().unique() if "variant" in source.calls else ()
        hint = "Those that change a protein, and TERT's promoter"
        if len(classes):
            _pick_many(draft, "Variants that count", "variants", [*VARIANT_SETS, *classes], hint)
        _tick(draft, "Everyone was sequenced: no mutation means wild type", "all_sequenced")
    if source.has_copy_number:
        _tick(draft, "Add amplifications and deep deletions as features", "copy_number")


def _pick(
    draft: Draft,
    label: str,
    option: str,
    choices: Iterable[str],
    current: str | None,
    also: dict[str, Any] | None = None,
    placeholder: str | None = None,
) -> None:
    """`also` resets the options that made sense only with the previous choice."""
    choices = list(choices)
    index = choices.index(current) if current in choices else None
    chosen = st.selectbox(label, choices, index, placeholder=placeholder, key=draft.key(option))
    if chosen not in (current, None):
        draft.answer(**(also or {}) | {option: chosen})


def _pick_many(draft: Draft, label: str, option: str, choices: Sequence[str], hint: str) -> None:
    current = list(getattr(draft.options, option))
    chosen = st.multiselect(
        label,
        choices or current,
        current,
        placeholder=hint,
        accept_new_options=not choices,
        key=draft.key(option),
    )
    if chosen != current:
        draft.answer(**{option: chosen})


def _tick(draft: Draft, label: str, option: str) -> None:
    current = getattr(draft.options, option)
    if st.checkbox(label, current, key=draft.key(option)) != current:
        draft.answer(**{option: not current})
