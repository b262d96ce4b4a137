"""A paper's results and limitations, as its prose puts them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ctcore.analyses.blocks import Block, Chart, Sentence, Table
from ctcore.analyses.compare import present as present_compare
from ctcore.analyses.compare import sentences
from ctcore.analyses.risk_groups import present as present_risk_groups
from ctcore.analyses.risk_groups.run import RiskGroups
from ctcore.evaluation import strata_tables
from ctcore.evaluation.results import TRANSFORMER, Evaluation
from ctcore.lexicon.names import in_a_sentence, joined
from ctcore.notices import cautions
from ctcore.render.document import Document, Section
from ctcore.report import cohort as parts
from ctcore.report import methods, patients
from ctcore.report.analysis import Analysis
from ctcore.survival.concordance import CHANCE
from ctcore.survival.wording import interval_text, p_text

CI = "95% CI "
MOST_SENTENCES = 4
ADJUSTED = "crude and adjusted ratios"
# The limits that a paper puts in words of its own.
RETOLD = ("internal", "own_patients", "sample_size")
# The verbs with which an analysis states its result on a page, and their tense in a paper.
PAST = {
    "is": "was", "are": "were", "does not": "did not", "do not": "did not", "cannot": "could not",
    "groups differ": "groups differed", "differs": "differed", "improves": "improved",
    "depends": "depended", "changes over": "changed over", "changes nothing": "changed nothing",
    "holds in": "held in", "leave out": "left out", "picks": "picked", "gains": "gained",
    "clearly shows": "clearly showed", "patients gain": "patients gained",
}  # fmt: skip
PRESENT = re.compile(rf"“[^”]*”|(?<!whether the )\b({'|'.join(PAST)})\b")
SENTENCE_END = re.compile(r"(?<=[\w)]\.) (?=[A-Z])")
# A sentence that tells the user what to do.
ADVICE = re.compile(r"(If [^.]*, )?(say|add|check|keep|leave|name|give|choose) ", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Finding:
    """A paragraph. Each of its `claims` is a text, with the tables and figures that it cites.

    Its sections' `cautions` end it. A paper may have room for its `method` too.
    """

    heading: str
    claims: Sequence[tuple[str, Sequence[Block]]]
    cautions: Sequence[str] = ()
    method: str = ""

    @property
    def cited(self) -> list[Block]:
        return [block for _, blocks in self.claims for block in blocks]


def usual_findings(analysis: Analysis, report: Document, table_1: Table) -> list[Finding]:
    """Those of every paper."""
    sections = {section.title: section for section in report.sections}
    return [
        _patients(analysis, sections, table_1),
        _risk_groups(analysis, sections),
        _performance(analysis, sections),
        _features(analysis, sections[parts.FEATURES]),
    ]


def chosen_finding(section: Section) -> Finding:
    """Any analysis: what it says before its first figure or table, and the first of each kind."""
    texts: list[str] = []
    for block in section.blocks:
        if isinstance(block, Chart | Table):
            break
        texts += [block.text] if isinstance(block, Sentence) and block.role != "method" else []
    first: list[Block] = [*section.of_kind(Chart)[:1], *section.of_kind(Table)[:1]]
    how = [block.text for block in section.of_kind(Sentence) if block.role == "method"]
    texts = [*map(in_the_past, texts[:MOST_SENTENCES])]
    claims = [(text, () if place else first) for place, text in enumerate(texts)]
    return Finding(section.title, claims, _cautions(section), how[-1] if how else "")


def attention_finding(section: Section) -> Finding:
    """Both of its figures, each after its sentence."""
    *texts, how = (block.text for block in section.of_kind(Sentence))
    charts = [[chart] for chart in section.of_kind(Chart)]
    claims = [(text, charts[place] if charts[place:] else ()) for place, text in enumerate(texts)]
    return Finding(section.title, claims, _cautions(section), how)


def limitations(analysis: Analysis, report: Document) -> tuple[list[str], list[str]]:
    """Those that every such paper must state, and the run's other cautions."""
    texts = []
    if analysis.is_internal:
        texts.append(
            "The model was developed and judged in one cohort. Each patient was scored only by "
            "fits that left them out, but the model may do worse elsewhere."
        )
    if not (size := analysis.size).enough:
        texts.append(
            f"The cohort is smaller than the {size.n_needed:,} patients that the criteria of Riley "
            "et al. 2020 ask for, so the model's estimates are unstable."
            if analysis.is_internal
            else size.verdict
        )
    (limits,) = (section for section in report.sections if section.title == parts.LIMITS)
    others = [for_readers(n.text) for n in cautions(limits.notices) if n.code not in RETOLD]
    return [*texts, *methods.always(analysis)], others


def in_the_past(text: str) -> str:
    """As a paper reports a result. Names in quotes stay as they are."""
    return PRESENT.sub(lambda found: PAST.get(found[0], found[0]), text)


def for_readers(caution: str) -> str:
    """Without its advice to the user, which a paper's readers cannot take."""
    first, *others = SENTENCE_END.split(caution)
    return " ".join([first, *(text for text in others if not ADVICE.match(text))])


def _named(sections: Sequence[Section | None], *names: str) -> list[Block]:
    blocks = [block for section in filter(None, sections) for block in section.blocks]
    return [b for name in names for b in blocks if isinstance(b, Chart | Table) and b.name == name]


def _cautions(*sections: Section | None) -> list[str]:
    notices = (notice for section in filter(None, sections) for notice in section.notices)
    return [in_the_past(for_readers(notice.text)) for notice in cautions(notices)]


def _as_it_stands(section: Section) -> Finding:
    """A part that the cohort cannot support, and why."""
    claims = [(block.text, ()) for block in section.of_kind(Sentence)]
    return Finding(section.title, claims, _cautions(section))


def _patients(analysis: Analysis, sections: Mapping[str, Section], table_1: Table) -> Finding:
    leaving = patients.leaving_text(analysis)
    claims = [(leaving, _named([sections[parts.FLOW]], "patient flow"))] if leaving else []
    counts, *outcomes = patients.description(analysis)
    return Finding("Patients", [*claims, (counts, [table_1]), (" ".join(outcomes), ())])


def _risk_groups(analysis: Analysis, sections: Mapping[str, Section]) -> Finding:
    groups, homes = analysis.risk_groups, [sections[parts.RISK_GROUPS]]
    main = _named(homes, "risk groups")
    if not (isinstance(groups, RiskGroups) and main) or math.isnan(groups.strata.log_rank_p):
        return _as_it_stands(homes[0])
    strata, cohort = groups.strata, analysis.cohort
    names = analysis.options.named(strata.names)
    test = strata_tables.log_rank_text(strata)
    ratio = strata_tables.ratio_text(cohort, strata.ratio, CI).removesuffix(")")
    crude = (
        f"The {strata_tables.ratio_name(strata)} for the group “{names[strata.compared]}” against "
        f"“{names[0]}” was {ratio}; {test})."
    )
    claims: list[tuple[str, Sequence[Block]]] = [(crude, main)]
    adjusted = sections.get(present_risk_groups.ADJUSTED)
    if table := _named([adjusted], ADJUSTED):
        found = groups.factors.adjusted(0)[strata.compared - 1]
        factors = joined(map(in_a_sentence, groups.factors.labels[1:]))
        ratio = strata_tables.ratio_text(cohort, found, CI)
        ratio = ratio if math.isnan(found.p) else f"{ratio[:-1]}; {p_text(found.p)})"
        claims.append((f"After adjustment for {factors}, it was {ratio}.", table))
    claims += [(text, ()) for text in _cautions(adjusted)]
    if strata.proportional_hazards_p < strata_tables.LEVEL:
        claims.append((in_the_past(strata_tables.proportional_hazards_text(strata)), ()))
    if curve := _named(homes, "competing event"):
        claims.append(("The competing event's incidence was estimated in the same groups.", curve))
    return Finding(parts.RISK_GROUPS, claims, _cautions(*homes))


def _performance(analysis: Analysis, sections: Mapping[str, Section]) -> Finding:
    evaluation = analysis.evaluation
    if not isinstance(evaluation, Evaluation):
        return _as_it_stands(sections[parts.COMPARISON])
    titles = parts.COMPARISON, present_compare.CALIBRATION, present_compare.DECISIONS
    homes = [sections.get(title) for title in titles]
    first, *others = _discrimination(evaluation)
    claims: list[tuple[str, Sequence[Block]]] = [(first, _named(homes, "discrimination"))]
    claims += [(text, ()) for text in others if text]
    if curve := [block for block in _named(homes, "calibration") if isinstance(block, Chart)]:
        claims.append((_calibration(evaluation), curve))
    if curves := _named(homes, "decision curves"):
        claims.append(("Decision curves give the net benefit of acting on the model.", curves))
    return Finding("Performance", claims, _cautions(*homes))


def _discrimination(evaluation: Evaluation) -> Iterator[str]:
    """Against the baseline that the model leads least surely. A win is the verdict's to claim."""
    model, measure = evaluation.models[TRANSFORMER], evaluation.terms.measure
    how = "" if evaluation.saved_model else ", over splits in which it was trained afresh,"
    c_index = interval_text(model.harrell_c, ".3f", prefix=CI)
    yield f"The model's held-out {measure}{how} was {c_index}."
    rivals = [
        rival
        for rival in evaluation.models.values()
        if rival.role == "baseline" and not math.isnan(rival.difference.low)
    ]
    level = [rival for rival in rivals if rival.difference.low <= 0]
    if not model.low > CHANCE:
        yield "That is not clearly better than chance."
    if not level:
        yield evaluation.verdict if model.low > CHANCE else ""
    else:
        ahead = [rival for rival in level if rival.difference.high < 0]
        rival = max(ahead or level, key=lambda rival: rival.c_index)
        lead = interval_text(rival.difference, "+.3f", prefix=CI)
        yield (
            f"It {'was lower than' if ahead else 'did not clearly differ from'} that of "
            f"{rival.label}, which was {rival.c_index:.3f}: the difference was {lead}."
        )
    if linear := evaluation.models.get("linear_only"):
        change = interval_text(linear.difference, "+.3f", prefix=CI)
        yield f"Adding the network to the model's linear term changed the {measure} by {change}."
    yield evaluation.transfer_verdict
    yield sentences.added_value(evaluation)


def _calibration(evaluation: Evaluation) -> str:
    model, what = evaluation.models[TRANSFORMER], evaluation.event_text
    if evaluation.calibrated_here:
        curve = "a cross-fitted curve" if evaluation.cross_fitted else "a curve"
        return (
            f"Since these patients also calibrated the model, its chances of {what} are shown as "
            f"{curve} and were not tested."
        )
    events = f"{evaluation.terms.shown_event}s"
    ratio = evaluation.shown_observed_ratio(model.observed_ratio)
    return (
        f"For the chance of {what}, the calibration slope was "
        f"{interval_text(model.slope, prefix=CI)}, and the ratio of observed to expected {events} "
        f"was {interval_text(ratio, prefix=CI)}."
    )


def _features(analysis: Analysis, section: Section) -> Finding:
    features = analysis.explanation.features
    plain = (f if f.gene else replace(f, label=in_a_sentence(f.label)) for f in features)
    found = replace(analysis.explanation, features=tuple(plain))
    others = found.describe_borrowed(), found.describe_importance(), found.describe_disagreement()
    claims = [(found.describe_impact(), _named([section], "effects")), *((t, ()) for t in others)]
    return Finding("What the model relied on", claims, _cautions(section))
