"""How well each kind of outcome is predicted: python -m benchmarks.outcomes [--only PART ...]"""

from collections.abc import Iterator

import numpy as np

from benchmarks.kinds import true_incidence, with_competing, with_entry
from benchmarks.studies import STUDIES
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Plan, evaluate, read_cohort, simulate, train
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.outcomes import Survival
from ctcore.survival.wording import interval_text

SIZES, N_COHORTS, HORIZONS = (1500, 3000), 5, (12, 24)
# Of the patients drawn, about this share lives until entry.
ENTERING = 2 / 3


def probabilities() -> Iterator[Row]:
    """The mean distance of a patient's held-out probability of the event from the true one."""
    yield (
        "Outcome",
        "Patients",
        *(f"By {t} months{how}" for how in ("", ", ignored") for t in HORIZONS),
    )
    for name, redraw, share in (
        ("Competing events", with_competing, 1),
        ("Delayed entry", with_entry, ENTERING),
    ):
        for size in SIZES:
            errors = []
            for seed in range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + N_COHORTS):
                cohort = redraw(simulate(round(1.5 * size / share), seed=seed), seed)
                cohort = cohort.take(np.arange(size))
                naive = Survival(time=cohort.survival.time, event=cohort.outcome.event)
                errors.append([
                    _errors(version, seed, competing=redraw is with_competing)
                    for version in (cohort, cohort.with_outcome(naive))
                ])  # fmt: skip
            yield name, f"{size:,}", *(f"{error:.3f}" for error in np.mean(errors, axis=0).flat)


def _errors(cohort: Cohort, seed: int, competing: bool) -> list[float]:
    model = train(cohort, seed=seed)
    return [
        (model.predict(cohort, horizon=t)[f"event_by_{t}"] - true_incidence(cohort, t, competing))
        .abs()
        .mean()
        for t in HORIZONS
    ]


def response() -> Iterator[Row]:
    """Held-out AUC on `evaluate`'s ten splits."""
    yield "Cohort", "Patients", "Responders", "The default", "Tuned logistic", "Lead (95% interval)"
    each = []
    for name, folder, column, where in (
        ("POPLAR", "poplar", "BCOR", ["BEP=Y"]),
        ("IMvigor210", "imvigor210", "binaryResponse", []),
        ("Liu", "liu_melanoma", "BR", []),
    ):
        cohort = read_cohort(STUDIES / folder, response=column, where=where, all_sequenced=True)
        models = evaluate(cohort, plan=Plan(baselines=["cox"]), seed=FIRST_REPORTED_SEED).models
        each.append([models["transformer"].c_index, models["cox"].c_index])
        yield (
            name, str(len(cohort)), str(len(cohort) - cohort.outcome.n_events),
            *(f"{auc:.3f}" for auc in each[-1]), interval_text(models["cox"].difference, "+.3f"),
        )  # fmt: skip
    transformer, ridge = np.mean(each, axis=0)
    yield "Mean", "", "", f"{transformer:.3f}", f"{ridge:.3f}", f"{transformer - ridge:+.3f}"


if __name__ == "__main__":
    print_tables(__doc__, probabilities, response)
