from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctcore.errors import InputError
from ctcore.explain.graphs import View, draw
from ctcore.explain.storage import FILE_NAME, load_explanations, save_explanations
from ctcore.training.schema import MIN_PATIENTS
from tests.explain.examples import example, explained


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_explanations(*example(), folder)
    return folder


def test_saved_explanations_equal_those_of_the_cohort(folder):
    first, last = load_explanations(folder)
    assert (first.layer, last.layer) == (1, 2)
    pd.testing.assert_frame_equal(last.ranking, explained().ranking, check_dtype=False, atol=1e-8)
    assert last.networks.names == explained().networks.names
    assert last.overall.vis == pytest.approx(explained().overall.vis, abs=1e-5)


def test_no_id_and_no_small_cell_is_saved(folder):
    assert "SIM-" not in (folder / FILE_NAME).read_text()
    saved, own = load_explanations(folder)[-1], explained().networks
    gene = np.array([feature.gene for feature in saved.features])
    few = (own.n_both < MIN_PATIENTS) & gene & gene[:, None]
    assert own.attention[few].any() and not saved.networks.attention[few].any()
    assert saved.networks.n_both[saved.networks.n_both > 0].min() >= MIN_PATIENTS
    assert np.isnan(saved.networks.level[few.diagonal(axis1=1, axis2=2)]).all()
    assert saved.interactions["n_both"].min() >= MIN_PATIENTS
    assert saved.networks.trends["n_carriers"].min() >= MIN_PATIENTS


def test_the_first_format_still_opens_and_draws():
    (explanation,) = load_explanations(Path(__file__).parent / "format_1")
    assert explanation.n_patients == 120
    graphs = draw(explanation, View(edges="what-if", threshold=0)).graphs
    assert [graph.size() for graph in graphs] == [9, 10, 0, 7]


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "newer")]
)
def test_a_bad_file_is_refused_and_none_is_no_fault(tmp_path, content, message):
    assert load_explanations(tmp_path) == ()
    (tmp_path / FILE_NAME).write_text(content)
    with pytest.raises(InputError, match=message):
        load_explanations(tmp_path)
