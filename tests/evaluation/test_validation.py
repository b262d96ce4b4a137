"""Added value, centres, existing scores, an outside cohort and the size that is needed."""

import math
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.kinds import KINDS, true_incidence, with_competing, with_entry
from ctcore.analyses.compare import sentences
from ctcore.cohort.cohort import Exclusion
from ctcore.cohort.simulate import true_risk
from ctcore.errors import InputError, Question
from ctcore.evaluation import sample_size
from ctcore.evaluation.compare import transformer
from ctcore.evaluation.compare.estimators import with_column
from ctcore.evaluation.compare.evaluate import evaluate
from ctcore.evaluation.horizon import AtHorizon
from ctcore.evaluation.validate.outside import recalibrate
from ctcore.outcomes import Response, Survival
from ctcore.training.saved.storage import load_model, save_model
from ctcore.training.settings import preset
from ctcore.training.train import train
from tests.cohort.edits import edit_outcome
from tests.evaluation.examples import COX_ONLY, QUICK, model, patients

FIVE = replace(COX_ONLY, splits=5)


def truth(kind):
    """A cohort, with the true chance of the event by 12 months on the scale of risk too."""
    cohort = KINDS[kind](patients(6000))
    if kind == "response":
        return cohort, 0.8 + true_risk(cohort), lambda risk: 1 / (1 + np.exp(-risk))
    chance = true_incidence(cohort, 12, kind == "competing")
    return cohort, np.log(-np.log1p(-chance)), lambda risk: -np.expm1(-np.exp(risk))


@pytest.mark.parametrize("kind", ["entry", "competing", "response"])
def test_the_truth_is_calibrated_and_an_overconfident_model_is_not(kind):
    cohort, risk, chance = truth(kind)
    at, bold = AtHorizon(cohort.outcome, 12), 2 * risk - risk.mean()
    assert at.slope(risk, chance(risk)).value == pytest.approx(1, abs=0.1)
    assert at.observed_expected(chance(risk)).value == pytest.approx(1, abs=0.04)
    assert max(abs(p.observed.value - p.predicted) for p in at.curve(chance(risk))) < 0.06
    assert at.slope(bold, chance(bold)).high < 0.6
    assert max(abs(p.observed.value - p.predicted) for p in at.curve(chance(bold))) > 0.1
    assert at.observed_expected(chance(risk + 0.5)).high < 0.95
    assert at.scaled_brier(chance(bold)).value < at.scaled_brier(chance(risk)).value


def test_late_entry_does_not_bias_the_net_benefit():
    everyone = patients(30_000)
    late = with_entry(everyone)
    chance = true_incidence(everyone, 12, competing=False)
    found = AtHorizon(late.outcome, 12).net_benefit(true_incidence(late, 12, competing=False))
    ours = next(point.net_benefit for point in found if point.threshold == 0.5)
    assert ours == pytest.approx(np.mean((chance >= 0.5) * (2 * chance - 1)), abs=0.02)


@pytest.mark.parametrize("saved", [False, True])
def test_the_model_adds_to_a_weak_factor_and_not_to_the_true_risk(saved):
    how = {"model": model()} if saved else {"settings": QUICK}
    weak, whole = (
        evaluate(patients(seed=2), plan=replace(FIVE, base=base), **how)
        for base in (["G1", "sex"], ["true_risk"])
    )
    assert weak.added_value.low > 0.05 and whole.added_value.low < 0
    assert abs(whole.added_value.c_index) < 0.015
    gap = weak.models["base_and_transformer"].c_index - weak.models["base"].c_index
    assert weak.added_value.c_index == pytest.approx(gap)
    assert "transformer adds to G1, Sex" in sentences.added_value(weak)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_coarse_factor_keeps_its_own_c_index_beside_a_saved_model(seed):
    cohort = patients()
    plan = replace(FIVE, base=["G1"])
    found = evaluate(cohort, model=model(), plan=plan, seed=seed)
    own = cohort.outcome.concordance(cohort.table["G1"].to_numpy())
    assert found.models["base"].c_index == pytest.approx(own)


def test_an_outcome_is_no_established_factor():
    cohort = with_column(with_column(patients(), "os", patients().time), "pfs", patients().time)
    cohort = replace(
        cohort,
        roles=replace(cohort.roles, time=("os",)),
        unused=(Exclusion("pfs", "Another outcome"),),
    )
    for column, message in (("os", "the outcome itself"), ("pfs", r"\(another outcome\)")):
        with pytest.raises(InputError, match=message):
            evaluate(cohort, plan=replace(FIVE, base=[column]))


def test_an_existing_score_is_neither_turned_round_nor_calibrated_again():
    cohort = with_competing(patients(400))
    half = true_incidence(cohort, 12, competing=True) / 2
    cohort = with_column(with_column(cohort, "half", half), "youth", -cohort.table["age"])
    plan = replace(FIVE, scores=["half", "youth"], higher_is=["youth=worse"], horizon=12)
    models = evaluate(cohort, model=model().using(new_patients=True), plan=plan).models
    assert models["score:half"].harrell_c == cohort.outcome.concordance_interval(half)
    assert models["score:half"].observed_expected == pytest.approx(2, abs=0.25)
    assert models["score:youth"].c_index < 0.4 and not models["score:youth"].net_benefit


def test_a_reversed_score_is_asked_about_and_then_judged_as_stated():
    cohort = KINDS["response"](patients(300, seed=1))
    chance = 1 / (1 + np.exp(0.8 + true_risk(cohort)))
    cohort, plan = with_column(cohort, "published", chance), replace(FIVE, scores=["published"])
    with pytest.raises(Question, match="--higher-is, choosing from: published=better"):
        evaluate(cohort, model=model(), plan=plan)
    with pytest.raises(InputError, match="not the direction"):
        evaluate(cohort, model=model(), plan=replace(plan, higher_is=["age=better"]))
    found = evaluate(cohort, model=model(), plan=replace(plan, higher_is="better"))
    score = found.models["score:published"]
    assert score.c_index == pytest.approx(cohort.outcome.concordance(-chance))
    assert score.observed_expected_low < 1 < score.observed_expected_high


def test_each_centre_is_scored_by_models_that_never_saw_it(monkeypatch):
    centre = np.repeat([1.0, 2.0, 3.0], [100, 92, 8])
    cohort, trained_on = with_column(patients(), "centre", centre), []

    def spy(training, **options):
        trained_on.append(set(training.table["centre"]))
        return train(training, **options)

    monkeypatch.setattr(transformer, "train", spy)
    plan = replace(COX_ONLY, splits=1, leave_out="centre")
    first, _, tiny, together = evaluate(cohort, QUICK, plan=plan).centres
    assert trained_on[1:] == [{2, 3}, {1, 3}, {1, 2}]
    assert (first.label, first.n_patients, together.n_patients) == ("1", 100, 200)
    assert first.c_index["cox"].low > 0.55 and together.c_index["transformer"].low > 0.55
    assert math.isnan(tiny.c_index["cox"].value) and "10 are needed" in tiny.note
    with pytest.raises(InputError, match="--subgroup"):
        evaluate(cohort, model=model(), plan=plan)


@cache
def sicker(seed):
    """Older than the model's patients, and twice as quick to have the event."""
    cohort = patients(700, seed=seed)
    cohort = cohort.take(cohort.table["age"].to_numpy() > 57)
    return edit_outcome(cohort, time=cohort.time / 2)


def test_an_outside_cohort_is_described_beside_the_training_one():
    evaluation = evaluate(sicker(1), model=model(), plan=FIVE)
    age = next(row for row in evaluation.case_mix if row.label.startswith("Age"))
    medians = (own.table["age"].median() for own in (patients(), sicker(1)))
    assert [text.split()[0] for text in (age.training, age.here)] == [f"{m:g}" for m in medians]
    low, _, high = evaluation.risk_groups
    above = model().predict(sicker(1))["percentile"] > 200 / 3
    assert high.n_patients == above.sum() > 1.5 * low.n_patients
    assert high.ratio.low > 1 and low.observed.low > low.predicted
    assert "are too low" in sentences.calibration(evaluation)


def test_a_recalibrated_model_ranks_alike_and_is_right_for_other_such_patients(tmp_path):
    save_model(recalibrate(model(), sicker(1)), tmp_path / "local")
    local = load_model(tmp_path / "local")
    before, after = (own.predict(sicker(2)) for own in (model(), local))
    assert after["percentile"].to_numpy() == pytest.approx(before["percentile"].to_numpy())
    models = evaluate(sicker(2), model=local, plan=FIVE).models
    for own in map(models.get, ["transformer", "linear_only", "cox"]):
        assert own.observed_expected_low < 1 < own.observed_expected_high
        assert own.calibration_slope_low < 1 < own.calibration_slope_high
    assert not local.predict(sicker(1))["held_out"].any()
    with pytest.raises(InputError, match="cannot mend"):
        recalibrate(model(), edit_outcome(sicker(1), time=1 / (1 + sicker(1).time)))


def test_rileys_published_examples():
    """Riley et al. 2020: 24 parameters for a yes/no outcome, and 30 for a time to an event."""
    per_term, rank = sample_size.patients_per_term, np.arange(100_000)
    yes_or_no = Response(event=rank < 17_400)
    survival = Survival(time=rank + 1.0, event=rank < 6500 * 207 // 100)
    assert math.ceil(24 * per_term(0.288, yes_or_no.largest_r_squared())) == 662
    assert math.ceil(30 * per_term(0.051, survival.largest_r_squared())) == 5143
    assert Response(event=rank < 50_000).largest_r_squared() == pytest.approx(0.75)


def test_the_size_that_is_needed_follows_the_features():
    small, large = (sample_size.check_sample_size(patients(n)) for n in (200, 2000))
    assert not small.enough and "too few for a stable estimate of 9 effects" in small.verdict
    assert "These patients support about 3 effects" in small.describe()
    assert large.enough and not large.advice
    fewer = sample_size.check_sample_size(patients(), preset(min_gene_frequency=0.5))
    assert "6 effects" in fewer.verdict and fewer.n_needed < small.n_needed
    code = "import ctcore.evaluation.sample_size, sys; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0
