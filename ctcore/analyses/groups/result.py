"""The groups that a rule made, and how their outcomes compare."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ctcore.analyses.benefit.trial import Trial
from ctcore.analyses.groups.as_json import groups_json
from ctcore.analyses.groups.cautions import cancer_mix, group_cautions
from ctcore.cohort.cohort import Cohort
from ctcore.evaluation import strata_tables
from ctcore.evaluation.columns import covariate_matrix
from ctcore.evaluation.regression.table import RatioTable, table_of_groups
from ctcore.evaluation.regression.terms import product
from ctcore.evaluation.scores import Score
from ctcore.evaluation.strata import LEFT_OUT, Strata, SubgroupRatios
from ctcore.lexicon.names import listing
from ctcore.markers.division import Division, strata_of
from ctcore.markers.screen import Finding, screen
from ctcore.notices import Notice, concerning
from ctcore.survival.arrays import Mask
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.significance import LEVEL
from ctcore.survival.wording import (
    cannot_be_tested,
    interval_text,
    number_text,
    p_text,
    patients_text,
)


@dataclass(frozen=True, eq=False)
class Groups:
    """Ratios are against the first group. With columns to `adjust` for, `ratios` and `p` are so.

    `findings` are those of the screen, if it has been run already. A held-out `risk` orders the
    oncoprint. Two treatments are also a `trial`, whose weights then go into `ratios` and `p`.
    """

    division: Division
    adjust: tuple[str, ...] = ()
    asked_horizon: float | None = None
    subgroup_columns: tuple[str, ...] = ()
    with_screen: bool = False
    findings: list[Finding] | None = None
    risk: Score | None = None
    trial: Trial | None = None
    design_notices: Sequence[Notice] = ()

    @property
    def strata(self) -> Strata:
        return self.division.strata

    @property
    def cohort(self) -> Cohort:
        return self.strata.cohort

    @property
    def names(self) -> tuple[str, ...]:
        return self.strata.names

    @property
    def horizon(self) -> float:
        return self.asked_horizon or strata_tables.usual_horizon(self.strata)

    @cached_property
    def factors(self) -> RatioTable:
        """The groups, beside the columns that they are adjusted for."""
        return table_of_groups(self.strata, self.division.rule, self.adjust)

    @cached_property
    def ratios(self) -> list[Ratio]:
        if self.trial and self.weighted:
            return [self.trial.overall]
        return self.factors.adjusted(0) if self.adjust else self.strata.ratios

    @cached_property
    def against_others(self) -> Ratio | None:
        """One alteration against its gene's other ones, from those patients alone."""
        if not self.division.gene or len(self.names) < 3:
            return None
        group = np.select([self.strata.group == 2, self.strata.group == 1], [0, 1], LEFT_OUT)
        carriers = strata_of(self.cohort, self.division.rule, self.names[:0:-1], group)
        return carriers.adjusted_ratios(self.adjust)[0]

    @cached_property
    def p(self) -> float:
        """The outcome's own test of the groups, or after adjustment the regression's."""
        if not self.correction:
            return self.strata.log_rank_p
        if len(self.names) == 2:
            return self.ratios[0].p
        others = self.strata.group[:, None] == np.arange(1, len(self.names))
        return self._joint_p(others, others[:, :0])

    @cached_property
    def interaction_p(self) -> float:
        """For a rule of two parts: whether the ratios of one depend on the other."""
        if len(self.division.parts) != 2:
            return math.nan
        first, second = (
            part.group[:, None] == np.arange(1, len(part.names)) for part in self.division.parts
        )
        return self._joint_p(product(first, second), np.hstack([first, second]))

    @cached_property
    def subgroups(self) -> list[SubgroupRatios]:
        return [self.strata.subgroup_ratios(column) for column in self.subgroup_columns]

    @cached_property
    def screen(self) -> list[Finding]:
        return self.findings or screen(self.cohort, self.adjust)

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        """Those of the comparison, of its subgroups and of the screen."""
        screened = [feature.name for feature in self.cohort.features] if self.with_screen else []
        return (*self.main_notices, *self.further_notices([*self.subgroup_columns, *screened]))

    @cached_property
    def main_notices(self) -> tuple[Notice, ...]:
        """Those of the comparison itself."""
        columns = [*self.division.columns, *self.adjust]
        notices = [
            *self.design_notices,
            *cancer_mix(self.strata, columns),
            *self.division.notices,
            *strata_tables.cautions(self.strata),
            *group_cautions(self.strata, self.asked_horizon),
            *(self.factors.notices if self.adjust else strata_tables.firth_notices(self.ratios)),
        ]
        return tuple(dict.fromkeys([*notices, *concerning(self.cohort.warnings, columns)]))

    def further_notices(self, columns: Iterable[str]) -> list[Notice]:
        """What else must be said of a result that rests on these columns too."""
        read = concerning(self.cohort.warnings, columns)
        return [notice for notice in read if notice not in self.main_notices]

    @property
    def weighted(self) -> bool:
        return self.trial is not None and self.trial.weighted

    @property
    def correction(self) -> str:
        """The word for how `ratios` allow for other columns. Empty if they do not."""
        return "adjusted" if self.adjust else "weighted" if self.weighted else ""

    @property
    def test(self) -> str:
        name = self.cohort.outcome.terms.test
        if self.correction:
            firth = not self.weighted and any(ratio.firth for ratio in self.ratios)
            name = f"{self.correction} {'penalised likelihood ratio' if firth else 'Wald'}"
        return f"corrected {name}" if self.strata.search else name

    def describe(self) -> str:
        """The answer, in one sentence that claims no more than the test allows."""
        place = self.strata.compared
        ratio, terms = self.ratios[place - 1], self.cohort.outcome.terms
        estimate, after = interval_text(terms.shown(ratio), prefix="95% CI "), ""
        if self.adjust:
            after = f" after adjustment for {listing(map(self.cohort.label_of, self.adjust))}"
        elif self.weighted:
            after = " once they are weighted to be alike at the start"
            estimate += f", and {number_text(terms.shown(self.strata.ratio).value)} without weights"
        among = f"Among {patients_text(ratio.n_patients, self.cohort.simulated)}"
        if math.isnan(self.p):
            return f"{among}, whether the groups differ{after} {cannot_be_tested(ratio)}."
        differ = "differ" if self.p < LEVEL else "do not clearly differ"
        return (
            f"{among}, the groups {differ}{after} ({self.test} {p_text(self.p)}): the "
            f"{terms.shown_ratio} for “{self.names[place]}” against “{self.names[0]}” is "
            f"{estimate}."
        )

    def to_json(self) -> dict[str, Any]:
        """What `ctcore groups --json` prints. None stands for not estimable."""
        return groups_json(self)

    def _joint_p(self, tested: Mask, others: Mask) -> float:
        x = np.hstack([tested, others, covariate_matrix(self.cohort, self.adjust)])
        rows = self.strata.included & ~np.isnan(x).any(axis=1)
        return self.cohort.outcome.take(rows).regress(x[rows]).p(range(tested.shape[1]))
