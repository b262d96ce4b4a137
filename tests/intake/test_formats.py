"""The same cohort, however it was saved, reads the same; damage gives a message."""

import csv
import gzip
import io
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctcore.errors import InputError, Question
from ctcore.intake.limits import LIMITS
from ctcore.intake.read import read_cohort
from tests.intake.support import (
    CLEAN,
    STUDY,
    assert_same,
    clean_frame,
    read,
    reasons,
    tar_bytes,
    warned,
    workbook,
)

TEXT = CLEAN.read_text()
HEADER, *ROWS = TEXT.splitlines()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def drawn_frame(seed):
    random = np.random.default_rng(seed)
    frame = clean_frame()
    frame["os_months"] = random.uniform(0, 90, 24).round(random.integers(3))
    frame["tmb"] = random.normal(0, 3000, 24).round(2)
    frame["tumour größe"] = random.choice(["klein; früh", 'groß, "spät"', "mäßig"], 24)
    for name in ("age", "sex", "KRAS"):
        frame[name] = frame[name].mask(random.random(24) < 0.2)
    return frame


@st.composite
def text_files(draw, frame):
    separator = draw(st.sampled_from(",;\t|"))
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    title = draw(st.sampled_from(["", "Lung cohort, 2020\n\n", "#one\n#two\n", "sep=;\n"]))
    text = frame.to_csv(
        index=False,
        sep=separator,
        decimal=draw(st.sampled_from(".,")),
        na_rep=draw(st.sampled_from(["", "NA", "n/a", "[Not Available]", "'--", "#N/A", ".", "-"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=ending,
    )
    text = title.replace("\n", ending) + text + draw(st.sampled_from(["", ending * 2]))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@given(seed=st.integers(0, 1000), data=st.data())
def test_any_way_of_saving_reads_the_same(folder, seed, data):
    frame = drawn_frame(seed)
    shuffled = frame[data.draw(st.permutations(list(frame)))]
    content = data.draw(text_files(shuffled))
    packed = data.draw(
        st.sampled_from([bytes, gzip.compress, lambda inner: zipped({"inner.csv": inner})])
    )
    assert_same(read(folder, packed(content)), read(folder, frame))


@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_excel_and_parquet_read_as_text_does(folder, seed):
    frame = drawn_frame(seed)
    expected = read(folder, frame)
    assert expected.table["tmb"].tolist() == frame["tmb"].tolist()
    assert set(expected.table["tumour größe"]) == set(frame["tumour größe"])
    typed = frame.astype({"TP53": bool, "os_status": bool, "sex": "category"})
    assert_same(read(folder, workbook(data=typed), "a.xlsx"), expected)
    assert_same(read(folder, typed.set_index("patient_id").to_parquet(), "a.parquet"), expected)


SAVED = {
    "csv": TEXT.encode(),
    "gz": gzip.compress(TEXT.encode(), mtime=0),
    "xlsx": workbook(data=clean_frame()),
    "parquet": clean_frame().to_parquet(),
    "tar.gz": tar_bytes(STUDY),
    "zip": zipped(STUDY),
}
DAMAGE = {"at": st.floats(0, 1), "lost": st.sampled_from([0, 1, 9, 60, 10**6])}
NOISE = st.binary(max_size=8) | st.text('\t\n,;"#-0.: ', max_size=5).map(str.encode)


def damaged(content, at, lost, noise):
    cut = int(at * len(content))
    return content[:cut] + noise + content[cut + lost :]


def assert_sound_or_refused(folder, content, name):
    with suppress(InputError):
        cohort = read(folder, content, name)
        assert cohort.table.index.is_unique
        assert len(cohort) == len(cohort.time) == len(cohort.event)
        assert (cohort.time >= 0).all()


@pytest.mark.parametrize("suffix", SAVED)
@given(**DAMAGE, noise=NOISE)
def test_a_damaged_file_never_gives_a_traceback(folder, suffix, at, lost, noise):
    assert_sound_or_refused(folder, damaged(SAVED[suffix], at, lost, noise), f"damaged.{suffix}")


@given(**DAMAGE, noise=NOISE, part=st.sampled_from(sorted(STUDY)))
def test_a_damaged_part_of_a_study_never_gives_a_traceback(folder, part, at, lost, noise):
    files = STUDY | {part: damaged(STUDY[part].encode(), at, lost, noise)}
    assert_sound_or_refused(folder, zipped(files), "study.zip")


@pytest.mark.parametrize("suffix", ["gz", "xlsx", "parquet", "tar.gz", "zip"])
def test_a_cut_off_download_is_refused(tmp_path, suffix):
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, SAVED[suffix][:-6], f"cut.{suffix}")


@pytest.mark.parametrize(
    "text",
    [
        "Patients,Outcome,,Clinical,,,Genes,\n" + TEXT,
        "Exported,2020-01-01,by,registry\n" + TEXT,
        "#" + TEXT,
        TEXT.replace("\n", ",,\n"),
        TEXT.replace(",", " , "),
        TEXT.replace(",", " "),
        TEXT.replace("\n0", "\n'0"),
        "\n".join([HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS, 1))]),
        TEXT.replace("Male", "MALE", 2).replace("Female", "Female.", 1).replace("Male", "m", 1),
        TEXT + ",21.5,0.67,55,,,,\n",
        TEXT + "\nAbbreviations: OS, overall survival; TMB, tumour mutational burden\n",
        "## note\n" * 100 + "#samples " + "P-1 " * 50_000 + "\n" + TEXT,
    ],
    ids=[
        "groups", "details", "hash", "empty", "padded", "spaces", "guarded", "r", "spelling",
        "means", "footnote", "comments",
    ],
)  # fmt: skip
def test_usual_layouts(tmp_path, text):
    assert_same(read(tmp_path, text), read_cohort(CLEAN))


def test_rows_that_are_not_data_are_listed(tmp_path):
    cohort = read(tmp_path, f"{TEXT}{HEADER}\nTotal,500,16,,,,12,16\nSource: our registry\n")
    assert_same(cohort, read_cohort(CLEAN))
    assert reasons(cohort.excluded) == {
        "Row 26": "Repeats the header",
        "Row 27": "A summary row",
        "Row 28": "A note, not a row of data",
    }


@pytest.mark.parametrize("word", ["Gië Mänâ", "Мужской", "男性", "≥5 µm ✅"])
def test_utf_8_is_never_mistaken(tmp_path, word):
    assert word in set(read(tmp_path, TEXT.replace("Male", word)).table["sex"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("7.3", "7,3"), "Row 2 of cohort.csv has 9 cells"),
        (TEXT.replace("Female", '"Female', 1), "Row 3 .* quote"),
        (HEADER, "no rows"),
        ("", "holds no table"),
        ("id\nP1\nP2\nP3", "only one column"),
        (b"$FL2 anything", "SPSS"),
        ('[{"case_id": 1}]', "JSON"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=["extra cell", "quote", "header", "empty", "one column", "spss", "json", "binary"],
)
def test_a_refusal_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_short_row_is_reported(tmp_path):
    assert warned(read(tmp_path, TEXT[:-8]), "fewer cells", "row 25")


def test_the_only_sheet_with_an_outcome_is_read_and_otherwise_the_user_is_asked(tmp_path):
    frame, notes = clean_frame(), pd.DataFrame({"column": ["age"], "meaning": ["in years"]})
    assert warned(read(tmp_path, workbook(notes=notes, lung=frame), "a.xlsx"), "'lung'")
    both = workbook(lung=frame, colon=frame.head(10))
    with pytest.raises(Question) as asked:
        read(tmp_path, both, "b.xlsx")
    assert (asked.value.option, asked.value.choices) == ("sheet", ("lung", "colon"))
    assert len(read(tmp_path, both, "b.xlsx", sheet="Colon")) == 10


@pytest.mark.parametrize(
    ("limit", "amount", "suffix"),
    [
        *(("rows", 20, suffix) for suffix in ("csv", "xlsx", "parquet")),
        *(("columns", 7, suffix) for suffix in ("csv", "xlsx", "parquet")),
        ("cells", 100, "csv"),
        ("bytes", 700, "csv"),
        ("bytes", 700, "gz"),
        *(("bytes when unpacked", 500, suffix) for suffix in ("tar.gz", "zip")),
        *(("files", 3, suffix) for suffix in ("tar.gz", "zip")),
    ],
)
def test_limits_are_enforced(tmp_path, monkeypatch, limit, amount, suffix):
    monkeypatch.setitem(LIMITS, limit, amount)
    with pytest.raises(InputError, match=f"limit of {amount} {limit}"):
        read(tmp_path, SAVED[suffix], f"large.{suffix}")


def test_a_stray_cell_in_a_far_corner_does_not_hurt(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(SAVED["xlsx"]))
    book.active["ZZ1000000"] = "checked"
    book.save(tmp_path / "stray.xlsx")
    assert_same(read_cohort(tmp_path / "stray.xlsx"), read_cohort(CLEAN))


def test_an_archive_writes_nothing(tmp_path):
    folder = tmp_path / "inside"
    folder.mkdir()
    files = STUDY | {"../escaped.txt": "x", str(tmp_path / "absolute.txt"): "x"}
    assert len(read(folder, tar_bytes(files), "study.tar.gz")) == 5
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["inside", "study.tar.gz"]
