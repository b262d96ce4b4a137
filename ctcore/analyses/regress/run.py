"""Which factors go with the outcome, each alone and allowing for the others?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc, chdtri

from ctcore.analyses.regress.options import Options
from ctcore.analyses.request import Inputs
from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError
from ctcore.evaluation.columns import feature_of, usual_adjusters
from ctcore.evaluation.regression.table import RatioTable
from ctcore.evaluation.regression.terms import Term, as_spline, term_of
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import read_cuts
from ctcore.intake.notes import about
from ctcore.intake.second_endpoint import second_endpoint
from ctcore.lexicon.names import counted, in_a_sentence, joined, listing
from ctcore.markers.division import divide
from ctcore.markers.inference import finite, interval_json
from ctcore.markers.timing import check_timing
from ctcore.markers.vocabulary import Vocabulary
from ctcore.notices import Notice, cautions, concerning
from ctcore.survival.arrays import Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.resampling import widening
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import p_text, patients_text

if TYPE_CHECKING:
    from ctcore.training.trained import Model

RISK, RISK_LABEL = "held-out risk", "The model's risk"
MOST_TERMS = 100
LIKELIHOOD_RATIO = "likelihood-ratio"


@dataclass(frozen=True)
class NestedTest:
    """Of what some terms add to the others. The `statistic` is a chi-squared."""

    statistic: float
    df: int
    p: float
    test: str


@dataclass(frozen=True, eq=False)
class Regressed:
    """`tested` are the positions of the added terms. `second` is the same for another endpoint."""

    cohort: Cohort
    table: RatioTable
    tested: Sequence[int] = ()
    risk: Score | None = None
    design_notices: Sequence[Notice] = ()
    second: "Regressed | None" = None

    @cached_property
    def added(self) -> NestedTest | None:
        """Wald's test stands in where there is no true likelihood: imputed, or Fine and Gray's."""
        if not self.tested:
            return None
        table, outcome = self.table, self.table.analysed
        tested = [column for term in self.tested for column in table.places[term]]
        rest = np.delete(table.x[table.complete], tested, axis=1)
        df = _rank(table.x[table.complete]) - _rank(rest)
        if table.is_imputed or outcome.has_competing_events:
            test = "pooled Wald" if table.is_imputed else "robust Wald"
            statistic = float(chdtri(df, max(table.fit.p(tested), 1e-300)))
        else:
            gain = table.complete_fit.log_likelihood - outcome.regress(rest).log_likelihood
            test, statistic = LIKELIHOOD_RATIO, max(2 * gain, 0.0)
        if self.risk and self.risk.cross_validated:
            test, statistic = f"corrected {test}", statistic / widening(True) ** 2
        return NestedTest(statistic, df, float(chdtrc(df, statistic)) if df else math.nan, test)

    def term_p(self, term: int) -> float:
        """The test of all of a term's columns together."""
        ratios, columns = self.table.adjusted(term), self.table.places[term]
        return ratios[0].p if len(columns) == 1 else self.table.fit.p(columns)

    def linearity_p(self, term: int) -> float:
        return self.table.fit.p(self.table.places[term][1:])

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        table, ratio = self.table, self.table.outcome.terms.ratio
        found = [*self.design_notices, *table.notices]
        checks = zip(table.labels, table.proportional_hazards, strict=False)
        if changing := [f"{label} ({p_text(p)})" for label, p in checks if p < LEVEL]:
            text = f"The {ratio} changes over time, and so is an average, for {listing(changing)}."
            found.append(Notice("ratio_changes", text))
        found += concerning(self.cohort.warnings, [term.column for term in table.terms])
        if second := self.second:
            found += [
                Notice(notice.code, f"{second.cohort.endpoint}: {notice.text}")
                for notice in cautions(second.notices)
                if notice not in found
            ]
        return tuple(dict.fromkeys(found))

    @property
    def clear(self) -> list[int]:
        """The terms outside any interaction that go with the outcome."""
        others = (p for p in range(len(self.table.terms)) if p not in self.table.interaction)
        return [place for place in others if self.term_p(place) < LEVEL]

    def describe(self) -> str:
        """The answer, in one sentence."""
        table, outcome = self.table, self.table.analysed
        clear = [in_a_sentence(table.labels[place]) for place in self.clear]
        among = (
            f"Among {patients_text(len(outcome), self.cohort.simulated)} with "
            f"{counted(outcome.n_events, outcome.terms.event)}"
        )
        after = " after adjustment" if len(table.terms) > 1 else ""
        endpoint = self.cohort.endpoint
        about = f"the event ({endpoint})" if " = " in endpoint else in_a_sentence(endpoint)
        if not clear:
            none = "no factor outside the interaction" if table.interaction else "no factor"
            return f"{among}, {none} is clearly associated with {about}{after}."
        return f"{among}, {about} is associated with {joined(clear)}{after}."

    def to_json(self) -> dict[str, Any]:
        table, outcome = self.table, self.table.analysed
        result: dict[str, Any] = {
            "verdict": self.describe(),
            "endpoint": self.cohort.endpoint,
            "ratio": outcome.terms.ratio,
            "patients": len(outcome),
            "events": outcome.n_events,
            "complete_cases": int(table.complete.sum()),
            "imputations": table.n_imputations if table.is_imputed else 0,
            "terms": terms_json(table),
            "tests": [self._tests_json(term) for term in range(len(table.labels))],
            "notices": list(self.notices),
        }
        if added := self.added:
            result["added"] = vars(added) | {"statistic": finite(added.statistic)}
            result["added"]["p"] = finite(added.p)
        if self.second:
            result["second_endpoint"] = self.second.to_json()
        return result

    def _tests_json(self, place: int) -> dict[str, Any]:
        table = self.table
        tests: dict[str, Any] = {"feature": _feature(table, place), "p": finite(self.term_p(place))}
        if table.proportional_hazards:
            tests["proportional_hazards_p"] = finite(table.proportional_hazards[place])
        if place < len(table.terms) and (knots := table.terms[place].knots):
            tests |= {"knots": list(knots), "linearity_p": finite(self.linearity_p(place))}
        return tests


def regress(
    cohort: Cohort, columns: Sequence[str] = (), *, model: "Model | None" = None, **options: Any
) -> Regressed:
    """The crude and adjusted ratios of several columns, from one regression.

    Parameters
    ----------
    cohort
        Patients with outcomes. For a response, the odds ratios are of responding.
    columns
        The factors. By default they are the established ones, as far as the events allow.
    model
        A trained model, to test what its held-out risk adds to the columns.
    **options
        Those of the command: `added`, `spline`, `interaction` and `at_baseline` are lists of
        columns, `per`, `reference` and `cutoffs` go by column, as in `per={"age": 5}`, `impute` is
        a number of imputations, and `second_endpoint` a name such as `PFS`.
    """
    return run(Options(columns=columns, **options), Inputs(cohort=cohort, model=model))


def run(options: Options, inputs: Inputs) -> Regressed:
    cohort, risk = inputs.cohort, None
    cohort.require_outcome()
    cohort, options = _with_alterations(cohort, options)
    named = Vocabulary(cohort).columns
    added, pair = named(options.added), named(options.interaction)
    if options.interaction and len(pair) != 2:
        raise InputError("An interaction is of two different columns.", options=["interaction"])
    base = named(options.columns) or usual_adjusters(cohort, n_terms=len(added), apart_from=added)
    columns = [name for name in (*base, *named(options.spline), *pair) if name not in added]
    if not (columns := list(dict.fromkeys(columns))):
        raise InputError("Name at least one factor besides any that are added.", options=["with"])
    columns += added
    roles = cohort.roles
    if outcomes := [name for name in columns if name in (roles.event, *roles.time)]:
        raise InputError(f"{listing(outcomes)} is the outcome itself, and so no factor.")
    notices = check_timing(cohort, named(options.at_baseline), compared=columns)
    terms = list(_terms(cohort, columns, options))
    tested = [columns.index(name) for name in added]
    interaction = [columns.index(name) for name in pair]
    if inputs.model is not None:
        from ctcore.analyses.risk_groups.run import score_of  # only a model needs torch

        risk = score_of(None, inputs)
        tested.append(len(terms))
        terms.append(_risk_term(risk))
        notices += risk.notices
    if set(tested) & set(interaction):
        tested.append(len(terms))

    def regressed(patients: Cohort) -> Regressed:
        rows = cohort.table.index.get_indexer(patients.table.index)
        kept: Mask = risk.known[rows] if risk else np.ones(len(rows), dtype=bool)
        chosen = [replace(term, values=term.values[rows[kept]]) for term in terms]
        outcome = patients.outcome.take(kept).as_reported()
        table = RatioTable(outcome, chosen, interaction, options.impute)
        _check_size(table)
        return Regressed(patients, table, tested, risk, notices)

    result = regressed(cohort)
    if options.second_endpoint:
        return replace(result, second=regressed(second_endpoint(cohort, options.second_endpoint)))
    return result


def _with_alterations(cohort: Cohort, options: Options) -> tuple[Cohort, Options]:
    """A gene's alterations, such as `KRAS:G12C`, become one column's levels, against wild type.

    As separate factors they would repeat each other. A patient with several counts in the first.
    """
    vocabulary, by_gene = Vocabulary(cohort), defaultdict[str, list[str]](list)
    lists = {
        option: [*map(vocabulary.name, getattr(options, option))]
        for option in ("columns", "added", "interaction")
    }
    for name in (names := dict.fromkeys(chain(*lists.values()))):
        if name not in cohort.table and name not in vocabulary.gene_sets:
            by_gene[name.partition(":")[0]].append(name)
    for gene, variants in by_gene.items():
        column = " and ".join(variants)
        if gene in names or 0 < len({*variants} & {*lists["added"]}) < len(variants):
            raise InputError(
                f"The groups of {listing(variants)} already cover everyone with {gene} altered. "
                f"Name only its variants, in one list, or only {gene}."
            )
        cells, said = np.full(len(cohort), np.nan, dtype=object), []
        for place, name in enumerate(reversed(variants)):
            division = divide(vocabulary, name)
            levels = np.array([*division.strata.names, np.nan], dtype=object)
            chosen = division.strata.group == 1 if place else slice(None)
            cells[chosen] = levels[division.strata.group][chosen]
            said += [about(n, [column]) for n in division.notices if n.code != "unknown"]
        cohort = replace(
            cohort,
            table=cohort.table.assign(**{column: cells}),
            features=(*cohort.features, Feature(column, "category", gene, gene=True)),
            warnings=(*cohort.warnings, *said),
        )
        lists = {key: [column if n in variants else n for n in each] for key, each in lists.items()}
        options = replace(
            options,
            reference={column: levels[0], **options.reference},
            columns=lists["columns"],
            added=lists["added"],
            interaction=lists["interaction"],
        )
    return cohort, options


def _terms(cohort: Cohort, columns: Sequence[str], options: Options) -> Iterator[Term]:
    def by_column(option: str) -> Mapping[str, str]:
        given = {cohort.column(name): str(text) for name, text in getattr(options, option).items()}
        if absent := [name for name in given if name not in columns]:
            raise InputError(f"{listing(absent)} is not among the factors.", options=[option])
        return given

    steps, references, cutoffs = map(by_column, ("per", "reference", "cutoffs"))
    splines, pair = map(Vocabulary(cohort).columns, (options.spline, options.interaction))
    for name in columns:
        feature = feature_of(cohort, name)
        if cohort.table[name].nunique() < 2:
            raise InputError(f"{feature.label} does not vary among these patients. Leave it out.")
        if name in cutoffs and feature.kind != "number":
            raise InputError(f"{feature.label} is not a number to divide.", options=["cutoffs"])
        step = _step(steps[name]) if name in steps else None
        cuts = read_cuts(cutoffs[name]) if name in cutoffs else ()
        term = term_of(cohort, name, step=step, reference=references.get(name), cuts=cuts)
        if name in steps and (term.levels or name in splines):
            raise InputError(f"{feature.label} has levels or a curve, so no step.", options=["per"])
        if name in splines and name in pair:
            raise InputError(
                f"{feature.label} can be a spline or in an interaction, but not both.",
                options=["spline", "interaction"],
            )
        yield as_spline(term, cohort.outcome.n_informative) if name in splines else term


def _step(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"A step is a number above 0, not {text!r}.", options=["per"])


def _risk_term(risk: Score) -> Term:
    values = risk.values[risk.known]
    if len(np.unique(values)) < 2:
        raise InputError("Among the patients whom it never saw, the model's risks do not differ.")
    wider = widening(risk.cross_validated)

    def corrected(ratio: Ratio) -> Ratio:
        p = float(chdtrc(1, chdtri(1, max(ratio.p, 1e-300)) / wider**2))
        return ratio.widened(wider, p)

    return Term(
        RISK, RISK_LABEL, risk.values, step=float(values.std()), per="per standard deviation",
        centre=float(values.mean()), corrected=corrected,
    )  # fmt: skip


def _check_size(table: RatioTable) -> None:
    outcome, n_columns = table.analysed, table.x.shape[1]
    if n_columns > MOST_TERMS:
        raise InputError(f"A regression has at most {MOST_TERMS} terms, not {n_columns:,}.")
    if outcome.n_informative <= n_columns:
        raise InputError(
            f"{outcome.informative_text()}, among the {len(outcome):,} patients who have every "
            f"factor, are too few for the {counted(n_columns, 'term')} of "
            f"{listing(table.labels, 20)}. Leave some out.",
            options=["with"],
        )


def _rank(x: np.ndarray) -> int:
    spread = x.std(axis=0)
    return int(np.linalg.matrix_rank((x - x.mean(axis=0)) / np.where(spread > 0, spread, 1.0)))


def terms_json(table: RatioTable, first: int = 0) -> list[dict[str, Any]]:
    """Each ratio of the terms from the `first` on. A number's `level` is None, beside its step."""
    found = []
    for row in table.rows:
        if row.term < first or not row.adjusted:
            continue
        entry: dict[str, Any] = {"feature": _feature(table, row.term), "level": row.name}
        for term in table.terms[row.term : row.term + 1]:
            if term.levels:
                entry["reference"] = term.levels[term.reference]
            elif not term.knots:
                entry |= {"level": None, "per": term.step}
        entry |= _ratio_json(row.adjusted) | {"patients": row.n_patients, "events": row.n_events}
        others = {key: getattr(row, key) for key in ("crude", "complete_cases", "cause_specific")}
        found.append(entry | {key: _ratio_json(ratio) for key, ratio in others.items() if ratio})
    return found


def _feature(table: RatioTable, term: int) -> str:
    parts = [term] if term < len(table.terms) else table.interaction
    return ":".join(table.terms[part].column for part in parts)


def _ratio_json(ratio: Ratio) -> dict[str, float | None]:
    return interval_json(ratio, "ratio") | {"p": finite(ratio.p)}
