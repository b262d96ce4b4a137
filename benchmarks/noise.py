"""How often the Risk groups page finds a difference where there is none.

python -m benchmarks.noise
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from ctcore.cohort.cohort import Cohort
from ctcore.cohort.simulate import simulate
from ctcore.evaluation.scores import Score, model_score
from ctcore.evaluation.strata import OPTIMAL, stratify
from ctcore.evaluation.strata_tables import LEVEL, is_weak
from ctcore.training.train import train

N_PATIENTS = 200


def random_score(cohort: Cohort, seed: int) -> Score:
    return Score("Random", np.random.default_rng([seed, 1]).random(len(cohort)), is_risk=True)


def held_out_risk(cohort: Cohort, seed: int) -> Score:
    return model_score(train(cohort, seed=seed), cohort)


def shares(scorer: Callable[[Cohort, int], Score], n_cohorts: int) -> pd.DataFrame:
    """The share of cohorts with p < 0.05, by cut-off and by which group fared worse."""
    rows = []
    for seed in range(n_cohorts):
        cohort = simulate(N_PATIENTS, seed=seed, effects={})
        score = scorer(cohort, seed)
        for cutoff in ("median", OPTIMAL):
            strata = stratify(cohort, score, cutoff)
            found, right = strata.log_rank_p < LEVEL, strata.ratio.value > 1
            rows.append(
                (
                    cutoff,
                    found and right,
                    found and not right,
                    found and right and not is_weak(strata),
                )
            )
    columns = ["cut-off", "right way", "wrong way", "said to differ"]
    return pd.DataFrame(rows, columns=columns).groupby("cut-off").mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100, help="random scores get ten times more")
    n_cohorts = parser.parse_args().cohorts
    for scorer, count in ((random_score, 10 * n_cohorts), (held_out_risk, n_cohorts)):
        print(f"{scorer.__name__}, {count} cohorts\n{shares(scorer, count)}\n", flush=True)


if __name__ == "__main__":
    main()
