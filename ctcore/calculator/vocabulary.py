"""The spellings, units and levels by which the page reads a file, taken from the engine's own."""

from collections.abc import Iterator
from typing import Any

from ctcore.calculator.encoding import lookup, pattern
from ctcore.cohort.cohort import DAYS_IN, Feature
from ctcore.cohort.pathways import WIDELY_ASSAYED, pathways
from ctcore.intake import cells
from ctcore.intake.columns import TICKS
from ctcore.intake.meanings import WITH_UNIT
from ctcore.intake.outcome import status
from ctcore.intake.patients import PATIENT_IDS, SAMPLE_ID
from ctcore.intake.suggest import responses
from ctcore.intake.suggest.vocabulary import DEATH, ENDPOINTS, OS, UNITS
from ctcore.intake.table import TOTAL
from ctcore.lexicon import headings, levels, names, sexes, units
from ctcore.lexicon.factors import Factor, shipped_lexicon
from ctcore.lexicon.genes import former_symbols, other_names
from ctcore.lexicon.meaning import in_order
from ctcore.lexicon.names import level_key, plain_key
from ctcore.training.strength import strengths
from ctcore.training.trained import Model


def features(model: Model) -> Iterator[dict[str, Any]]:
    """A feature's `share` is that of the variance of the risk. One that is `sought` gets a row."""
    variance, summary = strengths(model) ** 2, model.summary
    sought = {feature.name for feature in model.known_features if not feature.variant_of}
    for column, (feature, known) in enumerate(
        zip(model.features, model.schema.levels, strict=True)
    ):
        profile = summary.profiles[feature.name]
        yield {
            "column": column,
            "name": feature.name,
            "label": feature.label,
            "kind": feature.kind,
            "gene": feature.gene,
            "yesOrNo": feature.is_yes_or_no,
            "variantOf": model.schema.gene_column[column],
            "levels": known,
            "order": [known.index(level) for level in in_order(known, feature.meaning)],
            "typical": profile.typical,
            "low": profile.low,
            "high": profile.high,
            "sought": feature.name in sought,
            "share": variance[column] / (variance.sum() or 1.0),
            "aliases": other_names(feature.name) if feature.gene else [],
            "former": former_symbols(feature.name) if feature.gene else [],
            "missing": [
                plain_key(code)
                for name, code in summary.reading.missing
                if plain_key(name) == plain_key(feature.name)
            ],
            "pathway": sorted(pathways().get(feature.name, ())),
            "meaning": _meaning(feature, known),
        }


def _meaning(feature: Feature, known: tuple[str, ...]) -> dict[str, Any] | None:
    """Its `targets` are the model's levels, or codes, that have a place on the factor's scale."""
    meaning = feature.meaning
    if not (meaning and (factor := meaning.definition)):
        return None
    places, text = dict(meaning.places), feature.kind == "category"
    spelled = {level_key(level): level for level in known} if text else {k: k for k in places}
    return {
        "key": meaning.factor,
        "label": meaning.label,
        "name": feature.name,
        "heading": meaning.heading,
        "itself": meaning.itself,
        "form": meaning.form,
        "unit": meaning.unit if meaning.size else None,
        "targets": [(spelled[key], place) for key, place in places.items() if key in spelled],
        "factor": _factor(factor),
    }


def _factor(factor: Factor) -> dict[str, Any]:
    spellings: dict[str, str] = {}
    for unit in factor.sizes:
        spellings |= dict.fromkeys(units.SAME_UNIT.get(units.squashed(unit), "").split(), unit)
    plain = ("label", "sizes", "usual", "range", "stepped", "codes", "yes_no", "ratio")
    return {name: getattr(factor, name) for name in plain} | {
        "units": list(factor.units),
        "spellings": lookup(spellings | {units.squashed(unit): unit for unit in factor.sizes}),
        "levels": [pattern(level.pattern, flags="i") for level in factor.levels],
        "numbered": factor.codes == (0, 1) or factor.level_names[:2] == ("0", "1"),
    }


def vocabulary(model: Model) -> dict[str, Any]:
    """Tables and patterns, under the names that they have in the engine."""
    whole: dict[str, Any] = {
        "ONLY_WITH_POINT": cells.ONLY_WITH_POINT,
        "ONLY_WITH_COMMA": cells.ONLY_WITH_COMMA,
        "EITHER_WAY": cells.EITHER_WAY,
        "GROUPED": cells.GROUPED,
        "PLAIN": cells.PLAIN,
        "QUANTITY": cells.QUANTITY,
        "VARIANT": cells.VARIANT,
        "WITH_UNIT": WITH_UNIT,
        "UNKNOWN": levels.UNKNOWN,
        "TOTAL": TOTAL,
        "CODED": status.CODED,
        "GOOD_NEWS": rf"{status.GOOD_NEWS}|.*\b({status.WELL}|vital|free)\b.*",
        "NO_RESPONSE": rf".*\b({responses.NO_RESPONSE})\b.*",
    }
    anywhere = {name: getattr(headings, name) for name in ("LAB_UNIT", "LEGEND", "ASIDES")}
    anywhere["WORD_START"] = names.WORD_START
    return {
        **{name: pattern(source) for name, source in whole.items()},
        **{name: pattern(source, whole=False, flags="g") for name, source in anywhere.items()},
        "MISSING": lookup(dict.fromkeys(cells.MISSING.to_pylist(), 1)),
        "MISSING_CODES": cells.MISSING_CODES,
        "FINDINGS": lookup(cells.FINDINGS | dict.fromkeys(cells.DASHES, 0.0)),
        "YES_NO": lookup(names.YES_NO),
        "SAME_LEVEL": lookup(names.SAME_LEVEL),
        "SEXES": {
            "INITIALS": lookup(sexes.INITIALS),
            "WOMAN_WITH_M": sexes.WOMAN_WITH_M,
            "CODINGS": [(met, pattern(under), lookup(full)) for met, under, full in sexes.CODINGS],
            "SPANISH": pattern(sexes.SPANISH),
            "TWO_WAYS": sexes.TWO_WAYS,
            "TAKEN_AS_MALE": sexes.TAKEN_AS_MALE,
        },
        "TICKS": sorted(TICKS),
        "ANSWERS": [*map(pattern, levels.ANSWERS)],
        "SUBSTAGE_STEP": levels.SUBSTAGE_STEP,
        "WIDELY_ASSAYED": WIDELY_ASSAYED,
        "IDS": [*map(pattern, (*PATIENT_IDS, SAMPLE_ID))],
        "DAYS_IN": DAYS_IN,
        "TIME_UNITS": {unit: pattern(rf".*\b({said})\b.*") for unit, said in UNITS.items()},
        "ENDPOINTS": {
            label: pattern(
                rf"\b({key.lower()}|{said}|{DEATH if key == OS else said})\b", whole=False
            )
            for key, (label, said) in ENDPOINTS.items()
        },
        "STATUSES": {name: pattern(said) for name, said in status.MEANINGS.items()},
        "RESPONSES": {name: pattern(said) for name, said in responses.MEANINGS.items()},
        "SPELLINGS": list(headings.SPELLINGS.items()),
        "SYNONYMS": lookup(headings.SYNONYMS),
        "NEUTRAL": sorted(headings.NEUTRAL - headings.GROUPED),
        "FACTORS": list(_headings(model)),
    }


def _headings(model: Model) -> Iterator[dict[str, Any]]:
    """Every factor's names, since `neutrophil percent` must not be taken for a count of them."""
    meanings = (feature.meaning for feature in model.features if feature.meaning)
    lexicon = {**shipped_lexicon(), **{m.factor: m.entry for m in meanings if m.entry}}
    found = [pair for pairs in headings.Headings(lexicon).by_word.values() for pair in pairs]
    for key, factor in lexicon.items():
        yield {
            "key": key,
            "label": factor.label,
            "names": [
                (sorted(name), "" if candidate.short else candidate.label)
                for name, candidate in found
                if candidate.key == key
            ],
            "patterns": [*map(pattern, factor.patterns)],
            "unless": factor.unless,
            "unitWords": sorted(headings.unit_words(factor)),
        }
