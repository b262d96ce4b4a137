"""Survival statistics: arrays in, arrays out."""
