"""Crude and adjusted ratios of several terms, and what a reader of them must be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from ctcore.errors import InputError
from ctcore.evaluation.columns import EVENTS_PER_TERM, level_text
from ctcore.evaluation.regression.imputation import imputed
from ctcore.evaluation.regression.terms import Term, product, term_of
from ctcore.evaluation.strata import Strata
from ctcore.evaluation.strata_tables import REFERENCE
from ctcore.lexicon.names import counted, listing
from ctcore.notices import Level as NoticeLevel
from ctcore.notices import Notice
from ctcore.outcomes import Outcome
from ctcore.privacy import SMALLEST_CELL, is_small
from ctcore.survival.arrays import Floats, Mask
from ctcore.survival.regression.pooling import Pooled
from ctcore.survival.regression.ratios import CONFOUNDED, NO_RATIO, Ratio, Regression
from ctcore.survival.wording import interval_text, p_number

# How many times the other terms inflate a variance, for a caution and for no ratio at all.
COLLINEAR, REPEATED = 10, 100
# Losing no more than this share of the patients to missing values is routine.
FEW_LEFT_OUT = 0.05
# A ratio further from 1 than this, or an interval wider than its square, tells a reader nothing.
LARGEST_RATIO = 300
TOO_UNSURE = "too few patients or events decide it"
# The heading of each field of a `Level` that only some tables have.
OTHER_FITS = {
    "complete_cases": "Adjusted, complete cases",
    "cause_specific": "Adjusted, cause-specific",
}


@dataclass(frozen=True)
class Level:
    """One row. `term` is a position among the table's `labels`. A reference has no `adjusted`.

    The counts and the `crude` ratio are of all who have this factor. A product has no crude ratio.
    """

    term: int
    name: str
    n_patients: int
    n_events: int
    crude: Ratio | None = None
    adjusted: Ratio | None = None
    complete_cases: Ratio | None = None
    cause_specific: Ratio | None = None


@dataclass(frozen=True, eq=False)
class RatioTable:
    """`interaction` has the positions of two terms, whose product is then one more, and the last.

    Adjusted ratios are of the patients who have every term or, with `n_imputations`, of all.
    """

    outcome: Outcome
    terms: Sequence[Term]
    interaction: Sequence[int] = ()
    n_imputations: int = 0

    @property
    def labels(self) -> list[str]:
        labels = [term.label for term in self.terms]
        crossed = " × ".join(labels[part] for part in self.interaction)
        return [*labels, crossed] if crossed else labels

    @cached_property
    def places(self) -> list[range]:
        """Each term's columns of `x`."""
        widths = accumulate((part.shape[1] for part in self._parts()), initial=0)
        return [range(*ends) for ends in pairwise(widths)]

    @cached_property
    def x(self) -> Floats:
        return np.hstack(self._parts())

    @cached_property
    def complete(self) -> Mask:
        rows = np.all([term.known for term in self.terms], axis=0)
        if not rows.any():
            gaps = listing(term.label for term in self.terms if not term.known.all())
            raise InputError(f"No patient has a value in all of these columns: {gaps}. Remove one.")
        return rows

    @property
    def is_imputed(self) -> bool:
        return self.n_imputations > 0 and not self.complete.all()

    @property
    def analysed(self) -> Outcome:
        """The outcomes of the patients whom the adjusted ratios rest on."""
        return self.outcome if self.is_imputed else self.outcome.take(self.complete)

    @cached_property
    def complete_fit(self) -> Regression:
        return self.outcome.take(self.complete).regress(self.x[self.complete])

    @cached_property
    def fit(self) -> Regression | Pooled:
        return self._fitted(self.outcome) if self.is_imputed else self.complete_fit

    @cached_property
    def rows(self) -> list[Level]:
        """A level of a handful of patients stays in the regression, and has no row."""
        return [row for row in self._rows if not is_small(row.n_patients)]

    def adjusted(self, term: int) -> list[Ratio]:
        """Of each of its levels but the reference."""
        return [row.adjusted for row in self._rows if row.term == term and row.adjusted]

    @cached_property
    def proportional_hazards(self) -> list[float]:
        """Each term's p-value, among the complete cases. Empty for an outcome without times."""
        repeated = self._inflation > REPEATED
        terms = [() if repeated[columns].any() else columns for columns in self.places]
        return self.outcome.take(self.complete).proportional_hazards(self.x[self.complete], terms)

    def frame(self) -> pd.DataFrame:
        rows, event = [], self.outcome.terms.event.capitalize()
        for before, row in pairwise([None, *self.rows]):
            assert row is not None
            cells = {
                "Factor": "" if before and before.term == row.term else self.labels[row.term],
                "Level": level_text(self.labels[row.term], row.name),
                f"{event}s / patients": f"{row.n_events:,}/{row.n_patients:,}",
            }
            blank = "" if row.adjusted else REFERENCE
            for heading, ratio in {"Crude": row.crude, "Adjusted": row.adjusted}.items():
                cells[f"{heading} ratio"] = interval_text(ratio) if ratio else blank
                cells[f"{heading} p"] = p_number(ratio.p) if ratio and not ratio.obstacle else ""
            for field, heading in OTHER_FITS.items():
                if field in self._fits:
                    ratio = getattr(row, field)
                    cells[heading] = interval_text(ratio) if ratio else blank
            rows.append(cells)
        return pd.DataFrame(rows)

    @cached_property
    def notices(self) -> list[Notice]:
        analysed, n_columns = self.analysed, self.x.shape[1]
        found = []
        if n_lost := len(self.outcome) - len(analysed):
            gaps = [place for place, term in enumerate(self.terms) if not term.known.all()]
            text = (
                f"The adjusted figures leave out {counted(n_lost, 'patient')} without a value for "
            ) + ("one of these: {}." if len(gaps) > 1 else "{}.")
            few = n_lost <= FEW_LEFT_OUT * len(self.outcome)
            found += self._about("lack_covariates", text, gaps, "note" if few else "caution")
        if analysed.n_informative < EVENTS_PER_TERM * n_columns:
            text = (
                f"{analysed.informative_text()} are few for a model with "
                f"{counted(n_columns, 'term')}, from {{}}. With under {EVENTS_PER_TERM} for each "
                "term, ratios tend to be exaggerated."
            )
            found += self._about("many_terms", text, range(len(self.terms)))
        collinear = [
            place
            for place, columns in enumerate(self.places)
            if (self._inflation[columns] > COLLINEAR).any()
        ]
        text = "These say much the same, so their separate effects cannot be told: {}. Keep one."
        found += self._about("collinear", text, collinear)
        shown = [(row.term, r) for row in self.rows for r in (row.crude, row.adjusted) if r]
        text = (
            "The usual ratio would be zero or infinite, as when a level has no events, in: {}. A "
            "ratio marked Firth has Firth's correction, and only the limit nearer to 1 says much."
        )
        found += self._about("firth", text, [term for term, ratio in shown if ratio.firth])
        for obstacle in dict.fromkeys(ratio.obstacle for _, ratio in shown if ratio.obstacle):
            terms = [
                term
                for term, ratio in shown
                if ratio.obstacle == obstacle and not (obstacle == CONFOUNDED and term in collinear)
            ]
            text = f"A ratio is not estimable because {obstacle}, in: {{}}."
            found += self._about("not_estimable", text, terms)
        text = f"A level with under {SMALLEST_CELL} patients is fitted but not shown, in: {{}}."
        small = [row.term for row in self._rows if is_small(row.n_patients)]
        return found + self._about("small_levels", text, small, "note")

    def _about(
        self, code: str, text: str, terms: Sequence[int], level: NoticeLevel = "caution"
    ) -> list[Notice]:
        """The notice with these terms' labels in its text, or none without any."""
        labels = listing(dict.fromkeys(self.labels[term] for term in terms), 20)
        columns = [term.column for place, term in enumerate(self.terms) if place in terms]
        return [Notice(code, text.format(labels), level=level, columns=columns)] if terms else []

    def _parts(self, values: Sequence[Floats] | None = None) -> list[Floats]:
        values = values or [term.values for term in self.terms]
        parts = [term.design(each) for term, each in zip(self.terms, values, strict=True)]
        if self.interaction:
            parts.append(product(*(parts[part] for part in self.interaction)))
        return parts

    def _fitted(self, outcome: Outcome) -> Regression | Pooled:
        if not self.is_imputed:
            return outcome.take(self.complete).regress(self.x[self.complete])
        cohorts = imputed(self.outcome, self.terms, self.n_imputations, self.interaction)
        return Pooled([outcome.regress(np.hstack(self._parts(values))) for values in cohorts])

    @cached_property
    def _inflation(self) -> Floats:
        """For each column, how many times the other terms inflate its variance."""
        shown = [c[: len(term.names)] for c, term in zip(self.places, self.terms, strict=False)]
        columns = [column for places in shown for column in places]
        inflation, x = np.ones(self.x.shape[1]), self.x[self.complete][:, columns]
        spread = x.std(axis=0)
        x = (x - x.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
        together = x.T @ x / len(x) + 1e-9 * np.eye(len(columns))
        term = np.repeat(np.arange(len(shown)), [*map(len, shown)])
        apart = together * (term[:, None] == term)
        inflation[columns] = np.linalg.inv(together).diagonal() / np.linalg.inv(apart).diagonal()
        return inflation

    @cached_property
    def _fits(self) -> dict[str, Regression | Pooled]:
        """By the field of a `Level` that each fills."""
        fits = {"adjusted": self.fit}
        if self.is_imputed:
            fits["complete_cases"] = self.complete_fit
        if (censored := self.outcome.cause_specific()) is not None:
            fits["cause_specific"] = self._fitted(censored)
        return fits

    @cached_property
    def _rows(self) -> list[Level]:
        rows = []
        for place, name, who, column, crude in self._levels():
            row = Level(place, name, int(who.sum()), int(self.outcome.event[who].sum()), crude)
            for field, fit in self._fits.items():
                if column is not None:
                    ratio = self._shown(fit.ratio(column), place, self._inflation[column])
                    row = replace(row, **{field: ratio})  # type: ignore[arg-type]
            rows.append(row)
        return rows

    def _levels(self) -> Iterator[tuple[int, str, Mask, int | None, Ratio | None]]:
        """Each row's term, name, patients, column of `x` and crude ratio."""
        for place, (term, columns) in enumerate(zip(self.terms, self.places, strict=False)):
            if not columns:
                continue
            fit = self.outcome.take(term.known).regress(self.x[term.known][:, columns])
            crude = (self._shown(fit.ratio(column), place) for column in range(len(term.names)))
            upcoming = iter(columns)
            for level, name in enumerate(term.levels or term.names):
                who = term.values == level if term.levels else term.known
                if term.levels and level == term.reference:
                    yield place, name, who, None, None
                else:
                    yield place, name, who, next(upcoming), next(crude)
        if self.interaction:
            first, second = (self.terms[part] for part in self.interaction)
            names = [f"{a} × {b}" for a in first.names for b in second.names]
            within = [
                term.design() == 1 if term.levels else term.known[:, None]
                for term in (first, second)
            ]
            for name, who, column in zip(names, product(*within).T, self.places[-1], strict=True):
                yield len(self.terms), name, who, column, None

    def _shown(self, ratio: Ratio, term: int, inflation: float = 1.0) -> Ratio:
        """Corrected, and not estimable where its size would only mislead."""
        obstacle = CONFOUNDED if inflation > REPEATED else ratio.obstacle
        wide = not ratio.firth and not ratio.high < ratio.low * LARGEST_RATIO**2
        if not obstacle and (wide or not 1 / LARGEST_RATIO < ratio.value < LARGEST_RATIO):
            obstacle = TOO_UNSURE if wide or ratio.firth else "its step is far too large"
        if obstacle:
            p = ratio.p if ratio.firth and obstacle == TOO_UNSURE else NO_RATIO.p
            counts = {"n_patients": ratio.n_patients, "n_events": ratio.n_events}
            return replace(NO_RATIO, p=p, obstacle=obstacle, **counts)  # type: ignore[arg-type]
        return self.terms[term].corrected(ratio) if term < len(self.terms) else ratio


def table_of_groups(strata: Strata, label: str, columns: Sequence[str]) -> RatioTable:
    """The groups as the first term, and these columns, among the patients who have a group."""
    cohort, group = strata.cohort.take(strata.included), strata.group[strata.included]
    groups = Term(label, label, group.astype(float), strata.names, corrected=strata.corrected)
    others = (term_of(cohort, column) for column in dict.fromkeys(columns))
    return RatioTable(cohort.outcome, [groups, *others])
