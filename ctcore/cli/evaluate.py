"""Compare the transformer with tuned baselines on held-out patients, or validate a saved model."""

import argparse

from ctcore.cli.cohort_options import add_cohort_options
from ctcore.cli.model_options import inputs_from
from ctcore.cli.output import notify, print_json
from ctcore.cli.training_options import add_training_options, training_request
from ctcore.evaluation.plan import BASELINES, SPLITS, SWEEPS, Plan, read_sweep


def configure(parser: argparse.ArgumentParser) -> None:
    add_cohort_options(parser)
    add_training_options(parser)
    add = parser.add_argument_group("comparison").add_argument
    add("--model", metavar="MODEL", help="judge this saved model as it is, without training")
    add("--splits", type=int, default=SPLITS, metavar="N", help="80/20 splits (default 10)")
    add(
        "--baselines", nargs="+", action="extend", metavar="NAME",
        help="cox, xgboost or deepsurv (default: cox and xgboost; cox always runs)",
    )  # fmt: skip
    add("--marker", action="append", default=[], metavar="COLUMN", help="also judge this alone")
    add("--controls", action="store_true", help="also train on shuffled features and outcomes")
    add("--subgroup", action="append", default=[], metavar="COLUMN", help="C-index within these")
    add(
        "--sweep", nargs="*", action="extend", metavar="SETTING[=A,B]",
        help=f"vary {', '.join(SWEEPS)}, one at a time (default: all four)",
    )  # fmt: skip
    add("--horizon", type=float, metavar="TIME", help="for the AUC and calibration")
    add("--scheduler", metavar="ADDRESS", help="spread the splits over Dask workers")
    add("--json", action="store_true", help="print everything as JSON")


def run(args: argparse.Namespace) -> None:
    plan = Plan(
        splits=args.splits,
        baselines=",".join(args.baselines or BASELINES).lower().split(","),
        markers=args.marker,
        controls=args.controls,
        subgroups=args.subgroup,
        sweep={} if args.sweep is None else read_sweep(args.sweep or list(SWEEPS)),
        horizon=args.horizon,
    )
    request = training_request(args, "evaluate", plan)

    from ctcore.evaluation import tables

    evaluation = request.run(inputs_from(args, request)).value
    notify([*evaluation.notices, *[tables.SWEEP_CAUTION] * bool(evaluation.sweep)])
    if args.json:
        print_json(evaluation.to_json())
        return
    frames = (tables.performance_table, tables.subgroup_table, tables.sweep_table)
    shown = [frame.to_string(index=False) for make in frames if len(frame := make(evaluation))]
    parts = [
        evaluation.verdict,
        evaluation.transfer_verdict,
        *shown,
        tables.method_text(evaluation),
    ]
    print("\n\n".join(filter(None, parts)))
