"""The paper itself: as many of the report's results as fit, with the rest in its supplement."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from ctcore.analyses.blocks import Block, Chart, Points, Sentence, Table
from ctcore.figures.printing.numbers import texts_of
from ctcore.render.document import Document, Section
from ctcore.report import cohort as parts
from ctcore.report import methods, patients, references
from ctcore.report.analysis import Analysis
from ctcore.report.manuscript import findings
from ctcore.report.manuscript.findings import ADJUSTED, SENTENCE_END, Finding
from ctcore.survival.wording import NOT_ESTIMABLE

MOST_WORDS, MOST_FIGURES = 2500, 6
# Of the usual figures and tables, those that come before the author's analyses, and the others.
FIRST = ("patients", "risk groups", "competing event")
LAST = ("effects", "discrimination", "calibration", "patient flow", "decision curves")
REST = "The supplement has the full methods, the remaining results and the TRIPOD+AI checklist."
MORE_LIMITS = "The supplement lists further limitations."


@dataclass(frozen=True)
class Method:
    """A chosen analysis's, which the paper can do without."""

    of: Finding


# What a paper may have room for. A text is a caution.
Item = Finding | Method | Block | str


@dataclass(frozen=True)
class Draft:
    """`limits` are always stated, and `cautions` as far as there is room."""

    analysis: Analysis
    report: Document
    usual: Sequence[Finding]
    chosen: Sequence[Finding]
    limits: Sequence[str]
    cautions: Sequence[str]

    def wishes(self) -> Iterator[tuple[Item, Finding | None]]:
        """The most wanted first, each with the finding that it cannot stand without."""
        cited = [block for finding in self.usual for block in finding.cited]

        def named(names: Sequence[str]) -> list[tuple[Item, None]]:
            shown = [block for block in cited if isinstance(block, Chart | Table)]
            return [(block, None) for name in names for block in shown if block.name == name]

        yield from ((text, None) for text in self.cautions)
        yield from named(FIRST)
        for finding in self.chosen:
            yield finding, None
            yield from ((item, finding) for item in (*finding.cited, Method(finding)))
        has_own = any(each.request.task == "regress" for each in self.analysis.chosen)
        yield from named(LAST if has_own else (ADJUSTED, *LAST))

    def documents(self, kept: Collection[Item]) -> tuple[Document, Document]:
        """The paper with these items, and its supplement."""
        rest = [
            Section(section.title, (block for block in section.blocks if block not in kept))
            for section in self.report.sections
        ]
        supplement = replace(
            self.report, title=f"Supplement to “{self.report.title}”", sections=rest, prefix="S"
        )
        shown = [*self.usual, *(finding for finding in self.chosen if finding in kept)]
        inside = [block for finding in shown for block in finding.cited if block in kept]
        labels = supplement.labels | replace(self.report, sections=[Section("", inside)]).labels

        results: list[Block] = []
        for finding in shown:
            claims = [
                _citing(text, [labels[block] for block in cited if block in labels])
                for text, cited in finding.claims
            ]
            paragraph = Sentence(" ".join(filter(None, [*claims, *finding.cautions])))
            results += [Sentence(finding.heading, "heading"), paragraph]
            results += [block for block in finding.cited if block in kept]
        if left := [finding.heading for finding in self.chosen if finding not in kept]:
            results.append(Sentence(f"Further analyses ({len(left)}) are in the supplement."))

        said = [text for text in self.cautions if text in kept]
        said += [MORE_LIMITS] if len(said) < len(self.cautions) else []
        method = self._methods([finding.method for finding in shown if Method(finding) in kept])
        limits = [Sentence(" ".join(texts)) for texts in (self.limits, said)]
        text = " ".join(chain(*map(_texts, [*method, *results, *limits])))
        sections: dict[str, Sequence[Block]] = {
            "Methods": method,
            "Results": results,
            "Limitations": limits,
            "References": [Points(references.cited_in(text))],
        }
        return replace(self.report, sections=[Section(*s) for s in sections.items()]), supplement

    def _methods(self, of_chosen: Sequence[str]) -> list[Block]:
        """No sentence stands twice, though several analyses describe the same curves."""
        blocks: list[Block] = []
        said: set[str] = set()
        for heading, texts in methods.in_short(self.analysis, of_chosen).items():
            blocks.append(Sentence(heading, "heading"))
            for text in texts:
                new = [sentence for sentence in SENTENCE_END.split(text) if sentence not in said]
                said.update(new)
                blocks.append(Sentence(" ".join(new)))
        return [*blocks, Sentence(REST)]


def paper_and_supplement(analysis: Analysis, report: Document) -> tuple[Document, Document]:
    """The paper takes each thing in turn that still fits. A finding's cautions never leave it."""
    sections = {section.title: section for section in report.sections}
    chosen = [findings.chosen_finding(sections[title]) for title in parts.chosen_titles(analysis)]
    if analysis.options.attention:
        chosen.insert(0, findings.attention_finding(sections[parts.ATTENTION]))
    usual = findings.usual_findings(analysis, report, patients.main_baseline(analysis))
    draft = Draft(analysis, report, usual, chosen, *findings.limitations(analysis, report))
    kept: list[Item] = []
    for item, needed in draft.wishes():
        if (needed is None or needed in kept) and not _has_gaps(item):
            paper, _ = draft.documents([*kept, item])
            if n_words(paper) <= MOST_WORDS and len(paper.of_kind(Chart)) <= MOST_FIGURES:
                kept.append(item)
    return draft.documents(kept)


def n_words(document: Document) -> int:
    """With its headings, captions, tables and references."""
    texts = [*document.heading, *document.labels.values()]
    for section in document.sections:
        texts += [section.title, *chain(*map(_texts, section.blocks))]
    return len(" ".join(texts).split())


def _has_gaps(item: Item) -> bool:
    return isinstance(item, Chart) and any(NOT_ESTIMABLE in text for text in texts_of(item.figure))


def _citing(text: str, labels: Sequence[str]) -> str:
    """The text with `(Figure 1, Table 2)` at its end, inside any bracket that is there already."""
    if not (text and labels):
        return text
    text, where = text.removesuffix("."), ", ".join(label.removesuffix(".") for label in labels)
    return f"{text[:-1]}; {where})." if re.search(r"\d\)$", text) else f"{text} ({where})."


def _texts(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        yield from map(str, [*block.frame.columns, *block.printed.to_numpy().ravel()])
    if isinstance(block, Table | Chart):
        yield block.title
    elif isinstance(block, Points):
        yield from block.items
    elif isinstance(block, Sentence):
        yield block.text
