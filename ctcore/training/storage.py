"""Save, export and open models: safetensors and JSON, never a pickle."""

import hashlib
import io
import zipfile
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from pydantic import TypeAdapter

from ctcore.errors import InputError
from ctcore.files import new_folder, write_atomically
from ctcore.model.network import Architecture, Network
from ctcore.training.encoding import Encoding
from ctcore.training.linear import LinearTerm
from ctcore.training.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    Manifest,
    damaged,
    model_path,
    read_file,
    read_manifest,
)
from ctcore.training.member import Member
from ctcore.training.members import Members, architecture_for
from ctcore.training.roster import Roster
from ctcore.training.trained import Model

# Named after their content, so that replacing the manifest alone switches to a new model.
WEIGHTS, PRIVATE = "weights-{:.12}.safetensors", "private-{:.12}.json"
ROSTERS = TypeAdapter(list[Roster | None])


def check_destination(folder: str | Path) -> list[Path]:
    """A model may replace a model, and nothing else. Returns the files that the old one names."""
    path = Path(folder)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return []
    with suppress(InputError):
        if path.is_dir():
            old = read_manifest(path.resolve())
            names = [
                WEIGHTS.format(old.weights),
                *[PRIVATE.format(old.private or "")] * bool(old.private),
            ]
            return [path / Path(name).name for name in names]
    raise InputError(f"{path} exists and is not a model. Choose a new or empty folder.")


def save_model(model: Model, folder: str | Path, *, private: bool = True) -> None:
    """Write a model to a folder. The private part lists its patients: see `export_model`."""
    replaced = check_destination(folder)
    path, files = Path(folder), _files(model, private)
    if not path.exists():
        with new_folder(path) as draft:
            for name, content in files.items():
                write_atomically(draft / name, content)
        return
    for name, content in files.items():
        write_atomically(path / name, content)
    for old in replaced:
        if old.name not in files:
            old.unlink(missing_ok=True)


def export_model(model: Model) -> bytes:
    """A zip file to share, without patient ids or rows."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _files(model, private=False).items():
            archive.writestr(name, data)
    return content.getvalue()


def load_model(where: str | Path) -> Model:
    """Open a folder, an exported zip file, or the shipped `pan-cancer` or `nsclc`."""
    path, manifest = model_path(where), read_manifest(where)
    weights, sources = _verified(path, WEIGHTS, manifest.weights), manifest.sources
    # Deleting the private file by hand is a fair way to share a folder.
    if manifest.private and (path.is_file() or (path / PRIVATE.format(manifest.private)).exists()):
        rosters = ROSTERS.validate_json(_verified(path, PRIVATE, manifest.private))
        sources = tuple(replace(s, roster=r) for s, r in zip(sources, rosters, strict=False))
    architecture = architecture_for(manifest.settings, manifest.attention)
    try:
        arrays = safetensors.numpy.load(weights)
        members = tuple(
            _member(manifest, architecture, {name: array[m] for name, array in arrays.items()})
            for m in range(manifest.settings.n_folds * manifest.settings.n_repeats)
        )
    except (safetensors.SafetensorError, LookupError, ValueError, RuntimeError):
        raise damaged(path, f"its weights do not fit {MANIFEST}") from None
    return Model(
        Members(members),
        manifest.calibration,
        manifest.agreement,
        sources,
        manifest.summary,
        manifest.part_calibrations,
    )


def _files(model: Model, private: bool) -> dict[str, bytes]:
    """The manifest comes last, since it is what makes the others count."""
    each = [_arrays(member) for member in model.members.each]
    weights = safetensors.numpy.save({name: np.stack([m[name] for m in each]) for name in each[0]})
    rosters = ROSTERS.dump_json([source.roster for source in model.sources])
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        weights=hashlib.sha256(weights).hexdigest(),
        private=hashlib.sha256(rosters).hexdigest() if private else None,
        attention=model.members.architecture.attention,
        settings=model.settings,
        schema=model.schema,
        calibration=model.calibration,
        agreement=model.agreement,
        sources=tuple(replace(source, roster=None) for source in model.sources),
        summary=model.summary,
        part_calibrations=model.part_calibrations,
    )
    files = {WEIGHTS.format(manifest.weights): weights}
    if manifest.private:
        files[PRIVATE.format(manifest.private)] = rosters
    return {**files, MANIFEST: manifest.to_json()}


def _verified(path: Path, pattern: str, digest: str) -> bytes:
    name = Path(pattern.format(digest)).name
    content = read_file(path, name)
    if hashlib.sha256(content).hexdigest() != digest:
        raise damaged(path, f"{name} has changed since it was saved")
    return content


def _arrays(member: Member) -> dict[str, NDArray]:
    return {
        **{f"network.{name}": own[0].numpy() for name, own in member.network.state_dict().items()},
        **{f"encoding.{name}": own for name, own in vars(member.encoding).items()},
        **{f"linear.{name}": own for name, own in vars(member.linear).items()},
        "blend": member.blend,
    }


def _member(manifest: Manifest, architecture: Architecture, arrays: dict[str, NDArray]) -> Member:
    schema = manifest.schema
    network = Network(architecture, slot_feature=schema.slot_feature.tolist(), n_members=1)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"network.{name}"])[None] for name in network.state_dict()}
    )
    encoding = Encoding(*(arrays[f"encoding.{field.name}"] for field in fields(Encoding)))
    linear = LinearTerm(*(arrays[f"linear.{field.name}"] for field in fields(LinearTerm)))
    return Member(schema, manifest.settings, encoding, linear, network, arrays["blend"])
