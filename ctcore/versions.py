"""The versions that a model or a result records, so that it can be repeated."""

import platform
from importlib.metadata import version

from ctcore import __version__


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "pandas")}
    return {"ctcore": __version__, "python": platform.python_version(), **libraries}
