"""The three ways to get a cohort: a file, a public study or an example."""

from dataclasses import replace

import streamlit as st

from ctcore.cohort.simulate import N_TEACHING, teaching_example
from ctcore.intake.download import Download, download_study
from ctcore.intake.examples import LUNG_CREDIT, lung
from ctcore.intake.limits import MEGABYTE
from ctcore.intake.paper import PAPER_STUDY
from ctcore.intake.read import read_cohort
from ctcore.progress import Progress
from dashboard import state, ui
from dashboard.views.cohort import draft


def show() -> None:
    upload = st.file_uploader(
        "A table (text, Excel, SPSS, Stata, SAS, R, Parquet), a cBioPortal study or a GEO series",
        key=state.key("cohort file"),
    )
    st.caption(
        "A table needs an outcome for each patient: a follow-up time and a status, or a response. "
        "You can add mutations and expression in the next step. Nothing leaves this computer."
    )
    if upload:
        draft.begin(upload)
    examples, studies = st.columns(2, border=True)
    with examples:
        _examples()
    with studies, ui.guard():
        _studies()


def _examples() -> None:
    st.subheader("Try an example", anchor=False)
    if st.button("Simulated cohort"):
        state.add_cohort(teaching_example())
        st.rerun()
    st.caption(
        f"{N_TEACHING:,} invented patients with clinical features and mutations in 20 genes. The "
        "pages show what was planted in them beside what is found."
    )
    if st.button("Lung cancer cohort"):
        state.add_cohort(lung())
        st.rerun()
    st.caption(LUNG_CREDIT)


def _studies() -> None:
    st.subheader("Download a public study", anchor=False)
    if st.button("The paper's cohort"):
        download = _download(PAPER_STUDY)
        with st.spinner("Reading the study"):
            cohort = replace(read_cohort(download.path), licence=download.licence)
        state.add_cohort(cohort, [str(download.path)])
        st.rerun()
    st.caption("1,661 patients given immunotherapy (Samstein et al. 2019), from cBioPortal.")
    with st.form("study", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        study = st.text_input("Another cBioPortal study", placeholder="luad_tcga")
        wanted = st.form_submit_button("Download")
    if wanted:
        draft.begin(_download(study.strip()).path)


def _download(study: str) -> Download:
    bar = st.empty()

    def show_progress(progress: Progress) -> None:
        share = min(progress.done / progress.total, 1.0) if progress.total else 0.0
        bar.progress(share, ui.text(f"{progress.stage}: {progress.done / MEGABYTE:.1f} MB"))

    return download_study(study, state.view().workspace.root / "downloads", show_progress)
