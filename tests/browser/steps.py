"""What several journeys have in common."""

from playwright.sync_api import expect

COUNT_PAINTED = """canvas => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data
    .filter((value, index) => index % 4 == 3 && value).length"""


def see_curves(app):
    app.go("Risk groups")
    app.see("Number at risk")
    app.see("hazard ratio for High risk against Low risk")
    expect(app.main.locator(".figure .key")).to_have_text(["Low risk", "High risk"])


def see_maps(app):
    app.go("Patient")
    expect(app.main.get_by_role("img", name="maps").locator(".cell").first).to_be_visible()


def see_networks(app):
    app.go("Networks")
    assert_networks_drawn(app.main.locator("iframe").content_frame)


def assert_networks_drawn(frame):
    canvases = frame.locator("section canvas")
    expect(canvases).to_have_count(4)
    assert min(canvas.evaluate(COUNT_PAINTED) for canvas in canvases.all()) > 1000


def see_curves_maps_and_networks(app):
    see_curves(app)
    see_maps(app)
    see_networks(app)
