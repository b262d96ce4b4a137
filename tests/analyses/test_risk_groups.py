import json
import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.kinds import KINDS
from ctcore.analyses.explain import options as explain_options
from ctcore.analyses.explain import run as explain
from ctcore.analyses.request import Inputs
from ctcore.analyses.risk_groups import present
from ctcore.analyses.risk_groups.options import Options
from ctcore.analyses.risk_groups.run import run
from ctcore.errors import InputError
from ctcore.intake.examples import lung
from ctcore.render.text import as_text
from ctcore.report.manuscript.files import journal_figure
from tests.evaluation.examples import model, patients


def divided(cohort, **options):
    return run(Options(**options), Inputs(cohort=cohort, model=model()))


def test_new_patients_keep_the_cutoffs_of_the_training_cohort():
    cohort = patients(300, seed=1)
    older = cohort.take(cohort.table["age"].to_numpy() > 60)
    high = model().predict(older)["percentile"].to_numpy() > 50
    assert np.array_equal(divided(older).strata.group, high) and high.mean() > 0.6
    assert divided(older, own_cutoffs=True).strata.group.mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "how", [{}, {"cutoff": "quartiles"}, {"high_share": 20}, {"own_cutoffs": True}], ids=str
)
def test_explain_divides_risk_as_risk_groups_does(how):
    cohort = patients(300, seed=1)
    strata = divided(cohort, **how).strata
    options = explain_options.Options(group_by="risk", patient=cohort.ids[3], **how)
    explained = explain.run(options, Inputs(cohort=cohort, model=model()))
    assert explained.explanation.networks.n_patients.tolist() == np.bincount(strata.group).tolist()
    assert explained.patient.explanation.risk_group == strata.names[strata.group[3]]


def test_explain_refuses_a_cutoff_that_it_cannot_make():
    cohort = patients(300, seed=1)
    inputs = Inputs(cohort=replace(cohort, known_outcome=None), model=model())
    thirds = explain.run(explain_options.Options(group_by="risk", cutoff="tertiles"), inputs)
    assert len(thirds.explanation.networks.names) == 3
    with pytest.raises(InputError, match="outcome"):
        explain.run(explain_options.Options(group_by="risk", cutoff="optimal"), inputs)


def test_patients_who_would_all_share_a_group_are_divided_at_their_own_median():
    cohort = patients(300, seed=1)
    groups = divided(cohort.take(model().predict(cohort)["percentile"].to_numpy() > 55))
    assert "own_cutoffs" in [notice.code for notice in groups.notices]


def test_the_correction_is_explained_and_a_ratio_names_its_two_groups():
    groups = divided(patients(), cutoff="tertiles")
    assert groups.strata.ordinary_test.p < groups.strata.log_rank_p
    said = " ".join(getattr(block, "text", "") for block in present.blocks(groups))
    assert "because the risks were learned from these patients" in said
    notes = [note.text for note in present.curves(groups).figure.layout.annotations]
    assert any("for High risk against Low risk" in note for note in notes)


def test_the_usual_adjustment_counts_only_the_events_of_patients_who_have_every_factor():
    groups = run(Options(cutoff="tertiles"), Inputs(cohort=lung().take(np.arange(0, 228, 2))))
    assert len(groups.adjusted_for) > 3 and "are few" not in as_text(present.blocks(groups))


def test_a_journals_figure_has_its_cautions_in_its_description_only():
    figure = present.curves(divided(patients())).figure
    svg = journal_figure(figure, (85, 175), ["Mind the gap."], simulated=False).files["svg"]
    description, _, drawing = svg.decode().partition("</metadata>")
    assert "Mind the gap." in description and "Mind the gap." not in drawing


def test_a_category_of_two_patients_is_never_named():
    cohort = patients()
    sex = cohort.table["sex"].mask(np.arange(200) < 2, "Unusual")
    groups = divided(replace(cohort, table=cohort.table.assign(sex=sex)), adjust="sex")
    assert "Unusual" not in as_text(present.blocks(groups))
    assert "Unusual" not in groups.strata.subgroup_ratios("sex").ratios


@pytest.mark.parametrize("kind", KINDS)
def test_cox_divides_every_kind_of_outcome_without_a_model(kind):
    groups = run(Options(), Inputs(cohort=KINDS[kind](patients(400))))
    found = json.loads(json.dumps(groups.to_json(), allow_nan=False))
    assert found["p"] < 0.05 and found["groups"][1]["low"] > 1
    assert not re.search(r"\b(nan|inf)\b", as_text(present.blocks(groups)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"high_share": 100}, "below 100%"),
        ({"adjust": "weight"}, "weight"),
        ({"horizon": 900}, "ends"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        divided(patients(), **options)
