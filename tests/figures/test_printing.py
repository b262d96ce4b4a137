import io
import re
from itertools import combinations

import numpy as np
import plotly.graph_objects as go
import pytest
from PIL import Image

from ctcore.figures.forest import Row, forest_figure
from ctcore.figures.printing.numbers import numbers_of
from ctcore.figures.printing.page import print_figure
from ctcore.figures.printing.units import colour
from ctcore.figures.style import risk_colours, styled
from ctcore.figures.survival import kaplan_meier_figure
from ctcore.survival.concordance import Estimate
from ctcore.survival.kaplan_meier import kaplan_meier
from tests.figures.labels import drawn_labels, faults_in

WIDTHS = (89, 183)
CURVES = {name: kaplan_meier([2, 5, 7 + n, 13], [1, 0, 1, 0]) for n, name in enumerate("abc")}


def test_risk_groups_can_be_told_apart_in_grey():
    greys = [np.dot(colour(shade)[:3], [0.299, 0.587, 0.114]) for shade in risk_colours(3)]
    assert min(abs(a - b) for a, b in combinations(greys, 2)) > 0.15
    printed = print_figure(kaplan_meier_figure(CURVES, note="Log-rank p = 0.5"), WIDTHS)
    svg = printed.files["svg"].decode()
    assert printed.width_mm == 89 and printed.height_mm < 110
    assert len(set(re.findall("stroke-dasharray: ([^;]*)", svg))) == len(CURVES) - 1


def test_long_labels_stay_on_the_paper_and_lacking_letters_are_reported():
    rows = [Row("W" * 45, Estimate(2, 1, 4), "n = 1,000"), Row("\U000f0001", Estimate(1, 0.5, 2))]
    printed = print_figure(forest_figure(rows, title="Ratio", reference=1, ratio=True), WIDTHS)
    pixels = np.array(Image.open(io.BytesIO(printed.files["png"])).convert("L"))
    # Where exactly the label starts depends on the machine's fonts.
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255 > pixels[:, :100].min()
    assert printed.width_mm == 183 and not printed.legible


def test_a_label_above_its_point_is_not_printed_on_it():
    def label_box(position):
        point = go.Scatter(x=[12], y=[1], text=["G12"], mode="markers+text", textposition=position)
        with drawn_labels() as pictures:
            print_figure(styled(go.Figure(point)), WIDTHS)
        return dict(pictures[0])["G12"]

    assert label_box("top center").y0 >= label_box("middle center").y1 - 2


def test_the_numbers_are_those_of_the_curves():
    table, curve = numbers_of(kaplan_meier_figure(CURVES)), CURVES["b"]
    steps = table[table["series"] == "b"].set_index("x")
    assert steps.loc[8, ["y", "low", "high"]].tolist() == pytest.approx(
        list(vars(curve.estimate_at(8)).values()), rel=1e-5
    )
    at_risk = table[(table["series"] == "number at risk") & (table["y"] == "b")]
    assert at_risk["value"].astype(int).tolist() == curve.at_risk_at(at_risk["x"]).tolist()


LONG = "Eastern Cooperative Oncology Group performance status at the start of second-line therapy"


@pytest.mark.parametrize(
    "figure",
    [
        lambda: forest_figure(
            [Row(f"{LONG} {n}", Estimate(1, 0.011, 90)) for n in range(30)],
            title="Ratio", reference=1, ratio=True,
        ),
        lambda: kaplan_meier_figure(
            {f"{name}: {LONG[:69]}": curve for name, curve in CURVES.items()}, note=LONG
        ),
    ],
)  # fmt: skip
def test_crowded_labels_are_drawn_whole_and_apart(figure):
    with drawn_labels() as pictures:
        print_figure(figure(), (60, 120))
    (labels,) = pictures
    assert not faults_in(labels)
    assert sum(LONG[:69] in " ".join(text.split()) for text, _ in labels) > 2


def test_labels_that_cannot_be_parted_are_found():
    figure = kaplan_meier_figure(CURVES, note="First").add_annotation(
        text="Sec…ond", x=1, y=1, xref="paper", yref="paper"
    )
    with drawn_labels() as pictures:
        print_figure(figure, WIDTHS)
    assert faults_in(pictures[0]) == ["Sec…ond", ("First", "Sec…ond")]
