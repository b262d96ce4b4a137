import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ctcore.model.loss import concordance_loss

patients = st.lists(
    st.tuples(st.floats(-5, 5), st.integers(0, 4), st.booleans()), min_size=1, max_size=12
)


@given(patients, st.sampled_from([0.1, 1.0]))
def test_it_equals_a_loop_over_pairs(rows, sigma):
    pairs = [
        1 / (1 + math.exp((risk - later_risk) / sigma))
        for risk, time, event in rows
        for later_risk, later_time, _ in rows
        if event and time < later_time
    ]
    loss = concordance_loss(*map(torch.tensor, zip(*rows, strict=True)), sigma=sigma)
    assert loss.item() == pytest.approx(sum(pairs) / max(len(pairs), 1), abs=1e-5)


@pytest.mark.parametrize(("time", "event"), [([1, 2], [False, False]), ([3, 3], [True, True])])
def test_a_batch_without_a_pair_teaches_nothing(time, event):
    risk = torch.tensor([0.5, -1.0], requires_grad=True)
    loss = concordance_loss(risk, torch.tensor(time), torch.tensor(event))
    loss.backward()
    assert loss == 0
    assert risk.grad.tolist() == [0, 0]


def test_each_member_has_its_own_pairs():
    risk = torch.tensor([[9.0, -9.0], [-9.0, 9.0]])
    loss = concordance_loss(risk, torch.tensor([[1, 2]] * 2), torch.ones(2, 2, dtype=torch.bool))
    assert loss.tolist() == pytest.approx([0, 1], abs=1e-6)
