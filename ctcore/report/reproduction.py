"""The paper's study as a folder: one report with its figures, and each table as CSV."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ctcore.analyses.blocks import Block, Chart, Sentence, Table
from ctcore.errors import InputError
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import OPTIMAL, stratify
from ctcore.figures import reproduction as figures
from ctcore.figures.export import csv_bytes
from ctcore.figures.strata import strata_figure
from ctcore.files import write_atomically
from ctcore.render.document import Document, Section
from ctcore.render.html import as_html, check_report_path
from ctcore.reproduce import accuracy, attention
from ctcore.reproduce.fits import Study
from ctcore.reproduce.models import MAIN, MODELS
from ctcore.reproduce.results import Finished
from ctcore.survival.concordance import Estimate
from ctcore.survival.wording import interval_text, number_text, p_number

REPORT = "report.html"
LABELS = {name: model.label for name, model in MODELS.items()} | {accuracy.RANDOM: "Random scores"}
# The transformers that get figures of their own. Every model is in the tables.
DRAWN = (MAIN, "shared-tls", "default-tls")

# A table's columns, as the report heads and formats them.
HEADINGS = {
    "mean": ("Mean C (95% CI)", ".3f"),
    "sd": ("SD", ".3f"),
    "cox": ("Cox on these splits", ".3f"),
    "difference": ("Difference (95% CI)", "+.3f"),
    "mann_whitney_p": ("Mann-Whitney p", "p"),
    "median": ("Median hazard ratio", ".2f"),
    "share_significant": ("Splits with p < 0.05", ".0%"),
    "cutoff_from": ("Cut-off chosen on", ""),
    "cox_r": ("r with Cox", ".2f"),
    "frequency_rho": ("Rho with frequency", ".2f"),
    "share": ("Share of VIS", ".1%"),
    **{f"rank_{name}": (name, ".0f") for name in (*attention.PAPER_TOP_GENES, "TMB")},
}

Tables = Mapping[str, pd.DataFrame]


def check_destination(folder: Path) -> None:
    """Its tables have plain names, so a folder with others must be that of an earlier run."""
    check_report_path(folder / REPORT)
    if not (folder / REPORT).exists() and (tables := sorted(folder.glob("*.csv"))):
        raise InputError(
            f"{folder} holds tables that this command did not write, such as {tables[0].name}. "
            "Choose another folder."
        )


def write_reproduction(study: Study, finished: Finished, folder: Path) -> pd.DataFrame:
    """Returns the table of C-indices, as the report shows it."""
    tables = _tables(study, finished)
    sections = [
        Section("Accuracy (the paper's Figure 3)", [*_accuracy(tables)]),
        Section("Hazard ratios (Figure 4)", [*_hazard_ratios(study, finished, tables)]),
        Section("Risk by survival group (Figure S3)", [*_survival_groups(study, finished)]),
        Section("VIS (Figures 5 and S4)", [*_vis(tables)]),
        Section("Gene sets over the survival groups (Figures 6 and S8)", [*_trends(tables)]),
        Section("Does the snapshot remove a bias?", [*_bias(study, tables)]),
    ]
    subtitle = (
        f"Kipkogei et al. 2021, on {len(study.nsclc):,} NSCLC and {len(study.others):,} other "
        "patients of Samstein et al. 2019 (cBioPortal, ODbL 1.0)."
    )
    if study.epochs:
        subtitle += f" A trial run: every transformer trained for {study.epochs} epochs."
    filled = [section for section in sections if section.blocks]
    html = as_html(
        Document("The paper's study, run again", subtitle, filled, study.nsclc.simulated)
    )
    write_atomically(folder / REPORT, html.encode())
    for name, table in tables.items():
        write_atomically(folder / f"{name}.csv", csv_bytes(table))
    return _readable(tables["c_index"])


def _tables(study: Study, finished: Finished) -> Tables:
    c, ratios = accuracy.c_indices(study, finished), accuracy.hazard_ratios(study, finished)
    tables = {
        "c_index": accuracy.c_summary(c),
        "c_index_by_split": c.reset_index(),
        "comparisons": accuracy.comparisons(c),
        "hazard_ratios": accuracy.hazard_ratio_summary(ratios),
        "hazard_ratios_by_split": ratios,
        "vis": attention.vis_summary(study, finished),
        "snapshot_bias": attention.snapshot_bias(study, finished),
    }
    for name in _among(DRAWN, finished):
        tables[f"vis_{name}"] = attention.vis_ranking(study, finished, name).reset_index()
        tables[f"gene_sets_{name}"] = attention.gene_set_trends(study, finished[name])
    return {name: table for name, table in tables.items() if len(table)}


def _accuracy(tables: Tables) -> Iterator[Block]:
    c = tables["c_index_by_split"].set_index("split")
    samples = {f"{LABELS[name]} (n = {c[name].count()})": c[name].dropna() for name in c}
    yield Chart(
        partial(figures.boxes_figure, samples, title="Test C-index", reference=0.5), "C-index"
    )
    yield Table(_readable(tables["c_index"]), "C-index")
    if "comparisons" in tables:
        yield Table(_readable(tables["comparisons"]), "comparisons")
        yield Sentence(
            "Two models are compared on the splits that both have. The paper's Mann-Whitney test "
            "takes the splits to be independent, though they share their patients. The 95% "
            "interval of the paired difference allows for that, by Nadeau and Bengio's correction.",
            "legend",
        )


def _hazard_ratios(study: Study, finished: Finished, tables: Tables) -> Iterator[Block]:
    yield Sentence(
        "Low against high risk. The paper takes the cut-off that best separates the test patients, "
        "and finds lower ratios for its model than for Cox (p < 0.0006). A cut-off chosen on the "
        "training patients is honest. The p-values here compare a model with the paper's TLS."
        " The best cut of random scores goes either way. The curves show high against low risk."
    )
    shown = [*_among((*DRAWN, "cox"), finished), accuracy.RANDOM]
    ratios = tables["hazard_ratios_by_split"].dropna(subset="hazard_ratio")
    samples = {
        f"{LABELS[name]}, cut on {source}": rows["hazard_ratio"][rows["model"] == name]
        for source, rows in ratios.groupby("cutoff_from")
        for name in shown
    }
    figure = partial(figures.boxes_figure, samples, title="Hazard ratio", reference=1, ratio=True)
    yield Chart(figure, "hazard ratios")
    summary = tables["hazard_ratios"]
    yield Table(_readable(summary[summary["model"].isin(shown)]), "hazard ratios")
    for name in _among((MAIN, "cox"), finished):
        first = finished[name][0]
        test = study.nsclc.take(study.split(first.seed).test)
        score = Score(f"{LABELS[name]}, first split", np.array(first.test_risk), is_risk=True)
        yield Chart(partial(strata_figure, stratify(test, score, OPTIMAL)), f"curves of {name}")


def _survival_groups(study: Study, finished: Finished) -> Iterator[Block]:
    for name in _among((*DRAWN, "cox"), finished):
        risks = accuracy.risk_by_survival_group(study, finished[name])
        groups = risks.groupby("group", observed=True)["risk"]
        medians = ", ".join(f"{median:+.2f}" for median in groups.median())
        yield Sentence(f"{LABELS[name]}: the median risks are {medians}.", "answer")
        samples = {f"{group} (n = {len(risks)})": risks for group, risks in groups}
        title = "A patient's mean test risk (standard deviations)"
        yield Chart(
            partial(figures.boxes_figure, samples, title=title, reference=0), f"groups of {name}"
        )


def _vis(tables: Tables) -> Iterator[Block]:
    if "vis" not in tables:
        return
    yield Sentence(
        "The paper has TP53, TMB, MGA and KEAP1 on top, and r = 0.53 with Cox's importance. It "
        "does not name the layer. The table gives their ranks, and the figures the last layer."
    )
    yield Table(_readable(tables["vis"].drop(columns="splits")), "VIS")
    for name in DRAWN:
        if (ranking := tables.get(f"vis_{name}")) is not None:
            yield Sentence(LABELS[name], "answer")
            yield Chart(partial(figures.vis_figure, ranking), f"VIS of {name}")
            if ranking["cox"].notna().any():
                yield Chart(
                    partial(figures.vis_against_cox_figure, ranking), f"VIS of {name} and Cox"
                )


def _trends(tables: Tables) -> Iterator[Block]:
    for name in DRAWN:
        if (trends := tables.get(f"gene_sets_{name}")) is not None:
            steps = trends.groupby("set", sort=False)["vis"]
            steady = steps.is_monotonic_increasing | steps.is_monotonic_decreasing
            yield Sentence(
                f"{LABELS[name]}: {steady.sum()} of {len(steady)} sets rise or fall at every step. "
                "In the paper all do. Bars are 95% intervals.",
                "answer",
            )
            yield Chart(partial(figures.trend_figure, trends), f"gene sets of {name}")


def _bias(study: Study, tables: Tables) -> Iterator[Block]:
    if "snapshot_bias" in tables:
        yield Sentence(
            "The share of the genes' VIS that goes to those mutated at least twice as often in the "
            f"other cancers: {', '.join(attention.other_cancer_genes(study))}. The paper says that "
            "TL has a bias towards other cancers, and that the snapshot lessens it."
        )
        yield Table(_readable(tables["snapshot_bias"], "+.2%"), "snapshot")


def _among(names: tuple[str, ...], finished: Finished) -> list[str]:
    return [name for name in names if name in finished]


def _readable(table: pd.DataFrame, interval_style: str = "") -> pd.DataFrame:
    columns = {}
    for name, cells in table.drop(columns=["low", "high"], errors="ignore").items():
        heading, style = HEADINGS.get(str(name), (str(name).capitalize(), ""))
        if name in ("mean", "difference"):
            estimates = map(Estimate, cells, table["low"], table["high"])
            columns[heading] = [
                interval_text(estimate, interval_style or style) for estimate in estimates
            ]
        elif style == "p":
            columns[heading] = ["" if np.isnan(p) else p_number(p) for p in cells]
        elif style:
            columns[heading] = [number_text(cell, style, "") for cell in cells]
        else:
            columns[heading] = [str(LABELS.get(cell, cell)) for cell in cells]
    return pd.DataFrame(columns)
