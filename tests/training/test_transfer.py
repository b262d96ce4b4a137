from dataclasses import replace

import numpy as np
import pytest
from lifelines.utils import concordance_index

from ctcore import InputError, preset, simulate, split, train
from ctcore.cohort.select import pool


def renamed(cohort, names):
    features = tuple(replace(f, name=names.get(f.name, f.name)) for f in cohort.features)
    return replace(cohort, table=cohort.table.rename(columns=names), features=features)


def numbered(cohort):
    return replace(cohort, table=cohort.table.set_axis([str(n + 1) for n in range(len(cohort))]))


def test_the_snapshot_is_counted_and_left_out_of_the_held_out_figure(cohort, quick):
    lung, rest = split(cohort, ["cancer_type=Lung"])
    model = train(lung, quick, pretrain_on=rest, snapshot=30)
    predicted = model.predict(lung)
    kept = predicted.held_out.to_numpy()
    assert (~kept).sum() == model.summary.n_seen_before == 30
    assert model.summary.n_held_out == len(lung) - 30
    theirs = concordance_index(lung.time[kept], -predicted.risk[kept], lung.event[kept])
    assert model.summary.held_out_c.value == pytest.approx(theirs)
    assert not model.predict(rest).held_out.any()


def test_patients_of_the_starting_model_are_never_held_out(cohort, model):
    mixed = pool(cohort.take(np.arange(70)), simulate(100, seed=8))
    tuned = train(mixed, start=model)
    assert tuned.predict(mixed).held_out.tolist() == [False] * 70 + [True] * 100
    assert train(cohort, start=model).summary.held_out_c is None


def test_patients_are_recognised_under_new_ids(cohort, model):
    assert model.recognise(numbered(cohort)).seen.all()


def test_the_same_row_numbers_are_not_the_same_patients(cohort, quick):
    model = train(numbered(cohort), quick)
    assert not model.recognise(numbered(simulate(300, seed=8))).seen.any()


def test_transfer_helps_a_small_cohort(quick):
    large, small, new = simulate(1500, seed=2), simulate(60, seed=3), simulate(2000, seed=4)
    alone, tuned = (
        concordance_index(new.time, -train(small, quick, start=start).predict(new).risk, new.event)
        for start in (None, train(large, quick))
    )
    assert tuned > alone + 0.03


def test_features_match_by_name_whatever_its_case_or_by_a_map(model):
    small = simulate(80, seed=8)
    same = train(small, start=model).predict(small).risk
    other = renamed(small, {"age": "AGE", "tmb": "tmb_score"})
    assert train(other, start=model).summary.transfer.unmatched == ("tmb",)
    mapped = train(other, start=model, rename={"tmb": "tmb_score"})
    assert mapped.summary.transfer.unmatched == ()
    assert np.corrcoef(mapped.predict(other).risk, same)[0, 1] > 0.98


def test_a_column_given_to_another_feature_matches_only_that_one(model):
    transfer = train(simulate(80, seed=8), start=model, rename={"age": "tmb"}).summary.transfer
    assert transfer.matched.count("tmb") == 1
    assert transfer.unmatched == ("tmb (replaced)",)


def test_a_start_that_cannot_fit_is_refused(cohort, model):
    with pytest.raises(InputError, match="n_layers=1"):
        train(cohort, preset("paper"), start=model)
    with pytest.raises(InputError, match="no number 'sex'"):
        train(cohort, start=model, rename={"age": "sex"})
    with pytest.raises(InputError, match="none of the starting model's features"):
        train(simulate(50, genes=3, clinical=False), start=model)
