"""Estimates and findings as strict JSON."""

import math
from typing import Any

from ctcore.markers.screen import Finding
from ctcore.survival.regression.ratios import Ratio
from ctcore.survival.wording import Interval


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def interval_json(estimate: Interval, key: str = "value") -> dict[str, float | None]:
    return {key: finite(estimate.value), "low": finite(estimate.low), "high": finite(estimate.high)}


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "feature": finding.feature,
        "p": finite(finding.p),
        "q": finite(finding.q),
        "supported": finding.supported,
        "patients": finding.n_patients,
        "contrast": finding.contrast,
        **(interval_json(finding.ratio, "hazard_ratio") if finding.ratio else {}),
    }


def ratio_json(name: str, ratio: Ratio) -> dict[str, Any]:
    counts = {"name": name, "patients": ratio.n_patients, "events": ratio.n_events}
    return counts | interval_json(ratio, "hazard_ratio")
