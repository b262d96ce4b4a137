"""An atlas's card: what it learned from, how it does in each cancer type, and where it fails."""

from collections.abc import Iterator
from importlib.resources import files

import pandas as pd
from jinja2 import Environment, StrictUndefined

from ctcore.atlas.assemble import held_out_scores
from ctcore.atlas.corpus import Corpus
from ctcore.atlas.findings import Findings
from ctcore.survival.resampling import cross_validated_concordance
from ctcore.training.lending.model import Atlas
from ctcore.training.lending.vocabulary import N_CLINICAL

CARD_FILE = "README.md"
FEWEST_EVENTS = 15
COLUMNS = ["study", "treatment", "cancer", "patients", "events", "c_index", "low", "high"]


def accuracy(atlas: Atlas, corpus: Corpus) -> pd.DataFrame:
    """Each patient is scored by the member that never saw them."""

    def rows() -> Iterator[tuple]:
        for block in corpus.blocks:
            study, score = block.study, held_out_scores(atlas.members, block)
            for cancer, own in block.outcome.by_stratum.items():
                outcome = block.outcome.take(own)
                if cancer in atlas.cancers and outcome.n_events >= FEWEST_EVENTS:
                    c = cross_validated_concordance(outcome.pairs, score[own])
                    counts = len(outcome), outcome.n_events
                    yield study.name, study.treatment, cancer, *counts, c.value, c.low, c.high

    return pd.DataFrame(rows(), columns=COLUMNS).round(3)


def card(atlas: Atlas, corpus: Corpus, findings: Findings) -> str:
    template = files(__package__).joinpath("card.md.jinja").read_text(encoding="utf-8")
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    cells = findings.accuracy.assign(
        text=[
            f"{row.c_index:.2f} ({row.low:.2f} to {row.high:.2f}), n = {row.patients:,}"
            for row in findings.accuracy.itertuples()
        ]
    )
    return environment.from_string(template).render(
        atlas=atlas,
        blocks=corpus.blocks,
        by_study=[
            block.outcome.concordance(held_out_scores(atlas.members, block))
            for block in corpus.blocks
        ],
        cells={(row.study, row.cancer): row.text for row in cells.itertuples()},
        failures=findings.failures.groupby("study", sort=False)["cancer"].agg(list).to_dict(),
        n_genes=len(atlas.features) - N_CLINICAL,
        weights=sum(member.contexts.weight for member in atlas.lender.members) / len(atlas.members),
    )
