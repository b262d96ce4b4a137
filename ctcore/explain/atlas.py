"""The survival-group networks of an atlas's own cancer types, stored in its folder."""

from collections.abc import Sequence
from pathlib import Path

from ctcore.atlas.corpus import types_of
from ctcore.atlas.findings import networks_folder
from ctcore.atlas.studies import Study
from ctcore.explain.storage import save_explanations
from ctcore.progress import OnProgress, Progress
from ctcore.training.lending.model import Atlas

FEWEST_PATIENTS, FEWEST_EVENTS = 100, 30


def save_networks(atlas: Atlas, studies: Sequence[Study], folder: Path, report: OnProgress) -> None:
    """For each type and treatment, from the first study that has enough of them."""
    done = set()
    for place, study in enumerate(studies):
        report(Progress("Drawing networks", place, len(studies)))
        cohort = study.cohort()
        types = types_of(study, cohort)
        for cancer in atlas.cancers:
            own, path = (
                cohort.take(types == cancer),
                networks_folder(folder, cancer, study.treatment),
            )
            if (
                path not in done
                and len(own) >= FEWEST_PATIENTS
                and own.outcome.n_events >= FEWEST_EVENTS
            ):
                path.mkdir(parents=True, exist_ok=True)
                save_explanations(atlas.using(**vars(study.use) | {"cancer": cancer}), own, path)
                done.add(path)
    report(Progress("Drawing networks", len(studies), len(studies)))
