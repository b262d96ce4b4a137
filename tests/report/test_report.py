import html
import re
from dataclasses import replace

import pytest

from ctcore.cli import main
from ctcore.cohort.cohort import Exclusion
from ctcore.cohort.select import split
from ctcore.cohort.simulate import simulate
from ctcore.cohort.storage import save_cohort
from ctcore.report.cohort import cohort_report
from ctcore.report.patient import patient_report
from ctcore.training.settings import preset
from ctcore.training.storage import export_model, load_model, save_model
from ctcore.training.train import train

MARKUP = "</script><b>{{ 7 * 7 }}</b>"
SNAPSHOT = 10


@pytest.fixture(scope="module")
def whole():
    cohort = simulate(220, genes=3, effects={"age": 1})
    features = [replace(f, label=MARKUP) if f.name == "age" else f for f in cohort.features]
    return replace(
        cohort,
        name=MARKUP,
        features=tuple(features),
        excluded=(Exclusion("LOST-1", "Negative time"), Exclusion("LOST-2", "Negative time")),
        warnings=("The mutations of 1 sample match no patient: LOST-3.",),
    )


@pytest.fixture(scope="module")
def parts(whole):
    return split(whole, ["sex=Female"])


@pytest.fixture(scope="module")
def model(parts):
    return train(parts[0], preset(epochs=2), pretrain_on=parts[1], snapshot=SNAPSHOT)


@pytest.fixture(scope="module")
def command(whole, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    save_cohort(whole, folder / "trial.ctcohort")
    save_model(model, folder / "model")
    return ["report", str(folder / "model"), str(folder / "trial.ctcohort"), "--where=sex=Female"]


@pytest.fixture(scope="module")
def report(command, tmp_path_factory):
    path = tmp_path_factory.mktemp("out") / "new folder" / "report.html"
    assert main([*command, f"--out={path}"]) == 0
    return path.read_text(encoding="utf-8")


def words(report):
    body = re.sub(r'<script>.*?</script>|srcdoc=".*?"', "", report.split("<body", 1)[1], flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_it_has_every_part(report):
    assert re.findall("<h2>(.*?)</h2>", report) == [
        "In short", "Patient flow", "Baseline table", "Methods", "Comparison with baselines",
        "Risk groups", "Calibration", "Features", "Networks", "Limits", "Record",
    ]  # fmt: skip
    assert "Simulated data, not real patients" in words(report)
    assert not re.search(r"\b(nan|inf|None)\b", words(report))


def test_its_numbers_are_the_models(report, model, whole, parts):
    cohort, rest = parts
    text, n_held_out = words(report), len(cohort) - SNAPSHOT
    assert (
        f"Negative time 2 Patients in the file with an outcome 220 {whole.event.sum()} "
        f"Outside the filters (sex=Female) {len(rest)} {rest.event.sum()} "
        f"Patients in the cohort {len(cohort)} {cohort.event.sum()} "
    ) in text
    assert f"every member of the model {SNAPSHOT} " in text
    assert f"used to judge the model {n_held_out} " in text
    assert f"Among {n_held_out} held-out" in text
    assert f"Transformer {model.summary.held_out_c.value:.3f} (" in text
    assert "Ridge Cox (pooled)" in text
    assert cohort.digest in text


def test_it_names_no_patient(report, whole):
    assert not [id for id in [*whole.ids, "LOST-"] if id in report]


def test_names_stay_text(report, model, parts):
    for page in (report, patient_report(model, parts[0], parts[0].ids[0])):
        assert MARKUP in words(page)
        assert "</script><b>" not in page


def test_a_model_that_may_have_seen_everyone_gets_no_held_out_figure(model, parts, tmp_path):
    (tmp_path / "shared.zip").write_bytes(export_model(model))
    report = cohort_report(load_model(tmp_path / "shared.zip"), parts[0].take(range(40)))
    assert "used to judge the model 0 0" in words(report)
    assert "Use patients whom the model has not seen" in words(report)
    assert "hazard ratio of" not in words(report)


def test_a_patient_needs_no_outcome(model, parts):
    cohort = parts[0]
    page = patient_report(model, replace(cohort, time=None, event=None), cohort.ids[3])
    assert f"higher than that of {model.predict(cohort)['percentile'][3]:.0f}%" in words(page)
    assert [id for id in cohort.ids if id in page] == [cohort.ids[3]]


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [("report.pdf", [], ".html"), ("report.html", ["--patient=nobody"], "nobody")],
)
def test_a_refused_report_replaces_nothing(command, tmp_path, capsys, name, flags, message):
    (tmp_path / name).write_text("kept")
    assert main([*command, f"--out={tmp_path / name}", *flags]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "kept"
