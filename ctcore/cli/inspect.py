"""Show how a cohort file is read: patients, outcome, features, and what was left out."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ctcore.cli.cohort_options import add_cohort_options, cohort_from
from ctcore.cli.output import print_json

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort, Exclusion

SHOWN = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_cohort_options(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(args: argparse.Namespace) -> None:
    cohort, rest = cohort_from(args)
    if args.json:
        print_json(_as_json(cohort, len(rest)))
    else:
        print("\n".join(_as_text(cohort, len(rest))))


def _as_json(cohort: "Cohort", n_rest: int) -> dict[str, Any]:
    time, event = cohort.survival.time, cohort.survival.event
    return {
        "patients": len(cohort),
        "events": int(event.sum()),
        "filtered_out": n_rest,
        "endpoint": cohort.endpoint,
        "time_unit": cohort.time_unit,
        "total_time": round(float(time.sum()), 6),
        "columns": asdict(cohort.roles),
        "features": [feature.name for feature in cohort.features],
        "kinds": {f.name: "gene" if f.gene else f.kind for f in cohort.features},
        "categories": _categories(cohort),
        "unused": [asdict(column) for column in cohort.unused],
        "excluded": [asdict(row) for row in cohort.excluded],
        "warnings": list(cohort.warnings),
    }


def _as_text(cohort: "Cohort", n_rest: int) -> list[str]:
    from ctcore.cohort.names import counted, listing

    roles = cohort.roles
    events = counted(cohort.outcome.n_events, "event")
    lines = [f"{cohort.name}: {counted(len(cohort), 'patient')}, {events}"]
    if cohort.selection:
        lines.append(f"Filters: {'; '.join(cohort.selection)} ({n_rest:,} others)")
    time = f"{roles.start} to " * bool(roles.start) + " or ".join(roles.time)
    lines += [
        f"Endpoint: {cohort.endpoint}",
        f"Id: {roles.id or 'none'}",
        f"Time: {time} ({cohort.time_unit or 'unit unknown; see --time-unit'})",
        f"Status: {roles.event or 'none'}{' (before filters)' * bool(n_rest)}",
        *(
            f"  {s.value}: {'event' if s.event else 'censored'} ({s.patients:,})"
            for s in roles.status
        ),
        f"Features: {len(cohort.features):,}",
    ]
    for kind in ("number", "category", "flag", "gene"):
        if names := [f.name for f in cohort.features if ("gene" if f.gene else f.kind) == kind]:
            lines.append(f"  {kind} ({len(names):,}): {listing(names, SHOWN)}")
    for name, counts in list(_categories(cohort).items())[:SHOWN]:
        lines.append(f"  {name}: {listing(f'{level} ({n:,})' for level, n in counts.items())}")
    return [
        *lines,
        *_by_reason("Not features (see --include)", cohort.unused),
        *_by_reason("Rows left out", cohort.excluded),
    ]


def _categories(cohort: "Cohort") -> dict[str, dict[str, int]]:
    names = (feature.name for feature in cohort.features if feature.kind == "category")
    return {name: cohort.table[name].value_counts().to_dict() for name in names}


def _by_reason(title: str, items: "tuple[Exclusion, ...]") -> list[str]:
    from ctcore.cohort.names import listing

    groups: dict[str, list[str]] = {}
    for item in items:
        groups.setdefault(item.reason, []).append(item.name)
    details = (f"  {reason} ({len(names):,}): {listing(names)}" for reason, names in groups.items())
    return [f"{title}: {len(items):,}", *details]
