"""How a report's results were made, and how far they go."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import pandas as pd

from ctcore.analyses.blocks import Block, Points, Sentence, Table
from ctcore.analyses.compare import sentences
from ctcore.analyses.risk_groups.run import RiskGroups
from ctcore.analyses.train.present import pretraining_text
from ctcore.cohort.cohort import Cohort
from ctcore.cohort.summary import design_text
from ctcore.evaluation import strata_tables
from ctcore.evaluation.results import Evaluation
from ctcore.evaluation.validate.outside import recalibrations
from ctcore.intake.suggest.vocabulary import OS, endpoint_label
from ctcore.lexicon.names import counted, in_a_sentence
from ctcore.notices import Notice, cautions, concerning
from ctcore.render.document import filters_text
from ctcore.report.analysis import Analysis
from ctcore.report.labels import UNNAMED
from ctcore.training.summary import Summary
from ctcore.training.trained import Model

ALWAYS = (
    "Effects and networks are associations. They do not show what a treatment would change.",
    "Choosing features or settings after seeing held-out results makes those results optimistic.",
)
INTERNAL = Notice(
    "internal", "The model learned from this cohort. It may do worse in another hospital."
)
VALIDATED = "An existing model was applied to these patients as it stood, and judged on them."
PRIOR = (
    "Recognised prognostic factors had a normal prior on their coefficients. Its directions are "
    "those of the literature, and its sizes were set by a language model (model-labelled). Fits "
    "with and without the prior were averaged by their marginal likelihood, within each member's "
    "training patients. The network was pre-trained on patients simulated from the prior."
)
MISSING_VALUES = (
    "The transformer took a missing value as such, and the baselines used the training mean with "
    "an indicator. Unless imputation is stated, adjusted ratios are of complete cases."
)


def paragraphs(analysis: Analysis) -> list[Block]:
    evaluation, by_risk, cohort = analysis.evaluation, analysis.risk_groups, analysis.cohort
    texts = [patients_text(analysis), *_model_texts(analysis), *atlas_text(analysis.model, cohort)]
    texts += [borrowing_text(analysis), MISSING_VALUES, size_text(analysis)]
    if isinstance(evaluation, Evaluation):
        texts.append(f"{measures_text(evaluation)} {sentences.method_text(evaluation)}")
    if isinstance(by_risk, RiskGroups):
        texts.append(strata_tables.method_text(by_risk.strata))
    texts.append(_conventions(cohort))
    if command := analysis.options.command:
        texts.append("This command repeats the run, from the same model and file:")
    else:
        texts.append("It was written by ctcore.write_report, from Python.")
    return [*map(Sentence, texts), Sentence(command, "code")]


def in_short(analysis: Analysis, others: Sequence[str]) -> dict[str, list[str]]:
    """A paper's paragraphs by heading. `others` are the methods of the author's analyses."""
    evaluation, by_risk, model = analysis.evaluation, analysis.risk_groups, analysis.model
    statistics = []
    if isinstance(by_risk, RiskGroups):
        statistics.append(_risk_groups_text(by_risk))
    if isinstance(evaluation, Evaluation):
        how = (
            "allow for cross-validation, where a model was fitted to these patients"
            if evaluation.saved_model
            else f"are over {counted(evaluation.n_splits, 'split')}, in each of which every model "
            "was trained afresh, and allow for their overlap"
        )
        intervals = f"Intervals {how}. {evaluation.terms.convention}"
        statistics.append(f"{measures_text(evaluation)} {intervals}".strip())
    lent = "; ".join(study.name for study in model.sources if study.lent)
    atlas = f"It borrowed a score from an atlas of public studies ({lent}), with a fitted weight."
    return {
        "Patients and endpoint": [patients_text(analysis)],
        "The model": _model_texts(analysis, atlas if model.lender and not model.is_atlas else ""),
        "Statistical analysis": [
            *statistics,
            *others,
            f"{MISSING_VALUES} {_conventions(analysis.cohort)}",
        ],
    }


def always(analysis: Analysis) -> list[str]:
    """The limits of any such study. Nothing competes with death from any cause."""
    cohort = analysis.cohort
    of_outcome = "" if cohort.endpoint == endpoint_label(OS) else cohort.outcome.terms.limitation
    return [*ALWAYS, *filter(None, [of_outcome])]


def endpoint_text(cohort: Cohort) -> str:
    """Its one name, for the middle of a sentence."""
    return f"{'the ' if cohort.endpoint == UNNAMED else ''}{in_a_sentence(cohort.endpoint)}"


def patients_text(analysis: Analysis) -> str:
    """Who they are, their endpoint and the horizon."""
    cohort, terms = analysis.cohort, analysis.cohort.outcome.terms
    who = f" with {filters_text(cohort)}" if cohort.selection else ""
    study = f" in the study “{cohort.name}”" if cohort.study else ""
    texts = [
        f"The cohort comprised {len(cohort):,} patients{who}{study}.",
        f"The endpoint was {endpoint_text(cohort)}.",
        design_text(cohort),
    ]
    values: dict[str, list[str]] = {"event": [], "competing": []}
    for status in cohort.roles.status:
        if status.competing or status.event != bool(terms.opposite):
            values["competing" if status.competing else "event"].append(status.value)
    if terms.opposite and values["event"]:
        texts.append(f"A patient responded if their record said {' or '.join(values['event'])}.")
    elif values["competing"]:
        event, other = (" or ".join(each) for each in values.values())
        texts.append(f"A status of {event} was the event, and {other} a competing event.")
    if analysis.horizon:
        when = f"{analysis.horizon:g} {cohort.time_unit or ''}".strip()
        texts.append(f"Probabilities and restricted means are at a horizon of {when}.")
    return " ".join(filter(None, texts))


def _risk_groups_text(groups: RiskGroups) -> str:
    strata = groups.strata
    whose = " in the training cohort" if strata.as_in_training else ""
    texts = [
        f"Patients were divided at {groups.options.describe()}{whose}. Each patient's risk was "
        "from a model that never saw them.",
        strata.search is not None
        and "That cut-off best separated these patients' outcomes. The tests and intervals allow "
        "for the search, but the ratio is exaggerated.",
        strata.cohort.outcome.terms.method,
        groups.adjusted_for
        and groups.options.adjust is None
        and "The factors to adjust for were chosen without regard to the outcome.",
        strata.score.cross_validated
        and "Since each patient's outcome helped to score the others, the variances of these tests "
        "and ratios were doubled; such tests are called corrected.",
    ]
    return " ".join(str(text) for text in texts if text)


def _conventions(cohort: Cohort) -> str:
    follow_up = "Median follow-up was by reverse Kaplan-Meier (Schemper and Smith 1996). "
    tests = "Tests were two-sided. Reporting follows TRIPOD+AI (Collins et al. 2024)."
    return follow_up + tests if cohort.outcome.timed else tests


def _model_texts(analysis: Analysis, atlas: str = "") -> list[str]:
    model = analysis.model
    settings, summary, terms = model.settings, model.summary, model.summary.terms
    source = "this cohort"
    if not analysis.is_own_cohort:
        name = (
            "; ".join(study.name for study in model.sources) if model.is_atlas else summary.cohort
        )
        n_shown = counted(terms.n_shown(summary.n_patients, summary.n_events), terms.shown_event)
        other = "" if summary.endpoint == analysis.cohort.endpoint else f"; {summary.endpoint}"
        source = f"“{name}” ({summary.n_patients:,} patients, {n_shown}{other})"
    n_genes = sum(feature.gene for feature in model.known_features)
    genes = f", {n_genes:,} of them genes" if n_genes else ""
    if n_variants := int(model.schema.is_variant.sum()):
        genes += f" and {n_variants:,} those genes' frequent hotspots and classes of mutation"
    linear = f", with a ridge {terms.regression} term beside it" if settings.linear_term else ""
    text = (
        f"{'' if analysis.is_internal else VALIDATED} A Clinical Transformer (Kipkogei et al. "
        f"2021) was trained on {source}, with {counted(len(model.known_features), 'feature')}"
        f"{genes}, in ctcore {summary.versions['ctcore']}. It had "
        f"{counted(settings.n_layers, 'layer')} of self-attention with "
        f"{counted(settings.n_heads, 'head')} and a width of {settings.d_model}{linear}. "
        f"It was an ensemble of {len(model.members)} members, from "
        f"{counted(settings.n_repeats, 'round')} of {settings.n_folds}-fold cross-validation. "
        "Scaling and the choice of features used only each member's training patients, and a "
        "patient was scored only by members that never saw them. Its risk, for which higher is "
        f"worse, was calibrated on those held-out scores. {atlas} {_pretraining(summary)}"
    )
    return [" ".join(text.split()), PRIOR if summary.prior else ""]


def _pretraining(summary: Summary) -> str:
    transfer = summary.transfer
    if transfer and transfer.n_pretrained_on:
        return f"It was pre-trained on {transfer.n_pretrained_on:,} patients."
    if transfer and transfer.start and not transfer.trust:
        return f"It started from a model of “{transfer.start}”."
    return ""


def borrowing_text(analysis: Analysis) -> str:
    """What the model took from prior knowledge and earlier patients, and whether that helped."""
    summary, labels = analysis.model.summary, analysis.cohort.labels
    if prior := summary.prior:
        factors = tuple(labels.get(name, name) for name in prior.factors)
        summary = replace(summary, prior=replace(prior, factors=factors))
    return f"{summary.describe_prior()} {pretraining_text(summary)}".strip()


def atlas_text(model: Model, cohort: Cohort) -> list[str]:
    if model.lender is None:
        return []
    studies = "; ".join(
        f"{study.name}, {study.n_patients:,} patients" for study in model.sources if study.lent
    )
    borrowed = (
        " Its score entered each member's regression, with a weight that started from 1 and was "
        "fitted on that member's training patients."
    )
    return [
        f"The atlas learned from {studies}. It adds a transformer to a ridge Cox model whose "
        "effects have a shared part, a part for the cancer type and a part for immunotherapy. Both "
        "were stratified by study and cancer type. Patients with an MSK-IMPACT or TCGA id had "
        "folds fixed by that id, and were scored by the atlas's member that never saw their fold."
        f"{'' if model.is_atlas else borrowed} "
        f"{model.mapping(cohort).describe_assumptions(model.lender.schema)}"
    ]


def size_text(analysis: Analysis) -> str:
    if not analysis.is_internal:
        return f"Its size was judged as by Collins et al. 2016. {analysis.size.verdict}"
    return (
        "The size that is needed was taken from Riley et al. 2020, for a regression that explains "
        "15% of the most that can be. That counts an effect for each level of a category, and none "
        f"for a rare gene. {analysis.size.verdict}"
    )


def measures_text(evaluation: Evaluation) -> str:
    boosted = ""
    if "xgboost" in evaluation.models:
        boosted = " and gradient-boosted trees (Chen and Guestrin 2016)"
    calibration = "measured by its slope, observed over expected and a smooth curve"
    if evaluation.calibrated_here:
        calibration = f"shown by a {'cross-fitted' if evaluation.cross_fitted else 'smooth'} curve"
    return (
        f"The model was compared with ridge {evaluation.terms.regression} regression{boosted}. "
        f"Discrimination was measured by {evaluation.terms.cited_measures}. Calibration was "
        f"{calibration}, overall accuracy by the scaled Brier score (McLernon et al. 2023), and "
        "usefulness by net benefit (Vickers and Elkin 2006)."
    )


def limits(analysis: Analysis) -> list[Block]:
    model, cohort, evaluation = analysis.model, analysis.cohort, analysis.evaluation
    features, of_model = [feature.name for feature in cohort.features], model.notices(cohort)
    said = [*(evaluation.notices if isinstance(evaluation, Evaluation) else of_model)]
    said += analysis.risk_groups.notices if isinstance(analysis.risk_groups, RiskGroups) else ()
    said += cautions(concerning(cohort.warnings, features))
    # An evaluation says in its own words who was seen.
    said += [notice for notice in analysis.explanation.notices if notice not in of_model]
    if analysis.is_own_cohort:
        said += model.summary.notices
        said.append(INTERNAL)
    said += recalibrations(model)
    # One advises the user, and the other counts the features in another way.
    said = [notice for notice in said if notice.code not in ("sample_size", "features_unused")]
    said += [] if analysis.size.enough else [Notice("sample_size", analysis.size.verdict)]
    return [*said, Points(always(analysis))]


def record(model: Model, cohort: Cohort) -> list[Block]:
    summary, settings = model.summary, asdict(model.members.settings)
    facts = {
        "Cohort's hash": cohort.digest,
        "Training data's hash": summary.digest,
        "Licence of the data": cohort.licence,
        "Settings": ", ".join(f"{k}={v}" for k, v in settings.items() if v is not None),
        "Seed": str(summary.seed),
        "Trained with": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    table = pd.DataFrame([fact for fact in facts.items() if fact[1]], columns=["Item", "Value"])
    return [Table(table, "record", "What identifies the data and the model.")]
