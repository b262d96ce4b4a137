from playwright.sync_api import expect

from benchmarks.benefit import simulated_trial


def test_both_pages_give_reports_and_the_arms_outlast_a_reload(app):
    app.add(simulated_trial("One gene", 0, 120, 6))
    app.open("groups")
    app.main.get_by_role("textbox", name="Rule").fill("a or b")
    app.page.keyboard.press("Enter")
    expect(app.main.locator(".legendtext")).to_have_text(["not (A or B)", "A or B"])
    assert b"Groups by a or b" in app.download("Download this as a report")
    app.go("Benefit")
    app.choose("Treatment column", "arm")
    app.choose("Control arm", "control")
    app.press("Balance")
    app.open("benefit")
    app.see("Standardised difference, treatment less control")
    assert b"may be confounded" in app.download("Download CSV")
    assert b"Who benefits from drug?" in app.download("Download this as a report")
