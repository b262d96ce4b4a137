"""Find the folders that ship beside the engine."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["dashboard", "data", "models"]) -> Path:
    """A wheel keeps these folders inside the package; a checkout keeps them next to it."""
    package = Path(__file__).resolve().parent
    installed = package / "bundled" / folder
    return installed if installed.is_dir() else package.parent / folder
