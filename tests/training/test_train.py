from dataclasses import replace

import numpy as np
import pytest
from lifelines.utils import concordance_index

from ctcore import InputError, preset, simulate, train
from ctcore.survival.regression.likelihood import fit_ridge


def test_the_same_seed_gives_the_same_model(cohort, quick, model):
    risk = model.predict(cohort).risk
    assert train(cohort, quick).predict(cohort).risk.equals(risk)
    assert not train(cohort, quick, seed=1).predict(cohort).risk.equals(risk)


def test_the_reported_c_index_is_that_of_the_predicted_risks(cohort, model):
    predicted = model.predict(cohort)
    assert predicted.held_out.all()
    theirs = concordance_index(cohort.time, -predicted.risk, cohort.event)
    assert model.summary.held_out_c.value == pytest.approx(theirs)
    assert theirs > 0.62


def test_noise_is_not_flattered():
    """So many features fit the training patients well, and any leak would show."""
    noise = [simulate(150, seed=seed, n_numbers=200, effects={}) for seed in range(4)]
    settings = preset(max_features=30, n_repeats=1, epochs=10)
    each = [train(cohort, settings).summary.held_out_c.value for cohort in noise]
    assert np.mean(each) == pytest.approx(0.5, abs=0.05)


def test_risk_is_a_calibrated_log_hazard_for_new_patients(quick):
    model, new = train(simulate(1500, seed=4), quick), simulate(4000, seed=5)
    predicted = model.predict(new)
    slope = fit_ridge(predicted[["risk"]], new.outcome.likelihood).coefficients[0]
    assert slope == pytest.approx(1, abs=0.15)
    assert (predicted.percentile > 75).mean() == pytest.approx(0.25, abs=0.04)


def test_a_patient_scores_the_same_alone_and_in_any_column_order(cohort, model):
    for patients in (cohort, simulate(40, seed=9)):
        together = model.predict(patients).risk
        turned = replace(patients, table=patients.table.iloc[:, ::-1])
        alone = [model.predict(turned.take([row])).risk[0] for row in range(10)]
        assert alone == pytest.approx(together[:10].tolist(), abs=1e-5)


def test_training_does_not_depend_on_column_order(cohort, quick, model):
    turned = replace(cohort, table=cohort.table.iloc[:, ::-1], features=cohort.features[::-1])
    assert train(turned, quick).predict(cohort).risk.equals(model.predict(cohort).risk)


def test_an_unassayed_gene_is_no_signal(quick):
    cohort = simulate(400, seed=6, effects={})
    table = cohort.table.copy()
    table.loc[cohort.event & (cohort.time < 12), "TP53"] = np.nan
    leaky = replace(cohort, table=table)
    assert train(leaky, quick).summary.held_out_c.value < 0.57


def test_a_new_files_faults_are_reported(model):
    new = simulate(30, seed=9)
    table = new.table.drop(columns="KRAS").assign(age=new.table.age * 365, cancer_type="Glioma")
    notices = "\n".join(model.check(replace(new, table=table, features=())))
    assert "of its information: KRAS." in notices
    assert "no use of Cancer type for 30 patients" in notices and "says Glioma" in notices
    assert "Age (years) is far outside" in notices
    assert model.check(new) == ()
    blank = replace(new, table=table.assign(STK11=np.nan, age=np.nan), features=())
    assert model.check(blank)[0] == notices.splitlines()[0]


def test_an_absent_column_is_neutral_where_a_blank_cell_is_not(quick):
    cohort = simulate(300, seed=2, effects={})
    tmb = cohort.table["tmb"].mask(cohort.time > 24)
    model = train(replace(cohort, table=cohort.table.assign(tmb=tmb)), quick)
    new = simulate(20, seed=3)
    typical, absent, blank = (
        replace(new, table=table)
        for table in (
            new.table.assign(tmb=tmb.median()),
            new.table.drop(columns="tmb"),
            new.table.assign(tmb=np.nan),
        )
    )
    risk = model.predict(typical)["risk"]
    np.testing.assert_allclose(model.predict(absent)["risk"], risk, atol=1e-4)
    assert (model.predict(blank)["risk"] < risk - 0.2).all()
    label = next(feature.label for feature in model.features if feature.name == "tmb")
    assert f"A missing value moves the risk in {label}," in model.check(blank)[0]


def test_a_level_is_recognised_in_its_short_spelling(model):
    new = simulate(30, seed=9)
    short = replace(new, table=new.table.assign(sex=new.table["sex"].str[0].str.lower()))
    assert model.predict(short).equals(model.predict(new))
    assert model.check(short) == ()


def test_the_papers_preset_trains(cohort):
    model = train(cohort, preset("paper", epochs=10, n_folds=2, n_repeats=1))
    assert model.summary.curve[-1].loss < model.summary.curve[0].loss
    attention = model.members.attention(model.values(cohort)[:2], member=0, layer=1)
    assert attention.weights.shape == (2, 4, len(model.features), len(model.features))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"seed": -1}, "seed"), ({"snapshot": 5}, "pretrain-on-rest"), ({"device": "tpu"}, "device")],
)
def test_a_bad_request_is_refused(cohort, options, message):
    with pytest.raises(InputError, match=message):
        train(cohort, **options)


def test_a_tiny_cohort_is_refused(cohort):
    with pytest.raises(InputError, match="at least 10 patients"):
        train(cohort.take(np.arange(9)))


@pytest.mark.parametrize("change", [{"n_heads": 3}, {"epochs": 0}, {"depth": 2}])
def test_a_bad_setting_is_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        preset(**change)
