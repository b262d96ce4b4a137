import json
import math
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from lifelines.utils import concordance_index

from ctcore.analyses.compare import present
from ctcore.cohort.select import pool
from ctcore.cohort.simulate import simulate, true_risk
from ctcore.errors import InputError
from ctcore.evaluation.compare import baselines, transformer
from ctcore.evaluation.compare.estimators import Forecast
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.compare.scoreboard import Scoreboard
from ctcore.evaluation.compare.splits import repeated_splits
from ctcore.evaluation.judging import EvaluationTimes
from ctcore.evaluation.plan import Plan
from ctcore.intake.read import read_cohort
from ctcore.render.text import as_text
from ctcore.training.saved.storage import export_model, load_model
from ctcore.training.train import train
from tests.cohort.edits import edit_outcome
from tests.evaluation.examples import COX_ONLY, QUICK, compared, model, patients


def test_signal_is_found_and_the_controls_find_none():
    models = compared().models
    for name in ("transformer", "cox", "xgboost", "marker:age"):
        assert 0.6 < models[name].low < models[name].c_index < models[name].high < 0.9
        assert models[name].brier.value < compared().brier_without_features
    for name in ("marker:tmb", "shuffled_features", "shuffled_outcomes"):
        assert models[name].low < 0.5
    gaps = np.subtract(models["transformer"].by_split, models["cox"].by_split)
    assert models["cox"].difference.value == pytest.approx(gaps.mean())
    assert sum(point.n_patients for point in models["cox"].calibration) == 200


def test_a_split_is_what_train_gives():
    cohort = patients()
    first = repeated_splits(cohort.outcome, np.ones(200, dtype=bool), np.arange(200), 5, seed=0)[0]
    test = cohort.take(first.test)
    whole = train(cohort.take(first.train), QUICK, seed=first.seed)
    parts = {f"{name}_only": part for name, part in whole.parts().items()}
    for name, own in {"transformer": whole, **parts}.items():
        theirs = concordance_index(test.time, -own.predict(test)["risk"], test.event)
        assert compared().models[name].by_split[0] == pytest.approx(theirs)
    assert len({compared().models[name].c_index for name in ("transformer", *parts)}) == 3


def test_a_patient_entered_twice_is_never_on_both_sides():
    noise = simulate(70, genes=0, n_numbers=25, effects={}, clinical=False)
    twice = pool(noise, replace(noise, table=noise.table.rename(lambda id: f"{id} again")))
    evaluation = evaluate(twice, QUICK, plan=replace(COX_ONLY, splits=5))
    assert evaluation.models["cox"].c_index < 0.56
    assert sum("look like the same patient" in notice for notice in evaluation.notices) == 1


def test_two_splits_still_give_a_usable_interval():
    few, more = evaluate(patients(), QUICK, plan=COX_ONLY).models["cox"], compared().models["cox"]
    assert few.by_split == more.by_split[:2]
    assert few.c_index == pytest.approx(np.mean(few.by_split))
    assert 0.05 < few.high - few.c_index < 0.15


def test_subgroups_and_the_sweep():
    evaluation = compared()
    by_sex = {group.label: group.n_patients for group in evaluation.subgroups}
    assert by_sex["Sex: Male"] == (patients().table["sex"] == "Male").sum()
    shorter, same = evaluation.sweep
    assert same.c_index == evaluation.models["transformer"].harrell_c
    assert shorter.gain.value == pytest.approx(shorter.c_index.value - same.c_index.value)


def test_noise_beats_nothing():
    noise = simulate(120, genes=0, n_numbers=25, effects={}, clinical=False)
    evaluation = evaluate(noise, QUICK, plan=replace(COX_ONLY, splits=5))
    assert evaluation.verdict.startswith("No model clearly beats chance on these 120 simulated")


def test_all_models_share_their_splits_and_the_snapshot_is_never_tested(monkeypatch):
    seen, cohort, others = [], patients(100), patients(80, seed=1)
    fit, pretrained_on = baselines.Tuned.fit, set()

    def spy_on_train(training, **options):
        seen.append((set(training.ids), False))
        pretrained_on.update(options["pretrain_on"].ids if "pretrain_on" in options else ())
        return train(training, **options)

    def spy_on_baseline(baseline, training, seed):
        seen.append((set(training.ids), baseline.pooled is others))
        return fit(baseline, training, seed)

    monkeypatch.setattr(transformer, "train", spy_on_train)
    monkeypatch.setattr(baselines.Tuned, "fit", spy_on_baseline)
    plan = replace(COX_ONLY, splits=5)
    evaluation = evaluate(cohort, QUICK, plan=plan, pretrain_on=others, snapshot=20)
    assert [*evaluation.models] == [
        "transformer", "network_only", "linear_only", "transformer_no_transfer",
        "cox", "cox_pooled",
    ]  # fmt: skip
    assert [pooled for _, pooled in seen] == [False, False, False, True] * 5
    assert all(seen[index][0] == seen[index - index % 4][0] for index in range(20))
    tested = set().union(*(set(cohort.ids) - training for training, _ in seen))
    assert tested == set(cohort.ids) - pretrained_on
    assert (evaluation.n_patients, evaluation.n_seen_before) == (len(tested), 20) == (80, 20)
    assert evaluation.transfer_verdict.startswith("Transfer ")


def test_a_saved_model_is_validated_on_new_patients_only():
    new = patients(150, seed=1)
    mixed = pool(new, patients().take(np.arange(40)))
    evaluation = evaluate(mixed, model=model(), plan=COX_ONLY, others=patients())
    theirs = concordance_index(new.time, -model().predict(new)["risk"], new.event)
    assert evaluation.models["transformer"].c_index == pytest.approx(theirs)
    assert (evaluation.n_patients, evaluation.n_seen_before) == (150, 40)
    assert "cox_pooled" in evaluation.models


def test_on_its_own_cohort_a_saved_model_has_its_held_out_figure():
    evaluation = evaluate(patients(), model=model(), plan=COX_ONLY)
    assert evaluation.models["transformer"].harrell_c == model().summary.held_out_c
    assert "own_patients" in [notice.code for notice in evaluation.notices]


def test_the_time_unit_is_converted_or_calibration_is_left_out():
    months = patients(100, seed=1)
    days = edit_outcome(replace(months, time_unit="days"), time=months.time * 365.25 / 12)
    briers = [
        evaluate(cohort, model=model(), plan=COX_ONLY).models["transformer"].brier.value
        for cohort in (months, days, replace(days, time_unit=None))
    ]
    assert briers[1] == pytest.approx(briers[0], rel=0.01) and math.isnan(briers[2])


def test_the_211_patients_shared_with_the_papers_cohort_never_count(shared, tmp_path):
    study = read_cohort(shared / "cohorts" / "tmb_mskcc_2018.tar.gz")
    rizvi = read_cohort(shared / "cohorts" / "nsclc_pd1_msk_2018")
    start = train(study, replace(QUICK, epochs=1))
    for role in ("start", "model"):
        evaluation = evaluate(rizvi, plan=replace(COX_ONLY, splits=5), **{role: start})
        assert (evaluation.n_patients, evaluation.n_seen_before) == (29, 211)
    # An exported model keeps no ids, so any patient of the same registry may have been seen.
    (tmp_path / "model.zip").write_bytes(export_model(start))
    with pytest.raises(InputError, match="Only 0 patients"):
        evaluate(rizvi, model=load_model(tmp_path / "model.zip"))


@pytest.mark.parametrize(
    "kind", ["few events", "tied times", "zero times", "one flag", "one split"]
)
def test_awkward_cohorts_give_words_and_strict_json(kind):
    cohort, plan = patients(24), Plan(splits=1 if kind == "one split" else 3, markers=["sex"])
    cohort = {
        "few events": edit_outcome(cohort, event=np.arange(24) < 10),
        "tied times": edit_outcome(cohort, time=np.full(24, 5.0)),
        "zero times": edit_outcome(cohort, time=np.arange(24.0) // 16),
        "one flag": replace(patients(40), features=cohort.features[-3:-2]),
    }.get(kind, cohort)
    evaluation = evaluate(cohort, QUICK, plan=plan)
    json.dumps(evaluation.to_json(), allow_nan=False)
    assert not re.search(r"\b(nan|inf)\b", as_text(present.blocks(evaluation)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plan": Plan(markers=["weight"])}, "weight"),
        ({"plan": Plan(subgroups=["weight"])}, "weight"),
        ({"plan": Plan(base=["weight"])}, "weight"),
        ({"plan": Plan(scores=["sex"])}, "--marker"),
        ({"plan": Plan(leave_out="tmb")}, "2 to 50 values"),
        ({"plan": Plan(horizon=1e-5)}, "Nobody has had the event"),
        ({"plan": Plan(horizon=500)}, "before the follow-up ends"),
        ({"plan": Plan(sweep={"heads": [7]})}, "must divide"),
        ({"plan": Plan(sweep={"layers": [1.5]})}, "whole numbers"),
        ({"snapshot": 5}, "pretrain-on-rest"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_request_is_refused_before_any_training(options, message, monkeypatch):
    monkeypatch.delattr(transformer, "train")
    with pytest.raises(InputError, match=message):
        evaluate(patients(), **options)


def test_judging_builds_no_matrix_of_pairs():
    cohort = patients(20_000)
    everyone, risk = np.ones(len(cohort), dtype=bool), true_risk(cohort)
    tracemalloc.start()
    times = EvaluationTimes.of(cohort, everyone, None)
    forecast = Forecast.calibrated(risk, cohort.outcome.calibrate(risk), None)
    whole = {"transformer": [times.prediction(np.arange(len(cohort)), forecast)]}
    result = Scoreboard(times, whole, True, whole).performance("transformer", "A", "baseline")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(cohort) ** 2 / 4
    assert all(abs(own.predicted - own.observed.value) < 0.04 for own in result.calibration)
    # So many events take their intervals from sections, which must agree with the exact ones.
    widths = result.uno_c.high - result.uno_c.low, result.high - result.low
    assert widths[0] == pytest.approx(widths[1], rel=0.3)
