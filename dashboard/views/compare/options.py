"""The Compare page's settings. They start as those of the last comparison that fits."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from ctcore.analyses.compare.options import Options
from ctcore.analyses.request import Request
from ctcore.cohort.cohort import Cohort
from ctcore.errors import Question
from ctcore.evaluation.columns import column_labels, established_factors
from ctcore.evaluation.compare.existing import BETTER, WORSE, existing_scores
from ctcore.evaluation.learners import LEARNERS
from ctcore.evaluation.plan import MAX_SPLITS, SWEEPS, read_sweep
from dashboard import state, ui


def ask(cohort: Cohort, request: Request, usual: Options, prefix: str) -> Request:
    """The request with its options. Each control starts as in `usual`."""
    plan = _rivals(cohort, usual, prefix)
    if request.recipe:
        plan = _checks(plan, usual, prefix)
        plan.variants(request.recipe.settings())  # refuse an impossible sweep now
    check(cohort, plan.base, plan.horizon)
    return replace(request, options=plan)


def ask_directions(cohort: Cohort, request: Request, usual: Options, prefix: str) -> Request:
    """The request with the direction of each existing score. The page stops if one is in doubt."""
    plan, stated, prompt = request.options, [], st.empty()
    for column in plan.scores:
        before = (way for way in (WORSE, BETTER) if f"{column}={way}" in usual.higher_is)
        if direction := st.segmented_control(
            f"A higher {ui.text(labelled_columns()[column])} is meant to be",
            [WORSE, BETTER],
            default=next(before, None),
            key=state.kept(f"{prefix}/higher/{column}"),
        ):
            stated.append(f"{column}={direction}")
    try:
        existing_scores(cohort, plan.scores, stated, plan.horizon)
    except Question as question:
        prompt.warning(ui.text(question.prompt))
        ui.stop()
    return replace(request, options=replace(plan, higher_is=stated))


def _rivals(cohort: Cohort, usual: Options, prefix: str) -> Options:
    left, right = st.columns(2)
    with left:
        others = st.multiselect(
            f"Baselines besides ridge {cohort.outcome.terms.regression}",
            [name for name in LEARNERS if name != "cox"],
            [name for name in usual.baselines if name != "cox"],
            format_func=lambda name: LEARNERS[name].name,
            key=state.kept(f"{prefix}/baselines"),
        )
        base, subgroups = ask_base(usual.base, prefix), ask_subgroups(usual.subgroups, prefix)
        points = st.checkbox(
            "Also make a simple points score",
            usual.points,
            help="A few factors to add up by hand. They are chosen afresh in each split.",
            key=state.kept(f"{prefix}/points"),
        )
    with right:
        markers = ask_columns("Single markers", usual.markers, "Such as TMB", prefix)
        hint = "Such as a nomogram's, judged as they stand"
        scores = ask_columns("Existing scores", usual.scores, hint, prefix)
        first, second = st.columns(2)
    key = state.kept(f"{prefix}/splits")
    splits = first.number_input("Splits", 1, MAX_SPLITS, usual.splits, 5, key=key)
    with second:
        horizon = ask_horizon(cohort, usual.horizon, prefix)
    return Options(
        splits=splits,
        baselines=("cox", *others),
        markers=markers,
        subgroups=subgroups,
        horizon=horizon,
        scores=scores,
        points=points,
        base=base,
    )


def ask_columns(question: str, usual: Sequence[str], hint: str, prefix: str) -> list[str]:
    labels = labelled_columns()
    return st.multiselect(
        question,
        labels,
        [name for name in usual if name in labels],
        format_func=labels.__getitem__,
        placeholder=hint,
        key=state.kept(f"{prefix}/{question}"),
    )


def ask_base(usual: Sequence[str], prefix: str) -> list[str]:
    return ask_columns("Established factors", usual, "What the model must add to", prefix)


def ask_subgroups(usual: Sequence[str], prefix: str) -> list[str]:
    return ask_columns("Subgroups by", usual, "The first few clinical features", prefix)


def ask_horizon(cohort: Cohort, usual: float | None, prefix: str) -> float | None:
    if not cohort.outcome.timed:
        return None
    return st.number_input(
        f"Horizon ({cohort.time_unit or 'time units'})",
        min_value=0.0,
        value=usual,
        step=1.0,
        format="%g",
        placeholder="Near the median",
        help="The time at which the AUC, the calibration and the net benefit are measured.",
        key=state.kept(f"{prefix}/horizon"),
    )


def check(cohort: Cohort, base: Sequence[str], horizon: float | None) -> None:
    """Refuse now what the job would."""
    established_factors(cohort, base)
    if horizon is not None:
        cohort.survival.check_horizon(horizon)


@state.cached
def labelled_columns() -> dict[str, str]:
    return column_labels(ui.need_cohort())


def _checks(plan: Options, usual: Options, prefix: str) -> Options:
    labels = labelled_columns()
    leave_out = st.selectbox(
        "Also leave out each value in turn of",
        labels,
        list(labels).index(usual.leave_out) if usual.leave_out in labels else None,
        format_func=labels.__getitem__,
        placeholder="Such as the centre",
        width=420,
        key=state.kept(f"{prefix}/leave out"),
    )
    controls = st.checkbox(
        "Controls: also train on shuffled features and shuffled outcomes",
        usual.controls,
        help="Both should score near 0.5.",
        key=state.kept(f"{prefix}/controls"),
    )
    words = st.multiselect(
        "Sweep",
        SWEEPS,
        list(usual.sweep),
        placeholder="Settings to vary, one at a time",
        help="Each value trains the transformer once more on every split.",
        key=state.kept(f"{prefix}/sweep"),
    )
    texts = []
    for word, column in zip(words, st.columns(len(SWEEPS)), strict=False):
        values = " ".join(f"{value:g}" for value in usual.sweep.get(word, SWEEPS[word][1]))
        key = state.kept(f"{prefix}/{word}")
        texts.append(f"{word}={column.text_input(word.capitalize(), values, key=key)}")
    sweep = read_sweep(texts) if texts else {}  # a command's bare --sweep means every setting
    return replace(plan, controls=controls, sweep=sweep, leave_out=leave_out)
