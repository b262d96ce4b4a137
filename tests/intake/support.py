"""Small invented files for the readers' tests."""

import io
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

from ctcore.intake.read import read_cohort

CASES = Path(__file__).parent / "cases"
CLEAN = CASES / "clean.csv"
FEATURES = ["age", "sex", "tmb", "TP53", "KRAS"]


def clean_frame():
    return pd.read_csv(CLEAN, dtype={"patient_id": str})


def read(folder, content, name="cohort.csv", **options):
    """Save text, bytes or a frame, and read it as a cohort."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_cohort(path, **options)


def names(cohort):
    return [feature.name for feature in cohort.features]


def reasons(items):
    return {item.name: item.reason for item in items}


def warned(cohort, *parts):
    return any(all(part in warning for part in parts) for warning in cohort.warnings)


def assert_same(cohort, expected):
    assert cohort.ids == expected.ids
    assert set(cohort.features) == set(expected.features)
    pd.testing.assert_frame_equal(cohort.table[names(expected)], expected.table[names(expected)])
    np.testing.assert_allclose(cohort.time, expected.time)
    np.testing.assert_array_equal(cohort.event, expected.event)


def tsv(*rows):
    return "".join("\t".join(row.split("|")) + "\n" for row in rows)


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return content.getvalue()


def tar_bytes(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


# A has two samples; C was not sequenced; D has no sample; E has no mutation.
STUDY = {
    "LICENSE": "Open terms for invented data",
    "meta_study.txt": "cancer_study_identifier: toy_2020\nname: Toy study\n",
    "data_clinical_patient.txt": tsv(
        "#Patient|Age in years|Overall Survival (Months)|Status",
        "#a|b|c|d",
        "#STRING|NUMBER|NUMBER|STRING",
        "#1|1|1|1",
        "PATIENT_ID|AGE|OS_MONTHS|OS_STATUS",
        "A|50|10|1:DECEASED",
        "B|60|20|0:LIVING",
        "C|70|30|1:DECEASED",
        "D|80|40|0:LIVING",
        "E|90|50|1:DECEASED",
    ),
    "data_clinical_sample.txt": tsv(
        "PATIENT_ID|SAMPLE_ID|SAMPLE_TYPE",
        "A|A-2|Metastasis",
        "A|A-1|Primary",
        "B|B-1|Primary",
        "C|C-1|Primary",
        "E|E-1|Metastasis",
    ),
    "data_mutations.txt": "#version 2.4\n"
    + tsv(
        "Hugo_Symbol|Tumor_Sample_Barcode|Variant_Classification",
        "TP53|A-1|Missense_Mutation",
        "KRAS|A-2|Missense_Mutation",
        "MLL2|B-1|Nonsense_Mutation",
        "MGA|B-1|Frame_Shift_Del",
        "TERT|B-1|5'Flank",
        "EGFR|B-1|Silent",
    ),
    "data_gene_panel_matrix.txt": tsv(
        "SAMPLE_ID|mutations|cna",
        "A-1|IMPACT341|IMPACT341",
        "A-2|IMPACT468|IMPACT468",
        "B-1|IMPACT468|IMPACT468",
        "E-1|SMALL|IMPACT468",
    ),
    "data_gene_panel_small.txt": "stable_id: SMALL\ngene_list:\tTP53\tMLL2\n",
    "data_cna.txt": tsv(
        "Hugo_Symbol|Entrez_Gene_Id|A-1|B-1|E-1", "MYC|4609|2|1|NA", "CDKN2A|1029|0|-2|-1"
    ),
    "case_lists/cases_sequenced.txt": "case_list_ids: A-1\tA-2\tB-1\tE-1\n",
}
