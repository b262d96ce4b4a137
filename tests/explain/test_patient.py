import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from ctcore.errors import InputError
from ctcore.explain.outcomes import similar_patients
from ctcore.explain.patient import (
    attention_difference,
    explain_patient,
    explain_values,
    head_attention,
)
from ctcore.explain.subjects import subjects_of
from ctcore.training.member import Member
from ctcore.training.strength import typical_patient
from tests.explain.examples import UNASSAYED, example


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
    heads = [head_attention(model, own, m, h) for m in np.flatnonzero(own.members) for h in (0, 1)]
    assert own.attention == pytest.approx(np.mean(heads, axis=0), abs=1e-6)
    assert own.attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    values = own.tokens.set_index("feature")["value"]
    assert values["sex"] == cohort.table["sex"].iloc[1]
    assert float(values["age"]) == cohort.table["age"].iloc[1]


def test_a_patient_does_not_differ_from_a_cohort_of_themselves():
    model, cohort = example()
    alone = attention_difference(subjects_of(model, cohort.take([1])), patient(1))
    assert np.abs(alone).max() < 1e-6
    assert np.abs(attention_difference(subjects_of(model, cohort), patient(1))).max() > 1e-3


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
