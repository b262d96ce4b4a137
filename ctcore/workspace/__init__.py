"""Saved cohorts, models and results, and background jobs."""
