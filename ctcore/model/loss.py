"""The smooth C-index loss, and Cox's for the atlas."""

import torch
from torch import Tensor


def concordance_loss(
    risk: Tensor, time: Tensor, event: Tensor, *, entry: Tensor | None = None, sigma: float = 1.0
) -> Tensor:
    """The mean of `sigmoid((risk_j - risk_i) / sigma)` over pairs with i's event before j's time.

    Arguments are [..., patients], and the result is [...]. Patients with tied times form no pair.
    With `entry`, j must have entered before that event.
    A batch without a pair has a loss, and a gradient, of zero.
    """
    comparable = event[..., :, None] & (time[..., :, None] < time[..., None, :])
    if entry is not None:
        comparable &= entry[..., None, :] < time[..., :, None]
    scaled = risk / sigma
    misordered = torch.sigmoid(scaled[..., None, :] - scaled[..., :, None])
    return (misordered * comparable).sum((-1, -2)) / comparable.sum((-1, -2)).clamp(min=1)


def cox_loss(risk: Tensor, time: Tensor, event: Tensor, entry: Tensor) -> Tensor:
    """The negative log partial likelihood of a batch, [patients], with Breslow's rule for ties."""
    at_risk = (entry < time[:, None]) & (time[:, None] <= time)
    return ((torch.where(at_risk, risk, -torch.inf).logsumexp(dim=1) - risk) * event).sum()
