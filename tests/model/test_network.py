import pytest
import torch

from ctcore.model.attention import attend, attention_weights
from ctcore.model.dropout import mask_bank
from ctcore.model.network import Network
from ctcore.model.tokens import Tokens
from ctcore.training.fit.members import architecture_for
from ctcore.training.settings import preset

KINDS = pytest.mark.parametrize("kind", ["softmax", "linear"])


def random_network(name, kind, n_members=2):
    torch.manual_seed(0)
    architecture = architecture_for(preset(name), kind)
    network = Network(architecture, slot_feature=range(6), n_members=n_members)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    shape = (n_members, 4, 6)
    tokens = Tokens(torch.arange(6).expand(shape), torch.randn(shape), torch.rand(shape) < 0.7)
    return network.requires_grad_(False), tokens


def test_the_papers_network_equals_one_built_from_pytorchs_own_attention():
    network, tokens = random_network("paper", "softmax", n_members=1)
    tokens = Tokens(tokens.slot, tokens.value, torch.ones_like(tokens.present))
    x = network.bias + tokens.value[0, ..., None] * network.weight
    for index, layer in enumerate(network.layers):
        theirs = torch.nn.MultiheadAttention(32, 4, bias=False, batch_first=True)
        theirs.load_state_dict(
            {"in_proj_weight": layer.project[0].T, "out_proj.weight": layer.merge[0].T}
        )
        update, weights = theirs(x, x, x, average_attn_weights=False)
        torch.testing.assert_close(network.attention(tokens, index, tokens.slot)[0], weights)
        x = torch.nn.functional.layer_norm(x + update, [32])
    expected = x.flatten(1) @ network.head.flatten()
    torch.testing.assert_close(network(tokens)[0], expected, atol=1e-4, rtol=0)


@KINDS
def test_neither_token_order_nor_absent_tokens_matter(kind):
    network, tokens = random_network("default", kind)
    order = torch.randperm(6)
    junk = Tokens(tokens.slot, tokens.value + 9 * ~tokens.present, tokens.present)
    torch.testing.assert_close(network(junk.map(lambda part: part[..., order])), network(tokens))
    torch.testing.assert_close(network(tokens.packed()), network(tokens))


@KINDS
def test_a_patient_without_tokens_scores_zero(kind):
    network, tokens = random_network("default", kind)
    assert not network(Tokens(tokens.slot, tokens.value, torch.zeros_like(tokens.present))).any()


@KINDS
def test_the_weights_shown_are_the_weights_used(kind):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 2, 5, 4)
    present = torch.tensor([[True] * 5, [True, False, True, False, False]])
    weights = attention_weights(kind, query, key, present)
    torch.testing.assert_close(attend(kind, query, key, value, present), weights @ value)
    torch.testing.assert_close(weights.sum(-1), torch.ones(2, 2, 5))
    assert not weights[1, ..., ~present[1]].any()


def test_dropout_has_its_rate_and_keeps_the_mean():
    bank = mask_bank(0.3, 16)
    assert (bank == 0).float().mean(0).tolist() == pytest.approx([0.3] * 16, abs=1e-3)
    assert bank.mean(0).tolist() == pytest.approx([1] * 16, abs=1e-4)


def test_folding_changes_neither_the_scores_nor_their_gradients(monkeypatch):
    network, tokens = random_network("default", "softmax")
    parameters = list(network.requires_grad_().parameters())
    folded = network(tokens)
    monkeypatch.setattr("ctcore.model.network.MOST_FOLDED_TOKENS", 0)
    scores = folded, network(tokens)
    torch.testing.assert_close(*scores)
    gradients = (torch.autograd.grad(each.sin().sum(), parameters) for each in scores)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
