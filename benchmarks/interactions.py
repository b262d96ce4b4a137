"""Is a planted interaction found, and is none reported where there is none?

    python -m benchmarks.interactions [--cohorts N] [--only KIND]

Each cohort has 2,000 simulated patients and 30 genes, and gets the default model. The exit status
is 1 if a target is missed.
"""

import argparse
import sys
from typing import Any

import numpy as np
import pandas as pd

from ctcore.cohort.simulate import simulate
from ctcore.explain.explainer import explain_cohort
from ctcore.explain.results import Explanation
from ctcore.training.train import train

N_PATIENTS = 2000
# G1 and G2 are the most frequent genes, and never do anything.
GENES = {f"G{i + 1}": share for i, share in enumerate([0.5, 0.4, *np.linspace(0.3, 0.08, 28)])}
PAIR = ("G7", "G12")
SIGNS = {"G4": 0.6, "G9": -0.6, "G15": 0.6}
KINDS: dict[str, dict[str, Any]] = {
    "planted": {"effects": SIGNS, "interactions": {PAIR: 1.0}},
    "noise": {"effects": {}},
    "correlated": {
        "effects": {"G3": 1.0, "G4": 1.0, "G5": -1.0, "G6": 1.2, "G7": 0.8, "G10": -0.8},
        "correlated": [("G3", "G4", 0.6), ("G4", "G5", 0.5), ("G6", "G7", 0.6), ("G6", "G8", 0.6)],
    },
}
FOUND_IN, FALSE_IN = 18 / 20, 3 / 20


def measure(explanation: Explanation) -> dict[str, float]:
    pairs, features = explanation.interactions, explanation.ranking.set_index("feature")
    planted = pairs["a"].isin(PAIR) & pairs["b"].isin(PAIR)
    effects = features["effect"].reindex(list(SIGNS)) * list(SIGNS.values())
    return {
        "what_if_rank": pairs["effect"].abs().rank(ascending=False)[planted].item(),
        "attention_rank": pairs["attention"].rank(ascending=False)[planted].item(),
        "effect": pairs["effect"][planted].item(),
        "signs": (effects > 0).all() and pairs["effect"][planted].item() > 0,
        "supported": pairs["supported"][planted].item(),
        "any_supported": pairs["supported"].any(),
        "any_by_cox": (pairs["q"] <= 0.05).any(),
        "idle_gene_leads_vis": features["vis"].idxmax() in ("G1", "G2"),
    }


def run(kind: str, n_cohorts: int) -> pd.DataFrame:
    rows = []
    for seed in range(n_cohorts):
        cohort = simulate(N_PATIENTS, seed=seed, genes=GENES, clinical=False, **KINDS[kind])
        rows.append(measure(explain_cohort(train(cohort, seed=seed), cohort)))
        print(f"{kind} {seed + 1}/{n_cohorts}: {rows[-1]}", file=sys.stderr)
    return pd.DataFrame(rows)


def report(kind: str, results: pd.DataFrame) -> bool:
    """Print one kind's figures, and say whether they meet the targets."""
    n, total = len(results), results.sum()
    print(f"{kind}, {n} cohorts")
    if kind != "planted":
        print(f"  any supported pair: {total['any_supported']:.0f}")
        print(f"  any pair by the Cox test, whatever the model's sign: {total['any_by_cox']:.0f}")
        return bool(total["any_supported"] <= FALSE_IN * n)
    for method in ("what_if", "attention"):
        ranks = results[f"{method}_rank"]
        print(f"  first by {method}: {(ranks == 1).sum()} (median rank {ranks.median():g})")
    print(f"  median what-if effect, of a true 1.0: {results['effect'].median():.2f}")
    print(f"  every planted sign right: {total['signs']:.0f}")
    print(f"  planted pair supported: {total['supported']:.0f}")
    print(f"  highest VIS on a gene that does nothing: {total['idle_gene_leads_vis']:.0f}")
    return bool((results["what_if_rank"] == 1).sum() >= FOUND_IN * n and total["signs"] == n)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=20, help="of each kind (default: 20)")
    parser.add_argument("--only", choices=KINDS)
    args = parser.parse_args()
    met = [report(kind, run(kind, args.cohorts)) for kind in ([args.only] if args.only else KINDS)]
    print("Every target is met." if all(met) else "A target is missed.")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
