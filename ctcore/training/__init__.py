"""Fitting, transfer and saved models."""
