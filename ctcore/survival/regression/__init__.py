"""Likelihoods, their fits, and the ratios that are read from them."""
