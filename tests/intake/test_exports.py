"""Invented rows in the layouts of TCGA, the GDC, CDISC and REDCap."""

import pytest

from ctcore.errors import InputError, Question
from ctcore.intake.read import read_cohort
from tests.intake.support import clean_frame, names, read, reasons, tar_bytes, tsv, warned

GDC_2021 = tsv(
    "case_id|case_submitter_id|age_at_index|days_to_death|vital_status|days_to_last_follow_up"
    "|treatment_or_therapy|treatment_type",
    "u1|A|50|100|Dead|20|yes|Radiation Therapy, NOS",
    "u1|A|50|100|Dead|20|no|Pharmaceutical Therapy, NOS",
    "u2|B|60|'--|Alive|200.0|no|Pharmaceutical Therapy, NOS",
    "u2|B|60|'--|Alive|200.0|no|Radiation Therapy, NOS",
    "u3|C|70|'--|Not Reported|5|no|Radiation Therapy, NOS",
)
GDC_2025 = tsv(
    "cases.case_id|cases.submitter_id|demographic.submitter_id|demographic.age_at_index"
    "|demographic.days_to_death|demographic.vital_status|diagnoses.days_to_last_follow_up"
    "|diagnoses.diagnosis_is_primary_disease|diagnoses.ajcc_pathologic_stage",
    "u1|A|A_demographic|50|100|Dead|'--|false|Stage IV",
    "u1|A|A_demographic|50|100|Dead|'--|true|Stage I",
    "u2|B|B_demographic|60|'--|Alive|'--|false|Stage III",
    "u2|B|B_demographic|60|'--|Alive|200|true|Stage II",
)
FIREHOSE = tsv(
    "Hybridization REF|A|B",
    "Composite Element REF|value|value",
    "years_to_birth|50|60",
    "vital_status|1|0",
    "days_to_death|100|NA",
    "days_to_last_followup|NA|200",
)
XENA = tsv(
    "sample|OS|_PATIENT|OS.time|age", "A-01|1|A|100|50", "A-11|1|A|100|50", "B-01|0|B|200|60"
)
PAN_CANCER = tsv(
    "|bcr_patient_barcode|age|vital_status|last_contact_days_to|death_days_to|OS|OS.time|PFI|PFI.time",
    "1|A|50|Dead|#N/A|100|1|100|1|40",
    "2|B|60|Alive|200|#N/A|0|200|1|90",
)
ADTTE = tsv(
    "STUDYID|USUBJID|AGE|PARAMCD|PARAM|AVAL|AVALU|CNSR|EVNTDESC|ADT",
    "S|A|50|PFS|Progression Free Survival|40|DAYS|0|Progression|2020-02-10",
    "S|A|50|OS|Overall Survival|100|DAYS|0|Death|2020-04-10",
    "S|B|60|PFS|Progression Free Survival|90|DAYS|0|Progression|2020-03-31",
    "S|B|60|OS|Overall Survival|200|DAYS|2|Alive|2020-07-19",
)
REDCAP = tsv(
    "record_id|redcap_event_name|age|os_days|os_status|baseline_complete",
    "A|baseline_arm_1|50|||2",
    "A|close_arm_1||100|1|",
    "B|baseline_arm_1|60|||0",
    "B|close_arm_1||200|0|",
)
REDCAP_VISITS = tsv(
    "record_id|redcap_repeat_instance|age|dx_date|last_contact_date|dead",
    "A||50|2020-01-01||",
    "A|1|||2020-02-01|0",
    "A|2|||2020-04-10|1",
    "B||60|2020-01-01||",
    "B|2|||2020-07-19|0",
    "B|1|||2020-03-01|0",
)
LINKED_OMICS = tsv(
    "attrib_name|A|B", "years_to_birth|50|60", "overall_survival|100|200", "status|1|0"
)
SEER = tsv(
    "Patient ID|Age recode with single ages and 90+|Survival months|Survival months flag"
    "|Vital status recode (study cutoff used)|COD to site recode|Sequence number",
    "A|50 years|0100|Complete dates|Dead|Lung and Bronchus|One primary only",
    "B|60 years|0200|Incomplete dates|Alive|Alive|1st of 2 or more primaries",
)
LAYOUTS = {
    "GDC 2021": GDC_2021, "GDC 2025": GDC_2025, "Firehose": FIREHOSE, "Xena": XENA,
    "TCGA-CDR": PAN_CANCER, "ADTTE": ADTTE, "REDCap": REDCAP, "REDCap visits": REDCAP_VISITS,
    "LinkedOmics": LINKED_OMICS, "SEER": SEER,
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_two_patients(tmp_path, layout):
    cohort = read(tmp_path, LAYOUTS[layout])
    assert (cohort.ids, list(cohort.time), list(cohort.event)) == (["A", "B"], [100, 200], [1, 0])
    assert cohort.endpoint == "Overall survival"
    age, *others = names(cohort)
    assert list(cohort.table[age]) == [50, 60]
    assert [name for name in others if "stage" not in name] == []


def test_values_from_a_later_visit_are_pointed_out(tmp_path):
    assert not warned(read(tmp_path, REDCAP_VISITS), "later row")
    late = REDCAP_VISITS.replace("A\t\t50", "A\t\t").replace("A\t1\t", "A\t1\t51")
    assert warned(read(tmp_path, late), "Age", "later row")


def test_a_visit_after_death_is_refused(tmp_path):
    with pytest.raises(InputError, match="different outcomes: A"):
        read(tmp_path, REDCAP_VISITS.replace("2020-02-01", "2021-02-01"))


def test_a_registrys_codes_are_not_measurements(tmp_path):
    frame = clean_frame().assign(
        **{"Histologic Type ICD-O-3": [8140, 8070] * 12, "size": [12, 45, 30, 20, 990, 999] * 4}
    )
    cohort = read(tmp_path, frame)
    assert set(cohort.table["Histologic Type ICD-O-3"]) == {"8140", "8070"}
    assert cohort.table["size"].max() == 45


def test_the_primary_diagnosis_stands_for_a_gdc_case(tmp_path):
    stages = read(tmp_path, GDC_2025).table["diagnoses.ajcc_pathologic_stage"]
    assert list(stages) == ["Stage I", "Stage II"]


def test_a_gdc_download_takes_the_latest_follow_up(tmp_path):
    files = {
        "clinical.tsv": GDC_2025,
        "follow_up.tsv": tsv("cases.case_id|follow_ups.days_to_follow_up", "u2|350", "u2|30"),
        "exposure.tsv": tsv("cases.case_id|exposures.pack_years_smoked", "u2|10", "u1|40"),
    }
    cohort = read(tmp_path, tar_bytes(files), "clinical.cart.tar.gz")
    assert list(cohort.time) == [100, 350]
    assert list(cohort.table["exposures.pack_years_smoked"]) == [40, 10]


def test_a_living_patient_with_a_day_of_death_is_left_out(tmp_path):
    cohort = read(tmp_path, GDC_2021 + tsv("u4|D|70|30|Alive|50|no|x"))
    assert "Censored, yet" in reasons(cohort.excluded)["D"]


@pytest.mark.parametrize("option", [{"endpoint": "PFS"}, {"where": "PARAMCD=PFS"}])
def test_an_adtte_parameter_can_be_chosen(tmp_path, option):
    cohort = read(tmp_path, ADTTE, **option)
    assert (list(cohort.time), cohort.time_unit) == ([40, 90], "days")
    assert cohort.endpoint == "Progression-free survival"


def test_cdisc_dates_are_no_features_even_as_day_numbers(tmp_path):
    cohort = read(tmp_path, ADTTE.replace("2020-04-10", "22015").replace("2020-07-19", "22115"))
    assert reasons(cohort.unused)["ADT"] == "A date"


def test_adtte_without_overall_survival_is_asked_about(tmp_path):
    assert warned(read(tmp_path, ADTTE), "PFS")
    with pytest.raises(Question, match="PFS, DOR"):
        read(tmp_path, ADTTE.replace("OS\tOverall Survival", "DOR\tDuration of Response"))


def test_a_real_biotab_file_has_no_outcome_among_its_features(shared):
    cohort = read_cohort(shared / "inputs" / "exports" / "tcga_biotab_luad.txt")
    later = {"tumor_status", "treatment_outcome_first_course", "new_tumor_event_dx_indicator"}
    assert later <= set(reasons(cohort.unused))
    assert {"gender", "ajcc_pathologic_tumor_stage"} <= set(names(cohort))
