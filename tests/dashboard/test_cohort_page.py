from tests.dashboard.pages import open_page
from tests.intake.datahub import datahub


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
    assert "600 patients" in text(page)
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
