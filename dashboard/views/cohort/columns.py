"""The controls that correct a reading: id, outcome, genes and the file's format."""

import streamlit as st

from ctcore.cohort.cohort import Cohort, Roles
from ctcore.intake.mutations import VARIANT_SETS
from ctcore.intake.sources.source import Source
from dashboard.views.cohort import outcome
from dashboard.views.cohort.controls import pick, pick_many, tick
from dashboard.views.cohort.draft import UPLOAD_MEGABYTES, Draft


def show(draft: Draft, cohort: Cohort | None) -> None:
    source = draft.last_source
    if source is None:
        return
    st.subheader("Patients and outcome", anchor=False)
    roles = cohort.roles if cohort else Roles(draft.options.id, (), draft.options.event)
    left, right = st.columns(2, gap="large")
    with left:
        _identity(draft, source, roles)
    outcome.show(draft, source.table, cohort, roles, left, right)
    with st.expander("Mutations and gene panels", icon=":material/genetics:", key="draft genes"):
        _genes(draft, source)
    with st.expander("Missing-value codes and row filters", key="draft rules"):
        pick_many(draft, "Codes that mean missing", "missing", (), hint="Such as age=999")
        pick_many(draft, "Keep only the rows with", "where", (), hint="Such as sample_type=Primary")


def _identity(draft: Draft, source: Source, roles: Roles) -> None:
    table = source.table
    if len(table.sheets) > 1:
        again = outcome.NO_OUTCOME | dict.fromkeys(("id", "endpoint", "strata"))
        pick(draft, "Sheet", "sheet", table.sheets, table.sheet, also=again)
    pick(draft, "Patient id", "id", table.columns, roles.id, placeholder="Choose a column")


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
        rows = source.calls.rows
        classes = rows["variant"].dropna().unique() if "variant" in rows else ()
        hint = "Those that change a protein, and TERT's promoter"
        if len(classes):
            pick_many(draft, "Variants that count", "variants", [*VARIANT_SETS, *classes], hint)
        tick(draft, "Everyone was sequenced: no mutation means wild type", "all_sequenced")
    if source.has_copy_number:
        tick(draft, "Add amplifications and deep deletions as features", "copy_number")
