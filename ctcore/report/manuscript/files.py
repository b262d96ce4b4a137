"""The files of a manuscript, by name."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from plotly.graph_objects import Figure

from ctcore.analyses.blocks import SIMULATED, Block, Chart, Embedded, Table
from ctcore.figures.export import csv_bytes, file_name
from ctcore.figures.printing.numbers import numbers_of
from ctcore.figures.printing.page import Printed, print_figure
from ctcore.figures.printing.units import printable
from ctcore.intake.options import ReadOptions
from ctcore.progress import OnProgress, Progress
from ctcore.render.document import Document, Section, without_ids
from ctcore.render.word import as_word
from ctcore.report.analysis import Analysis
from ctcore.report.choices import CHOICES, choices_files
from ctcore.report.chosen import chosen_lines, without_analyses
from ctcore.report.manuscript.folder import MODEL
from ctcore.report.manuscript.paper import paper_and_supplement
from ctcore.training.saved.storage import export_model

WORD_FILES = ("manuscript.docx", "supplement.docx")


def manuscript_files(
    analysis: Analysis, report: Document, on_progress: OnProgress | None = None
) -> dict[str, bytes]:
    """The paper, its supplement, and a file for each figure and table, numbered as in those."""
    sections = [
        Section(section.title, filter(_has_figures, map(_on_paper, section.blocks)))
        for section in report.sections
    ]
    report = replace(report, sections=sections)
    pictures: dict[Chart, Printed] = {}
    files = _to_repeat(analysis)
    for word_file, document in zip(WORD_FILES, paper_and_supplement(analysis, report), strict=True):
        for number, chart in enumerate(document.of_kind(Chart), start=1):
            if on_progress:
                on_progress(Progress("Drawing", len(pictures) + 1, len(report.of_kind(Chart))))
            name = f"figure-{document.prefix.lower()}{number:02}-{file_name(chart.name)}"
            notices = report.cautions_of(chart)
            picture = journal_figure(
                chart.figure, analysis.options.widths, notices, report.simulated
            )
            files |= {f"{name}.{suffix}": content for suffix, content in picture.files.items()}
            files[f"{name}.csv"], pictures[chart] = csv_bytes(_numbers(chart), notices), picture
        for number, table in enumerate(document.of_kind(Table), start=1):
            name = f"table-{document.prefix.lower()}{number:02}-{file_name(table.name)}.csv"
            files[name] = csv_bytes(table.frame, report.cautions_of(table))
        files[word_file] = as_word(document, pictures)
    return files


def _to_repeat(analysis: Analysis) -> dict[str, bytes]:
    """The choices with the files that they name, and any model that was trained for this run."""
    options, cohort = analysis.options, analysis.cohort
    reading = options.reading or ReadOptions(where=cohort.selection).flags()
    retrain = options.retrain or analysis.is_own_cohort
    # Left alone, the horizon would move with the data.
    horizon = options.horizon if isinstance(analysis.evaluation, str) else analysis.horizon
    repeated = replace(without_analyses(options), retrain=retrain, horizon=horizon)
    flags = [*reading, *analysis.model.use.flags(), *repeated.flags()]
    text, copies = choices_files(flags, chosen_lines(options))
    model = {MODEL: export_model(analysis.model)} if analysis.is_retrained else {}
    return {CHOICES: without_ids(text, cohort).encode(), **copies, **model}


def _numbers(chart: Chart) -> pd.DataFrame:
    return numbers_of(chart.figure) if chart.numbers is None else chart.numbers


def _has_figures(block: Block) -> bool:
    """False for a chart with nothing estimable in it."""
    return not (isinstance(block, Chart) and _numbers(block).empty)


def journal_figure(
    figure: Figure, widths_mm: tuple[float, float], cautions: Sequence[str], simulated: bool
) -> Printed:
    """A figure's files. The `cautions` go in each one's description, and are not printed."""
    stamp = SIMULATED.text if simulated else ""
    hidden = printable(" ".join(caution for caution in cautions if caution != stamp))
    return print_figure(figure, widths_mm, stamp=stamp, notices=hidden)


def _on_paper(block: Block) -> Block:
    return block.still() if isinstance(block, Embedded) and block.still else block
