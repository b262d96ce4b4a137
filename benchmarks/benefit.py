"""Who benefits, in simulated trials: python -m benchmarks.benefit [--only PART ...]

Every trial has a strongly prognostic gene, 31 other genes and five clinical features.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.kinds import KINDS, RATE
from benchmarks.outside import REPORTED
from benchmarks.tables import Row, print_tables
from ctcore import compare_groups, find_benefit, simulate, train
from ctcore.analyses.benefit.signature import Signature
from ctcore.analyses.benefit.trial import Trial
from ctcore.cohort.cohort import Cohort
from ctcore.cohort.simulate import FOLLOW_UP_MONTHS, TRUE_RISK
from ctcore.errors import Question
from ctcore.markers.timing import check_timing
from ctcore.outcomes import Survival
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.folds import stratified_folds
from ctcore.survival.regression.likelihood import fit_ridge

HELPED, EVEN = np.log(0.4), np.log(0.7)
# Either pair of genes, like the single one, marks 35% of the patients.
GENES = {"PROGNOSTIC": 0.3, "MARKER": 0.35, "A": 0.59, "B": 0.59, "C": 0.195, "D": 0.195}
EFFECTS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "One gene": lambda table: HELPED * table["MARKER"],
    "Both of two genes": lambda table: HELPED * table["A"] * table["B"],
    "Either of two genes": lambda table: HELPED * table[["C", "D"]].max(axis=1),
    "Even": lambda table: EVEN + 0 * table["MARKER"],
}
TRUE_EFFECT = "true_effect"
N_TREES, LEAF = 200, 15
REAL_STUDIES = ("AGAMENON", "HANCOCK", "METABRIC", "IPSS-M", "AMLSG", "POPLAR", "Liu", "IMvigor210")


def simulated_trial(
    effect: str, seed: int, n_patients: int = 1000, n_genes: int = 32, confounding: float = 0.0
) -> Cohort:
    """`confounding` is the log odds of the drug that the prognostic gene adds."""
    random = np.random.default_rng([seed, 21])
    idle = {f"G{i + 1}": random.uniform(0.1, 0.4) for i in range(n_genes - len(GENES))}
    effects = {"PROGNOSTIC": np.log(3), "age": 0.2}
    cohort = simulate(n_patients, seed=seed, genes=GENES | idle, effects=effects)
    table = cohort.table.assign(**{TRUE_EFFECT: EFFECTS[effect]})
    treated = random.logistic(size=n_patients) < confounding * (table["PROGNOSTIC"] - 0.3)
    table[TRUE_RISK] += table[TRUE_EFFECT] * treated
    table["arm"] = np.where(treated, "drug", "control").astype(object)
    death = random.exponential(1 / (RATE * np.exp(table[TRUE_RISK].to_numpy())))
    end = np.minimum(death, random.uniform(*FOLLOW_UP_MONTHS, n_patients))
    return replace(cohort, table=table).with_outcome(Survival(time=end, event=death == end))


def power() -> Iterator[Row]:
    """The same 20 trials for every method, each cross-fitted and given the same test."""
    yield "Who is helped", "Method", "Significant", "Correlation with the truth", "Marker first"
    for effect in list(EFFECTS)[:-1]:
        found: dict[str, list[tuple[bool, float]]] = {}
        n_first = 0
        for seed in range(20):
            cohort = simulated_trial(effect, seed)
            benefit = find_benefit(cohort, "arm", "control", randomised=True, seed=seed)
            assert benefit.signature is not None
            n_first += benefit.markers[0].feature == "MARKER"
            for method, signature in _signatures(benefit.signature, seed).items():
                truth = np.corrcoef(signature.scores, -cohort.table[TRUE_EFFECT])[0, 1]
                found.setdefault(method, []).append((signature.significant, truth))
        for method, results in found.items():
            significant, correlation = np.mean(results, axis=0)
            first = f"{n_first} of 20" if (effect, method) == ("One gene", "Signature") else ""
            yield effect, method, f"{20 * significant:.0f} of 20", f"{correlation:.2f}", first


def level() -> Iterator[Row]:
    """With an even effect, anything found is false."""
    yield "Trials", "Signature significant", "By the naive test", "Any marker supported"
    yield "1,000 patients", *_false_findings(simulated_trial("Even", 100 + i) for i in range(100))


def other_levels() -> Iterator[Row]:
    yield "Trials", "Signature significant", "By the naive test", "Any marker supported"
    seeds = range(200, 240)
    yield (
        "300 patients, 200 genes",
        *_false_findings(simulated_trial("Even", seed, 300, 200) for seed in seeds),
    )
    yield (
        "300 patients, not randomised, weighted",
        *_false_findings(
            (simulated_trial("Even", seed, 300, confounding=1.5) for seed in seeds), propensity=True
        ),
    )
    yield (
        "300 patients, the four other kinds of outcome in turn",
        *_false_findings(
            list(KINDS.values())[seed % 4](simulated_trial("Even", seed, 300), seed)
            for seed in seeds
        ),
    )


def false_alarms() -> Iterator[Row]:
    """Baseline columns that `groups` would ask about, in studies that chose none of its limits."""
    yield "Study", "Clinical columns", "Asked about"
    for name in REAL_STUDIES:
        cohort = REPORTED[name]()
        columns = [feature.name for feature in cohort.features if not feature.gene]
        yield name, str(len(columns)), ", ".join(_asked(cohort, compared=columns))


def late_treatments() -> Iterator[Row]:
    """A useless treatment that half of the patients would start in months 1 to 12, by any name."""
    yield "Patients", "Asked about as an arm", "As a marker", "Arms randomised at the start"
    for n_patients in (150, 300, 600):
        asked = []
        for seed in range(1000, 1100):
            cohort, random = simulate(n_patients, seed=seed), np.random.default_rng([seed, 22])
            late = (random.random(n_patients) < 0.5) & (
                random.uniform(1, 12, n_patients) < cohort.survival.time
            )
            cohort = replace(cohort, table=cohort.table.assign(x=1.0 * late))
            trial = simulated_trial("Even", seed, n_patients, 6)
            each = _asked(cohort, arm="x"), _asked(cohort, compared=["x"]), _asked(trial, arm="arm")
            asked.append([*map(bool, each)])
        yield str(n_patients), *(f"{count} of 100" for count in np.sum(asked, axis=0))


def _asked(cohort: Cohort, **columns: Any) -> tuple[str, ...]:
    try:
        check_timing(cohort, (), **columns)
    except Question as question:
        return question.choices
    return ()


def speed() -> Iterator[Row]:
    """On Linux, each in a process of its own, with imports done and the cohort loaded."""
    yield "Patients × genes", "Work", "CPU seconds", "Times training's", "Peak GB"
    for size in ((10_000, 32), (10_000, 400), (1000, 32)):
        training = None
        for work in ("train", "benefit", "groups"):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak = pool.apply(_timed, (work, *size))
            training = training or seconds
            figures = f"{seconds:.2f}", f"{seconds / training:.2f}", f"{peak / 1e9:.2f}"
            yield f"{size[0]:,} × {size[1]}", f"`{work}`", *figures


def _timed(work: str, n_patients: int, n_genes: int) -> tuple[float, int]:
    cohort, start = simulated_trial("One gene", 0, n_patients, n_genes), time.process_time()
    if work == "train":
        train(cohort, device="cpu")
    elif work == "benefit":
        find_benefit(cohort, "arm", "control", randomised=True, device="cpu").to_json()
    else:
        compare_groups(cohort, "C or D", adjust=["age", "sex", "cancer_type"]).to_json()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return time.process_time() - start, peak


def _false_findings(cohorts: Iterator[Cohort], propensity: bool = False) -> list[str]:
    found = []
    for cohort in cohorts:
        benefit = find_benefit(cohort, "arm", "control", randomised=True, propensity=propensity)
        assert benefit.signature is not None
        marker = any(finding.supported for finding in benefit.markers)
        found.append((benefit.signature.significant, benefit.signature.z > 1.645, marker))
    return [f"{count} of {len(found)}" for count in np.sum(found, axis=0)]


def _signatures(learned: Signature, seed: int) -> dict[str, Signature]:
    """The rivals have the same folds, and their test has the same prognosis."""
    trial, found = learned.trial, {"Signature": learned}
    names = [feature.name for feature in trial.cohort.features]
    x = pd.get_dummies(trial.cohort.table[names], drop_first=True).to_numpy(dtype=float)
    for method, learn in {"Cox with all interactions": _cox, "Forest": _forest}.items():
        scores = np.zeros(len(x))
        for repeat in range(2):
            folds = stratified_folds(np.zeros(len(x)), 5, [seed, 1, repeat])
            for unseen in folds == np.arange(5)[:, None]:
                scores[unseen] += learn(trial, x, unseen)
        found[method] = replace(learned, scores=scores)
    return found


def _cox(trial: Trial, x: Floats, unseen: Mask) -> Floats:
    """The arm times every feature, with the ridge penalty that the evidence favours."""
    x = (x - x[~unseen].mean(axis=0)) / x[~unseen].std(axis=0)
    arm, n = trial.treated[~unseen, None] - 0.5, x.shape[1]
    columns = np.hstack([x[~unseen] * arm, x[~unseen], arm])
    likelihood, fits = trial.cohort.outcome.take(~unseen).likelihood, []
    for strength in (10.0, 30.0, 100.0, 300.0, 1000.0):
        penalty = np.concatenate([np.full(n, strength), np.full(n, 100.0), [0.01]])
        fit = fit_ridge(columns, likelihood, penalty=penalty)
        volume = np.linalg.slogdet(fit.covariance)[1] + np.log(penalty).sum()
        evidence = fit.log_likelihood + (volume - penalty @ fit.coefficients**2) / 2
        fits.append((evidence, fit.coefficients[:n]))
    beta = max(fits, key=lambda fit: fit[0])[1]
    return -x[unseen] @ beta / (x[~unseen] @ beta).std()


def _forest(trial: Trial, x: Floats, unseen: Mask) -> Floats:
    """A causal forest in the manner of the R-learner: trees on the arm's share of each residual."""
    from sklearn.ensemble import RandomForestRegressor

    outcome, treated = trial.cohort.outcome.take(~unseen), trial.treated[~unseen]
    columns = np.column_stack([x[~unseen] / x[~unseen].std(axis=0), treated])
    penalty = np.append(np.full(x.shape[1], 100.0), 0.01)
    risk = columns @ fit_ridge(columns, outcome.likelihood, penalty=penalty).coefficients
    gain = (treated - treated.mean()) * (outcome.likelihood.expected_events(risk) - outcome.event)
    forest = RandomForestRegressor(
        N_TREES, min_samples_leaf=LEAF, max_features=1 / 3, max_samples=0.5, random_state=0
    ).fit(x[~unseen], gain)
    fitted = forest.predict(x[~unseen])
    return (forest.predict(x[unseen]) - fitted.mean()) / fitted.std()


if __name__ == "__main__":
    print_tables(__doc__, power, level, other_levels, false_alarms, late_treatments, speed)
