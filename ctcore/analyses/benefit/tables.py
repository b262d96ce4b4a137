"""Treatment benefit in words and tables."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ctcore.analyses.benefit.balance import SMALL_DIFFERENCE, unbalanced
from ctcore.analyses.benefit.benefit import POWER, Benefit
from ctcore.analyses.benefit.signature import Signature
from ctcore.analyses.benefit.trial import WEIGHTS_METHOD, Trial
from ctcore.evaluation.strata_tables import group_table, ratio_text
from ctcore.lexicon.names import counted, listing
from ctcore.markers.division import strata_of
from ctcore.markers.screen import MOST_INTERACTIONS_FITTED, Finding
from ctcore.markers.tables import SCREEN_METHOD, estimates_text, ratio_heading, test_cells
from ctcore.privacy import SMALLEST_CELL
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_text

SIGNATURE_METHOD = (
    "The signature is cross-fitted: each patient is scored only by members that saw neither their "
    "arm nor their outcome. A member removes prognosis and the overall effect with a ridge model, "
    "keeps the few features that go with what is left, and trains the transformer on who did "
    "better with the treatment than expected. The one test is of arm × score, in a model that also "
    "holds the arm, the score and held-out prognosis. Its variance is doubled, since the folds "
    "share training patients. Only if it passes are those who score above the average patient "
    "predicted to benefit, and the two groups' intervals are widened to match."
)


def arm_table(trial: Trial) -> pd.DataFrame:
    """How each arm fared, without any weights."""
    arms = strata_of(trial.cohort, trial.arm, (trial.control, trial.treatment), trial.treated)
    heading = "Arm, unweighted" if trial.weighted else "Arm"
    return group_table(arms).rename(columns={"Group": heading})


def shown_effects(benefit: Benefit, finding: Finding) -> dict[str, Ratio]:
    """In those of a marker's groups that are more than a handful of patients."""
    effects = benefit.effects(finding.feature).items()
    return {name: ratio for name, ratio in effects if ratio.n_patients >= SMALLEST_CELL}


def effects_table(trial: Trial, effects: Mapping[str, Ratio]) -> pd.DataFrame:
    terms = trial.cohort.outcome.terms
    return pd.DataFrame(
        {
            "Group": name,
            "Patients": ratio.n_patients,
            f"{terms.shown_event.capitalize()}s": terms.n_shown(ratio.n_patients, ratio.n_events),
            f"{ratio_heading(trial.cohort)} (95% CI)": ratio_text(trial.cohort, ratio),
        }
        for name, ratio in effects.items()
    )


def favouring(trial: Trial) -> str:
    """Where a ratio, as it is shown, is in the treatment's favour."""
    return "above 1" if trial.cohort.outcome.terms.opposite else "below 1"


def ordered_markers(benefit: Benefit) -> list[Finding]:
    """Those named in advance, and then the others from the strongest."""
    return sorted(benefit.markers, key=lambda finding: finding.feature not in benefit.named)


def marker_table(benefit: Benefit, findings: Sequence[Finding]) -> pd.DataFrame:
    """A number's `without` is its lower half. A category of many levels has no such columns."""
    heading, rows = ratio_heading(benefit.trial.cohort), []
    for place, finding in enumerate(findings):
        effects = shown_effects(benefit, finding) if place < MOST_INTERACTIONS_FITTED else {}
        name, without, with_it = finding.label, "", ""
        if len(effects) == 2:
            _, name = effects
            without, with_it = (ratio_text(benefit.trial.cohort, r) for r in effects.values())
        elif len(effects) > 2:
            name += f", {len(effects)} groups"
        if finding.feature in benefit.named:
            name += " (named in advance)"
        rows.append(
            {
                "Marker": name,
                "Patients": finding.n_patients,
                f"{heading} with it": with_it,
                "Without it": without,
                **test_cells(finding, "Interaction p"),
            }
        )
    return pd.DataFrame(rows)


def marker_text(benefit: Benefit, finding: Finding) -> str:
    how = "named in advance" if finding.feature in benefit.named else "one of the features screened"
    if math.isnan(finding.p):
        return (
            f"Whether the effect differs with {finding.label}, {how}, cannot be tested, because "
            "that needs patients of both arms to be compared on either side of it."
        )
    verdict = "differs" if finding.supported else "does not clearly differ"
    return f"The effect {verdict} with {finding.label}, {how} ({test_text(benefit, finding)})."


def test_text(benefit: Benefit, finding: Finding) -> str:
    """A p-value that is one of many never stands without its q."""
    text = f"interaction {p_text(finding.p)}"
    return text if list(benefit.named) == [finding.feature] else f"{text}, {finding.q_text}"


def screen_text(benefit: Benefit) -> str:
    """What testing the features that were not named in advance found."""
    tested = [finding for finding in benefit.markers if not math.isnan(finding.p)]
    screened = [finding for finding in tested if finding.feature not in benefit.named]
    if not screened:
        return "No feature varies in enough patients of both arms to be screened."
    found = [finding.label for finding in screened if finding.supported]
    verdict = f"differs with {listing(found)}" if found else "does not clearly differ with any"
    return (
        f"Of {counted(len(screened), 'feature')} common enough in both arms to test, the effect "
        f"{verdict}, at a false discovery rate of {LEVEL:.0%}."
    )


def power_text(benefit: Benefit) -> str:
    """What could have been found. Empty if something was."""
    n_tests = len(benefit.trial.interactions)
    if benefit.found or not math.isfinite(screened := benefit.detectable(n_tests)):
        return ""
    text = (
        "That does not show the effect to be even. For a marker in a third of the patients, this "
        f"cohort has {POWER:.0%} power only if the effect with it and without it differs "
        f"{benefit.detectable():,.1f}-fold"
    )
    if n_tests > 1:
        text += f", or {screened:,.1f}-fold if it was not named in advance"
    return f"{text}."


def rule_text(signature: Signature) -> str:
    if (rule := signature.rule) is None:
        return "No short rule picks out the patients who are predicted to benefit."
    return (
        f"The rule “{rule.text}” agrees with the signature for {rule.agreement:.0%} of the "
        f"{rule.n_patients:,} patients for whom it is known (kappa {rule.kappa:.2f}). It was "
        "chosen on these patients, so test it as a marker only in others."
    )


def score_table(signature: Signature) -> pd.DataFrame:
    trial = signature.trial
    scores = pd.DataFrame(
        {
            "patient_id": trial.cohort.ids,
            "arm": np.where(trial.treated, trial.treatment, trial.control),
            "benefit": signature.scores,
        }
    )
    if signature.significant:
        scores["predicted_to_benefit"] = signature.scores > 0
    return scores


def balance_text(trial: Trial) -> str:
    if not trial.balance:
        return "No baseline feature varies in enough patients to compare the arms by."
    verdict = "The arms differ no more than randomised ones would, in what was recorded."
    if unlike := unbalanced(trial.balance):
        verdict = f"The arms differ by more than chance in {listing(gap.label for gap in unlike)}."
    if not trial.weighted:
        return verdict
    return (
        f"{verdict} Once weighted, the patients are worth {trial.effective_share:.0%} of their "
        f"number. A standardised difference under {SMALL_DIFFERENCE} is small."
    )


def balance_table(trial: Trial) -> pd.DataFrame:
    """Shares of the patients who have a value, or means."""
    return pd.DataFrame(
        {
            "Feature": gap.label if gap.share else f"{gap.label}, mean",
            f"Control: {trial.control}": format(gap.control, ".0%" if gap.share else ".4g"),
            f"Treatment: {trial.treatment}": format(gap.treated, ".0%" if gap.share else ".4g"),
            "Standardised difference": f"{gap.plain:+.2f}",
            **({"With weights": f"{gap.weighted:+.2f}"} if trial.weighted else {}),
        }
        for gap in trial.balance
    )


def method_text(benefit: Benefit) -> str:
    sentences = [estimates_text(benefit.trial.cohort)]
    if benefit.trial.weighted:
        sentences.append(WEIGHTS_METHOD)
    sentences += [
        f"A ratio {favouring(benefit.trial)} favours the treatment. A marker's test is of arm × "
        "marker, in a model of the arm, the marker and their product. One named in advance gets "
        "Wald's test.",
        SCREEN_METHOD,
        "A ratio marked Firth has his correction, as the usual one would be zero or infinite.",
    ]
    if benefit.signature:
        sentences.append(SIGNATURE_METHOD)
    return " ".join(sentences)
