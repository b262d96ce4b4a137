"""Risk groups in words and tables, for the page and the report."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.summary import design_text
from ctcore.evaluation.strata import Strata
from ctcore.notices import Notice
from ctcore.survival.arrays import Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import cannot_be_tested, interval_text, p_number, p_text, patients_text

REFERENCE = "reference"


def contrast(strata: Strata) -> str:
    return f"{strata.names[strata.compared]} against {strata.names[0]}"


def ratio_name(strata: Strata) -> str:
    return strata.cohort.outcome.terms.shown_ratio


def ratio_text(cohort: Cohort, ratio: Ratio, prefix: str = "") -> str:
    """With its interval, and the way round that `ratio_name` says."""
    return interval_text(cohort.outcome.terms.shown(ratio), prefix=prefix)


def log_rank_text(strata: Strata) -> str:
    corrected = "corrected " if strata.is_corrected else ""
    return f"{corrected}{strata.cohort.outcome.terms.test} {p_text(strata.log_rank_p)}"


def describe(strata: Strata) -> str:
    """The answer, in one sentence that claims no more than the test allows."""
    ratio = strata.ratio
    among = f"Among {patients_text(ratio.n_patients, strata.cohort.simulated)}"
    if math.isnan(strata.log_rank_p):
        return f"{among}, whether the risk groups differ {cannot_be_tested(ratio)}."
    if strata.log_rank_p >= LEVEL:
        finding = "do not clearly differ"
    elif ratio.value < 1:
        finding = "differ the wrong way round, so the risks are not to be trusted"
    else:
        finding = "differ"
    return (
        f"{among}, the risk groups {finding} ({log_rank_text(strata)}): the "
        f"{_ratio_of(strata)} is {ratio_text(strata.cohort, ratio, '95% CI ')}."
    )


def cautions(strata: Strata) -> list[Notice]:
    found = [*strata.score.notices, *strata.cohort.outcome.cautions()]
    if strata.search:
        text = (
            f"This cut-off is the best of {len(strata.search.tried):,} tried on these patients. "
            "The p-values, and the intervals of ratios and differences, allow for that. The gap "
            f"between the groups and the {ratio_name(strata)} itself are still exaggerated."
        )
        found.append(Notice("searched_cutoff", text))
    return found + firth_notices(strata.ratios)


def firth_notices(ratios: Iterable[Ratio]) -> list[Notice]:
    """What explains the ratios that are marked Firth, if there are any."""
    if not any(ratio.firth for ratio in ratios):
        return []
    text = (
        "A ratio marked Firth would be zero or infinite by the usual method, as when a group has "
        "no events. It has Firth's correction, and only the limit nearer to 1 says much."
    )
    return [Notice("firth", text)]


def group_table(strata: Strata, horizon: float | None = None) -> pd.DataFrame:
    """With competing events, the incidence is by the `horizon`, or near the median time."""
    table = pd.DataFrame(
        {"Group": name, **_counts_and_fate(strata, mask, horizon)}
        for name, mask in strata.masks.items()
    )
    table[f"{ratio_name(strata).capitalize()} (95% CI)"] = ratio_texts(strata.cohort, strata.ratios)
    table["p"] = ["", *(p_number(ratio.p) for ratio in strata.ratios)]
    if strata.cause_specific_ratios:
        cells = ratio_texts(strata.cohort, strata.cause_specific_ratios)
        table["Cause-specific hazard ratio (95% CI)"] = cells
    return table


def ratio_texts(cohort: Cohort, ratios: Sequence[Ratio]) -> list[str]:
    """A column of a table of groups, whose first is the reference."""
    return [REFERENCE, *(ratio_text(cohort, ratio) for ratio in ratios)]


def _counts_and_fate(strata: Strata, mask: Mask, by: float | None) -> dict[str, object]:
    everyone, style = strata.cohort.outcome, ""
    if everyone.timed:
        by, style = by or min(everyone.usual_horizon, usual_horizon(strata)), _time_style(strata)
    group = everyone.take(mask)
    counts = {f"{noun.capitalize()}s": count for noun, count in group.counts().items()}
    heading, cell = group.fate(strata.cohort.time_unit, by or 0.0, style)
    return {"Patients": len(group), **counts, heading: cell}


def patient_table(strata: Strata) -> pd.DataFrame:
    score, rows = strata.score, strata.included
    table = pd.DataFrame({"patient_id": strata.cohort.ids, **strata.cohort.outcome.columns()})
    table["percentile" if score.is_percentile else "risk"] = score.values
    return table[rows].assign(group=np.array(strata.names, dtype=object)[strata.group[rows]])


def usual_horizon(strata: Strata) -> float:
    """The groups' common follow-up, rounded down to two digits."""
    end = strata.common_follow_up
    decimals = 1 - math.floor(math.log10(end)) if end > 0 else 0
    return min(round(math.floor(end * 10.0**decimals) / 10.0**decimals, decimals), end)


def restricted_mean_table(strata: Strata, horizon: float) -> pd.DataFrame:
    style, until = _time_style(strata), f"{horizon:g} {strata.cohort.time_unit or 'time units'}"
    what = strata.cohort.outcome.terms.restricted_mean
    return pd.DataFrame(
        {
            "Group": name,
            "Patients": curve.n_patients,
            f"Mean {what} in the first {until} (95% CI)": interval_text(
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
    """Empty for a response."""
    if not strata.cohort.outcome.timed:
        return ""
    p, ratio = strata.proportional_hazards_p, ratio_name(strata)
    if math.isnan(p):
        return f"The groups have too few events to check whether the {ratio} holds over time."
    if p < LEVEL:
        return (
            f"The {ratio} changes over time (proportional-hazards check, {p_text(p)}), so it "
            "is only an average. The restricted mean does not depend on that."
        )
    return (
        f"There is no clear sign that the {ratio} changes over time (proportional-hazards "
        f"check, {p_text(p)})."
    )


def describe_adjusted(strata: Strata, ratios: Sequence[Ratio]) -> str:
    ratio = ratios[strata.compared - 1]
    if math.isnan(ratio.p):
        return f"After adjustment, the difference {cannot_be_tested(ratio)}."
    return (
        f"After adjustment, the {_ratio_of(strata)} is "
        f"{ratio_text(strata.cohort, ratio, '95% CI ')}, {p_text(ratio.p)}, among "
        f"{ratio.n_patients:,} patients."
    )


def method_text(strata: Strata) -> str:
    score, terms = strata.score, strata.cohort.outcome.terms
    scale = "percentile" if score.is_percentile else "risk"
    risk = f"percentile of {terms.risk}" if score.is_percentile else f"risk, a {terms.risk},"
    cuts = " and ".join(f"{cut:.4g}" for cut in strata.cuts)
    as_before = ", as the training cohort was" if strata.as_in_training else ""
    sentences = [
        f"Each patient's {risk} comes from a model that never trained on them.",
        f"The groups are divided at a {scale} of {cuts}{as_before}.",
    ]
    if strata.search:
        sentences.append(
            "That cut-off gives the largest statistic among those that leave a fifth of the "
            "patients on either side, and is tested as a maximally selected rank statistic."
        )
    sentences += [terms.method, design_text(strata.cohort)]
    if score.cross_validated:
        sentences.append(
            "Since each patient's outcome helped to score the others, the variances of the tests, "
            "ratios and differences are doubled."
        )
    return " ".join(filter(None, sentences))


def _ratio_of(strata: Strata) -> str:
    return f"{ratio_name(strata)} for {contrast(strata)}"


def _time_style(strata: Strata) -> str:
    end = max(curve.times[-1] for curve in strata.curves.values())
    return ".0f" if end > 500 else ".1f" if end > 10 else ".2f"
