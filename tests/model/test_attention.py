import pytest
import torch
from torch.nn import functional

from ctcore.model import cpu_attention
from ctcore.model.attention import key_bias


def random_parts(spread):
    generator = torch.Generator().manual_seed(0)
    x, project, merge = (
        torch.randn(shape, generator=generator, dtype=torch.float64)
        for shape in ((2, 5, 11, 12), (2, 12, 3, 4, 3), (2, 12, 12))
    )
    present = torch.rand(2, 5, 11, generator=generator) < 0.7
    return [part.requires_grad_() for part in (x * spread, project / 4, merge / 4)], present


def ours(x, project, merge, present):
    return cpu_attention.SelfAttention.apply(x, project, merge, key_bias(present, x))


def pytorchs(x, project, merge, present):
    parts = torch.einsum("mptd,mdkhe->kmphte", x, project)
    mixed = functional.scaled_dot_product_attention(*parts, present[:, :, None, None])
    return mixed.transpose(2, 3).flatten(3) @ merge[:, None]


@pytest.mark.parametrize("at_once", [1, 1000, 2**16])
@pytest.mark.parametrize("spread", [1, 20], ids=["usual", "exponentials would overflow"])
def test_softmax_attention_and_its_gradients_are_pytorchs(monkeypatch, spread, at_once):
    monkeypatch.setattr(cpu_attention, "WEIGHTS_AT_ONCE", at_once)
    parts, present = random_parts(spread)
    updates = ours(*parts, present), pytorchs(*parts, present)
    torch.testing.assert_close(*updates)
    torch.testing.assert_close(*(torch.autograd.grad(each.sin().sum(), parts) for each in updates))


def test_a_patient_with_no_token_leaves_the_others_as_they_were():
    parts, present = random_parts(1)
    before = ours(*parts, present)
    present[:, 0] = False
    after = ours(*parts, present)
    assert after.isfinite().all()
    torch.testing.assert_close(after[:, 1:], before[:, 1:])
