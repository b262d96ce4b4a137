"""The default model against tuned ridge Cox: python -m benchmarks.accuracy [--only PART ...]

`ctcore reproduce` measures the paper's protocol. No setting was developed on these seeds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cohorts import DEVELOPMENT, UNTOUCHED, deepsurv
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Plan, evaluate, explain_cohort, simulate, train
from ctcore.cohort.simulate import EFFECTS, INTERACTIONS, true_risk
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.evaluation.compare.transformer import Transformer
from ctcore.survival.wording import interval_text
from ctcore.training.settings import Settings

MODELS = {
    "transformer": "Transformer",
    "network_only": "Network alone",
    "linear_only": "Linear term alone",
    "cox": "Ridge Cox",
}
N_TESTED = 3000
THREE_PAIRS = {**INTERACTIONS, ("TP53", "KEAP1"): -1.0, ("age", "tmb"): 0.3}
# Training patients, cohorts, and the simulator's arguments.
SIMULATIONS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "One interaction": (2000, 10, {"effects": EFFECTS, "interactions": INTERACTIONS}),
    "Three interactions": (2000, 10, {"effects": EFFECTS, "interactions": THREE_PAIRS}),
    "Linear": (1000, 10, {"effects": EFFECTS}),
    "Small, one interaction": (150, 20, {"effects": EFFECTS, "interactions": INTERACTIONS}),
    "Small, linear": (150, 20, {"effects": EFFECTS}),
}
PLANTED = {"x17": 0.5, "x1200": -0.5, "x2500": 0.5, "x3800": -0.5, "x4999": 0.5}


def published() -> Iterator[Row]:
    yield "Cohort", "Tested patients", *MODELS.values(), "Transformer's range over 5 seeds"
    for name in ("metabric", "support"):
        cohort, tested = deepsurv(name)
        results = np.array([_duel(cohort, tested, seed) for seed in _seeds(5)])
        spread = f"{results[:, 0].min():.3f} to {results[:, 0].max():.3f}"
        yield name.upper(), f"{tested.sum():,}", *(f"{c:.3f}" for c in results.mean(axis=0)), spread


def simulated() -> Iterator[Row]:
    yield "Risk", "Patients", "Cohorts", "True risk", *MODELS.values(), "Lead over Cox"
    for name, (n_patients, n_cohorts, planted) in SIMULATIONS.items():
        tested, results = np.arange(n_patients + N_TESTED) >= n_patients, []
        for seed in _seeds(n_cohorts):
            cohort = simulate(len(tested), seed=seed, **planted)
            best = _c_index(cohort.take(tested), true_risk(cohort)[tested])
            results.append((best, *_duel(cohort, tested, seed)))
        gain = np.array([transformer - cox for _, transformer, *_, cox in results])
        means = (f"{mean:.3f}" for mean in np.mean(results, axis=0))
        error = gain.std(ddof=1) / np.sqrt(n_cohorts)
        yield name, f"{n_patients:,}", str(n_cohorts), *means, f"{gain.mean():+.3f} ± {error:.3f}"


def real() -> Iterator[Row]:
    yield "Cohort", "Patients", "Events", *MODELS.values(), "Lead over Cox (95% interval)"
    for name, load in (UNTOUCHED | DEVELOPMENT).items():
        result = evaluate(load(), plan=Plan(baselines=["cox"]), seed=FIRST_REPORTED_SEED)
        yield (
            f"{name} (development)" if name in DEVELOPMENT else name, f"{result.n_patients:,}",
            f"{result.n_events:,}", *(f"{result.models[key].c_index:.3f}" for key in MODELS),
            interval_text(result.models["cox"].difference, "+.3f"),
        )  # fmt: skip


def wide() -> Iterator[Row]:
    yield "Seed", "True risk", "Transformer", "Ridge Cox", "Planted in the top 5 by effect"
    tested = np.arange(1500) >= 500
    for seed in _seeds(10):
        cohort = simulate(
            len(tested), seed=seed, genes=0, clinical=False, n_numbers=5000, effects=PLANTED
        )
        training, test = cohort.take(~tested), cohort.take(tested)
        model = train(training, seed=seed)
        ranking = explain_cohort(model, training).ranking.set_index("feature")
        found = ranking["effect"].abs().nlargest(len(PLANTED)).index.isin(PLANTED).sum()
        cox = Tuned("cox").fit(training, seed)
        risks = true_risk(test), model.risk(model.values(test)), cox.risk(test)
        yield str(seed), *(f"{_c_index(test, risk):.3f}" for risk in risks), str(found)


def _seeds(count: int) -> range:
    return range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + count)


def _duel(cohort: Cohort, tested: NDArray[np.bool_], seed: int) -> list[float]:
    """The C-index of each of the MODELS, trained on the patients who are not tested."""
    training, test = cohort.take(~tested), cohort.take(tested)
    whole, cox = Transformer(Settings()).fit(training, seed), Tuned().fit(training, seed)
    fits = whole, whole.part("network"), whole.part("linear"), cox
    return [_c_index(test, fitted.risk(test)) for fitted in fits]


def _c_index(cohort: Cohort, risk: NDArray[np.float64]) -> float:
    return cohort.outcome.concordance(risk)


if __name__ == "__main__":
    print_tables(__doc__, published, simulated, real, wide)
