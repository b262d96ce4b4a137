"""Find who benefits from a treatment, and learn the signature."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctcore.analyses.benefit.arms import as_trial
from ctcore.analyses.benefit.benefit import Benefit, obstacle
from ctcore.analyses.benefit.model import check_destination
from ctcore.analyses.benefit.options import Options
from ctcore.analyses.benefit.signature import Signature
from ctcore.analyses.benefit.trial import Trial
from ctcore.analyses.request import Inputs
from ctcore.cohort.cohort import Cohort
from ctcore.errors import InputError
from ctcore.explain.gene_sets import GeneSets
from ctcore.markers.division import divide
from ctcore.markers.timing import check_timing
from ctcore.markers.vocabulary import Vocabulary
from ctcore.notices import Notice
from ctcore.progress import OnProgress
from ctcore.training.settings import Settings


def run(options: Options, inputs: Inputs) -> Benefit:
    if inputs.transfers or (inputs.recipe and inputs.recipe.snapshot):
        raise InputError(
            "A benefit signature is learned from this cohort's two arms alone, and cannot start "
            "from another model.",
            options=["from", "pretrain_on_rest", "snapshot"],
        )
    if options.out:
        check_destination(options.out)
    how = inputs.training()
    benefit = find_benefit(
        inputs.cohort,
        **_asked(options),
        **{name: how[name] for name in ("settings", "seed", "device", "on_progress")},
    )
    if not options.out:
        return benefit
    if benefit.model is None:
        why = obstacle(benefit.trial) or "No signature is asked for."
        raise InputError(f"{why} So none can be saved.", options=["out"])
    benefit.model.save(options.out)
    saved = Notice("saved", "The signature was saved.", level="note", private=f"See {options.out}")
    return replace(benefit, run_notices=(*benefit.run_notices, saved))


def record(benefit: Benefit) -> dict[str, Any]:
    """The model is in the record, as its export: the Library's models are all models of risk."""
    kept: dict[str, Any] = {"verdict": benefit.describe(), "notices": benefit.notices}
    if benefit.signature and benefit.model:
        export = base64.b64encode(benefit.model.export()).decode()
        kept |= {"signature": benefit.signature.to_record(), "export": export}
    return kept


def restore(record: dict[str, Any], options: Options, inputs: Inputs) -> Benefit:
    benefit = find_benefit(inputs.cohort, **_asked(replace(options, signature=False)))
    learned = record.get("signature")
    return replace(benefit, signature=learned and Signature.from_record(benefit.trial, learned))


def _asked(options: Options) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if name != "out"}


def find_benefit(
    cohort: Cohort,
    arm: str,
    control: str | float,
    *,
    markers: Sequence[str] = (),
    randomised: bool = False,
    propensity: bool | Sequence[str] | None = None,
    at_baseline: Sequence[str] = (),
    gene_sets: GeneSets | str | Path | None = None,
    signature: bool = True,
    settings: Settings | None = None,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Benefit:
    """The effect of a treatment, and the patients in whom it differs.

    Parameters
    ----------
    cohort
        Patients with outcomes.
    arm, control
        The column that says which of two treatments each patient had, and the control's value.
    markers
        Rules that were chosen before the outcomes were seen, such as `tmb>=16`.
    randomised
        Whether the arms were. If not, and they differ by more than chance, patients are weighted.
    propensity
        True weights the patients in any case. A list also names the columns to go by.
    at_baseline
        Columns that were known when follow-up began, although they seem to come later.
    gene_sets
        More gene sets for a rule to name, or a GMT file of them.
    signature
        Whether to learn a signature, which is the slow part.
    settings, seed, device, on_progress
        As in `train`, for the signature.
    """
    trial = as_trial(cohort, arm, control, randomised=randomised, propensity=propensity)
    benefit = with_markers(trial, markers, at_baseline, gene_sets)
    if not signature or obstacle(trial):
        return benefit
    from ctcore.analyses.benefit.learning import SignatureEstimator  # only this needs torch

    vouched = replace(trial, notices=(*trial.notices, *benefit.run_notices))
    estimator = SignatureEstimator(vouched, settings or Settings(), device, on_progress)
    model = estimator.fit(trial.cohort, seed)
    return replace(benefit, signature=model.signature, model=model)


def with_markers(
    trial: Trial,
    rules: Sequence[str],
    at_baseline: Sequence[str],
    gene_sets: GeneSets | str | Path | None,
) -> Benefit:
    """All but the signature, once every column is known to come before the treatment."""
    vocabulary = Vocabulary(trial.cohort, gene_sets)
    rules = [rules] if isinstance(rules, str) else rules
    divisions = [divide(vocabulary, rule) for rule in rules]
    columns = [column for division in divisions for column in division.columns]
    if trial.arm in columns:
        raise InputError(f"{trial.arm} is the arm, so a marker cannot be made of it.")
    vouched = vocabulary.columns(at_baseline)
    if trial.randomised:
        vouched += (trial.arm,)
    notices = check_timing(
        trial.cohort, vouched, arm=trial.arm, compared=columns, covariates=trial.confounders or ()
    )
    return Benefit(trial, {division.rule: division for division in divisions}, tuple(notices))
