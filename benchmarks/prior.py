"""What prior knowledge gives a small cohort: python -m benchmarks.prior [--only PART ...]

A model trains on patients drawn at random and is judged, by Harrell's C, on the others. Each fit
is saved in `scratch/prior.csv` as it ends, so a run goes on where it stopped. Delete that file to
measure again.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.atlas import held_out_c, papers_lung
from benchmarks.outside import DEVELOPMENT, REPORTED
from benchmarks.tables import Row, print_tables
from ctcore import Cohort, Model, train
from ctcore.evaluation.compare.baselines import Tuned
from ctcore.evaluation.compare.protocol import FIRST_REPORTED_SEED
from ctcore.figures.style import ACCENT, NEUTRAL
from ctcore.training.checks import MIN_EVENTS
from ctcore.training.fit import preparing
from ctcore.training.prior import prior_for
from ctcore.training.recognition.registry import registry_of
from ctcore.training.use import ScoringOptions

CHECKOUT = Path(__file__).resolve().parents[1]
SAVED = CHECKOUT / "scratch" / "prior.csv"
PICTURE = CHECKOUT / "docs" / "pictures" / "learning-curve.svg"
# "All" is four fifths of a cohort, up to MOST_TRAINED. Other sizes must leave FEWEST_JUDGED.
ALL, MOST_TRAINED, MOST_JUDGED, FEWEST_JUDGED = 0, 800, 1000, 40
N_DRAWS = {25: 10, 50: 10, 100: 4, 200: 4, ALL: 5}
N_ABLATION_DRAWS = 2
LUNG = "The paper's lung"
# The steps of `preparing` that each start of the network goes without.
STARTS = {
    "Random": ("_simulated", "same_structure"),
    "The atlas's": ("_simulated",),
    "Simulated patients": ("same_structure",),
    "Both": (),
}
Scores = dict[str, float]
Fit = Callable[[Cohort, Cohort, int], Scores]


@cache
def _cohort(name: str) -> Cohort:
    return (DEVELOPMENT | REPORTED | {LUNG: lambda: papers_lung()[0]})[name]()


def _split(cohort: Cohort, size: int, draw: int) -> tuple[Cohort, Cohort]:
    """A draw with too few events to train on is drawn again. ALL deals five folds."""
    if size == ALL:
        order = np.random.default_rng(FIRST_REPORTED_SEED).permutation(len(cohort))
        judged = np.arange(len(cohort)) % N_DRAWS[ALL] == draw
        return cohort.take(order[~judged][:MOST_TRAINED]), cohort.take(order[judged])
    random = np.random.default_rng([FIRST_REPORTED_SEED, size, draw])
    while True:
        order = random.permutation(len(cohort))
        if cohort.outcome.take(order[:size]).n_informative >= MIN_EVENTS:
            return cohort.take(order[:size]), cohort.take(order[size:][:MOST_JUDGED])


def _measured(fit: Fit, variant: str, names: list[str], size: int, n_draws: int) -> pd.DataFrame:
    """Each cohort's mean scores, from the saved fits and any that are still to be made."""
    key = ["variant", "cohort", "size", "draw"]
    if not SAVED.exists():
        SAVED.parent.mkdir(exist_ok=True)
        SAVED.write_text(",".join([*key, "model", "c"]) + "\n", encoding="utf-8")
    done = set(pd.read_csv(SAVED)[key].itertuples(index=False, name=None))
    names = [name for name in names if len(_cohort(name)) >= size + FEWEST_JUDGED]
    for name in names:
        for draw in range(n_draws):
            if (variant, name, size, draw) not in done:
                scores = fit(*_split(_cohort(name), size, draw), FIRST_REPORTED_SEED + draw)
                rows = [(variant, name, size, draw, *score) for score in scores.items()]
                pd.DataFrame(rows).to_csv(SAVED, mode="a", header=False, index=False)
    saved = pd.read_csv(SAVED).query("variant == @variant and size == @size and draw < @n_draws")
    return saved.pivot_table("c", "cohort", "model").loc[names]


def _c(model: Model, judged: Cohort) -> float:
    """Every member scores outside patients, but only those that never saw one of the atlas's."""
    if any(map(registry_of, judged.ids)):
        return held_out_c(model, judged)
    return judged.outcome.concordance(model.risk(model.values(judged)))


def _with_parts(training: Cohort, judged: Cohort, seed: int) -> Scores:
    model = train(training, seed=seed)
    return {name: _c(part, judged) for name, part in {"blend": model, **model.parts()}.items()}


def _against_cox(training: Cohort, judged: Cohort, seed: int) -> Scores:
    cox = Tuned("cox").fit(training, seed).risk(judged)
    return _with_parts(training, judged, seed) | {"cox": judged.outcome.concordance(cox)}


def _default(size: int) -> pd.DataFrame:
    return _measured(_against_cox, "default", list(REPORTED), size, N_DRAWS[size])


def _lead(lead: pd.Series) -> str:
    return f"{lead.mean():+.3f} ± {lead.sem():.3f}"


def curve() -> Iterator[Row]:
    """The means over cohorts. It also draws the README's picture."""
    yield (
        "Training patients", "Cohorts", "The default", "Its linear term", "Its network",
        "Ridge Cox", "Lead over Cox", "Lowest lead",
    )  # fmt: skip
    for size in N_DRAWS:
        scores = _default(size)
        lead, means = scores["blend"] - scores["cox"], scores.mean()
        yield (
            str(size or "All"), str(len(scores)),
            *(f"{means[model]:.3f}" for model in ("blend", "linear", "network", "cox")),
            _lead(lead), f"{lead.min():+.3f} ({lead.idxmin()})",
        )  # fmt: skip
    sizes = [size for size in N_DRAWS if size != ALL]
    large = _default(sizes[-1]).index
    _draw(pd.DataFrame({size: _default(size).loc[large].mean() for size in sizes}).T, len(large))


def _draw(means: pd.DataFrame, n_cohorts: int) -> None:
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(means["blend"], color=ACCENT, marker="o", label="The Clinical Transformer")
    axes.plot(means["cox"], color=NEUTRAL, marker="^", label="Ridge Cox")
    axes.set(xlabel="Patients trained on", xticks=means.index)
    axes.set(ylabel=f"Held-out C-index, mean of {n_cohorts} cohorts")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


def cohorts() -> Iterator[Row]:
    """Each cohort's lead over ridge Cox."""
    sizes = (25, 50, 200, ALL)
    yield "Cohort", "Patients", "Factors", *(str(size or "All") for size in sizes)
    leads = [scores["blend"] - scores["cox"] for scores in map(_default, sizes)]
    for name in REPORTED:
        cohort = _cohort(name)
        n_factors = len(prior_for(cohort, ScoringOptions()).effects)
        cells = (f"{lead[name]:+.3f}" if name in lead else "" for lead in leads)
        yield name, f"{len(cohort):,}", str(n_factors), *cells


def _backwards(training: Cohort, judged: Cohort, seed: int) -> Scores:
    """With the two factors of the largest expected effects turned round, and with them unnamed."""
    effects = prior_for(training, ScoringOptions()).effects
    chosen = sorted(effects, key=lambda name: -abs(effects[name]))[:2]
    scores = {}
    for variant in ("backwards", "unnamed"):
        features = list(training.features)
        for index, feature in enumerate(features):
            if feature.name in chosen and (meaning := feature.meaning):
                early, advanced, blood = meaning.effect
                turned = replace(
                    meaning,
                    effect=(-early, -advanced, -blood),
                    immunotherapy=-meaning.immunotherapy,
                )
                features[index] = replace(
                    feature, meaning=turned if variant == "backwards" else None
                )
        scores[variant] = _c(train(replace(training, features=tuple(features)), seed=seed), judged)
    return scores


def backwards() -> Iterator[Row]:
    """What wrong knowledge costs, at 200 patients."""
    yield "Cohorts", "Two factors coded backwards", "The same, unnamed", "Difference", "Lowest"
    names = [
        name for name in REPORTED if len(prior_for(_cohort(name), ScoringOptions()).effects) >= 2
    ]
    scores = _measured(_backwards, "backwards", names, 200, N_ABLATION_DRAWS)
    cost = scores["backwards"] - scores["unnamed"]
    means = (f"{scores[name].mean():.3f}" for name in ("backwards", "unnamed"))
    yield str(len(scores)), *means, _lead(cost), f"{cost.min():+.3f} ({cost.idxmin()})"


def ablation() -> Iterator[Row]:
    """What each kind of pre-training gives the network, on the cohorts that chose the design."""
    yield "Cohorts", "Patients", "The network's start", "Network", "Linear term", "Blend"
    clinical = [name for name in DEVELOPMENT if prior_for(_cohort(name), ScoringOptions()).effects]
    groups = (("Clinical", clinical, N_ABLATION_DRAWS), (LUNG, [LUNG], 4 * N_ABLATION_DRAWS))
    for (title, names, n_draws), size, (start, skipped) in product(
        groups, (50, 200), STARTS.items()
    ):
        if title == LUNG or "same_structure" in skipped:
            with ExitStack() as stack:
                for name in skipped:
                    stack.enter_context(patch.object(preparing, name, return_value=None))
                means = _measured(_with_parts, f"start: {start}", names, size, n_draws).mean()
            parts = (f"{means[part]:.3f}" for part in ("network", "linear", "blend"))
            yield title, str(size), start, *parts


if __name__ == "__main__":
    print_tables(__doc__, curve, cohorts, backwards, ablation)
