"""Another hospital's file gives the same risks."""

from pathlib import Path

import numpy as np
import pytest

from ctcore import load_model, save_model, train
from ctcore.analyses.benefit.model import BenefitModel, Card
from ctcore.errors import InputError, Question
from ctcore.training.settings import Settings
from tests.lexicon.hospitals import STAGES, codes, elsewhere, patients, read
from tests.lexicon.test_reading import CENTRE

QUICK = Settings(n_folds=2, n_repeats=1, epochs=2)
NEW = patients(30, seed=1)


def trained(table, folder, **options):
    save_model(train(read(table, folder, **options), QUICK), folder / "model")
    return load_model(folder / "model")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(patients(), tmp_path_factory.mktemp("first"))


def risks(model, table, folder, *, for_model=True):
    features = model.features if for_model else ()
    cohort = read(table, folder, need_outcome=False, model_features=features)
    return model.predict(cohort)["risk"].to_numpy(), model.check(cohort)


@pytest.mark.parametrize("for_model", [True, False])
@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(3, 4), slice(7, 10)])
def test_other_names_units_and_levels_give_the_same_risks(model, tmp_path, rows, for_model):
    expected, _ = risks(model, NEW, tmp_path)
    found, notices = risks(model, elsewhere(NEW)[rows], tmp_path, for_model=for_model)
    np.testing.assert_allclose(found, expected[rows], atol=1e-5)
    assert not codes(notices) & {"features_absent", "values_unknown", "near_names"}


@pytest.mark.parametrize(
    ("heading", "female", "male"),
    [
        ("sex", "M", "H"), ("Sexo", "m", "v"), ("sex", "H", "V"), ("sex", "Mujer", "H"),
        ("Geslacht", "V", "M"), ("Sexe", "F", "H"), ("sex", "W", "M"),
    ],
)  # fmt: skip
def test_a_sex_in_another_languages_initials_is_the_same_sex(
    model, tmp_path, heading, female, male
):
    other = NEW.replace({"sex": {"Female": female, "Male": male}}).rename(columns={"sex": heading})
    expected, _ = risks(model, NEW, tmp_path)
    np.testing.assert_allclose(risks(model, other, tmp_path)[0], expected)
    cohort = read(other, tmp_path)
    amounts = cohort.meanings[heading].amounts(cohort.table[heading])
    assert amounts.tolist() == (NEW["sex"] == "Male").tolist()


def test_m_is_never_silently_male_where_it_may_be_a_woman(model, tmp_path):
    def spanish(table):
        return table.replace({"sex": {"Female": "M", "Male": "H"}})

    with pytest.raises(InputError, match="M may be a man or a woman"):
        read(NEW.replace({"sex": {"Female": "M", "Male": "V"}}), tmp_path)
    women = NEW[NEW["sex"] == "Female"]
    alone = spanish(women).rename(columns={"sex": "sexo"})
    assert "sex_in_doubt" in codes(risks(model, alone, tmp_path)[1])

    unnamed = read(spanish(NEW).rename(columns={"sex": "s"}), tmp_path)
    mapped = model.using(rename={"sex": "s"}).predict(unnamed)["risk"]
    np.testing.assert_allclose(mapped, risks(model, NEW, tmp_path)[0])

    local = trained(spanish(patients()), tmp_path)
    expected, _ = risks(local, women, tmp_path)
    for for_model in (True, False):
        found, _ = risks(local, spanish(women), tmp_path, for_model=for_model)
        np.testing.assert_allclose(found, expected)


def test_it_works_the_other_way_round(tmp_path):
    model = trained(elsewhere(patients()), tmp_path)
    np.testing.assert_allclose(
        risks(model, NEW, tmp_path)[0], risks(model, elsewhere(NEW), tmp_path)[0], atol=1e-5
    )


def test_numbers_and_numerals_are_one_stage(model, tmp_path):
    def numbered(table):
        return table.assign(stage=table["stage"].map(list(STAGES).index) + 1)

    for scorer in (model, trained(numbered(patients()), tmp_path)):
        expected, _ = risks(scorer, NEW, tmp_path)
        np.testing.assert_allclose(risks(scorer, numbered(NEW), tmp_path)[0], expected)


def test_an_unseen_level_takes_its_nearest(model, tmp_path):
    found, notices = risks(model, NEW.replace({"stage": {"III": "IIIC"}}), tmp_path)
    np.testing.assert_allclose(found, risks(model, NEW, tmp_path)[0])
    assert "nearest_level" in codes(notices)


def test_one_patients_code_is_missing_and_an_extreme_is_kept(model, tmp_path):
    def albumin(value):
        table = NEW[:1].assign(albumin=value)
        values = model.values(read(table, tmp_path, need_outcome=False))
        return values[0, model.schema.names.index("albumin")]

    assert np.isnan(albumin(999))
    assert albumin(1.4) == albumin(14) == np.float32(1.4)
    assert albumin(4) == 4


def test_a_jaundiced_patient_is_not_taken_to_be_in_another_unit(tmp_path):
    table = patients().assign(bilirubin=np.linspace(0.3, 2, 80).round(2))
    model = trained(table, tmp_path)
    cohort = read(NEW[:1].assign(bilirubin=12), tmp_path, need_outcome=False)
    assert model.values(cohort)[0, model.schema.names.index("bilirubin")] == 12
    assert "unit_assumed" in codes(model.check(cohort))
    stated = read(NEW[:1].assign(**{"Bili (umol/L)": 17.1}), tmp_path, need_outcome=False)
    assert model.values(stated)[0, model.schema.names.index("bilirubin")] == pytest.approx(1, 0.01)


@pytest.mark.parametrize(
    "columns",
    [{"Hb": 12.5, "HGB": 13.5}, {"anaemia": [0, 1] * 15}, {"log_hb": np.log(NEW["hemoglobin"])}],
)
def test_in_doubt_no_column_is_matched(model, tmp_path, columns):
    table = NEW.drop(columns="hemoglobin").assign(**columns)
    assert "hemoglobin" not in model.match(read(table, tmp_path)).columns


def test_what_cannot_be_converted_is_still_asked_about(model, tmp_path):
    with pytest.raises(Question, match="albumin runs from"):
        risks(model, NEW.assign(albumin=NEW["albumin"] * 1000), tmp_path)


def test_its_own_patients_are_known_in_other_units(model, tmp_path):
    expected, _ = risks(model, patients(), tmp_path)
    found, _ = risks(model, elsewhere(patients()), tmp_path)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_transfer_starts_from_features_under_other_names(model, tmp_path):
    table = patients(seed=2)
    same, other = (read(each, tmp_path) for each in (table, elsewhere(table)))
    expected, found = (train(cohort, start=model) for cohort in (same, other))
    assert set(found.summary.transfer.matched) == set(model.schema.names)
    assert found.summary.digest == other.digest
    np.testing.assert_allclose(found.predict(other).risk, expected.predict(same).risk, atol=1e-4)


def test_a_benefit_model_scores_another_hospitals_file(model, tmp_path):
    card = Card(cohort="Trial", endpoint="Survival", treatment="A", control="B", p=0.01, said=())
    scores = (
        BenefitModel(model, card).predict(read(table, tmp_path, need_outcome=False))["benefit"]
        for table in (NEW, elsewhere(NEW))
    )
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_a_model_that_was_saved_without_meanings_gets_them(tmp_path):
    old = load_model(Path(__file__).parents[1] / "training" / "format_2" / "response")
    assert {f.name: f.label for f in old.features}["age"] == "Age (years)"
    shipped = load_model("pan-cancer")
    assert {f.name: f.label for f in shipped.features}["AGE_AT_SEQ_REPORT"] == "Age (years)"
    columns = shipped.match(read(NEW.assign(tmb=NEW["neutrophils"]), tmp_path)).columns
    assert (columns["AGE_AT_SEQ_REPORT"], columns["TMB_SCORE"]) == ("age", "tmb")


def test_a_model_keeps_corrections_and_a_centres_entries(tmp_path):
    (tmp_path / "ours.toml").write_text(CENTRE)
    table = patients().rename(columns={"albumin": "x1"}).assign(il6=np.linspace(2, 60, 80))
    model = trained(table, tmp_path, factor="x1=albumin", lexicon=tmp_path / "ours.toml")
    (tmp_path / "ours.toml").unlink()
    expected, _ = risks(model, NEW.rename(columns={"albumin": "x1"}).assign(il6=20.0), tmp_path)
    found, _ = risks(model, elsewhere(NEW).assign(**{"IL-6 (ng/mL)": 0.02}), tmp_path)
    np.testing.assert_allclose(found, expected, atol=1e-5)
