import base64
import io
import re
import shlex
import sys
from argparse import ArgumentParser
from dataclasses import dataclass
from types import SimpleNamespace

import docx
import pandas as pd
import pytest

from ctcore import simulate
from ctcore.analyses import ANALYSES, Analysis
from ctcore.analyses.blocks import Chart, Sentence, Supplement, Table
from ctcore.analyses.request import Request
from ctcore.cli import main
from ctcore.cohort.storage import save_cohort
from ctcore.evaluation.plan import Plan
from ctcore.figures.export import with_cautions
from ctcore.intake.options import ReadOptions
from ctcore.notices import Notice
from ctcore.options import OptionSet, option
from ctcore.render.document import Document, Section
from ctcore.render.html import as_html
from ctcore.render.text import as_text
from ctcore.render.word import as_word
from ctcore.report.options import ReportOptions
from ctcore.training.use import ScoringOptions


@pytest.mark.parametrize(
    "options",
    [
        ReadOptions(),
        ReadOptions(where=["a=b; c", "n>=-1"], exclude=["-x", "y z"], landmark=0, decimal="comma"),
        ScoringOptions(rename={"a": "b=c"}, new_patients=True, treatment="other"),
        Plan(baselines=["cox"], sweep={"layers": [1.0, 2.0]}, base=["a", "b"], horizon=0.5),
        ReportOptions(by="A, B", by_cutoff=2.5, widths=(70, 150), colours={"tmb>=16": "teal"}),
        ReportOptions(arm="arm", control="0", propensity=(), signature=False),
        ReportOptions(arm="arm", control="a", propensity=["age", "sex"], randomised=True),
    ],
)
def test_the_flags_of_options_give_them_back(options):
    parser = ArgumentParser()
    type(options).add_arguments(parser)
    arguments = parser.parse_args(shlex.split(shlex.join(options.flags())))
    assert type(options).from_arguments(arguments) == options


def test_true_stands_for_a_flag_without_its_columns():
    asked = [ReportOptions(arm="arm", control="a", propensity=answer) for answer in (True, False)]
    assert [options.flags("propensity") for options in asked] == [["--propensity"], []]


def test_a_stored_job_cannot_name_a_place_to_write():
    stored = {"task": "train", "options": {"out": "elsewhere"}, "recipe": {}}
    assert Request.from_json(stored).options.out is None


def test_a_new_analysis_needs_only_its_folder_and_its_line(tmp_path, monkeypatch, capsys):
    @dataclass(frozen=True, kw_only=True)
    class Options(OptionSet):
        column: str = option(..., "what to count")

    def run(options, inputs):
        n = int(inputs.cohort.table[options.column].count())
        return SimpleNamespace(n=n, notices=(), to_json=lambda: {"n": n})

    modules = {
        "options": SimpleNamespace(Options=Options),
        "run": SimpleNamespace(run=run),
        "present": SimpleNamespace(
            title=lambda _: "Count", blocks=lambda result, style: [Sentence(f"{result.n} have it.")]
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, f"ctcore.analyses.count.{name}", module)
    monkeypatch.setitem(ANALYSES, "count", Analysis("analyses.count"))
    save_cohort(simulate(30), path := tmp_path / "a.ctcohort")
    assert main(["count", str(path), "--column=age", f"--report={tmp_path / 'a.html'}"]) == 0
    assert capsys.readouterr().out == "30 have it.\n"
    assert "30 have it." in (tmp_path / "a.html").read_text("utf-8")


def test_text_draws_no_chart_and_leaves_out_what_is_empty():
    table = Table(pd.DataFrame({"n": [1, 2, 3]}), "counts", most_rows=2)
    blocks = [Sentence("Yes."), Sentence(""), Chart(pytest.fail, "c"), Table(pd.DataFrame(), "e")]
    assert as_text([*blocks, Supplement("More", lambda: [table])]) == "Yes.\n\n n\n 1\n 2"


def test_a_file_to_hand_on_has_public_text_only_and_its_tables_carry_only_cautions():
    blocks = [
        Notice("odd", "Some are odd.", private="See P-17.", options=["where"]),
        Notice("routine", "Rows were sorted.", level="note"),
        Table(pd.DataFrame({"n": [1]}), "counts"),
    ]
    document = Document("Title", "", [Section("Part", blocks)], simulated=False)
    html = as_html(document).split("<body")[1]
    word = " ".join(p.text for p in docx.Document(io.BytesIO(as_word(document, {}))).paragraphs)
    saved = base64.b64decode(re.search('base64,([^"]*)', html)[1]).decode()
    for text in (html, word, saved):
        assert "Some are odd." in text and "P-17" not in text and "--where" not in text
    assert ["sorted" in text for text in (html, word, saved)] == [True, True, False]


def test_a_table_of_patients_marks_the_rows_that_a_caution_concerns():
    patients, note = pd.DataFrame({"risk": [1, 2, 3]}), Notice("n", "Done.", level="note")
    marked = with_cautions(patients, [Notice("a", "Far.", rows=[1]), note, Notice("b", "All.")])
    assert marked["notices"].tolist() == ["All.", "Far. All.", "All."]
    assert list(with_cautions(patients, [note])) == ["risk"]
