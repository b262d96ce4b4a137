import re

import numpy as np
import pandas as pd
import pytest

from ctcore.errors import InputError
from ctcore.lexicon.factors import read_lexicon, shipped_lexicon
from ctcore.lexicon.recognise import recognise_columns

ALBUMIN = [3.1, 3.6, 4.0, 4.4, 2.8, 3.9]
AGES = [44, 58, 63, 67, 71, 80]


def meaning(heading, cells, **others):
    table = pd.concat([pd.DataFrame({heading: cells, **others})] * 4, ignore_index=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
    return recognise_columns(table).get(heading)


@pytest.mark.parametrize(
    ("heading", "cells", "factor", "unit"),
    [
        ("Baseline serum albumin (g/dL)", ALBUMIN, "albumin", "g/dL"),
        ("ALB", np.multiply(ALBUMIN, 10), "albumin", "g/L"),
        ("albumin (g/dL)", np.multiply(ALBUMIN, 10), "albumin", "g/L"),
        ("Haemoglobin", [101, 125, 133, 140], "haemoglobin", "g/L"),
        ("Hb (mmol/L)", [6.3, 7.8, 8.1, 8.9], "haemoglobin", "mmol/L"),
        ("Platelets [#/volume] in Blood", [150e3, 220e3, 310e3], "platelets", "/µL"),
        ("Age at Which Sequencing was Reported (Days)", AGES, "age", "years"),
        ("age_at_diagnosis", np.multiply(AGES, 365), "age", "days"),
        ("age", [*AGES, 999], "age", "years"),
        ("Neutrophils", [55.2, 61.0, 74.9], "neutrophil_share", "%"),
        ("Neutrophils", [3.2, 4.1, 7.9], "neutrophils", "10⁹/L"),
        ("No. of positive lymph nodes", [0, 0, 1, 3, 12], "nodes", None),
        ("Tumorsize", [12, 25, 31, 60], "tumour_size", "mm"),
        ("BLSLD", [20, 47, 110], "tumour_burden", None),
        ("sod", [131, 137, 141], "sodium", "mmol/L"),
        ("PS", [0, 1, 1, 2], "ecog", None),
        ("PS", [60, 80, 90, 100], "karnofsky", "%"),
        ("hb_g_dl", [11.2, 13.1], "haemoglobin", "g/dL"),
        ("PLT (10³/µL)", [180, 320], "platelets", "10⁹/L"),
        ("CRP mg/dL", [0.3, 1.4, 8], "crp", "mg/dL"),
        ("Urea (mmol/L)", [4.1, 6.2], "urea", None),
        ("Regional nodes positive (1988+)", [0, 0, 1, 5, 98, 99], "nodes", None),
        ("Derived AJCC T, 7th ed (2010-2015)", ["T1a", "T2", "TX"], "t_stage", None),
        ("ajcc_nodes_pathologic_pn", ["N0", "N1", "NX"], "n_stage", None),
        ("ECOG PS at ICI start", [0, 1, 2], "ecog", None),
        ("log_ldh", [5.1, 5.6, 6.3], "ldh", None),
        ("C-reactive protein (CRP), mg/L", [3.1, 14, 80], "crp", "mg/L"),
        ("Neutrophil-to-lymphocyte ratio (NLR)", [1.8, 3.2, 7.5], "nlr", None),
        ("S-Albumin before surgery", ALBUMIN, "albumin", "g/dL"),
        ("Pre-op Alb", ALBUMIN, "albumin", "g/dL"),
        ("ECOG C1D1", [0, 1, 2], "ecog", None),
        ("LDH prior to treatment (UI/L)", [180, 240, 410], "ldh", "U/L"),
        ("TNM stage (AJCC 8th)", ["I", "IIA", "IV"], "stage", None),
        ("FIGO 2018", ["IB", "IIA", "IV"], "stage", None),
        ("Lymph node metastasis", ["N0", "N1", "N2"], "n_stage", None),
        ("Metastasis to liver (yes/no)", [0, 1, 1], "liver_metastases", None),
    ],
)
def test_a_factor_is_known_by_its_heading_and_its_unit_by_its_values(heading, cells, factor, unit):
    found = meaning(heading, cells)
    assert (found.factor, found.unit) == (factor, unit)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("ALB", [0, 1, 2, 0]),
        ("albumin", [0, 1, 1, 0]),
        ("karnofsky", [0, 1, 2, 3, 4]),
        ("karnofsky", [0, 10, 20, 20, 40]),
        ("sex", [1, 2, 2, 1]),
        ("sexo (1=M, 2=H)", [1, 1, 1, 2]),
        ("gender", [0, 1, 1, 0]),
        ("ulceration", [1, 2, 2, 1]),
        ("tumour-infiltrating neutrophils", [3.2, 4.1, 7.9]),
        ("albumin week 12", ALBUMIN),
        ("post-treatment ECOG", [0, 1, 2]),
        ("albumin after surgery", ALBUMIN),
        ("Post-op Alb", ALBUMIN),
        ("ECOG C2D1", [0, 1, 2]),
        ("ECOG0", [0, 1, 1]),
        ("time to liver metastasis", [0, 1, 1]),
        ("CKD stage", [1, 2, 3, 4]),
        ("lymph nodes examined (n)", [3, 7, 12]),
        ("albumin to CRP ratio", ALBUMIN),
        ("ER PR", ["Negative", "Positive"]),
        ("age at death", AGES),
        ("age", [-1.2, 0.1, 0.9]),
        ("no liver metastases", [0, 1, 1]),
        ("lymph nodes examined", [3, 7, 12]),
        ("pT_stage", [0, 2, 5, 7, 8]),
        ("grade", [0, 1, 2, 3, 2, 2]),
        ("Sample age", AGES),
        ("T", [1, 2, 3]),
        ("white", [0, 1, 1]),
        ("mono", [0, 1, 1]),
        ("CT", [0, 1, 1]),
        ("RAI", [0, 1, 1]),
        ("liver disease", [0, 1, 1]),
        ("HER2 low", [0, 1, 1]),
        ("tumour lymphocytes", [10, 30]),
        ("lymph node count", [4, 6, 8, 15]),
        ("PR", [0, 1, 1]),
        ("histology", ["Ductal", "Lobular", "Squamous", "Ductal"]),
    ],
)
def test_in_doubt_a_column_stays_nameless(heading, cells):
    assert meaning(heading, cells) is None


@pytest.mark.parametrize(
    ("heading", "rising"),
    [
        ("Stage", ["Stage I", "IIA", "Stage IIB", "3", "stage IIIC2", "IV"]),
        ("TNM stage", ["I-II", "III/IV"]),
        ("pT", ["pTis", "pT1a", "T1c", "pT2", "ypT4b"]),
        ("Grade", ["Well differentiated", "G2", "Poorly differentiated"]),
        ("tumour size", ["<=20mm", ">20-50mm", ">50mm"]),
        ("ECOG", ["0", "1", "2+"]),
        ("Smoking history", ["Never", "Ex-smoker", "Current"]),
        ("LDH", ["normal", "elevated"]),
        ("ER status", ["Negative", "Positive"]),
        ("sex (1=male, 2=female)", [2.0, 1.0]),
        ("M stage (IIIC=0, M1a=1, M1c=3)", [0.0, 1.0, 3.0]),
    ],
)
def test_levels_are_put_in_order(heading, rising):
    found = meaning(heading, [*rising, None if isinstance(rising[0], float) else "Unknown"])
    assert (np.diff(found.amounts(pd.Series(rising))) > 0).all()
    assert np.isnan(found.amounts(pd.Series(["Unknown"]))).all()


@pytest.mark.parametrize(
    ("heading", "harmful"),
    [
        ("anaemia", True), ("albumin_low", True), ("albumin<35", True), ("Hb >= 10", False),
        ("LDH_Elevated", True), ("age_gt65", True), ("female", False), ("male", True),
        ("ER_negative", True), ("ER_pos", False),
    ],
)  # fmt: skip
def test_a_flags_heading_says_which_way_it_points(heading, harmful):
    assert (meaning(heading, [0, 1, 1, 0]).effect[1] > 0) == harmful


def test_a_letter_names_a_factor_only_beside_its_companions():
    assert meaning("T", [1, 2, 3], N=[0, 1, 2]).factor == "t_stage"
    assert meaning("PR", [0, 1, 1], ER=[1, 1, 0]).factor == "pr"


def test_a_genes_expression_is_no_blood_test():
    genes = {f"GENE{number}": ALBUMIN for number in range(60)}
    assert meaning("ALB", ALBUMIN, **genes) is None


def test_childrens_ages_in_months_are_not_taken_for_years():
    found = meaning("age", [*range(5, 70, 2), 125, 130, 141, 150, 170])
    assert (found.form, found.unit) == ("codes", None)


def test_the_lexicon_refers_only_to_its_own_entries():
    lexicon = shipped_lexicon()
    assert len(lexicon) >= 60
    for factor in lexicon.values():
        assert {*factor.beside, *sum(factor.ratio, ())} <= lexicon.keys()


def test_each_factor_has_a_source():
    for key, factor in shipped_lexicon().items():
        assert re.fullmatch(r"https?://[\w.-]+/\S*", factor.source), key


def test_each_factors_usual_values_are_possible_in_its_first_unit():
    for key, factor in shipped_lexicon().items():
        if factor.usual:
            assert factor.range[0] <= factor.usual[0] < factor.usual[1] <= factor.range[1], key
        assert not factor.units or next(iter(factor.units.values())) == 1, key


def test_a_faulty_entry_is_named(tmp_path):
    path = tmp_path / "ours.toml"
    path.write_text('[il6]\nlabel = "IL-6"\nnames = ["il6"]\neffect = "high"\n')
    with pytest.raises(InputError, match=r"il6\.effect"):
        read_lexicon(path)
