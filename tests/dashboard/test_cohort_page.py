from dataclasses import replace

import numpy as np

from ctcore.workspace.drafts import begin_draft, read_draft, save_draft
from ctcore.workspace.store import Workspace
from tests.dashboard.pages import labelled, open_page
from tests.intake import test_structure as structure
from tests.intake.datahub import datahub
from tests.intake.support import clean_frame


def click(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def text(page):
    return " ".join(part.value for part in (*page.markdown, *page.caption)).replace("\\", "")


def test_the_examples_open_in_one_click():
    page = open_page("cohort")
    click(page, "Lung cancer cohort")
    assert "228 patients, 165 events" in text(page)
    assert "Simulated data" not in text(page)
    click(page, "Simulated cohort")
    assert "2,000 patients" in text(page)
    assert "Simulated data" in text(page)


def test_the_papers_cohort_is_one_click_and_shows_its_licence(monkeypatch):
    page = open_page("cohort")
    with datahub(monkeypatch):
        click(page, "The paper's cohort")
    assert "5 patients, 3 events" in text(page)
    assert "Open terms for invented data" in text(page)


def test_another_study_is_confirmed_first(monkeypatch):
    page = open_page("cohort")
    page.text_input[0].set_value("toy_2020")
    with datahub(monkeypatch):
        click(page, "Download")
    assert "and 5 features" in text(page)
    next(box for box in page.checkbox if "amplifications" in box.label).check().run()
    assert "and 7 features" in text(page)
    click(page, "Use this cohort")
    assert "Median follow-up" in text(page)


def test_offline_the_page_says_what_to_do(monkeypatch):
    with datahub(monkeypatch):
        page = open_page("cohort")
    click(page, "The paper's cohort")
    assert "upload it on the Cohort page" in page.error[0].value


def draft_of(frame):
    begin_draft(Workspace.default(), "ours.csv", frame.to_csv(index=False).encode())
    return open_page("cohort")


def test_a_third_status_is_offered_as_a_competing_event():
    page = draft_of(clean_frame().assign(os_status=[0, 1, 2] * 8))
    labelled(page.multiselect, "Your answer").select("1").run()
    labelled(page.multiselect, "Competing events").select("2").run()
    click(page, "Continue")
    labelled(page.selectbox, "Delayed entry").select("age").run()
    assert "not supported" in page.error[0].value
    labelled(page.number_input, "Landmark").set_value(0.01).run()
    click(page, "Use this cohort")
    assert "24 patients, 8 events, 8 competing events" in text(page)
    assert "Cumulative incidence" in text(page)
    assert "landmark at 0.01" in text(page)


def test_a_response_within_strata():
    page = draft_of(clean_frame().assign(best=["CR", "SD", "PD", "NE"] * 6))
    labelled(page.radio, "Outcome").set_value("Response, yes or no").run()
    labelled(page.selectbox, "Compare patients only within").select("sex").run()
    click(page, "Use this cohort")
    assert "18 patients, 6 responders" in text(page)
    assert "33% (95% CI" in text(page)
    assert "within strata of Sex" in text(page)


def test_a_draft_outlasts_the_tab_and_goes_with_its_cohort(home):
    page = draft_of(clean_frame().assign(os_status=[0, 1, 2] * 8))
    labelled(page.multiselect, "Your answer").select("2").run()
    click(page, "Continue")
    saved = read_draft(Workspace.default())
    saved.options = replace(saved.options, exclude="tmb", matrix="rna.csv")
    save_draft(Workspace.default(), saved, {"rna.csv": b"gene,0001,0002\nCD8A,1,2\n"})
    assert not any(path.stat().st_mode & 0o077 for path in (home / "draft").rglob("*"))

    page = open_page("cohort")
    assert "24 patients, 8 events** and 5 features" in text(page)
    click(page, r"Remove rna\.csv")
    assert [path.name for path in home.rglob("*.csv")] == ["ours.csv"]
    click(page, "Use this cohort")
    assert not (home / "draft").exists()
    arguments = Workspace.default().entries("cohorts")[0].arguments
    assert arguments == ("ours.csv", "--event-value=2", "--exclude=tmb")


def test_a_discarded_file_is_removed(home):
    click(draft_of(clean_frame()), "Choose another file")
    assert not list(home.rglob("*.csv"))


def test_a_question_shows_its_choices_counts():
    page = draft_of(clean_frame().assign(os_status=[0, 1, 2, 2] * 6))
    assert labelled(page.multiselect, "Your answer").options[1:] == ["1 (6 rows)", "2 (12 rows)"]


def test_a_column_that_acts_like_a_later_event_must_be_placed():
    page = draft_of(structure.frame(a=structure.DEAD & (np.arange(structure.N) % 3 == 0)))
    assert next(button for button in page.button if button.label == "Use this cohort").disabled
    labelled(page.radio, "a: acts like").set_value("exclude").run()
    click(page, "Use this cohort")
    assert Workspace.default().entries("cohorts")[0].arguments == ("ours.csv", "--exclude=a")


def test_a_saved_cohort_is_read_again_for_another_endpoint_under_a_name():
    page = draft_of(structure.frame(a=structure.FREE_DAYS, b=structure.RELAPSED))
    click(page, "Use this cohort")
    click(page, "Add files, or change how it was read")
    labelled(page.selectbox, "Endpoint").select("a").run()
    labelled(page.text_input, "The endpoint's name").set_value("Time to relapse").run()
    click(page, "Use this cohort")
    assert f"{structure.RELAPSED.sum()} events" in text(page)
    assert {entry.arguments[1:] for entry in Workspace.default().entries("cohorts")} == {
        (),
        ("--endpoint=a", "--endpoint-name=Time to relapse"),
    }


def test_an_examples_endpoint_can_be_renamed():
    page = open_page("cohort")
    click(page, "Lung cancer cohort")
    labelled(page.text_input, "The endpoint's name").set_value("Time alive").run()
    click(page, "Save")
    assert "time alive" in text(page).lower()


def test_the_files_cautions_share_a_box_with_the_way_to_answer_them():
    workspace = Workspace.default()
    draft_of(clean_frame())
    saved = read_draft(workspace)
    saved.options = replace(saved.options, mutations="genes.csv")
    save_draft(workspace, saved, {"genes.csv": b"sample,gene\n0001,EGFR\n0002,EGFR\n0003,STK11\n"})
    page = open_page("cohort")
    click(page, "Use this cohort")
    (box,) = page.warning
    assert "have been sequenced" in box.value and "No gene panel" in text(page)
    click(page, "Change how the file is read")
    assert labelled(page.checkbox, "Everyone was sequenced")
    assert "Change how the file is read" not in [button.label for button in page.button]
