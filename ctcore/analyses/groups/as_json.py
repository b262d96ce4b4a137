"""Marker groups as JSON."""

import math
from typing import TYPE_CHECKING, Any

from ctcore.analyses.regress.run import terms_json
from ctcore.evaluation.strata import SubgroupRatios
from ctcore.markers.inference import finding_json, finite, interval_json, ratio_json
from ctcore.markers.replication import replicate
from ctcore.markers.variants import common_variants

if TYPE_CHECKING:
    from ctcore.analyses.groups.result import Groups

REFERENCE = {"hazard_ratio": 1.0, "low": None, "high": None}


def groups_json(groups: "Groups") -> dict[str, Any]:
    result: dict[str, Any] = {
        "rule": groups.division.rule,
        "verdict": groups.describe(),
        "ratio": groups.cohort.outcome.terms.ratio,
        "groups": [_group_json(groups, place) for place in range(len(groups.names))],
        "unknown": groups.division.n_unknown,
        "p": finite(groups.p),
        "test": groups.test,
        "crude_p": finite(groups.strata.log_rank_p),
        "adjusted_for": list(groups.adjust),
        "weighted": groups.weighted,
        "patients_compared": groups.ratios[0].n_patients,
        "cutoffs": [cut for part in groups.division.parts for cut in part.cuts],
        "interaction_p": finite(groups.interaction_p),
        "subgroups": [*map(_subgroup_json, groups.subgroup_columns, groups.subgroups)],
        "notices": list(groups.notices),
    }
    if groups.cohort.outcome.timed:
        result["horizon"] = groups.horizon
        result["proportional_hazards_p"] = finite(groups.strata.proportional_hazards_p)
    if groups.against_others:
        result["against_others"] = ratio_json(groups.names[1], groups.against_others)
    if groups.division.gene:
        result["variants"] = common_variants(groups.cohort, [groups.division.gene])
    if groups.division.marker:
        result["replication"] = replicate(groups.cohort, [groups.division.marker]).to_json()
    if groups.adjust:
        result["covariates"] = terms_json(groups.factors, first=1)
    if groups.with_screen:
        result["screen"] = [finding_json(finding) for finding in groups.screen]
    return result


def _group_json(groups: "Groups", place: int) -> dict[str, Any]:
    outcome = groups.cohort.outcome.take(groups.strata.group == place)
    ratio, crude = (
        interval_json(ratios[place - 1], "hazard_ratio") if place else REFERENCE
        for ratios in (groups.ratios, groups.strata.ratios)
    )
    counts = {"name": groups.names[place], "patients": len(outcome), "events": outcome.n_events}
    group = {**counts, **ratio, "crude": dict(crude)}
    if not outcome.timed:
        rate = outcome.observed(math.inf).complement()
        return group | {"response_rate": interval_json(rate)}
    curve = groups.strata.curves[groups.names[place]]
    difference = groups.strata.restricted_mean_difference(place, groups.horizon)
    return group | {
        "median": interval_json(curve.median()),
        "restricted_mean": interval_json(curve.restricted_mean(groups.horizon)),
        "restricted_mean_difference": interval_json(difference) if place else None,
    }


def _subgroup_json(column: str, found: SubgroupRatios) -> dict[str, Any]:
    groups = [ratio_json(*level) for level in found.ratios.items()]
    return {"column": column, "p": finite(found.p), "groups": groups}
