"""What commands print: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Iterable
from typing import Any


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


def print_json(result: Any) -> None:
    """Strict JSON: what is not estimable must already be None."""
    print(json.dumps(result, indent=2, allow_nan=False))
