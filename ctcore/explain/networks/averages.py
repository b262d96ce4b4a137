"""Average attention and risk maps within each group of patients."""

import numpy as np
import pandas as pd

from ctcore.explain.attention.averages import CohortAttention
from ctcore.explain.attention.vis import vis
from ctcore.explain.gene_sets import FeatureSets
from ctcore.explain.networks.groups import Grouping
from ctcore.explain.results import Networks
from ctcore.explain.subjects import Subjects
from ctcore.survival.arrays import Mask, known_mean

TREND_COLUMNS = ["set", "group", "n_features", "n_carriers", "vis", "vis_low", "vis_high"]


def group_networks(
    subjects: Subjects, layer: int, grouping: Grouping, sets: FeatureSets
) -> Networks:
    """The grouping is of the subjects' `rows`. A group without patients is left out."""
    attention, maps = subjects.attention[layer - 1], subjects.maps
    level, high = subjects.level[subjects.rows], subjects.high[subjects.rows]
    filled = grouping.masks.sum(axis=1) > 0
    masks = grouping.masks[filled]
    names = tuple(name for name, kept in zip(grouping.names, filled, strict=True) if kept)
    mean = attention.mean(masks)
    to_itself = masks @ attention.weights.diagonal(axis1=1, axis2=2)
    n_present = masks @ attention.present
    trends = [
        row
        for name, mask in zip(names, masks, strict=True)
        for row in _trend_rows(attention, name, mask, sets)
    ]
    mapped = masks[:, maps.rows]
    total, n_cell = maps.total(mapped)
    return Networks(
        by=grouping.by,
        title=grouping.title,
        names=names,
        n_patients=masks.sum(axis=1),
        n_set_aside=grouping.n_set_aside,
        reason=grouping.reason,
        attention=mean,
        self_attention=(to_itself / np.where(n_present > 0, n_present, np.nan)).astype(float),
        level=known_mean(masks, level),
        vis=vis(mean, attention.k),
        n_both=np.stack([high[mask].T @ high[mask].astype(float) for mask in masks]).astype(int),
        trends=pd.DataFrame(trends, columns=TREND_COLUMNS),
        n_mapped=mapped.sum(axis=1),
        risk=total / mapped.sum(axis=1).clip(min=1)[:, None, None],
        contribution=known_mean(mapped, maps.contributions),
        n_cell=n_cell,
    )


def _trend_rows(
    attention: CohortAttention, group: str, mask: Mask, sets: FeatureSets
) -> list[tuple[object, ...]]:
    """Each set's mean VIS in one group, with 95% limits from resampling its patients."""
    scores, resampled = attention.vis(mask), attention.vis(attention.resample(mask))
    return [
        (
            name,
            group,
            int(chosen.sum()),
            int(attention.carries[mask][:, chosen].any(axis=1).sum()),
            scores[chosen].mean(),
            *np.quantile(resampled[:, chosen].mean(axis=1), [0.025, 0.975]),
        )
        for name, chosen in sets.items()
    ]
