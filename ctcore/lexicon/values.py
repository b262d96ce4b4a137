"""Whether a column's values are those of the factor that its heading names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ctcore.lexicon.factors import Factor, shipped_lexicon
from ctcore.lexicon.headings import Candidate, has_unit, legend, stated_unit
from ctcore.lexicon.levels import (
    UNKNOWN,
    Reader,
    answer,
    degree,
    interval,
    place_of,
    plain,
    read_levels,
    span,
)
from ctcore.lexicon.meaning import Meaning, Places
from ctcore.lexicon.names import level_key
from ctcore.lexicon.sexes import SEX, is_m_in_doubt
from ctcore.lexicon.units import Mask, Numbers, are_codes, within

# The share of a column's numbers that must be possible, apart from codes for unknown.
LEAST_POSSIBLE = 0.8
# Whole numbers from 0 or 1 up to this are codes for groups, and no measurement.
HIGHEST_CODE = 4
# So many different values within this multiple of the highest possible one are no slips.
MOST_SLIPS, SPILL = 5, 1.5
# The median of fewer patients than this says little about a column.
FEW_PATIENTS = 10


def meaning_of(
    candidate: Candidate, factor: Factor, heading: str, cells: pd.Series, *, lenient: bool = False
) -> Meaning | None:
    """The column as that factor, or None if its values leave any doubt.

    To be `lenient` is to ask only that they are possible, and not that they are usual.
    """
    known = cells.dropna()
    if known.empty:
        return None
    sign = candidate.side or 1
    early, advanced, blood = (sign * size for size in factor.effect)
    meaning = Meaning(
        factor=candidate.key,
        label=candidate.label or factor.label,
        heading=heading,
        itself=bool(candidate.label),
        form="codes",
        effect=(early, advanced, blood),
        immunotherapy=sign * factor.immunotherapy,
        other_causes=factor.other_causes,
        setting=factor.setting,
        baseline=not (factor.may_follow or candidate.loose),
        entry=None if shipped_lexicon().get(candidate.key) is factor else factor,
    )
    if known.dtype == object or legend(heading):
        counts = known.value_counts().groupby(level_key).sum()
        return _as_levels(meaning, factor, candidate.side, counts, legend(heading))
    numbers, few = known.to_numpy(dtype=float), len(cells) < FEW_PATIENTS
    meaning = replace(meaning, itself=meaning.itself and not candidate.grouped)
    if candidate.transformed and factor.usual and (numbers % 1).any():
        return meaning
    # For a few patients, a count of 0 or a creatinine of 1 is no code.
    measured = few and factor.usual is not None and not (candidate.side or factor.yes_no)
    if not measured and _are_ordered_codes(factor, candidate.side, numbers):
        return _as_codes(meaning, factor, candidate.side, numbers, few)
    return None if candidate.side else _as_measure(meaning, factor, numbers, few, lenient)


def off_the_scale(numbers: Numbers, factor: Factor) -> Mask:
    """Codes for unknown beside a short scale, such as 9 for a performance status."""
    high = factor.codes[1] if factor.codes else 1
    if factor.usual or not (factor.codes or factor.yes_no):
        return np.zeros(len(numbers), dtype=bool)
    return are_codes(numbers) | (np.isin(numbers, (8, 9)) & (numbers > high + 1))


def _are_ordered_codes(factor: Factor, side: int, numbers: Numbers) -> bool:
    """Whether the numbers are codes that are sure to rise with the factor.

    Groups of a measurement are numbered either by size or from best to worst. Only for a harmful
    factor are those the same, so albumin coded 0 to 2 says nothing. Nor does a yes coded 1 and 2.
    """
    distinct = set(numbers[~off_the_scale(numbers, factor)].tolist())
    if not distinct or (numbers % 1).any():
        return False
    if distinct <= {0, 1} and (side or factor.yes_no or factor.codes or factor.stepped):
        return factor.is_harmful or not factor.stepped
    if side:
        return False
    if factor.codes and not (factor.yes_no and distinct == {1, 2}):
        return factor.codes[0] <= min(distinct) and max(distinct) <= factor.codes[1]
    grouped = min(distinct) in (0, 1) and max(distinct) <= HIGHEST_CODE
    return grouped and factor.usual is not None and factor.is_harmful and not factor.stepped


def _as_codes(meaning: Meaning, factor: Factor, side: int, numbers: Numbers, few: bool) -> Meaning:
    """A stage of 0 and 1 is two groups of stages, but a performance status of 0 and 1 is itself."""
    codes = np.unique(numbers[~off_the_scale(numbers, factor)])
    if side:
        return replace(meaning, places=_sided({f"{code:g}": code for code in codes}, factor, side))
    on_scale = factor.codes is not None
    if codes.max() <= 1 and not (few and on_scale):
        numbered = factor.codes == (0, 1) or factor.level_names[:2] == ("0", "1")
        on_scale = factor.yes_no or numbered
    elif len(codes) == 2 and factor.level_names[:2] != ("0", "1") and not few:
        on_scale = on_scale and tuple(codes) != (1, 2)
    places = {f"{code:g}": place_of(factor, f"{code:g}") for code in codes}
    if not (on_scale and meaning.itself) or None in places.values():
        return replace(meaning, itself=False)
    return replace(meaning, places=_ranked(places))


def _as_measure(
    meaning: Meaning, factor: Factor, numbers: Numbers, few: bool, lenient: bool
) -> Meaning | None:
    if factor.usual is None or factor.range is None:
        return None
    whole = not (numbers % 1).any()
    if whole and numbers.max() <= HIGHEST_CODE and not (factor.stepped or few or lenient):
        return None
    units, sure = _fitting_units(factor, meaning.heading, numbers, lenient)
    if not units:
        return None
    if _spills(factor, units[0], numbers):
        return replace(meaning, itself=False)
    # A heading may name a unit that the lexicon lacks, and two whole numbers may be two groups.
    foreign = has_unit(meaning.heading) and not stated_unit(meaning.heading, factor)
    two_groups = whole and not few and len(np.unique(numbers)) == 2
    unit = units[0] if len(units) == 1 and not foreign else None
    return replace(
        meaning,
        itself=meaning.itself and not two_groups,
        form="measure",
        unit=unit or None,
        guessed=bool(unit) and few and not sure,
    )


def _fitting_units(
    factor: Factor, heading: str, numbers: Numbers, lenient: bool = False
) -> tuple[list[str], bool]:
    """The units in which these are likely values, and whether no other would be possible.

    "" is the unit of a factor that has none.
    """
    assert factor.usual is not None and factor.range is not None
    sizes, stated = factor.units or {"": 1.0}, stated_unit(heading, factor)
    first = factor.sizes[stated] if stated else min(sizes.values())
    # Some patients' values may be in another unit, or be codes for unknown.
    possible = {unit: within(numbers * size, factor.range) for unit, size in sizes.items()}
    anywhere = np.any([*possible.values(), within(numbers * first, factor.range)], axis=0)
    coded = are_codes(numbers) & (numbers % 1 == 0) & (~anywhere | (numbers > 99))
    if not (anywhere & ~coded).any() or anywhere[~coded].mean() < LEAST_POSSIBLE:
        return [], False
    middle = np.quantile(numbers[anywhere & ~coded], 0.5, method="lower")
    usual = [unit for unit, size in sizes.items() if within(middle * size, factor.usual)]
    allowed = [unit for unit, size in sizes.items() if within(middle * size, factor.range)]
    believed = factor.range if lenient or len(numbers) < FEW_PATIENTS else factor.usual
    if stated and within(middle * first, believed):
        return [stated], True
    return usual or (allowed if lenient else []), len(allowed) == 1


def _spills(factor: Factor, unit: str, numbers: Numbers) -> bool:
    """Whether the values run on past the possible range, as children's ages in months do.

    They are then on some other scale, and are no slips that could be blanked.
    """
    assert factor.range is not None
    top = factor.range[1] / factor.sizes.get(unit, 1.0)
    past = numbers[(numbers > top) & (numbers < SPILL * top) & ~are_codes(numbers)]
    return len(np.unique(past)) >= MOST_SLIPS


def _as_levels(
    meaning: Meaning, factor: Factor, side: int, counts: pd.Series, spelled: Mapping[str, str]
) -> Meaning | None:
    texts = {key: plain(spelled.get(key, key)) for key in counts.index}
    texts = {key: text for key, text in texts.items() if not UNKNOWN.fullmatch(text)}
    meaning, on_scale = replace(meaning, form="levels"), partial(place_of, factor)
    if not texts or (meaning.factor == SEX and is_m_in_doubt(texts.values())):
        return None
    if all(text.isdigit() for text in texts.values()):
        # Numbers that are held as text follow the rules for numbers.
        numbers = np.repeat([float(text) for text in texts.values()], counts[list(texts)])
        order = {key: float(text) for key, text in texts.items()}
        if _are_ordered_codes(factor, side, numbers):
            coded = _as_codes(meaning, factor, side, numbers, len(numbers) < FEW_PATIENTS)
            order = {k: n for k, n in order.items() if not off_the_scale(np.array([n]), factor)[0]}
            return replace(coded, order=_ranked(order), places=() if spelled else coded.places)
        fits = factor.usual and not side and _fitting_units(factor, "", numbers)[0]
        return replace(meaning, itself=False, order=_ranked(order)) if fits else None
    readers: list[Reader] = [answer] if side else [on_scale]
    if not side and factor.codes:
        readers.append(partial(span, factor))
    if not side and factor.stepped:
        readers.append(answer)
    if not side and (factor.usual or factor.codes):
        readers += [degree, interval]
    read, order = read_levels(readers, texts, counts)
    if not order:
        return None
    itself = meaning.itself and read is on_scale
    places = _ranked(order) if itself else _sided(order, factor, side)
    return replace(meaning, itself=itself, order=_ranked(order), places=places)


def _sided(answers: Mapping[str, float], factor: Factor, side: int) -> Places:
    """A yes or no under `female` is a level too, where the factor has only two."""
    if not side or len(factor.levels) != 2:
        return ()
    return _ranked({key: yes if side > 0 else 1 - yes for key, yes in answers.items()})


def _ranked(order: Mapping[str, float | None]) -> Places:
    pairs = ((key, float(place)) for key, place in order.items() if place is not None)
    return tuple(sorted(pairs, key=lambda level: level[::-1]))
