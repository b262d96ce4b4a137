import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ctcore

CHECKOUT = Path(__file__).resolve().parents[1]
# Each may import only itself and what comes before it.
LAYERS = (
    "notices errors options privacy stored bundle cluster files progress versions survival "
    "lexicon outcomes cohort intake model training atlas evaluation explain markers "
    "reproduce figures calculator analyses render report workspace cli dashboard"
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_only_outcomes_ask_which_kind_one_is():
    kinds = "Survival|Competing|Response"
    asks = re.compile(rf"isinstance\(.*\b({kinds})\b|[!=]= ({kinds})\.kind|outcome\.kind [!=]=")
    paths = [*CHECKOUT.glob("ctcore/**/*.py"), *CHECKOUT.glob("dashboard/**/*.py")]
    outside = [path for path in paths if path.parent.name != "outcomes"]
    assert [path.name for path in outside if asks.search(path.read_text("utf-8"))] == []


def test_imports_point_one_way():
    rank = {name: index for index, name in enumerate(["__version__", *LAYERS.split()])}
    rank["streamlit"] = rank["dashboard"]
    paths = [*CHECKOUT.glob("ctcore/**/*.py"), *CHECKOUT.glob("dashboard/**/*.py")]
    paths.remove(CHECKOUT / "ctcore" / "__init__.py")
    wrong = []
    for path in paths:
        own = next(part for part in path.relative_to(CHECKOUT).parts if part != "ctcore")
        for name in imports(path):
            layer = name.removeprefix("ctcore.").split(".")[0]
            if (name.startswith("ctcore.") or layer in rank) and (
                rank[layer] > rank[own.removesuffix(".py")]
            ):
                wrong.append((path.name, name))
    assert paths
    assert wrong == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import ctcore.cli; ctcore.cli.build_parser()", {"torch", "pandas", "streamlit"}),
        ("import ctcore.analyses.groups.present", {"torch", "scipy.stats", "scipy.linalg"}),
        (
            "import ctcore as c; c.export_model(c.train(c.simulate(40), c.preset(epochs=1)))",
            {"streamlit", "pyvis", "lifelines", "plotly", "sksurv"},
        ),
    ],
    ids=["help", "groups", "training"],
)
def test_what_is_not_needed_is_not_loaded(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())


def test_the_public_names_are_there_and_documented():
    reference = (CHECKOUT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in ctcore.__all__:
        assert getattr(ctcore, name).__name__ == name
        assert f"`{name}" in reference
