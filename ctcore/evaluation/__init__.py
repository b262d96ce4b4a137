"""Baselines, comparisons, risk groups and the paper's protocol."""
