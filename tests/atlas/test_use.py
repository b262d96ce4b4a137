"""The shipped atlas."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.kinds import KINDS
from ctcore import (
    InputError,
    Plan,
    evaluate,
    load_model,
    preset,
    read_cohort,
    save_model,
    simulate,
    split,
    train,
)
from ctcore.analyses.explain import patient as present
from ctcore.analyses.explain.run import Patient
from ctcore.atlas.findings import Findings
from ctcore.cli import main
from ctcore.cohort.simulate import true_risk
from ctcore.errors import Question
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.patient import explain_patient
from ctcore.intake.genomics.coverage import covered_genes
from ctcore.intake.paper import NSCLC, paper_cohort
from ctcore.privacy import SMALLEST_CELL
from ctcore.training.lending.member import N_CLINICAL_TERMS
from ctcore.training.lending.vocabulary import N_CLINICAL
from ctcore.training.recognition.registry import hashed_folds
from ctcore.training.saved.manifest import model_path

QUICK = preset(epochs=1, n_repeats=1)
LUNG = "Non-Small Cell Lung Cancer"


@pytest.fixture(scope="module")
def atlas():
    return load_model("atlas").using(treatment="immunotherapy")


@pytest.fixture(scope="module")
def lung(shared):
    return split(read_cohort(shared / "cohorts" / "tmb_mskcc_2018.tar.gz"), [NSCLC])[0]


@pytest.fixture
def risks(tmp_path):
    def of(table, *flags):
        table.to_csv(tmp_path / "new.csv", index_label="patient_id")
        out = ["--out", str(tmp_path / "risks.csv")]
        assert main(["predict", "atlas", str(tmp_path / "new.csv"), *out, *flags]) == 0
        return pd.read_csv(tmp_path / "risks.csv")

    return of


TABLE = simulate(30).table.drop(columns="true_risk")
TABLE = TABLE.assign(metastasis=np.arange(30) % 2, stage=np.tile(["I", "III", "IV"], 10))
CODES = {"Lung": "LUAD", "Melanoma": "SKCM", "Bladder": "BLCA"}
MALE = (TABLE.sex == "Male") * 1


@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("age", "AGE_AT_DIAGNOSIS", TABLE.age),
        ("age", "age_at_diagnosis", TABLE.age * 365.25),
        ("sex", "male", MALE),
        ("sex", "Female", 1 - MALE),
        ("sex", "Gender", TABLE.sex.str[0]),
        ("sex", "sex (1=male, 2=female)", 2 - MALE),
        ("tmb", "TMB_NONSYNONYMOUS", TABLE.tmb),
        ("tmb", "mutation_count", TABLE.tmb * 30),
        ("metastasis", "SAMPLE_TYPE", TABLE.metastasis.map({0: "Primary", 1: "Metastasis"})),
        ("stage", "ajcc_pathologic_stage", "Stage " + TABLE.stage + "A"),
        ("KMT2D", "MLL2", TABLE.KMT2D),
        ("STK11", "LKB1", TABLE.STK11),
        ("STK11", "stk11_mutation", TABLE.STK11.map({0: "WT", 1: "Mutant"})),
        ("cancer_type", "ONCOTREE_CODE", TABLE.cancer_type.map(CODES)),
    ],
)  # fmt: skip
def test_usual_names_need_no_map(risks, old, new, cells):
    clean, without = risks(TABLE).risk, TABLE.drop(columns=old)
    assert risks(without.assign(**{new: cells})).risk.tolist() == pytest.approx(clean, abs=1e-4)
    assert not np.allclose(risks(without).risk, clean, atol=1e-3)


def test_a_sex_coded_without_a_legend_is_not_guessed(risks):
    coded = risks(TABLE.assign(sex=MALE + 1))
    assert coded.risk.equals(risks(TABLE.drop(columns="sex")).risk)
    assert "cannot read sex" in coded.notices[0]


def test_a_gene_that_was_not_assayed_is_not_wild_type(risks):
    unknown, wild, mutated = (risks(TABLE.assign(STK11=x)).risk for x in (np.nan, 0, 1))
    assert wild.mean() < unknown.mean() < mutated.mean()
    assert unknown.equals(risks(TABLE.drop(columns="STK11")).risk)


@pytest.mark.parametrize(
    ("column", "cells", "said"),
    [
        ("TP53", np.linspace(6, 9, 30), "goes without TP53"),
        ("tmb", np.tile(["High", "Low"], 15), "cannot read tmb"),
        ("cancer_type", np.tile(["Lnug", "Other"], 15), "It has Lnug"),
    ],
)
def test_a_column_that_holds_something_else_is_not_used(risks, column, cells, said):
    odd = risks(TABLE.assign(**{column: cells}))
    assert odd.risk.equals(risks(TABLE.drop(columns=column)).risk)
    assert said in odd.notices[0]


def test_a_stated_cancer_is_named_and_so_is_what_it_overrules(risks, capsys):
    risks(TABLE, "--cancer=lung")
    said = capsys.readouterr().err
    assert f"The cancer type is {LUNG}" in said
    assert f"overrules cancer_type in {(TABLE.cancer_type != 'Lung').sum()} patients" in said


def test_explaining_leaves_out_what_the_file_lacks(atlas):
    cohort = simulate(60)
    explanation = explain_cohort(atlas, cohort)
    assert {"age", "STK11"} <= set(explanation.ranking.feature) <= {*cohort.table, "immunotherapy"}
    assert "optimistic" not in " ".join(explanation.notices)


@pytest.fixture
def small_panel(tmp_path):
    """The arguments for a table with no unit of time, and a list of mutations in three genes."""
    cohort, table, calls = simulate(150), tmp_path / "table.csv", tmp_path / "calls.csv"
    clinical = cohort.table[["age", "sex"]].assign(time=cohort.time, event=cohort.event * 1)
    clinical.to_csv(table, index_label="sample_id")
    found = cohort.table[["TP53", "KRAS", "STK11"]].stack().loc[lambda flags: flags == 1]
    found.index.to_frame(name=["sample_id", "gene"]).to_csv(calls, index=False)
    return [str(table), f"--mutations={calls}", "--all-sequenced"]


@pytest.mark.parametrize(("name", "n_patients"), [("atlas", 150), ("atlas", 3), ("nsclc", 150)])
def test_a_small_panel_makes_no_other_gene_wild_type(small_panel, tmp_path, name, n_patients):
    table, calls = pd.read_csv(small_panel[0])[:n_patients], pd.read_csv(tmp_path / "calls.csv")
    table.to_csv(small_panel[0], index=False)
    calls[calls.sample_id.isin(table.sample_id)].to_csv(tmp_path / "calls.csv", index=False)
    options = {"mutations": tmp_path / "calls.csv", "all_sequenced": True, "need_outcome": False}
    options["model_features"] = load_model(name).known_features
    assert read_cohort(small_panel[0], **options).table.KEAP1.isna().all()
    (tmp_path / "panel.txt").write_text("TP53 KRAS STK11 KEAP1")
    stated = read_cohort(small_panel[0], panels=[tmp_path / "panel.txt"], **options).table
    assert (stated.KEAP1 == 0).all() and stated.EGFR.isna().all()


def test_an_exome_or_the_models_own_assay_covers_the_genes_that_it_does_not_name():
    one_patient = pd.DataFrame({"sample": "a", "gene": ["TP53", "KRAS"]})
    exome = pd.DataFrame({"sample": "a", "gene": ["TP53", *(f"ZNF{n}" for n in range(30))]})
    wanted = ["TP53", "KRAS", "STK11", "EGFR", "BRAF"]
    assert "EGFR" in covered_genes(one_patient, wanted, same_assay=True)
    assert "EGFR" not in covered_genes(one_patient, wanted, same_assay=False)
    assert "EGFR" in covered_genes(exome, wanted, same_assay=False)


@pytest.mark.parametrize(
    ("stated", "asked"),
    [
        ({}, "treatment"),
        ({"treatment": "immunotherapy"}, "cancer"),
        ({"cancer": "NSCLC"}, "treatment"),
        ({"cancer": "NSCLC", "treatment": "other"}, "setting"),
    ],
)
def test_a_probability_needs_a_cancer_type_and_a_setting(stated, asked):
    atlas, cohort = load_model("atlas").using(**stated), simulate(20)
    genes = tuple(feature for feature in cohort.features if feature.gene)
    cohort = replace(cohort, table=cohort.table.drop(columns="cancer_type"), features=genes)
    with pytest.raises(Question) as question:
        atlas.predict(cohort, horizon=12)
    assert question.value.option == asked
    risk = atlas.predict(cohort).risk
    assert np.isnan(atlas.calibration.survival(risk, 12, atlas.strata_in(cohort))).all()


def test_each_setting_has_its_own_baseline_and_clock(risks, capsys):
    lung, said, means = ["--cancer=lung", "--horizon=12"], [], []
    for flags in ("immunotherapy", "other --setting=advanced", "other --setting=early"):
        means.append(risks(TABLE, *lung, "--treatment", *flags.split()).event_by_12.mean())
        said.append(capsys.readouterr().err)
    assert means[0] > 0.4 > means[1] > means[2]
    for text, origin in zip(said, ["start of immunotherapy", "biopsy", "diagnosis"], strict=True):
        assert re.search(f"counts from (the )?{origin}", text)


def test_a_cancer_type_without_a_baseline_gets_a_risk_and_no_probability(atlas):
    cohort = simulate(20)
    types = np.tile(["Lung", "Pancreas"], 10)
    cohort = replace(cohort, table=cohort.table.assign(cancer_type=types))
    scored = atlas.predict(cohort, horizon=12)
    assert scored.risk.notna().all() and (scored.event_by_12.isna() == (types == "Pancreas")).all()
    assert "no_baseline" in {notice.code for notice in atlas.notices(cohort, horizon=12)}
    for refused in (atlas.using(cancer="pancreas"), atlas.using(setting="early")):
        with pytest.raises(InputError, match="no probability"):
            refused.predict(cohort, horizon=12)


def test_stage_iv_does_not_count_twice_in_a_baseline_of_advanced_disease(risks):
    advanced = ["--cancer=lung", "--treatment=immunotherapy", "--horizon=12"]
    early = ["--cancer=lung", "--treatment=other", "--setting=early", "--horizon=12"]
    first, last = TABLE.assign(stage="I"), TABLE.assign(stage="IV")
    assert risks(first, *advanced).event_by_12.equals(risks(last, *advanced).event_by_12)
    assert (risks(first, *early).event_by_12 < risks(last, *early).event_by_12).all()


def test_a_patients_cancer_type_is_no_driver_and_their_outlook_needs_its_baseline():
    cohort, atlas = simulate(20), load_model("atlas").using(cancer="pancreas")
    unstated = explain_patient(atlas, cohort, cohort.ids[0])
    assert not {"cancer_type", "immunotherapy"} & set(unstated.contributions.feature)
    assert not unstated.prognosis.known and "no_baseline" in {n.code for n in unstated.notices}
    atlas = atlas.using(treatment="other", setting="advanced")
    outlook = explain_patient(atlas, cohort, cohort.ids[0]).prognosis
    assert 0.3 < outlook.at(24).cohort[0] < 0.55
    predicted = atlas.predict(cohort, horizon=24).event_by_24[0]
    assert outlook.at(24).survival[0] == pytest.approx(1 - predicted, abs=1e-4)
    assert "clock" in {notice.code for notice in outlook.cautions}


def test_clinical_factors_count_with_no_training_and_no_gene(risks, capsys):
    table = pd.DataFrame({"albumin": np.linspace(2.5, 4.8, 30), "ECOG": np.tile([0, 1, 2], 10)})
    risk = risks(table).risk
    assert (risk.groupby(table.ECOG).diff().dropna() < 0).all()
    assert risk.groupby(table.ECOG).mean().is_monotonic_increasing
    assert "Albumin (g/dL)" in capsys.readouterr().err
    assert risks(table.assign(albumin=10 * table.albumin)).risk.equals(risk)
    assert risks(table, "--ignore=albumin").risk.nunique() == 3
    few = TABLE[:10]
    assert risks(few).risk.equals(risks(few.drop(columns="ecog")).risk)
    assert "takes 15 patients to rank" in capsys.readouterr().err


def test_factors_move_the_risk_and_its_explanation_but_no_probability(atlas, tmp_path):
    TABLE.to_csv(tmp_path / "new.csv", index_label="patient_id")
    cohort = read_cohort(tmp_path / "new.csv", need_outcome=False)
    scored, without = (
        model.predict(cohort, horizon=12) for model in (atlas, atlas.using(ignore=["ecog"]))
    )
    assert scored.event_by_12.equals(without.event_by_12)
    assert np.corrcoef(scored.risk - without.risk, TABLE.ecog)[0, 1] > 0.9
    patient = explain_patient(atlas, cohort, cohort.ids[0])
    assert patient.risk == pytest.approx(scored.risk[0], abs=1e-5)
    assert patient.baseline + patient.risk_map.sum() == pytest.approx(patient.risk, abs=1e-5)
    assert "ecog" in set(patient.contributions.feature)
    assert "smoking" not in set(patient.contributions.feature), "what is not known moves nothing"
    headline = present.answer(Patient(atlas, patient))[0].text
    assert patient.prognosis.known and headline == f"{patient.risk_group}."


def test_poplars_immunotherapy_arm_dies_about_as_predicted(atlas, shared):
    cohort = read_cohort(
        shared / "cohorts" / "poplar", time="OS", event="OS.CNSR", event_value="0",
        time_unit="months", where=["BEP=Y", "TRT01P=MPDL3280A"], all_sequenced=True,
    )  # fmt: skip
    predicted = atlas.using(cancer="NSCLC").predict(cohort, horizon=12).event_by_12.mean()
    observed = cohort.outcome.observed(12)
    assert observed.low < predicted < observed.high


def test_its_findings_are_plain_ratios():
    findings = Findings.load(model_path("atlas"))
    said = findings.describe_gene("BRAF", "Colorectal Cancer")
    assert "go with shorter survival: hazard ratio 1.76 (1.30 to 2.38) in 1,170 patients" in said
    genes = findings.genes
    width = np.log(genes.crude_high / genes.crude_low)
    assert width[genes.carriers == 5].min() > width[genes.carriers > 200].median()
    assert min(genes.carriers.min(), (genes.patients - genes.carriers).min()) >= SMALLEST_CELL
    assert findings.curves.at_risk.min() >= SMALLEST_CELL


def test_a_rare_gene_without_evidence_has_no_effect_of_its_own(atlas):
    effects = np.mean([member.contexts.effects.sum(axis=0) for member in atlas.members.each], 0)
    genes = pd.Series(
        effects[atlas.cancers.index(LUNG), N_CLINICAL_TERMS:], atlas.schema.names[N_CLINICAL:]
    )
    assert set(genes.abs().nlargest(3).index) == {"KEAP1", "STK11", "TP53"}
    assert (genes == 0).mean() > 0.85


def test_a_borrower_knows_its_own_list_of_mutations(small_panel, tmp_path):
    model, report = str(tmp_path / "model"), tmp_path / "report.html"
    flags = ["--from=atlas", "--cancer=lung", "--epochs=1", f"--out={model}"]
    assert main(["train", *small_panel, *flags]) == 0
    assert main(["report", model, *small_panel, f"--out={report}"]) == 0
    text = report.read_text(encoding="utf-8")
    assert "calibration is not estimable" not in text
    assert "5 features, 3 of them genes" in text
    assert f"The cancer type is {LUNG}" in text


def test_one_patients_burden_is_ranked_against_the_panel_studies(risks):
    low, high = (risks(TABLE[:1].assign(tmb=x), "--treatment=immunotherapy") for x in (1, 60))
    assert high.risk[0] < low.risk[0]
    assert "mutations per megabase" in low.notices[0]


def test_it_is_small_and_names_no_patient():
    files = [path for path in model_path("atlas").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 20e6
    assert not any(re.search(rb"P-0\d{6}|TCGA-\w\w-\w{4}", path.read_bytes()) for path in files)


def test_the_papers_lung_patients_with_no_training(atlas, lung):
    found = atlas.recognise(lung)
    assert (found.members == (hashed_folds(lung.ids) == np.arange(5)[:, None])).all()
    assert lung.outcome.concordance(atlas.predict(lung).risk) > 0.6
    table = lung.table[[feature.name for feature in lung.features]]
    renamed = replace(lung, table=table.set_axis(list(map(str, range(len(lung))))), study=None)
    assert not atlas.predict(renamed).held_out.any(), "it knows the cohort by its mutations"


def test_its_patients_under_new_ids_with_few_genes_are_not_held_out(atlas, shared):
    few = paper_cohort(shared / "cohorts" / "tmb_mskcc_2018.tar.gz")[0]
    table = few.table[[feature.name for feature in few.features]]
    renamed = replace(few, table=table.set_axis(list(map(str, range(len(few))))), study=None)
    assert not atlas.predict(renamed).held_out.any()
    outside = read_cohort(shared / "cohorts" / "imvigor210", all_sequenced=True)
    assert atlas.predict(outside).held_out.all()


def test_fifty_patients_borrow_with_their_folds_and_rare_genes(atlas, lung, tmp_path):
    own, others = lung.take(np.arange(50)), lung.take(np.arange(50, len(lung)))
    model = train(own, preset(epochs=2), start=atlas)
    save_model(model, tmp_path / "model")
    risks = load_model(tmp_path / "model").predict(others)
    assert risks.equals(model.predict(others)) and model.summary.n_held_out == 50
    unseen = np.tile(hashed_folds(lung.ids) == np.arange(5)[:, None], (2, 1))
    assert (model.recognise(lung).members == unseen).all()
    assert others.outcome.concordance(risks.risk) > 0.57
    assert re.search(r"changed by .*interval", model.summary.describe_atlas())
    rare = next(f.name for f in lung.features if f.gene and own.table[f.name].max() == 0)
    edited = replace(others, table=others.table.assign(**{rare: 1.0}))
    assert not np.allclose(model.predict(edited).risk, risks.risk)
    again = train(others.take(np.arange(60)), QUICK, start=model)
    assert again.summary.transfer.trust and again.summary.n_held_out == 60
    with pytest.raises(InputError, match="must keep its 5 folds"):
        train(own, preset(n_folds=3), start=atlas)


def test_trust_is_judged_on_scores_that_never_saw_the_patient(atlas, lung):
    values, folds = atlas.values(lung), hashed_folds(lung.ids)
    seen, lender = lung.outcome.take(folds != 0), atlas.lender
    honest = lender.unseen_parts(0, values, folds).sum(axis=0)[folds != 0]
    flattering = lender.members[0].parts(values).sum(axis=0)[folds != 0]
    assert seen.concordance(honest) < seen.concordance(flattering) - 0.03


def test_a_borrowers_equal_patients_tie_in_blocks_of_any_size(atlas, monkeypatch):
    model = train(simulate(300), QUICK, start=atlas)
    values = model.values(simulate(301, seed=5))
    whole = model.members.score(values)
    allowed = np.random.default_rng(0).random((len(whole), 7 * len(values))) < 0.5
    monkeypatch.setattr("ctcore.training.schema.CELLS_AT_ONCE", 53 * values.shape[1])
    scores = model.members.score(np.repeat(values, 7, axis=0), allowed)
    assert (np.isnan(scores) == ~allowed).all()
    assert scores[allowed] == pytest.approx(np.repeat(whole, 7, axis=1)[allowed], abs=1e-5)
    copies = np.ma.masked_invalid(scores).reshape(len(whole), -1, 7)
    assert (copies.max(axis=2) == copies.min(axis=2)).all()


@pytest.mark.parametrize("how", [{}, {"exclude": ["VHL"]}, {"features": ["age", "TP53", "KRAS"]}])
def test_a_gene_that_nobody_carries_is_a_flag_unless_it_was_left_out(atlas, tmp_path, how):
    cohort = simulate(120)
    outcome = {"os_months": cohort.survival.time, "dead": cohort.survival.event * 1}
    cohort.table[["age", "TP53", "KRAS"]].assign(VHL=0, **outcome).to_csv(tmp_path / "cohort.csv")
    model = train(read_cohort(tmp_path / "cohort.csv", **how), QUICK, start=atlas)
    kinds = {feature.name: feature.kind for feature in model.known_features}
    assert kinds.get("VHL") == (None if how else "flag")


def test_a_cohort_that_shares_nothing_loses_nothing(atlas):
    cohort = simulate(80, genes=4, n_numbers=3, clinical=False, effects={"x1": 1})
    model = train(cohort, QUICK, start=atlas)
    assert model.predict(cohort).equals(train(cohort, QUICK).predict(cohort))
    assert "shares no feature" in " ".join(model.summary.notices)


def test_a_cohort_that_contradicts_the_atlas_overrules_it(atlas):
    cohort = simulate(600, effects={"STK11": -0.8, "KEAP1": -0.8, "TP53": -0.6, "tmb": 0.4})
    summary = train(cohort, QUICK, start=atlas.using(cancer="NSCLC")).summary
    assert summary.transfer.trust[0] < 0.3
    assert summary.gain.value > -0.01


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_outcome_can_borrow(atlas, kind):
    cohort = KINDS[kind](simulate(200))
    model = train(cohort, QUICK, start=atlas)
    assert model.summary.transfer.trust[0] > 0
    assert np.corrcoef(model.predict(cohort).risk, true_risk(cohort))[0, 1] > 0.5


def test_a_saved_models_baselines_get_the_atlas_too(atlas, lung):
    model = train(lung, QUICK, start=atlas)
    models = evaluate(lung, model=model, plan=Plan(baselines=["cox"], splits=5)).models
    assert models["cox_atlas"].c_index > models["cox"].c_index + 0.015
    allowed = model.recognise(lung).members
    lent = np.nanmean(model.members.expected().score(model.values(lung), allowed), axis=0)
    assert np.corrcoef(lent, atlas.predict(lung)["risk"])[0, 1] > 0.95
