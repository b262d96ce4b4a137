import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from ctcore.cohort import summary
from ctcore.cohort.simulate import simulate
from ctcore.figures.cohort import missingness_figure, oncoprint_figure
from ctcore.markers.variants import oncoprint
from tests.intake.support import STUDY, clean_frame, read, tar_bytes


def test_follow_up_is_the_reverse_kaplan_meier_median():
    cohort = simulate(300)
    expected = KaplanMeierFitter().fit(cohort.time, ~cohort.event).median_survival_time_
    assert cohort.survival.follow_up().value == pytest.approx(expected)
    assert expected > np.median(cohort.time)


def test_the_baseline_table(tmp_path):
    text = "id,time,status,age,sex\na,1,1,50,F\nb,2,0,60,F\nc,3,1,70,M\nd,4,1,,F\n"
    assert summary.baseline_table(read(tmp_path, text)).to_numpy().tolist() == [
        ["Age (years)", "Median (quartiles)", "60 (55 to 65)", 1],
        ["Sex", "F", "3 (75%)", 0],
        ["Sex", "M", "1 (25%)", 0],
    ]


def test_the_oncoprint_sorts_carriers_first_and_counts_only_the_assayed(tmp_path):
    cohort = read(tmp_path, tar_bytes(STUDY), "toy.tar.gz")
    flags = oncoprint(cohort)
    assert list(flags.index[:2]) == ["B", "A"]
    assert "TP53  33%" in oncoprint_figure(flags).data[0].y
    assert summary.missingness(cohort).to_dict() == {
        "TERT": 0.6,
        "KMT2D, TP53": 0.4,
        "Sample type": 0.2,
    }


def test_names_stay_text_in_figures(tmp_path):
    cohort = read(tmp_path, clean_frame().assign(**{"<b>x</b>": [1.5, None, 3, 4] * 6}))
    figure = missingness_figure(summary.missingness(cohort))
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;x&lt;/b&gt;",)
