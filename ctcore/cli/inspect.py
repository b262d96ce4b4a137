"""Show how a cohort file is read: patients, outcome, features, and what was left out."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ctcore.cli.inputs import add_cohort_options, cohort_from
from ctcore.cli.output import notify, print_json

if TYPE_CHECKING:
    from ctcore.cohort.cohort import Cohort, Exclusion

SHOWN = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_cohort_options(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(args: argparse.Namespace) -> None:
    cohort, rest = cohort_from(args)
    notify(cohort.warnings)
    if args.json:
        print_json(_as_json(cohort, len(rest)))
    else:
        print("\n".join(_as_text(cohort, len(rest))))


def _as_json(cohort: "Cohort", n_rest: int) -> dict[str, Any]:
    from ctcore.cohort.meanings import factor_table
    from ctcore.cohort.summary import strata_table
    from ctcore.markers.variants import common_variants

    outcome = cohort.outcome
    return {
        "patients": len(cohort),
        "events": outcome.n_events,
        "outcome": outcome.kind,
        "responders": outcome.counts().get("responder"),
        "competing": outcome.counts().get("competing event"),
        "strata": strata_table(cohort).set_index("stratum").to_dict("index"),
        "landmark": cohort.roles.landmark,
        "filtered_out": n_rest,
        "endpoint": cohort.endpoint,
        "time_unit": cohort.time_unit,
        "total_time": outcome.total_time_at_risk,
        "columns": asdict(cohort.roles),
        "features": [feature.name for feature in cohort.features],
        "kinds": {f.name: "gene" if f.gene else f.kind for f in cohort.features},
        "categories": _categories(cohort),
        "variants": common_variants(cohort),
        "factors": factor_table(cohort).to_dict("records"),
        "unused": [asdict(column) for column in cohort.unused],
        "excluded": [asdict(row) for row in cohort.excluded],
        "warnings": list(cohort.warnings),
        "licence": cohort.licence,
    }


def _as_text(cohort: "Cohort", n_rest: int) -> list[str]:
    from ctcore.cohort.summary import counts_text
    from ctcore.lexicon.names import listing

    lines = [f"{cohort.name}: {counts_text(cohort)}"]
    if cohort.selection:
        lines.append(f"Filters: {'; '.join(cohort.selection)} ({n_rest:,} others)")
    lines += [*_outcome_lines(cohort, n_rest), f"Features: {len(cohort.features):,}"]
    for kind in ("number", "category", "flag", "gene"):
        if names := [f.name for f in cohort.features if ("gene" if f.gene else f.kind) == kind]:
            lines.append(f"  {kind} ({len(names):,}): {listing(names, SHOWN)}")
    for name, counts in list(_categories(cohort).items())[:SHOWN]:
        lines.append(f"  {name}: {listing(f'{level} ({n:,})' for level, n in counts.items())}")
    return [
        *lines,
        *_factor_lines(cohort),
        *_by_reason("Not features (see --include)", cohort.unused),
        *_by_reason("Rows left out", cohort.excluded),
        *([f"Licence: {cohort.licence}"] if cohort.licence else []),
    ]


def _outcome_lines(cohort: "Cohort", n_rest: int) -> list[str]:
    from ctcore.cohort.summary import status_text, strata_table

    roles, strata = cohort.roles, strata_table(cohort).head(SHOWN)
    time = (f"{roles.start} to " if roles.start else "") + " or ".join(roles.time)
    facts = {
        "Endpoint": cohort.endpoint,
        "Id": roles.id or "none",
        "Time": time and f"{time} ({cohort.time_unit or 'unit unknown; see --time-unit'})",
        "Entry": roles.entry,
        "Landmark": roles.landmark and f"{roles.landmark:g}",
        "Status" if time else "Response": (roles.event or "none")
        + (" (before filters)" if n_rest else ""),
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    lines += [f"  {s.value}: {status_text(cohort, s)} ({s.patients:,})" for s in roles.status]
    if roles.strata:
        lines.append(f"Strata: {roles.strata}, with patients and {cohort.outcome.terms.event}s")
        lines += [f"  {name}: {n:,}, {events:,}" for name, n, events in strata.to_numpy()]
    return lines


def _factor_lines(cohort: "Cohort") -> list[str]:
    from ctcore.cohort.meanings import factor_table

    found = factor_table(cohort)
    lines = [f"Prognostic factors (see --factor and --direction): {len(found):,}"]
    for column, factor, label, unit, direction, levels in found.to_numpy():
        known_as = f"{label} [{factor}]" if factor else label
        details = [f"{known_as}, in {unit}" if unit else known_as, direction, " < ".join(levels)]
        lines.append(f"  {column}: {'. '.join(filter(None, details))}")
    return lines


def _categories(cohort: "Cohort") -> dict[str, dict[str, int]]:
    names = (feature.name for feature in cohort.features if feature.kind == "category")
    return {name: cohort.table[name].value_counts().to_dict() for name in names}


def _by_reason(title: str, items: "tuple[Exclusion, ...]") -> list[str]:
    from ctcore.lexicon.names import listing

    groups: dict[str, list[str]] = {}
    for item in items:
        groups.setdefault(item.reason, []).append(item.name)
    details = (f"  {reason} ({len(names):,}): {listing(names)}" for reason, names in groups.items())
    return [f"{title}: {len(items):,}", *details]
