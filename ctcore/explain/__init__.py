"""Attention, VIS, effects, gene sets and networks."""
