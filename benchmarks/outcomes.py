"""How well each kind of outcome is predicted: python -m benchmarks.outcomes [--only PART ...]"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.kinds import true_incidence, with_competing, with_entry
from benchmarks.outside import clinical
from benchmarks.studies import STUDIES
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Plan, evaluate, read_cohort, simulate, train
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.outcomes import Response, Survival
from ctcore.survival.wording import interval_text
from ctcore.training.settings import NOTHING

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
    yield (
        "Cohort", "Patients", "Responders", "The default", "With no prior knowledge",
        "Tuned logistic", "The default's lead (95% interval)",
    )  # fmt: skip
    each = []
    for name, cohort in _with_responses():
        usual, alone = (
            evaluate(cohort, start=start, plan=Plan(baselines=["cox"]), seed=FIRST_REPORTED_SEED)
            for start in (None, NOTHING)
        )
        default, logistic = usual.models["transformer"], usual.models["cox"]
        each.append([default.c_index, alone.models["transformer"].c_index, logistic.c_index])
        yield (
            name, f"{len(cohort):,}", f"{len(cohort) - cohort.outcome.n_events:,}",
            *(f"{auc:.3f}" for auc in each[-1]), interval_text(logistic.difference, "+.3f"),
        )  # fmt: skip
    means = np.mean(each, axis=0)
    yield "Mean", "", "", *(f"{auc:.3f}" for auc in means), f"{means[0] - means[2]:+.3f}"


def _with_responses() -> Iterator[tuple[str, Cohort]]:
    for name, folder, column, where in (
        ("POPLAR", "poplar", "BCOR", ["BEP=Y"]),
        ("IMvigor210", "imvigor210", "binaryResponse", []),
        ("Liu", "liu_melanoma", "BR", []),
        ("Rizvi, durable benefit", "nsclc_pd1_msk_2018", "DURABLE_CLINICAL_BENEFIT", []),
    ):
        yield name, read_cohort(STUDIES / folder, response=column, where=where, all_sequenced=True)
    leukaemia = clinical("amlsg")
    never = Response(event=leukaemia.table["CR_date"].isna().to_numpy())
    yield "AMLSG, complete remission", replace(leukaemia, known_outcome=never)


if __name__ == "__main__":
    print_tables(__doc__, probabilities, response)
