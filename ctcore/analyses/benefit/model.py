"""A saved benefit signature: safetensors and JSON, never a pickle.

It holds the files of an ordinary model, except that it has no `model.json`. That file goes by
another name, so that nothing which opens a model of risk can open this one.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import TypeAdapter

from ctcore.cohort.cohort import Cohort, Feature
from ctcore.errors import InputError
from ctcore.evaluation.compare.estimators import Fitted, Forecast
from ctcore.files import zip_bytes
from ctcore.notices import Notice
from ctcore.stored import Format
from ctcore.survival.significance import LEVEL
from ctcore.training.saved import folder as saved_folder
from ctcore.training.saved.folder import Packed, write_model
from ctcore.training.saved.manifest import (
    MANIFEST,
    Manifest,
    has_file,
    read_file,
    read_manifest,
    verified,
)

if TYPE_CHECKING:
    from ctcore.analyses.benefit.validation import SignatureValidation
    from ctcore.training.trained import Model

FORMAT = Format(2, "Get another copy, or learn it again.")
CARD = "benefit.json"
MEMBERS = "members-{:.12}.json"
MEANING = (
    "A benefit score counts standard deviations above the trial's average patient. It is not a "
    "risk, and one below zero does not mean harm."
)


@dataclass(frozen=True, kw_only=True)
class Card:
    """What the scores mean. `p` is the signature's test, and `said` travels with every score."""

    cohort: str
    endpoint: str
    treatment: str
    control: str
    p: float | None
    said: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.p is not None and self.p < LEVEL


@dataclass(frozen=True, kw_only=True)
class _Stored:
    """`members` is the SHA-256 of the members' manifest."""

    format_version: int
    card: Card
    members: str


@dataclass(frozen=True, eq=False)
class BenefitModel(Fitted):
    """Scores how much more than the trial's average patient each patient gains from treatment.

    As an estimator's fit, its risk is that score: what a patient loses by going without.
    """

    scorer: "Model"
    card: Card

    @property
    def features(self) -> tuple[Feature, ...]:
        """What it goes by, for `read_cohort`'s `model_features`."""
        return self.scorer.features

    def using(self, **choices: Any) -> "BenefitModel":
        """As `Model.using`."""
        return replace(self, scorer=self.scorer.using(**choices))

    def forecast(self, cohort: Cohort) -> Forecast:
        return Forecast.ranking(self.predict(cohort)["benefit"].to_numpy())

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """`patient_id`, `benefit`, `predicted_to_benefit` and `held_out`, in the cohort's order.

        A signature that failed its test labels nobody, and has no `predicted_to_benefit`.

        Parameters
        ----------
        cohort
            A patient of the trial is scored by the members that never saw them, a new one by all.
        """
        self.scorer.require_fit(cohort, judged=False)
        recognition = self.scorer.recognise(cohort)
        benefit = self.scorer.risk(self.scorer.values(cohort), recognition.members)
        scores = pd.DataFrame({"patient_id": cohort.ids, "benefit": benefit})
        if self.card.passed:
            scores["predicted_to_benefit"] = benefit > 0
        return scores.assign(held_out=recognition.held_out)

    def notices(self, cohort: Cohort) -> tuple[Notice, ...]:
        """All that must travel with the scores of the patients in this `cohort`."""
        card = self.card
        meaning = (
            f"The benefit is that of {card.treatment} against {card.control} in {card.cohort} "
            f"({card.endpoint}). {MEANING}"
        )
        return (
            Notice("benefit_score", meaning, level="note"),
            *(Notice("signature", text) for text in card.said),
            *self.scorer.notices(cohort),
        )

    def validate(
        self,
        cohort: Cohort,
        arm: str | None = None,
        control: str | float | None = None,
        *,
        randomised: bool = False,
        propensity: bool | Sequence[str] | None = None,
        at_baseline: Sequence[str] = (),
    ) -> "SignatureValidation":
        """Test it as it is on another trial. The result has `confirmed`, `p` and `describe()`.

        Parameters
        ----------
        cohort
            That trial. Any patient whom the signature saw, or may have seen, is left out.
        arm, control
            The treatment's column and the control's value. By default, those with its own arms.
        randomised, propensity, at_baseline
            As for `find_benefit`.
        """
        from ctcore.analyses.benefit.validation import validate_signature

        return validate_signature(self, cohort, arm, control, randomised, propensity, at_baseline)

    def save(self, folder: str | Path) -> None:
        """Write it to a `folder`, as `save_model` does."""
        replaced = check_destination(folder)
        write_model(self._pack(private=True), Path(folder), replaced)

    def export(self) -> bytes:
        """The bytes of a zip file to share, without patient ids or rows."""
        return zip_bytes(self._pack(private=False).files)

    def _pack(self, private: bool) -> Packed:
        from ctcore.training.saved.storage import pack

        packed = pack(self.scorer, private)
        files = dict(packed.files)
        manifest = files.pop(MANIFEST)
        digest = hashlib.sha256(manifest).hexdigest()
        stored = _Stored(format_version=FORMAT.version, card=self.card, members=digest)
        card = TypeAdapter(_Stored).dump_json(stored, indent=1)
        return replace(packed, files={**files, MEMBERS.format(digest): manifest, CARD: card})


def is_benefit_model(where: str | Path) -> bool:
    return has_file(Path(where), CARD)


def check_destination(folder: str | Path) -> Manifest | None:
    """A benefit model may replace one, and nothing else. Returns the old one's manifest."""
    return saved_folder.check_destination(folder, lambda path: _read(path)[1], "benefit model")


def load_benefit_model(where: str | Path) -> BenefitModel:
    """A saved signature of who benefits.

    Parameters
    ----------
    where
        A folder from `ctcore benefit --out`, or an exported zip file.
    """
    from ctcore.training.saved.storage import unpack

    path = Path(where)
    if not is_benefit_model(path):
        raise InputError(f"There is no benefit model at {path}. `ctcore benefit --out` saves one.")
    card, manifest = _read(path)
    return BenefitModel(unpack(path, manifest), card)


def load_any_model(where: str | Path) -> "Model | BenefitModel":
    """A model of risk, or a benefit signature."""
    from ctcore.training.saved.storage import load_model

    return load_benefit_model(where) if is_benefit_model(where) else load_model(where)


def _read(path: Path) -> tuple[Card, Manifest]:
    with FORMAT.reading(path.name):
        record = FORMAT.current(read_file(path, CARD), path.name)
        stored = TypeAdapter(_Stored).validate_python(record)
    verified(path, MEMBERS, stored.members)
    return stored.card, read_manifest(path.resolve(), Path(MEMBERS.format(stored.members)).name)
