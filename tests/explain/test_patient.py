import base64
import re
from dataclasses import replace

import numpy as np
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter

from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import run as risk_groups
from ctcore.analyses.risk_groups.options import Options
from ctcore.cohort.simulate import simulate
from ctcore.errors import InputError
from ctcore.explain.attention.heads import every_layer
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.outcomes import similar_patients
from ctcore.explain.patient import explain_patient, explain_values, patient_table, predict_edited
from ctcore.explain.risk.typical import blank_form
from ctcore.explain.subjects import subjects_of
from ctcore.figures.export import with_cautions
from ctcore.figures.patient import maps_figure, waterfall_figure
from ctcore.intake.read import read_cohort
from ctcore.report.patient import patient_report
from ctcore.training.fit.member import Member
from ctcore.training.settings import preset
from ctcore.training.strength import typical_patient
from ctcore.training.train import train
from tests.explain.examples import QUICK, UNASSAYED, example


def patient(row):
    model, cohort = example()
    return explain_patient(model, cohort, cohort.ids[row])


@pytest.mark.parametrize("row", range(4))
def test_the_waterfall_adds_up_to_the_predicted_risk(row):
    model, cohort = example()
    own, predicted = patient(row), model.predict(cohort).iloc[row]
    total = own.baseline + own.contributions["effect"].sum()
    assert [own.risk, total] == pytest.approx([predicted["risk"]] * 2, abs=1e-5)
    assert own.percentile == pytest.approx(predicted["percentile"], abs=0.01)


def test_no_member_that_saw_the_patient_is_asked(monkeypatch):
    model, cohort = example()
    # The first explanation also has every member rank the features, on an invented patient.
    patient(6)
    asked, score, attention = set(), Member.score, Member.attention

    def spy(method):
        def watched(member, values, *args):
            asked.update([model.members.each.index(member)] * len(values))
            return method(member, values, *args)

        return watched

    monkeypatch.setattr(Member, "score", spy(score))
    monkeypatch.setattr(Member, "attention", spy(attention))
    patient(7)
    assert asked == set(np.flatnonzero(model.recognise(cohort).members[:, 7]))
    assert len(asked) == model.settings.n_repeats


def test_a_gene_that_was_not_assayed_has_no_token_and_no_contribution():
    own = patient(0)
    assert UNASSAYED not in {*own.tokens["feature"], *own.contributions["feature"]}


def test_the_heatmap_is_the_mean_of_the_heads_and_shows_the_patients_values():
    (model, cohort), own = example(), patient(1)
    first, last = every_layer(model, own)
    assert own.attention == pytest.approx(last.heads.mean(axis=(0, 1)), abs=1e-6)
    assert own.tokens["vis"].tolist() == pytest.approx(last.vis, abs=1e-6)
    assert last.heads.shape[:2] == (2, 2) and not np.allclose(first.average, last.average)
    assert own.attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    values = own.tokens.set_index("feature")["value"]
    assert values["sex"] == cohort.table["sex"].iloc[1]
    assert float(values["age"]) == cohort.table["age"].iloc[1]


def test_a_patient_does_not_differ_from_a_cohort_of_themselves():
    model, cohort = example()
    alone = every_layer(model, patient(1), subjects_of(model, cohort.take([1])))[0].difference
    assert np.abs(alone).max() < 1e-6
    among_all = every_layer(model, patient(1), subjects_of(model, cohort))[0].difference
    assert np.abs(among_all).max() > 1e-3


def test_the_two_maps_share_one_order_and_the_waterfall_is_the_risk_maps_sums():
    model, _ = example()
    own = patient(1)
    figure = maps_figure(own, every_layer(model, own))
    labels, n = [label for label, _ in figure["labels"]], len(own.contributions)
    assert labels[:n] == own.contributions["label"].tolist() and len(labels) > n
    risk = np.array(figure["risk"], dtype=float)
    assert risk[:n, :n] == pytest.approx(own.risk_map, abs=1e-4) and np.isnan(risk[n:]).all()
    places = [own.tokens["label"].tolist().index(label) for label in labels]
    attention = own.attention[np.ix_(places, places)]
    assert np.array(figure["attention"][-1]["average"]) == pytest.approx(attention, abs=1e-4)
    assert waterfall_figure(own)["waterfall"]["steps"] == pytest.approx(own.risk_map.sum(axis=1))


def test_a_summary_says_each_notice_once_and_nothing_of_other_patients():
    model, _ = example()
    new = simulate(30, seed=9)
    table = new.table.drop(columns="ecog").assign(age=new.table["age"] / 100 + 65)
    table["cancer_type"] = ["Sarcoma", "Thymoma", *table["cancer_type"][2:]]
    kept = tuple(feature for feature in new.features if feature.name != "ecog")
    page = patient_report(model, replace(new, table=table, features=kept), new.ids[0])
    text = re.sub('srcdoc=".*?"', "", page[page.index("<body class") :], flags=re.S)
    for said in ("This file lacks 1 of", "for this patient", "Check the unit"):
        assert text.count(said) == 1
        assert said in base64.b64decode(re.search('csv;base64,(.*?)"', text)[1]).decode()
    assert "Thymoma" not in page


def test_survival_lies_in_its_band_and_stops_with_the_follow_up():
    _, cohort = example()
    prognosis = patient(1).prognosis
    table = prognosis.at([6, 12, 24, cohort.time.max() + 0.1])
    assert table.iloc[-1, 1:].isna().all()
    assert table[:3].eval("0 < low < survival < high < 1").all()
    observed = KaplanMeierFitter().fit(cohort.time, cohort.event).predict([6, 12, 24])
    assert table["cohort"][:3].tolist() == pytest.approx(observed.tolist(), abs=0.03)
    assert prognosis.usual_times() == [6, 12, 24]


@pytest.mark.parametrize("known", [True, False])
def test_a_form_may_be_typical_or_empty(known):
    model, _ = example()
    own = explain_values(
        model, typical_patient(model) if known else typical_patient(model) * np.nan
    )
    assert own.contributions.empty == known
    assert own.baseline + own.contributions["effect"].sum() == pytest.approx(own.risk, abs=1e-5)


def test_an_edited_patient_gets_the_prediction_of_a_whole_explanation():
    model, before, values = example()[0], patient(1), patient(2).values
    edited = predict_edited(model, before, values)
    whole = explain_values(model, values, before.members)
    assert (edited.risk, edited.percentile) == pytest.approx((whole.risk, whole.percentile), 1e-4)
    assert edited.risk != pytest.approx(before.risk)
    assert edited.prognosis.low == pytest.approx(whole.prognosis.low)


def test_the_most_similar_patient_is_the_patient_themselves_unless_left_out():
    model, cohort = example()
    subjects, values = subjects_of(model, cohort), patient(1).values
    first = similar_patients(subjects, values).iloc[0]
    assert first[["patient_id", "similarity", "time"]].tolist() == [
        cohort.ids[1],
        1,
        cohort.time[1],
    ]
    assert cohort.ids[1] not in similar_patients(subjects, values, but=cohort.ids[1]).values


def test_an_unknown_id_is_refused():
    with pytest.raises(InputError, match="no patient 'nobody'"):
        explain_patient(*example(), "nobody")


@pytest.fixture(scope="module")
def many_genes():
    """Each mutation protects a little, and the burden counts them."""
    genes = {f"G{number}": 0.2 for number in range(60)}
    cohort = simulate(300, genes=genes, effects=dict.fromkeys(genes, -0.25))
    burden = cohort.table[list(genes)].sum(axis=1) + np.random.default_rng(0).random(300)
    cohort = replace(cohort, table=cohort.table.assign(tmb=burden))
    return train(cohort, preset(epochs=1, n_folds=3, n_repeats=1)), cohort


def test_tmb_beside_the_genes_that_it_counts_has_the_effect_that_outcomes_give_it(
    many_genes, monkeypatch
):
    model, cohort = many_genes
    monkeypatch.setattr("ctcore.explain.tables.prior_of", lambda model: model)
    tmb = explain_cohort(model, cohort).ranking.set_index("feature").loc["tmb"]
    table = cohort.table[["tmb"]].assign(time=cohort.time, event=cohort.event)
    alone = CoxPHFitter().fit(table, "time", "event").params_["tmb"]
    alone *= np.ptp(table["tmb"].quantile([0.25, 0.75]))
    assert tmb["cox"] == pytest.approx(alone, rel=0.2)
    assert 1.2 * alone < tmb["effect"] < 0.4 * alone
    assert tmb["prior"] == pytest.approx(tmb["effect"]), "both are measured on as many patients"


def test_the_typical_patient_is_typical_where_mutations_are_usual(many_genes):
    model, cohort = many_genes
    assert explain_values(model, typical_patient(model)).percentile > 75
    assert np.isnan(blank_form(model)).sum() == 60
    for patient_id, sign in ((cohort.table["tmb"].idxmin(), 1), (cohort.table["tmb"].idxmax(), -1)):
        patient = explain_patient(model, cohort, patient_id)
        assert 30 < model.percentile(patient.baseline) < 70
        assert patient.baseline + patient.risk_map.sum() == pytest.approx(patient.risk)
        assert sign * patient.contributions.set_index("feature")["effect"]["tmb"] > 0.2


def test_only_a_patient_who_joined_the_pretraining_is_cautioned_about_it():
    everyone = simulate(160, genes=2)
    cohort, rest = everyone.take(np.arange(80)), everyone.take(np.arange(80, 160))
    model = train(cohort, QUICK, pretrain_on=rest, snapshot=10)
    held_out = model.predict(cohort)["held_out"].to_numpy()
    for rows, cautioned in ((held_out, False), (~held_out, True)):
        notices = explain_patient(model, cohort, cohort.ids[rows.argmax()]).notices
        assert any(notice.code == "seen" for notice in notices) == cautioned


def test_a_caution_about_one_cell_goes_only_with_its_patient(tmp_path):
    model, _ = example()
    table = simulate(8, seed=9).table.rename_axis("patient_id")
    _, _, plain, coded, far, *_ = table.index
    table.loc[coded, "age"], table.loc[far, "tmb"] = 999, 400
    table.assign(centre=list("ABBBBBBB")).to_csv(path := tmp_path / "new.csv")
    new = read_cohort(path, need_outcome=False, where=["centre=B"], model_features=model.features)

    def codes(patient_id):
        found = {notice.code for notice in explain_patient(model, new, patient_id).notices}
        return found & {"impossible_values", "off_scale"}

    assert [*map(codes, (plain, coded, far))] == [set(), {"impossible_values"}, {"off_scale"}]
    marked = with_cautions(new.table, [n for n in new.warnings if n.code == "impossible_values"])
    assert marked.index[marked["notices"] != ""].tolist() == [coded]


def test_a_summary_has_the_risk_group_of_the_chosen_cutoff():
    model, cohort = example()
    middle = cohort.ids[(model.predict(cohort)["percentile"] - 50).abs().argmin()]
    assert "Intermediate risk: " in patient_report(model, cohort, middle, "tertiles")


@pytest.mark.parametrize(
    "options", [Options(cutoff="tertiles"), Options(cutoff="optimal"), Options(high_share=20)]
)
def test_each_patient_is_in_the_group_that_the_curves_have_them_in(options):
    model, cohort = example()
    inputs = Inputs(cohort=cohort, model=model)
    strata = risk_groups.run(options, inputs).strata
    cutoff = risk_groups.cutoff_for_patients(options, inputs)
    groups = patient_table(subjects_of(model, cohort), cutoff)["risk_group"]
    assert groups.tolist() == np.take(strata.names, strata.group).tolist()
    last_low = cohort.ids[np.where(strata.group == 0, strata.score.values, -np.inf).argmax()]
    assert "Low risk: " in patient_report(model, cohort, last_low, cutoff)
