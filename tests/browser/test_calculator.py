"""The exported page against the engine, in Chromium with the network off."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import Error, expect

from ctcore import Plan, evaluate, explain_patient, load_model, preset, read_cohort, train
from ctcore.evaluation.centre import CentreResult
from ctcore.evaluation.validate.validation import NOT_POOLED
from tests.browser.offline import (
    GENES,
    KINDS,
    OUTCOME,
    QUICK,
    Exported,
    choose_file,
    for_kind,
    hospital,
    opened,
    predicted,
    saved,
    saved_result,
    saved_risks,
)

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return cache(lambda kind: Exported.trained(kind, tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="module")
def page(browser, exported):
    """Of the model that borrows from the atlas. It stays open from one test to the next."""
    with opened(browser, exported("atlas").page) as page:
        yield page


@pytest.fixture
def written(tmp_path):
    def write(table, **options):
        table.to_csv(tmp_path / "file.csv", index=False, **options)
        return tmp_path / "file.csv"

    return write


def assert_same_scores(found, wanted):
    assert found["patient_id"].tolist() == wanted["patient_id"].tolist()
    for name in wanted.columns.drop(["patient_id", "held_out"]):
        tolerance = 0.1 if name == "percentile" else 1e-3
        np.testing.assert_allclose(found[name], wanted[name], rtol=0, atol=tolerance, err_msg=name)


def leaves(record, path=""):
    if not isinstance(record, dict | list):
        return {path: record}
    items = record.items() if isinstance(record, dict) else enumerate(record)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("kind", KINDS)
def test_scores_and_validation_are_the_engines(browser, exported, written, kind):
    made, table = exported(kind), for_kind(hospital(200, seed=2), kind)
    table.loc[:3, "marker"], table.loc[4, "drug"] = -1, "never seen"
    table["KRAS:G12C"] = np.resize([1, 0, np.nan], len(table))
    model, horizon = made.model, None if kind == "response" else 12
    assert any(member.blend[1] for member in model.members.each)
    assert (model.lender is not None) == (kind == "atlas")
    assert ("KRAS:G12C" in model.schema.names) == (kind == "competing")
    features = table.drop(columns=["os_months", "os_event", "cause"], errors="ignore")
    wanted = model.predict(made.read(written(features)), horizon=horizon)
    assert wanted["risk"].std() > 0.2  # or any scorer would come within 0.001
    path = written(table)
    validated = evaluate(made.read(path, True), model=model, plan=Plan(splits=1, baselines=()))

    with opened(browser, made.page) as page:
        options = {"horizon": horizon} if horizon else {}
        assert_same_scores(predicted(page, features, **options), wanted)
        choose_file(page, path, "Validate")
        found = CentreResult.read(saved_result(page), "The result")

    assert found.centre == "Elsewhere"
    found, wanted = (result.to_json() for result in (found, validated.centre_result))
    for result in (found, wanted):
        del result["centre"], result["cautions"]
    assert None not in wanted["models"]["cox"]["slope"].values()
    assert leaves(found) == pytest.approx(leaves(wanted), abs=1e-3)


def test_another_hospitals_file_is_read_as_predict_reads_it(page, exported, written):
    made, table = exported("atlas"), for_kind(hospital(60, seed=3), "atlas")
    other = table.assign(
        age=table.age.mask(table.index == 0, 999),
        sex=table.sex.map({"Female": "M", "Male": "H"}),
        ecog=table.ecog.mask(table.index == 1, 9),
        stage="Stage " + table.stage.replace({"IIIB": "IIIC", "I": "1"}),
        albumin=(10 * table.albumin).mask(table.index == 2, 3.5),
        neutrophils=(1000 * table.neutrophils).round().astype(int).astype(str) + " /µL",
        marker=table.marker.astype(str).str.replace(".", ",").replace("nan", "n/a"),
        TP53=table.TP53.map({1: "Mutated", 0: "WT"}),
        KRAS=table.KRAS.map({1: "G12C", 0: "negative"}),
        SMAD4=table.EGFR,
    ).drop(columns=["drug", "KEAP1"])
    other.loc[3, "marker"], other.loc[4, "marker"] = "<0,2", "haemolysed"
    names = {"age": "Age at diagnosis", "sex": "Gender", "albumin": "Serum albumin (g/L)"}
    other = other.rename(columns=names | {"stage": "AJCC stage", "ecog": "ECOG"})
    path = written(other, sep=";", decimal=",", encoding="cp1252")
    path.write_bytes(b"Lung patients, 2019\n\n;Clinical;;;;Blood\n" + path.read_bytes())
    wanted = made.model.predict(made.read(path), horizon=12)

    choose_file(page, path)
    found = saved_risks(page)
    assert_same_scores(found, wanted)
    assert "Impossible for Age" in found.loc[0, "notices"]
    assert "Impossible for Age" not in found.loc[1, "notices"]
    assert found["notices"].str.contains("This file lacks 2 of").all()

    page.get_by_text("Columns and units").click()
    page.get_by_label("Column for Sex").select_option("TP53")
    expect(page.locator("#file-problem")).to_contain_text("matched to one column")
    expect(page.get_by_role("button", name="Download the risks")).to_have_count(0)


def test_patients_whom_members_saw_are_held_out_and_never_validate(page, exported, written):
    made = exported("atlas")
    own, public = (for_kind(hospital(n, seed), "atlas") for n, seed in ((240, 1), (30, 4)))
    public["patient_id"] = [f"TCGA-AB-{row:04}" for row in range(len(public))]
    for table in (own, public, own[:150]):
        wanted = made.model.predict(made.read(written(table)))
        assert_same_scores(predicted(page, table), wanted)
    choose_file(page, written(own[:150].assign(patient_id=range(150))), "Validate")
    expect(page.locator("#validation")).to_contain_text("150 patients with values or an id")
    # Without one of the columns of the sketch, only the user can know.
    choose_file(page, written(own[:150].drop(columns="marker")), "Validate")
    expect(page.locator("#validation")).to_contain_text("cannot be told apart")


def test_a_file_that_cannot_be_read_for_sure_is_refused(page, tmp_path):
    table = for_kind(hospital(40, seed=5), "atlas")
    text = table.to_csv(index=False)
    faults = {
        "M may be a man or a woman": table.assign(sex=["V", "M"] * 20).to_csv(index=False),
        "Row 41 has": text[:-12],
        "is a total": text + "Mean" + "," * (table.shape[1] - 1),
        "not a text file": "PK\3\4\0\0",
        "several rows": pd.concat([table, table[:2]]).to_csv(index=False),
        "both called": table.rename(columns={"tmb": "Age"}).to_csv(index=False),
        "No column of this file": table.set_index("patient_id").T.to_csv(),
        "where the model knows Female, Male": table.assign(sex=[1, 2] * 20).to_csv(index=False),
        "marker runs from": table.assign(marker=100 + table.marker).to_csv(index=False),
        "where the model knows 0 and 1": table.assign(TP53=[1, 2] * 20).to_csv(index=False),
        "would say little": table[["patient_id", "sex"]].to_csv(index=False),
    }
    for message, content in faults.items():
        (tmp_path / "file.csv").write_text(content)
        choose_file(page, tmp_path / "file.csv")
        assert message in page.locator("main").inner_text()
        assert not page.locator("#scores").inner_text()
    page.get_by_label("Score the file as it is").check()
    assert len(saved_risks(page)) == len(table)
    with pytest.raises(Error, match="marker runs from"):
        predicted(page, table.assign(marker=100 + table.marker))

    template = saved(page, "Download a template").decode("utf-8-sig").strip().split(",")
    filled = table.rename(columns={"os_months": "time_months", "os_event": "event"})
    filled.assign(NLR=table.neutrophils / table.lymphocytes)[template].to_csv(
        tmp_path / "file.csv", index=False
    )
    choose_file(page, tmp_path / "file.csv", "Validate")
    expect(page.locator("#validation")).to_contain_text("on 40 patients")

    other = table.assign(alive=1 - table.os_event).drop(columns="os_event")
    other.to_csv(tmp_path / "file.csv", index=False)
    choose_file(page, tmp_path / "file.csv", "Validate")
    page.get_by_label("Status", exact=True).select_option("alive")
    page.get_by_label("Time", exact=True).select_option("os_months")
    expect(page.locator("#validation")).to_contain_text("Say what each value of alive means")

    (tmp_path / "file.csv").write_text("Lung patients (0 = dead)\n" + text)
    choose_file(page, tmp_path / "file.csv", "Validate")
    expect(page.locator("#validation")).to_contain_text("Say what each value of os_event means")


def test_an_outcome_in_doubt_is_asked_about_or_travels_with_the_result(page, written):
    table, shown = for_kind(hospital(50, seed=8), "atlas"), page.locator("#validation")
    choose_file(page, written(table.assign(os_months=100 * table.os_months)), "Validate")
    expect(shown).to_contain_text("in months is more than a lifetime")

    twice = pd.concat([table, table[:3]]).drop(columns="patient_id")
    names = {"os_months": "time", "os_event": "Progressed"}
    choose_file(page, written(twice.rename(columns=names)), "Validate")
    for label, column in (("Time", "time"), ("Status", "Progressed")):
        page.get_by_label(label, exact=True).select_option(column)
    page.get_by_label("Unit of time").select_option("months")
    sent = CentreResult.read(saved_result(page), "The result")
    assert sent.endpoint == "Progression-free survival"
    assert "entered twice" in " ".join(sent.cautions)
    page.get_by_label("their headings suggest").check()
    sent = CentreResult.read(saved_result(page), "The result")
    assert sent.endpoint == "Overall survival"
    assert "its headings suggest" in " ".join(sent.cautions)


def test_a_lead_that_rests_on_more_patients_carries_its_caution(browser, written, tmp_path):
    made = Exported.of(load_model("nsclc"), tmp_path)
    with opened(browser, made.page) as page:
        choose_file(page, written(for_kind(hospital(40, seed=8), "atlas")), "Validate")
        page.get_by_label("Time", exact=True).select_option("os_months")
        page.get_by_label("Status", exact=True).select_option("os_event")
        assert NOT_POOLED.text in CentreResult.read(saved_result(page), "The result").cautions


def test_a_gene_is_known_by_each_former_symbol(page):
    table = for_kind(hospital(12, seed=9), "atlas")
    risks = [predicted(page, table.assign(**{name: 1})).risk for name in ("MRE11A", "MRE11", "x")]
    assert risks[0].tolist() == risks[1].tolist() != risks[2].tolist()


def test_the_calculator_explains_as_the_engine_does(page, exported, written):
    made = exported("atlas")
    model = made.model
    typical = {
        f.name: levels[int(value)] if levels else float(f"{value:.4g}") * (not f.gene)
        for f, levels in zip(model.features, model.schema.levels, strict=True)
        if f.name in {*hospital(1, 0), "NLR"}
        for value in [model.summary.profiles[f.name].typical]
    }
    patient = typical | {"patient_id": "x", "albumin": 2.9, "stage": "IV", "KRAS": 1, "STK11": 1}
    wanted = explain_patient(model, made.read(written(pd.DataFrame([patient]))), "x")
    chance = wanted.prognosis.shown(12).iloc[0]

    page.get_by_role("tab", name="One patient").click()
    page.get_by_label("Unit of Albumin").select_option("g/L")
    page.get_by_label("Albumin", exact=True).clear()
    page.get_by_label("Albumin", exact=True).press_sequentially("29,0")
    page.get_by_label("Stage", exact=True).select_option("IV")
    for gene in ("KRAS", "STK11"):
        page.locator(".chips").get_by_text(gene, exact=True).click()
    page.get_by_label("Every other gene is").select_option("Wild type")
    expect(page.locator("#chances")).to_contain_text(
        f"{chance.chance:.0%} ({chance.low:.0%} to {chance.high:.0%}){chance.cohort:.0%}"
    )
    expect(page.locator("#answer")).to_contain_text(f"risk: {chance.chance:.0%} alive at 12 months")
    expect(page.locator(".stale")).to_have_count(0)
    titles = (title.rpartition(": ") for title in page.locator(".cell").all_text_contents())
    cells = {name: float(number.replace("−", "-")) for name, _, number in titles}
    page.get_by_label("Age (years)", exact=True).fill("640")
    expect(page.locator("#form")).to_contain_text("Impossible, so taken as not known")

    for matrix, table, link in (
        (wanted.risk_map, wanted.contributions, "with"),
        (wanted.attention, wanted.tokens, "attends to"),
    ):
        at = table["feature"].tolist().index
        shown = cells[f"KRAS {link} STK11"]
        assert shown == pytest.approx(matrix[at("KRAS"), at("STK11")], abs=1e-3)
        assert shown


def test_the_calculator_asks_for_a_hotspot(browser, exported):
    with opened(browser, exported("competing").page) as page:
        page.locator(".chips").get_by_text("KRAS", exact=True).click()
        unknown = page.locator("#outlook").inner_html()
        page.get_by_label("KRAS variant").select_option("G12C")
        expect(page.locator("#waterfall")).to_contain_text("KRAS: G12C")
        expect(page.locator("#answer")).to_contain_text("with the event by 12 months")
        assert page.locator("#outlook").inner_html() != unknown


def test_a_files_risks_go_as_soon_as_another_is_chosen(page, written):
    choose_file(page, written(for_kind(hospital(60, seed=6), "atlas")))
    download = page.get_by_role("button", name="Download the risks")
    expect(download).to_be_visible()
    page.evaluate("() => { File.prototype.arrayBuffer = () => new Promise(() => {}); }")
    try:
        page.locator("#file").set_input_files(written(for_kind(hospital(60, seed=7), "atlas")))
        expect(download).to_be_hidden()
    finally:
        page.reload()


def test_users_text_stays_text_and_no_patient_is_in_the_file(browser, written, tmp_path):
    table = for_kind(hospital(60, seed=6), "atlas").drop(columns=list(GENES))
    table = table.rename(columns={"marker": HOSTILE}).replace({"drug": {"A": HOSTILE}})
    model = train(read_cohort(written(table), **OUTCOME), preset(**QUICK), start="none")
    made = Exported.of(model, tmp_path)
    content = made.page.read_text(encoding="utf-8")
    assert HOSTILE not in content
    assert not any(patient in content for patient in table.patient_id)

    table = for_kind(hospital(60, seed=7), "atlas").rename(columns={"marker": HOSTILE})
    table.loc[:1, "patient_id"] = ["=1+1", HOSTILE]
    with opened(browser, made.page) as page:
        expect(page.get_by_label(HOSTILE, exact=True)).to_be_visible()
        choose_file(page, written(table))
        assert saved_risks(page).patient_id[:2].tolist() == ["'=1+1", HOSTILE]
        assert not page.locator("img").count()
        policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy
    assert "connect-src" not in policy
