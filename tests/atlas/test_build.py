import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from scipy.stats import spearmanr

from ctcore import InputError, load_model, preset, read_cohort, simulate, train
from ctcore.atlas import build, pretraining
from ctcore.atlas.build import fit_lender
from ctcore.atlas.card import check_replaceable
from ctcore.atlas.corpus import Shelf, gather, scratch
from ctcore.atlas.effects import Prior, fit_effects, gene_frequencies
from ctcore.atlas.findings import Findings
from ctcore.atlas.genes import gene_findings
from ctcore.atlas.studies import list_studies
from ctcore.cli import main
from ctcore.cohort.simulate import true_risk
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.regression.likelihood import fit_ridge
from ctcore.training.lending.lender import FOLD_PAIRS
from ctcore.training.lending.member import N_CLINICAL_TERMS, linear_terms
from ctcore.training.lending.vocabulary import N_CLINICAL
from ctcore.training.recognition.registry import hashed_folds
from ctcore.training.saved.arrays import to_arrays
from tests.training.stand_in import stand_in

LUNG = "Non-Small Cell Lung Cancer"
EFFECTS = {"STK11": 1.0, "PTPRD": -1.0, "age": 0.3}
STUDIES = """
[[study]]
path = "registry.csv"
treatment = "immunotherapy"
[[study]]
path = "own.csv"
name = "Ours"
not_assayed = ["TP53"]
"""


def write(cohort, path, ids=None):
    table = cohort.table.drop(columns="true_risk").set_axis(ids or cohort.ids)
    table.assign(os_months=cohort.time, os_event=cohort.event * 1).to_csv(path, index_label="id")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    ids = [f"P-{9_000_000 + n}" for n in range(300)]
    write(simulate(300, seed=1, effects=EFFECTS), folder / "registry.csv", ids)
    write(simulate(90, seed=2, effects=EFFECTS), folder / "own.csv")
    (folder / "studies.toml").write_text(STUDIES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretraining, "FEWEST_STEPS", 1)
        patch.setattr(pretraining, "SETTINGS", replace(pretraining.SETTINGS, epochs=1))
        assert main(["atlas", str(folder / "studies.toml"), "--out", str(folder / "atlas")]) == 0
        yield folder


@pytest.fixture(scope="module")
def corpus(folder):
    with scratch() as (shelved, spill):
        yield gather(Shelf(list_studies([folder / "studies.toml"]), shelved), spill, lambda _: None)


def test_changing_one_folds_patients_leaves_its_members_weights_unchanged(folder, corpus):
    def changed(block):
        inside, outcome, values = block.folds == 2, block.outcome, block.values.copy()
        values[inside] = values[inside][::-1]
        time, event = np.where(inside, 60 - outcome.time, outcome.time), outcome.event ^ inside
        return replace(block, values=values, outcome=replace(outcome, time=time, event=event))

    before = load_model(folder / "atlas").lender
    after, _ = fit_lender(replace(corpus, blocks=tuple(map(changed, corpus.blocks))), device="cpu")

    def same(first, second):
        old, new = to_arrays([first]), to_arrays([second])
        return all(np.array_equal(old[name], new[name]) for name in old)

    assert list(map(same, before.members, after.members)) == [False, False, True, False, False]
    assert list(map(same, before.inner, after.inner)) == [2 in pair for pair in FOLD_PAIRS]


NO_PARTS = dict.fromkeys(list(vars(Prior()))[1:6], (0, 0, 0))


def test_with_a_scheduler_the_card_is_the_workers(folder, tmp_path, monkeypatch, capsys):
    def sent(function, shared, items, scheduler):
        raise InputError(f"{shared[-1]} was asked of {scheduler}")

    monkeypatch.setattr(build, "run_each", sent)
    words = ["atlas", str(folder / "studies.toml"), f"--out={tmp_path / 'new'}", "--device=cuda:9"]
    assert main([*words, "--scheduler=head"]) == 2
    assert "cuda:9 was asked of head" in capsys.readouterr().err
    assert main(words) == 2
    assert "no device 'cuda:9'" in capsys.readouterr().err


def test_pretraining_keeps_every_tensor_on_its_device(folder, corpus):
    encoding = load_model(folder / "atlas").lender.members[0].encoding

    def head(device):
        with scratch() as (_, spill):
            how = {"seed": 0, "device": device, "spill": spill}
            return pretraining.pretrain_network(corpus, [0], encoding, **how).head.detach().numpy()

    with stand_in() as card:
        on_card = head(card)
    assert on_card == pytest.approx(head("cpu"), abs=1e-3)


def test_with_normal_priors_the_linear_term_is_a_stratified_ridge_cox_model(corpus):
    block = replace(corpus.blocks[0], study=corpus.blocks[1].study)
    alone = replace(corpus, blocks=(block,))
    prior = Prior(**NO_PARTS, shared=(0.2, 0.2, 0.1), reweightings=0, evidence=0)
    x = linear_terms(block.values, gene_frequencies(alone, ()))
    spreads = np.where(np.arange(x.shape[1]) < N_CLINICAL_TERMS, 0.2, 0.1)
    ridge = fit_ridge(x, block.outcome.likelihood, penalty=spreads**-2).coefficients
    assert fit_effects(alone, (), prior, np.asarray)[0, 0] == pytest.approx(ridge, abs=1e-3)


def gene_effects(corpus, **prior):
    effects = fit_effects(corpus, (), Prior(**prior), np.asarray).sum(axis=0)[-1]
    return pd.Series(effects[N_CLINICAL_TERMS:], corpus.schema.names[N_CLINICAL:])


def test_a_large_effect_keeps_its_size_and_a_rare_gene_without_one_has_none(corpus):
    heavy, normal = gene_effects(corpus, common_share=1), gene_effects(corpus, reweightings=0)
    assert heavy.STK11 > 0.8 > normal.STK11
    assert (heavy.drop(["STK11", "PTPRD"]) == 0).mean() > 0.8
    assert (normal != 0).mean() > 0.3


def test_a_patient_of_two_studies_counts_once(folder, tmp_path):
    first = f"[[study]]\npath = '{folder / 'registry.csv'}'\nname = 'First'\n"
    fitted = []
    for text in (first, first + first.replace("First", "Again")):
        (tmp_path / "studies.toml").write_text(text)
        with scratch() as (shelved, spill):
            studies = list_studies([tmp_path / "studies.toml"])
            corpus = gather(Shelf(studies, shelved), spill, lambda _: None)
            fitted.append(gene_effects(corpus).STK11)
            assert set(gene_findings(corpus)[0].study) == {"First"}
    assert fitted[1] == pytest.approx(fitted[0], rel=0.02)


def test_a_genes_ratios_and_curves_are_those_of_lifelines(folder, corpus):
    blocks = [replace(b, study=replace(b.study, treatment="other")) for b in corpus.blocks]
    ratios, curves = gene_findings(replace(corpus, blocks=tuple(blocks)))
    files = [pd.read_csv(folder / name).assign(study=name) for name in ("registry.csv", "own.csv")]
    table = pd.concat(files, ignore_index=True).query("cancer_type == 'Lung'")
    genes = table[list(corpus.schema.names[N_CLINICAL:])].drop(columns="STK11")
    others = genes.sum(axis=1) - genes.TP53 * (table.study == "own.csv")
    table = table.assign(others=np.log1p(others), male=table.sex == "Male")
    row = ratios.query("gene == 'STK11' and cancer == @LUNG and overall").iloc[0]
    assert (row.study, row.patients) == ("registry.csv + Ours", len(table))
    for kind, formula in (("crude", "STK11"), ("adjusted", "STK11 + age + male + others")):
        cox = CoxPHFitter().fit(table, "os_months", "os_event", strata=["study"], formula=formula)
        limits = np.exp([cox.params_.STK11, *cox.confidence_intervals_.loc["STK11"]])
        assert row[[kind, f"{kind}_low", f"{kind}_high"]].tolist() == pytest.approx(limits, 1e-3)

    carriers = table.query("STK11 == 1 and study == 'registry.csv'")
    points = curves.query("gene == 'STK11' and cancer == @LUNG and mutated")
    points = points[points.study == "registry.csv"]
    curve = KaplanMeierFitter().fit(carriers.os_months, carriers.os_event)
    assert points.alive.tolist() == pytest.approx(curve.predict(points.months).tolist())
    dead = [((carriers.os_months <= month) & carriers.os_event).sum() for month in points.months]
    assert len(dead) > 2 and np.diff(dead).min() >= SMALLEST_CELL


def test_a_card_that_someone_wrote_in_is_not_replaced(folder, tmp_path, capsys):
    copy = shutil.copytree(folder / "atlas", tmp_path / "atlas")
    check_replaceable(copy)
    text = "Our notes.\n" + (copy / "README.md").read_text(encoding="utf-8")
    (copy / "README.md").write_text(text, encoding="utf-8")
    assert main(["atlas", str(folder / "studies.toml"), "--out", str(copy)]) != 0
    assert "may be your own" in capsys.readouterr().err
    assert (copy / "README.md").read_text(encoding="utf-8") == text


def test_a_centres_atlas_scores_new_patients_and_states_its_findings(folder):
    atlas, new = load_model(folder / "atlas"), simulate(300, seed=3, effects=EFFECTS)
    risks = atlas.using(treatment="immunotherapy").predict(new)
    assert risks.held_out.all()
    assert spearmanr(risks.risk, true_risk(new)).statistic > 0.6
    findings = Findings.load(folder / "atlas")
    assert (findings.of_gene("STK11").crude > 1).all()
    assert "other" not in set(findings.of_gene("TP53").treatment), "it was not assayed there"
    assert "| Ours | 90 |" in (folder / "atlas" / "README.md").read_text(encoding="utf-8")


def test_its_own_patients_are_scored_by_the_member_that_never_saw_them(folder):
    atlas = load_model(folder / "atlas")
    for name in ("registry.csv", "own.csv"):
        cohort = read_cohort(folder / name)
        unseen = hashed_folds(cohort.ids) == np.arange(5)[:, None]
        assert (atlas.recognise(cohort).members == unseen).all()
    local = train(cohort, preset(epochs=1), start=atlas)
    assert local.summary.n_held_out == 0, "only a registry's id gives a fold to follow"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[study]]\npath = 'absent.csv'", "no study at"),
        ("[[study]]\npath = 'a.csv'\ntreatmnt = 'other'", "treatmnt"),
        ("[[study]]\npath = 'a.csv'\n[[study]]\npath = 'a.csv'", "same name"),
        ("[study", "not valid TOML"),
        ("", "lists no study"),
    ],
)
def test_a_bad_list_of_studies_is_refused(tmp_path, text, message):
    (tmp_path / "studies.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        list_studies([tmp_path / "studies.toml"])
