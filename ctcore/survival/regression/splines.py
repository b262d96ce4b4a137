"""Restricted cubic splines, with the knots and the scale of R's rms."""

from ctcore.survival.arrays import Floats

KNOT_QUANTILES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}


def bends(x: Floats, knots: Floats) -> Floats:
    """[values, knots - 2]: the columns that a spline adds to a straight line."""
    cubes = (x[:, None] - knots).clip(min=0) ** 3
    share = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
    tails = cubes[:, [-2]] * share + cubes[:, [-1]] * (1 - share)
    return (cubes[:, :-2] - tails) / (knots[-1] - knots[0]) ** 2
