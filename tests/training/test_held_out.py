"""Nobody marked held out is scored by a member that saw them, whatever became of the file."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctcore import export_model, load_model, preset, simulate, train
from ctcore.cohort.select import pool
from ctcore.training.recognition.lookalikes import lookalikes
from ctcore.training.recognition.registry import hashed_folds
from ctcore.training.recognition.sketch import Sketch
from tests.cohort.edits import edit_outcome

QUICK = preset(epochs=1)
KINDS = ["coarse", "very coarse", "labs", "rich"]


def with_ids(cohort, ids):
    return replace(cohort, table=cohort.table.set_axis([str(id) for id in ids]))


def numbered(cohort):
    return with_ids(cohort, range(1, len(cohort) + 1))


def only(cohort, names):
    features = tuple(feature for feature in cohort.features if feature.name in names)
    return replace(cohort, table=cohort.table[list(names)], features=features)


def without_outcomes(cohort):
    return replace(cohort, known_outcome=None)


def drawn(kind, seed, n=300):
    if kind == "rich":
        return simulate(n, seed=seed)
    if kind == "labs":
        cohort = simulate(n, seed=seed, genes=0, n_numbers=10, clinical=False, effects={"x1": 0.5})
        labs = (cohort.table * np.arange(1, 12) + np.arange(11) ** 2).round(2)
        return only(replace(cohort, table=labs), [f"x{i + 1}" for i in range(10)])
    genes = [f"G{i + 1}" for i in range(8)]
    names = [*genes, "age", "ecog"] if kind == "coarse" else [*genes[:2], "ecog"]
    return only(simulate(n, seed=seed, genes=dict.fromkeys(genes, 0.2), effects={"G1": 1}), names)


@cache
def trained(kind, named):
    cohort = drawn(kind, 1) if named else numbered(drawn(kind, 1))
    return cohort, train(cohort, QUICK)


def assert_honest(model, edited, rows, folds):
    found = model.recognise(edited)
    unseen = (folds[:, None, rows] == np.arange(5)[:, None]).reshape(10, -1)
    assert not (found.members & ~unseen)[:, found.held_out].any()
    assert found.held_out.all() or "left out of held-out" in " ".join(found.notices)
    return found


@settings(max_examples=150)
@given(
    kind=st.sampled_from(KINDS),
    named=st.booleans(),
    order=st.sampled_from(["same", "shuffled", "sorted", "one deleted"]),
    size=st.sampled_from([1, 5, 25, 150, 300]),
    ids=st.sampled_from(["same", "numbered", "renamed"]),
    factor=st.sampled_from([1, 0.0555, 0.4536, 2.54, 88.4]),
    n_converted=st.sampled_from([1, 10]),
    outcomes=st.sampled_from(["same", "none", "days"]),
    seed=st.integers(0, 99),
)
def test_under_any_edit(kind, named, order, size, ids, factor, n_converted, outcomes, seed):
    (cohort, model), random = trained(kind, named), np.random.default_rng(seed)
    rows = {
        "same": np.arange(300),
        "shuffled": random.permutation(300),
        "sorted": np.argsort(cohort.time),
        "one deleted": np.delete(np.arange(300), 3 * seed),
    }[order][:size]
    edited = cohort.take(rows)
    if ids != "same":
        edited = with_ids(edited, [f"{'N' * (ids == 'renamed')}{n + 1}" for n in range(len(rows))])
    numbers = [f.name for f in cohort.features if f.kind == "number" and f.name != "ecog"]
    converted = {name: edited.table[name] * factor for name in numbers[:n_converted]}
    edited = replace(edited, table=edited.table.assign(**converted))
    if outcomes == "none":
        edited = without_outcomes(edited)
    elif outcomes == "days":
        edited = edit_outcome(replace(edited, time_unit="days"), time=(edited.time * 30).round())
    assert_honest(model, edited, rows, np.array(model.sources[0].roster.folds))


@pytest.mark.parametrize("kind", KINDS)
def test_a_sorted_file_without_ids_keeps_its_risks(kind):
    cohort, model = trained(kind, False)
    rows = np.argsort(cohort.time)
    again, first = model.predict(numbered(cohort.take(rows))), model.predict(cohort).iloc[rows]
    assert again.held_out.mean() > 0.95
    assert again.risk[again.held_out].tolist() == pytest.approx(
        first.risk[again.held_out.to_numpy()].tolist(), abs=1e-5
    )


@pytest.mark.parametrize("factor", [1.1, 88.4])
def test_labs_in_other_units_are_followed_by_id_or_else_doubted(factor):
    cohort, model = trained("labs", True)
    converted, folds = replace(cohort, table=cohort.table * factor), model.sources[0].roster.folds
    assert assert_honest(model, converted, np.arange(300), np.array(folds)).held_out.all()
    renamed = numbered(converted)
    assert model.recognise(renamed).doubted.all()
    assert "--new-patients" in " ".join(model.notices(renamed))
    assert model.using(new_patients=True, as_is=True).predict(renamed).held_out.all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_renumbered_file_of_old_and_new_patients(kind):
    cohort, model = trained(kind, False)
    found = model.recognise(numbered(pool(drawn(kind, 2, 150), cohort.take(np.arange(150)))))
    unseen = np.array(model.sources[0].roster.folds)[:, None, :150] == np.arange(5)[:, None]
    assert found.held_out.mean() > 0.95
    assert not (found.members[:, 150:] & ~unseen.reshape(10, -1))[:, found.held_out[150:]].any()


def test_saying_that_patients_are_new_does_not_overrule_what_is_known():
    cohort, model = trained("rich", True)
    assert model.using(new_patients=True).predict(cohort).equals(model.predict(cohort))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [40, 300])
def test_an_outside_cohort_is_held_out_though_both_count_from_one(kind, n):
    found = trained(kind, False)[1].recognise(numbered(drawn(kind, 2, n)))
    assert found.held_out.all()
    assert not found.seen.any()


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_patients_entered_twice_share_a_fold(jitter):
    once = simulate(200, genes=5, n_numbers=20, effects={})
    copy = with_ids(once, [f"again-{n}" for n in range(200)])
    noise = pd.DataFrame(np.random.default_rng(0).normal(0, jitter, (200, 20)), copy.table.index)
    moved = {f"x{i + 1}": copy.table[f"x{i + 1}"] + noise[i] for i in range(20)}
    model = train(pool(once, replace(copy, table=copy.table.assign(**moved))), preset(epochs=8))
    folds = np.array(model.sources[0].roster.folds)
    assert (folds[:, :200] == folds[:, 200:]).all()
    assert model.summary.held_out_c.value < 0.56
    assert "400 rows look like the same patient" in model.summary.notices[0]


def test_different_patients_raise_no_such_notice():
    assert [lookalikes(drawn(kind, 3)).notices for kind in ("labs", "rich")] == [(), ()]
    found = lookalikes(simulate(2000))
    assert len(set(found.group)) == 1999 and not found.notices, "one pair is alike by chance"


@pytest.mark.parametrize("kind", ["coarse", "labs", "rich"])
def test_an_export_knows_its_cohort_but_no_patient(kind, tmp_path):
    cohort, model = trained(kind, True)
    (tmp_path / "model.zip").write_bytes(export_model(model))
    shared, backwards = load_model(tmp_path / "model.zip"), cohort.take(np.arange(300)[::-1])
    assert shared.predict(backwards).equals(model.predict(backwards))
    for part in (numbered(cohort), cohort.take(np.arange(60)), cohort.take([7])):
        assert not shared.predict(part).held_out.any()
    assert shared.predict(drawn(kind, 2)).held_out.all()


def test_a_registry_id_has_one_fold_however_it_is_spelled():
    tcga = ["TCGA-AB-0001", "tcga.ab.0001", "TCGA-AB-0001-01A", "TCGA_AB_0001"]
    assert len(set(hashed_folds(tcga))) == 1
    assert len(set(hashed_folds(["P-9999990", "GENIE-MSK-P-9999990", "P-9999990-T01-IM5"]))) == 1
    assert np.bincount(hashed_folds(f"P-{n:07}" for n in range(5000))).min() > 900


def test_a_few_lookalikes_do_not_make_an_outside_cohort_cross_validated():
    cohort, model = trained("coarse", False)
    found = model.recognise(numbered(pool(drawn("coarse", 2), cohort.take(np.arange(3)))))
    assert not found.members.all()
    assert not found.cross_validated()
    assert model.recognise(cohort).cross_validated()


def test_an_edited_value_or_a_later_follow_up_makes_no_new_patient():
    for kind, column in (("rich", "age"), ("labs", "x1")):
        cohort, model = trained(kind, False)
        edited = replace(cohort, table=cohort.table.assign(**{column: cohort.table[column] + 1}))
        edited = with_ids(edit_outcome(edited, time=cohort.time + 6), range(1000, 1300))
        folds = np.array(model.sources[0].roster.folds)
        assert assert_honest(model, edited, np.arange(300), folds).seen.mean() > 0.9


@pytest.mark.parametrize("kind", ["coarse", "labs"])
def test_numbers_that_all_moved_a_little_make_no_new_patient(kind):
    cohort, model = trained(kind, False)
    numbers = cohort.table.filter(regex="^(age|x)")
    moved = (numbers * 1.05).round(2 if kind == "labs" else 0)
    edited = with_ids(replace(cohort, table=cohort.table.assign(**moved)), range(1000, 1300))
    assert_honest(model, edited, np.arange(300), np.array(model.sources[0].roster.folds))


def test_a_barcode_counts_in_any_column():
    atlas, cohort = load_model("atlas"), drawn("rich", 2, 40)
    barcodes = [f"TCGA-ZZ-{n:04}-01A" for n in range(40)]
    found = atlas.recognise(replace(cohort, table=cohort.table.assign(specimen=barcodes)))
    assert (found.members == (hashed_folds(barcodes) == np.arange(5)[:, None])).all()


def test_a_sketch_knows_its_patients_by_their_commonest_genes_alone():
    genes = {f"G{rank}": 0.5 / rank**0.6 for rank in range(1, 201)}
    listed, strangers = (simulate(n, seed=n, genes=genes, effects={}) for n in (3000, 300))
    sketch, common = Sketch.of_flags(listed.table[list(genes)]), [*genes][:40]
    assert sketch.suspects(only(listed.take(np.arange(300)), common), False).all()
    assert sketch.suspects(only(strangers, common), False) is None
    assert not sketch.suspects(strangers, False).any()
