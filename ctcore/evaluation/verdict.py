"""One sentence on who won, which says no more than the intervals allow."""

import math
from collections.abc import Mapping

from ctcore.evaluation.results import NO_TRANSFER, TRANSFORMER, Performance
from ctcore.survival.concordance import CHANCE
from ctcore.survival.wording import interval_text


def verdict(models: Mapping[str, Performance], patients: str) -> str:
    """`patients` says who was judged, such as `344 patients`."""
    ours = models[TRANSFORMER]
    if math.isnan(ours.low):
        return f"These {patients} have too few events to compare the models."
    rivals = [m for m in models.values() if m.role == "baseline" and not math.isnan(m.c_index)]
    if not any(model.low > CHANCE for model in (ours, *rivals)):
        best = max([ours, *rivals], key=lambda model: model.c_index)
        return (
            f"No model clearly beats chance on these {patients}: the highest C-index, for "
            f"{best.label}, is {interval_text(best.harrell_c, '.3f', prefix='95% CI ')}."
        )
    winners = [model for model in rivals if model.difference.high < 0]
    undecided = [model for model in rivals if not model.difference.low > 0]
    rival = max(winners or undecided or rivals, key=lambda model: model.c_index)
    if winners:
        return f"{rival.label} beats the transformer on these {patients}: {_gap(ours, rival)}."
    if not ours.low > CHANCE:
        best = max((m for m in rivals if m.low > CHANCE), key=lambda model: model.c_index)
        return (
            f"{best.label} beats chance on these {patients}, and the transformer does not clearly "
            f"do so: {_gap(ours, best)}."
        )
    if undecided:
        return (
            f"The transformer beats chance on these {patients}, but is not clearly better or worse "
            f"than {rival.label}: {_gap(ours, rival)}."
        )
    return (
        f"The transformer beats every baseline on these {patients}, of which {rival.label} comes "
        f"closest: {_gap(ours, rival)}."
    )


def transfer_verdict(models: Mapping[str, Performance]) -> str:
    """Empty when there was no transfer."""
    if NO_TRANSFER not in models:
        return ""
    change = models[NO_TRANSFER].difference
    effect = "helped" if change.low > 0 else "hurt" if change.high < 0 else "had no clear effect"
    figures = interval_text(change, "+.3f", prefix="95% CI ")
    return f"Transfer {effect}: the change in C-index is {figures}."


def failed_controls(models: Mapping[str, Performance]) -> list[str]:
    return [
        f"The control “{model.label}” scored above chance. That happens by luck about one time in "
        "forty. If it does so with another seed too, look for patients who appear twice."
        for model in models.values()
        if model.role == "control" and model.low > CHANCE
    ]


def _gap(ours: Performance, rival: Performance) -> str:
    return (
        f"the transformer's C-index is {ours.c_index:.3f} against {rival.c_index:.3f}, a "
        f"difference of {interval_text(rival.difference, '+.3f', prefix='95% CI ')}"
    )
