"""What each feature was like among the training patients."""

import numpy as np

from ctcore.training.schema import Schema, Values
from ctcore.training.summary import Profile


def profiles_of(schema: Schema, values: Values) -> dict[str, Profile]:
    profiles = {}
    for feature, column in zip(schema.features, values.T, strict=True):
        known = column[~np.isnan(column)].astype(float)
        if not len(known):
            profiles[feature.name] = Profile(0.0, 0.0, 1.0, 0)
            continue
        low, typical, high = np.percentile(known, [1, 50, 99])
        if feature.kind == "flag":
            low, typical, high = 0, known.mean(), 1
        elif feature.kind == "category":
            low, typical = 0, np.bincount(known[known >= 0].astype(int), minlength=1).argmax()
        profiles[feature.name] = Profile(float(typical), float(low), float(high), len(known))
    return profiles
