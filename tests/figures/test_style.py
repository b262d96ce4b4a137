import html

import pytest

from ctcore.figures.style import HIGH, LOW, plain, risk_colours


@pytest.mark.parametrize("n_groups", range(2, 11))
def test_risk_colours_differ_and_run_from_low_to_high(n_groups):
    colours = risk_colours(n_groups)
    assert len(set(colours)) == len(colours) == n_groups
    assert (colours[0], colours[-1]) == (LOW, HIGH)


def test_plain_text_reads_the_same_and_holds_no_markup():
    text = "<a href='x'>$5</a> & %{y}"
    assert html.unescape(plain(text)) == text
    assert not any(mark in plain(text) for mark in ("<", "%{", "$"))
