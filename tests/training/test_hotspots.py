"""A model's hotspots and classes: which it takes, how a file feeds them, and how they are shown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from benchmarks.variants import KRAS, with_harmful
from ctcore import explain_cohort, explain_patient, load_model, preset, save_model, train
from ctcore.cohort.alterations import MUTATION, Alterations
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.controls import shuffle_features
from ctcore.training.fit.selection import select_features
from ctcore.training.hotspots import with_hotspots, with_variant_columns
from ctcore.training.schema import Schema

QUICK = preset(epochs=2, n_folds=2, n_repeats=1)


@pytest.fixture(scope="module")
def cohort():
    whole = with_harmful("G12V", 0)
    kept = tuple(f for f in whole.features if f.name in ("KRAS", "STK11", "ecog"))
    return replace(whole, features=kept)


@pytest.fixture(scope="module")
def model(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hotspots")
    save_model(train(cohort, QUICK, start="none"), folder)
    return load_model(folder)


def only(cohort, change):
    return cohort.table.index[
        (cohort.table[change] == 1) & (cohort.table[list(KRAS)].sum(axis=1) == 1)
    ]


def test_a_variant_is_known_only_among_carriers_whose_mutation_is_described():
    calls = [
        ("hotspot", "Missense_Mutation", "p.Arg175His"),
        ("other", "Missense_Mutation", "p.R273H"),
        ("stop", "Nonsense_Mutation", None),
        ("no change", "Missense_Mutation", None),
        ("no class", None, None),
        ("two", None, None),
        ("two", None, "R175H"),
    ]
    rows = pd.DataFrame(calls, columns=["patient", "variant", "change"]).assign(gene="TP53")
    table = pd.DataFrame({"TP53": [1.0] * 6 + [0, np.nan]}, [*rows["patient"][:6], "wild", "?"])
    listed = Alterations.gathered({MUTATION: (rows, pd.Series("", table.index))}, {})
    variants = [Feature(f"TP53:{v}", "flag", v, variant_of="TP53") for v in ("R175H", "truncating")]
    schema = Schema((Feature("TP53", "flag", "TP53", gene=True), *variants), ((),) * 3)
    found = with_variant_columns(Cohort(table, (), alterations=listed), schema).table.fillna(-1)
    assert found["TP53:R175H"].tolist() == [1, 0, 0, -1, -1, 1, -1, -1]
    assert found["TP53:truncating"].tolist() == [0, 0, 1, 0, -1, -1, -1, -1]


def test_each_member_chooses_by_its_own_patients(cohort):
    described = with_hotspots(cohort, QUICK)
    schema = Schema.of(described)

    def chosen(part):
        nothing = np.zeros(len(schema.names), bool)
        used, _ = select_features(schema, schema.values(part.table), part.outcome, QUICK, nothing)
        return set(np.compress(used & schema.is_variant, schema.names))

    frequent = {"KRAS:G12C", "KRAS:G12D", "KRAS:G12V", "KRAS:G13D"}
    assert chosen(described) == frequent
    assert chosen(described.take(cohort.table["G12D"] == 0)) == frequent - {"KRAS:G12D"}
    for settings in (preset("paper"), preset(whole_genes=True)):
        assert with_hotspots(cohort, settings) is cohort


def test_the_network_is_the_same_without_variants(cohort, model):
    whole = train(cohort, replace(QUICK, whole_genes=True), start="none")
    outputs = [each.members.each[0].terms(each.values(cohort))[1] for each in (model, whole)]
    np.testing.assert_allclose(*outputs, atol=1e-5)


def test_the_harmful_hotspot_leads_and_its_ratio_is_coxs(cohort, model):
    explanation = explain_cohort(model, cohort)
    levels = explanation.levels.set_index("level")
    assert set(explanation.ranking["feature"]) == {"KRAS", "STK11", "ecog"}
    assert levels["effect"].idxmax() == "G12V"
    assert levels["patients"]["G12V"] == cohort.table["G12V"].sum()
    frame = cohort.table.assign(time=cohort.time, event=cohort.event).query("KRAS == 1")
    peer = CoxPHFitter().fit(
        frame[[*levels.index, "ecog", "STK11", "time", "event"]], "time", "event"
    )
    assert levels["cox"]["G12V"] == pytest.approx(peer.params_["G12V"], abs=0.1)


def test_a_patients_map_names_the_variant_and_adds_up(cohort, model):
    risks = model.predict(cohort).set_index("patient_id")["risk"]
    for change, said in (("G12V", "G12V"), ("Q61H", "mutated")):
        patient = explain_patient(model, cohort, name := only(cohort, change)[0])
        assert patient.contributions.set_index("feature")["value"]["KRAS"] == said
        assert not patient.contributions["feature"].str.contains(":").any()
        assert patient.baseline + patient.risk_map.sum() == pytest.approx(risks[name], abs=1e-4)


def test_a_file_without_protein_changes_gets_the_genes_own_effect_and_says_so(cohort, model):
    plain, carries = (
        replace(cohort, alterations=None).take(range(900)),
        cohort.table["KRAS"][:900] == 1,
    )
    shift = model.risk(model.values(cohort))[:900] - model.risk(model.values(plain))
    assert not shift[~carries].any()
    assert abs(shift[carries].mean()) < 0.1 * shift[carries].std()
    (notice,) = model.check(plain)
    assert (notice.code, len(notice.rows)) == ("variants_unknown", carries.sum())
    assert not model.check(cohort.take(range(900)))


def test_a_variant_follows_its_gene_or_a_column_of_its_own(cohort, model):
    values, variants = model.values(cohort), model.schema.is_variant
    renamed = replace(cohort, table=cohort.table.rename(columns={"KRAS": "ras"}))
    np.testing.assert_array_equal(model.using(rename={"KRAS": "ras"}).values(renamed), values)
    assert np.isnan(model.using(ignore=("KRAS",)).values(cohort)[:, variants]).all()
    table = cohort.table.rename(columns=lambda name: name.replace("G1", "KRAS:G1"))
    typed = replace(cohort, table=table, alterations=None)
    np.testing.assert_array_equal(model.values(typed), values)


def test_a_model_hands_its_variants_on_to_a_small_cohort(cohort, model):
    few = with_harmful("G12V", 1).take(range(100))
    assert "KRAS:G12V" in train(replace(few, features=cohort.features), start=model).schema.names


def test_a_baseline_gets_the_same_variants_and_a_shuffled_cohort_none(cohort):
    importance = Tuned("cox").fit(cohort).importance(cohort)
    assert importance["KRAS:G12V"] > importance["KRAS:G12C"] > 0
    assert with_hotspots(shuffle_features(cohort, 0), QUICK).features == cohort.features
