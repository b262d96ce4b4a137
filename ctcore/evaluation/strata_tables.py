"""Risk groups in words and tables, for the page and the report."""

import math
from collections.abc import Sequence

import pandas as pd

from ctcore.evaluation.strata import Strata
from ctcore.survival.concordance import Z_95
from ctcore.survival.ratios import Ratio
from ctcore.survival.resampling import CROSS_VALIDATION_WIDENING
from ctcore.survival.wording import NOT_REACHED, interval_text, p_number, p_text

LEVEL = 0.05
CROSS_VALIDATED_LEVEL = math.erfc(CROSS_VALIDATION_WIDENING * Z_95 / math.sqrt(2))
REFERENCE = "reference"
EVENTS_PER_TERM = 10


def contrast(strata: Strata) -> str:
    pattern = "{} against {}" if strata.score.is_risk else "“{}” against “{}”"
    return pattern.format(strata.names[strata.compared], strata.names[0])


def log_rank_text(strata: Strata) -> str:
    return f"{'corrected ' * bool(strata.search)}log-rank {p_text(strata.log_rank_p)}"


def is_weak(strata: Strata) -> bool:
    """Whether a p-value under LEVEL could come from cross-validation alone."""
    return strata.score.cross_validated and CROSS_VALIDATED_LEVEL <= strata.log_rank_p < LEVEL


def describe(strata: Strata) -> str:
    """The answer, in one sentence that claims no more than the test allows."""
    score, ratio = strata.score, strata.ratio
    who = "held-out " * score.is_risk + "simulated " * strata.cohort.simulated
    groups = "the risk groups" if score.is_risk else f"the groups by {score.label}"
    if not strata.log_rank_p < LEVEL:
        finding = f"{groups} do not clearly differ"
    elif score.is_risk and ratio.value < 1:
        finding = f"{groups} differ the wrong way round, so the risks are not to be trusted"
    elif is_weak(strata):
        finding = f"{groups} may differ"
    else:
        finding = f"{groups} differ"
    return (
        f"Among {ratio.n_patients:,} {who}patients, {finding} ({log_rank_text(strata)}): the "
        f"hazard ratio of {contrast(strata)} is {interval_text(ratio, prefix='95% CI ')}."
    )


def cautions(strata: Strata) -> list[str]:
    found = list(strata.score.notices)
    if is_weak(strata):
        found.append(
            "This is weak evidence. Cross-validated risks share their training patients, which "
            f"makes p too small: on pure noise, it falls under {LEVEL} too often. Ask for "
            f"p < {CROSS_VALIDATED_LEVEL:.4f}, or confirm the groups in another cohort."
        )
    if strata.search:
        found.append(
            f"This cut-off is the best of {len(strata.search.tried):,} tried on these patients. "
            "The p-values, and the intervals of ratios and differences, allow for that. The gap "
            "between the curves and the hazard ratio itself are still exaggerated."
        )
    return found


def group_table(strata: Strata) -> pd.DataFrame:
    unit = strata.cohort.time_unit or "time units"
    return pd.DataFrame(
        {
            "Group": name,
            "Patients": curve.n_patients,
            "Events": curve.n_events,
            f"Median, {unit} (95% CI)": interval_text(
                curve.median(), _time_style(strata), unknown=NOT_REACHED
            ),
            "Hazard ratio (95% CI)": interval_text(ratio) if ratio else REFERENCE,
            "p": p_number(ratio.p) if ratio else "",
        }
        for (name, curve), ratio in zip(strata.curves.items(), [None, *strata.ratios], strict=True)
    )


def patient_table(strata: Strata) -> pd.DataFrame:
    rows, outcome = strata.included, strata.cohort.survival
    table = pd.DataFrame(
        {"patient_id": strata.cohort.ids, "time": outcome.time, "event": outcome.event * 1}
    )
    if not strata.score.levels:
        table["risk" if strata.score.is_risk else "value"] = strata.score.values
    return table[rows].assign(group=[strata.names[index] for index in strata.group[rows]])


def usual_horizon(strata: Strata) -> float:
    """The groups' common follow-up, rounded down to two digits."""
    end = strata.common_follow_up
    decimals = 1 - math.floor(math.log10(end)) if end > 0 else 0
    return min(round(math.floor(end * 10.0**decimals) / 10.0**decimals, decimals), end)


def restricted_mean_table(strata: Strata, horizon: float) -> pd.DataFrame:
    style, until = _time_style(strata), f"{horizon:g} {strata.cohort.time_unit or 'time units'}"
    return pd.DataFrame(
        {
            "Group": name,
            "Patients": curve.n_patients,
            f"Mean event-free time in the first {until} (95% CI)": interval_text(
                curve.restricted_mean(horizon), style
            ),
            "Difference (95% CI)": interval_text(
                strata.restricted_mean_difference(index, horizon), f"+{style}"
            )
            if index
            else REFERENCE,
        }
        for index, (name, curve) in enumerate(strata.curves.items())
    )


def proportional_hazards_text(strata: Strata) -> str:
    p = strata.proportional_hazards_p
    if math.isnan(p):
        return "There are too few events to check whether the hazard ratio holds over time."
    if p < LEVEL:
        return (
            f"The hazard ratio changes over time (proportional-hazards check, {p_text(p)}), so it "
            "is only an average. Report the restricted mean too."
        )
    return (
        "There is no clear sign that the hazard ratio changes over time (proportional-hazards "
        f"check, {p_text(p)})."
    )


def describe_adjusted(strata: Strata, ratios: Sequence[Ratio], n_columns: int) -> str:
    ratio = ratios[strata.compared - 1]
    n_lost = strata.ratio.n_patients - ratio.n_patients
    few = ratio.n_events < EVENTS_PER_TERM * (n_columns + len(ratios))
    return (
        f"After adjustment, the hazard ratio of {contrast(strata)} is "
        f"{interval_text(ratio, prefix='95% CI ')}, {p_text(ratio.p)}, among {ratio.n_patients:,} "
        "patients."
        + f" {n_lost:,} others lack one of the covariates." * bool(n_lost)
        + f" {ratio.n_events:,} events are few for so many covariates." * few
    )


def method_text(strata: Strata) -> str:
    score = strata.score
    cuts = " and ".join(f"{cut:.4g}" for cut in strata.cuts)
    scored = (
        "Each patient's risk, a log hazard, comes from a model that never trained on them. "
        * score.is_risk
    )
    divided = f"The groups are divided at {'a risk of ' * score.is_risk}{cuts}. " * bool(cuts)
    searched = (
        "That cut-off gives the largest log-rank statistic among those that leave a fifth of the "
        "patients on either side, and is tested as a maximally selected rank statistic. "
    ) * bool(strata.search)
    return (
        f"{scored}{divided}{searched}Curves are Kaplan-Meier estimates with pointwise 95% log-log "
        "bands, and a tick marks a censored patient. Hazard ratios come from a Cox model with "
        "Efron's rule for ties."
    )


def _time_style(strata: Strata) -> str:
    end = max(curve.times[-1] for curve in strata.curves.values())
    return ".0f" if end > 500 else ".1f" if end > 10 else ".2f"
