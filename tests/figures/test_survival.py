import numpy as np
import pytest

from benchmarks.kinds import with_competing
from ctcore.cohort.simulate import simulate
from ctcore.figures.options import Style
from ctcore.figures.survival import CURVE_HEIGHT, kaplan_meier_figure, plain_curves, time_ticks
from ctcore.survival.kaplan_meier import kaplan_meier


def test_curve_marks_and_numbers_at_risk():
    curve = kaplan_meier([2, 5, 7, 13], [1, 0, 1, 0])
    _, line, marks, at_risk = kaplan_meier_figure({"All": curve}, time_unit="months").data
    assert line.x.tolist() == [0, 2, 7, 13]
    assert line.y == pytest.approx([1, 0.75, 0.375, 0.375])
    assert marks.x.tolist() == [5, 13]
    assert dict(zip(at_risk.x, at_risk.text, strict=True)) == {
        0: "4",
        3: "3",
        6: "2",
        9: "1",
        12: "1",
    }


def test_a_page_gets_the_figures_own_curves_counts_and_words():
    name, curve = "<b> & $", kaplan_meier([2, 5, 7, 13], [1, 0, 1, 0])
    plain = plain_curves(kaplan_meier_figure({name: curve}, time_unit="months", note="p < 1\nHR"))
    (group,) = plain["groups"]
    times, chance, low, high = group["curve"]
    assert (times, chance) == ([0, 2, 7, 13], [1, 0.75, 0.375, 0.375])
    assert [low[1], high[1]] == pytest.approx([curve.low[0], curve.high[0]], abs=1e-4)
    assert group["marks"] == [[5, 13], [0.75, 0.375]] and group["atRisk"] == [*"43211"]
    assert (group["name"], plain["note"], plain["rising"]) == (name, ["p < 1", "HR"], False)


def test_names_stay_text():
    name = "<a href='x'>b</a>"
    figure = kaplan_meier_figure({name: kaplan_meier([1], [1])}, endpoint=name, note=name)
    assert "<a " not in str(figure.to_dict())


@pytest.mark.parametrize("n_patients", [1000, 50_000])
@pytest.mark.parametrize("competing", [False, True])
def test_a_thinned_curve_and_its_band_are_within_a_pixel(n_patients, competing):
    cohort = simulate(n_patients, genes=1)
    curve = (with_competing(cohort) if competing else cohort).survival.curve
    figure = kaplan_meier_figure({"All": curve})
    band, line = figure.data[:2]
    pixel, turn = np.ptp(figure.layout.yaxis.range) / CURVE_HEIGHT, band.x.argmax() + 1
    drawn = [
        (line.x, line.y),
        (band.x[:turn], band.y[:turn]),
        (band.x[turn:][::-1], band.y[turn:][::-1]),
    ]
    true = [curve.survival, curve.high, curve.low]
    if competing:
        true = [1 - curve.survival, 1 - curve.low, 1 - curve.high]
    for (x, y), wanted in zip(drawn, true, strict=True):
        shown = y[x.searchsorted(curve.times[:-1], side="right") - 1]
        assert np.abs(shown - wanted[:-1]).max() < pixel
    assert len(line.x) <= Style.PIXELS + 2 and line.x[-1] == curve.times[-1]


@pytest.mark.parametrize("unit", ["months", None])
@pytest.mark.parametrize("end", [0.003, 0.8, 8, 57, 80, 480, 2029, 1e6])
def test_ticks_fit_any_scale(end, unit):
    ticks = time_ticks(end, unit)
    assert 3 <= len(ticks) <= 9
    assert ticks[-1] <= end
