from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.kinds import with_response
from ctcore import InputError, preset, simulate
from ctcore.cohort.simulate import true_risk
from ctcore.training.fit import fitting
from ctcore.training.fit.fitting import fit_members
from tests.cohort.edits import edit_outcome

ROWS = [np.arange(0, 200), np.arange(90, 300), np.arange(50, 150)]


def scores(members, cohort):
    return members.score(members.schema.values(cohort.table))


@pytest.mark.parametrize(
    "settings",
    [
        preset(epochs=3),
        preset(epochs=3, attention="linear"),
        preset("paper", epochs=2),
        preset("paper", epochs=2, shared_embedding=True),
    ],
    ids=["default", "linear", "paper", "shared"],
)
def test_stacked_members_equal_members_trained_alone(cohort, settings):
    stacked = fit_members(cohort, ROWS, settings, seed=[5, 6, 7], device="cpu")
    for rows, seed, together in zip(ROWS, [5, 6, 7], scores(stacked, cohort), strict=True):
        alone = fit_members(cohort, [rows], settings, seed=[seed], device="cpu")
        assert scores(alone, cohort)[0] == pytest.approx(together, abs=2e-3)


def test_equal_patients_tie_wherever_they_stand(cohort):
    members = fit_members(cohort, ROWS[:1], preset("paper", epochs=1), device="cpu")
    values = members.schema.values(cohort.table)
    for n_copies in (3, 10, 37):
        copies = members.score(np.tile(values[:7], (n_copies, 1))).reshape(n_copies, 7)
        assert (copies == copies[0]).all()
        assert copies[0] == pytest.approx(members.score(values)[0, :7], abs=1e-5)


def test_several_threads_change_nothing(cohort, quick):
    before, each = torch.get_num_threads(), []
    for n_threads in (2, 1):
        torch.set_num_threads(n_threads)
        each.append(scores(fit_members(cohort, ROWS, quick, device="cpu"), cohort))
        assert torch.get_num_threads() == n_threads
    torch.set_num_threads(before)
    assert each[0] == pytest.approx(each[1], abs=2e-3)


def test_little_memory_splits_the_stack_and_changes_nothing(cohort, quick, monkeypatch):
    whole = scores(fit_members(cohort, ROWS, quick, device="cpu"), cohort)
    monkeypatch.setattr(fitting, "members_per_stack", lambda *_: 1)
    split = scores(fit_members(cohort, ROWS, quick, device="cpu"), cohort)
    assert split == pytest.approx(whole, abs=2e-3)


@pytest.mark.parametrize("n_numbers", [0, 80])
def test_a_member_learns_nothing_from_other_patients(quick, n_numbers):
    """Scaling, the gene filter, the screen of a wide cohort and the weights, all at once."""
    cohort = simulate(300, seed=2, n_numbers=n_numbers)
    table, time = cohort.table.copy(), cohort.time.copy()
    others = table.index[200:]
    table.loc[others, "age"] *= 10
    table.loc[others, ["ERBB2", "PTEN", "TP53"]] = 1.0
    time[200:] = time[200:][::-1]
    settings = replace(quick, max_features=40, min_gene_frequency=0.1)
    clean, changed = (
        scores(fit_members(own, ROWS[:1], settings), cohort)
        for own in (cohort, edit_outcome(replace(cohort, table=table), time=time))
    )
    assert np.array_equal(clean, changed)


def test_the_network_alone_learns():
    cohort = simulate(900, seed=3)
    member = fit_members(cohort, [np.arange(600)], preset(linear_term=False))
    risk, later = scores(member, cohort)[0], cohort.outcome.take(np.arange(600, len(cohort)))
    best = later.concordance(true_risk(cohort)[600:])
    assert later.concordance(risk[600:]) > best - 0.06


def test_a_wide_cohort_gets_linear_attention_and_keeps_its_signal(quick):
    effects = {"x7": 0.7, "x900": -0.7}
    cohort = simulate(400, genes=0, clinical=False, n_numbers=1000, effects=effects)
    members = fit_members(cohort, [np.arange(300)], replace(quick, max_features=120))
    assert members.architecture.attention == "linear"
    assert set(effects) <= set(members.schema.names)
    assert np.corrcoef(scores(members, cohort)[0, 300:], true_risk(cohort)[300:])[0, 1] > 0.6


def products(cohort):
    member = fit_members(cohort, [np.arange(len(cohort))], preset(epochs=1)).each[0]
    names = np.array(member.schema.names)[member.schema.slot_feature[member.linear.pairs]]
    return {
        frozenset(pair): size
        for pair, size in zip(names.tolist(), member.linear.product, strict=True)
        if size
    }


def test_a_planted_product_is_found_at_about_its_size():
    genes = {f"G{number}": 0.25 for number in range(30)}
    cohort = simulate(2000, genes=genes, clinical=False, interactions={("G3", "G9"): -1.2})
    assert products(cohort)[frozenset({"G3", "G9"})] == pytest.approx(-1.2, abs=0.35)


def test_main_effects_alone_rarely_give_a_product():
    cohorts = (simulate(500, seed=seed, effects={"TP53": 1, "age": 0.5}) for seed in range(10))
    assert sum(len(products(cohort)) for cohort in cohorts) <= 2


def test_a_few_responses_lean_on_the_linear_term():
    cohort, settings = simulate(120, genes=3), preset(epochs=1)
    shares = []
    for own in (cohort, with_response(cohort)):
        members = fit_members(own, [np.arange(120)], settings)
        member, values = members.each[0], members.schema.values(own.table)
        spreads = member.blend[:2] * member.terms(values).std(axis=1)
        shares.append(spreads[1] / spreads.sum())
    assert shares[0] == pytest.approx(0.6, abs=0.01) and shares[1] < 0.1


def test_a_cohort_of_rare_genes_alone_is_refused():
    cohort = simulate(200, genes={"A": 0.01, "B": 0.01}, clinical=False, effects={})
    with pytest.raises(InputError, match="min-gene-frequency"):
        fit_members(cohort, [np.arange(200)], preset(epochs=1))
