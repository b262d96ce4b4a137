// One column as the values of one feature, with what a user should know: training/matching.py.
// A notice has a `text`, and the `rows` that it concerns. A `stop` is why nothing should be scored.

function readMeasure(table, at, cells, { label, meaning }, statedUnit, notify) {
  const [{ factor }, measured] = [meaning, measurements(table, at, cells, meaning.factor)];
  const { unit, assumed } = statedUnit ? { unit: statedUnit } : unitOf(measured, table.headings[at], meaning);
  if (assumed)
    notify(`${table.headings[at]} is taken to be in ${unit ?? "the unit of the model's cohort"}. Check that it is.`);
  const { numbers, moved, blanked } = inOneUnit(measured.numbers, factor, unit);
  notify((n) => `In ${label}, the value of ${n} was in another unit, and was converted.`, moved);
  notify((n, found) => `Impossible for ${label}, or a code for unknown, so missing in ${n}: ${found}.`, blanked);
  const ratio = unit === meaning.unit ? 1 : factor.sizes[unit] / factor.sizes[meaning.unit];
  return { unit, blanked, numbers: ratio === 1 ? numbers : numbers.map((number) => rescaled(number, ratio)) };
}

function readNumbers(table, at, cells, feature, notify) {
  const { label, kind, meaning } = feature;
  const numbers = numbersIn(cells, table.mark, table.headings[at], kind === "flag");
  const blanked = rowsWhere(numbers, (number) => meaning && isOffTheScale(number, meaning.factor));
  notify((n, found) => `Impossible for ${label}, or a code for unknown, so missing in ${n}: ${found}.`, blanked);
  for (const row of blanked) numbers[row] = NaN;
  return { numbers, blanked };
}

// `values` are numbers, 0 or 1, or places among the levels. NaN is missing, and -1 an unseen level.
function readFeature(table, at, feature, statedUnit, ticked) {
  const { kind, label, levels, meaning, missing } = feature;
  const [given, heading, notices] = [table.columns[at], table.headings[at], []];
  const notify = (text, rows) => {
    if (!rows) notices.push({ text });
    else if (rows.length)
      notices.push({
        rows,
        text: text(counted(rows.length, "patient"), listing(distinct(rows.map((row) => given[row])), 5)),
      });
  };
  // A dash is missing, unless it pairs with a plus.
  const paired = given.includes("+") || (kind === "category" && filled(given).every(isDash));
  const isMissing = (cell) =>
    cell === null || (!paired && isDash(cell)) || missing.includes(plainKey(cell.replace(/[.,]0*$/, "")));
  let cells = given.map((cell) => (isMissing(cell) ? null : cell));
  if (ticked && kind === "flag") cells = cells.map((cell) => (cell === null ? "0" : "1"));
  if (meaning?.key === "sex") {
    const sexes = spelledOut(heading, cells, levels);
    if (sexes.error) throw new InputError(sexes.error);
    if (sexes.caution) notify(sexes.caution);
    ({ cells } = sexes);
  }
  const measure = meaning?.form === "measure" && meaning.factor.range && kind !== "category";
  if (meaning && !measure) {
    const matched = onModelLevels(heading, cells, feature);
    notify(
      (n, found) => `The model has not seen the ${label} of ${n}, and takes the nearest that it has: ${found}.`,
      matched.nearest,
    );
    ({ cells } = matched);
  }
  let [values, unit, blanked] = [[], null, []];
  if (kind === "category") {
    const places = new Map(levels.map((level, place) => [levelKey(level), place]));
    values = cells.map((cell) => (cell === null ? NaN : (places.get(levelKey(cell)) ?? -1)));
    notify(
      (n, found) => `The model makes no use of ${label} for ${n}, whose value was too rare in training: ${found}.`,
      rowsWhere(values, (value) => value < 0),
    );
  } else {
    const read = measure
      ? readMeasure(table, at, cells, feature, statedUnit, notify)
      : readNumbers(table, at, cells, feature, notify);
    ({ unit, blanked } = read);
    values = read.numbers.map((number) =>
      (kind === "flag" ? number === 0 || number === 1 : Math.abs(number) < 3e38) ? number : NaN,
    );
    const lost = rowsWhere(cells, (cell, row) => cell !== null && !isKnown(values[row]) && !blanked.includes(row));
    notify((n, found) => `The model makes no use of ${label} for ${n}, whose value cannot be read: ${found}.`, lost);
  }
  const scale = kind === "number" && feature.sought ? offScale(feature, values) : null;
  const stop = feature.sought ? unfamiliar(feature, heading, filled(cells), values, blanked.length) : null;
  return { values, cells, unit, stop, rescaled: Boolean(scale), notices: scale ? [...notices, scale] : notices };
}

function unfamiliar({ kind, levels, low, high }, heading, cells, values, nBlanked) {
  const known = values.filter((value) => isKnown(value) && (value >= 0 || kind !== "category"));
  const codes = distinct(cells.map(plainKey));
  // Beside a 2 and no 0, the 1 need not mean yes.
  const otherCodes = kind === "flag" && codes.includes("2") && !codes.includes("0");
  if ((!known.length || otherCodes) && cells.length - nBlanked >= 3 && (kind !== "category" || levels.length)) {
    const expected = { category: listing(levels), number: "numbers", flag: "0 and 1" }[kind];
    return `${heading} has ${listing(distinct(cells), 4)}, where the model knows ${expected}.`;
  }
  const margin = known.length >= 3 ? 0 : high - low;
  const inside = (value) => within(Math.fround(value), [low - margin, high + margin].map(Math.fround));
  if (kind !== "number" || !known.length || mean(known, inside) > 0.05) return null;
  const sorted = ascending(known);
  return `${heading} runs from ${short(sorted[0])} to ${short(sorted.at(-1))}, where the model knows ${short(low)} to ${short(high)}.`;
}

function offScale({ label, low, high }, values) {
  const [known, width] = [ascending(values.filter(isKnown)), high - low];
  const usual = `the training range (mostly ${short(low)} to ${short(high)})`;
  const outside = (margin) => rowsWhere(values, (value) => value < low - margin || value > high + margin);
  const n = outside(0).length;
  const shifted = (known.length > 1 && n === known.length) || (known.length >= 20 && n > known.length / 3);
  const rows = outside(shifted ? 0 : width);
  const text = `${label} is far outside ${usual} in ${counted(rows.length, "patient")}. Check the unit.`;
  if (rows.length) return shifted ? { text } : { rows, text };
  const span = known.at(-1) - known[0];
  if (known.length < 20 || !(span > 0 && span < 0.1 * width)) return null;
  return {
    text: `${label} runs only from ${short(known[0])} to ${short(known.at(-1))}, a sliver of ${usual}. Check the unit.`,
  };
}

// The two features at hand whose ratio this one is, if there are any.
function ratioParts({ meaning }, isAtHand) {
  const part = (key) => FEATURES.find((other) => other.meaning?.key === key && other.meaning.unit && isAtHand(other));
  return meaning?.factor.ratio.map((keys) => keys.map(part)).find((pair) => pair.every(Boolean));
}

function ratioOf(parts, valueOf) {
  const [top, bottom] = parts.map((part) => valueOf(part) * part.meaning.factor.sizes[part.meaning.unit]);
  return bottom > 0 ? Number((top / bottom).toFixed(6)) : NaN;
}

// A ratio of two other features, or any alteration in a pathway, that the file has no column for.
function derived(feature, table, read) {
  const parts = ratioParts(feature, ({ column }) => read[column]);
  if (parts) {
    const values = table.columns[0].map((_, row) => ratioOf(parts, ({ column }) => read[column].values[row]));
    return { values, notices: [], from: "its two parts" };
  }
  const all = feature.pathway
    .map((gene) => table.headings.indexOf(gene))
    .filter((at) => at >= 0)
    .map(
      (at) =>
        read[FEATURES.findIndex(({ name }) => name === table.headings[at])]?.values ??
        numbersIn(table.columns[at], ".", "", true),
    );
  if (!all.length) return null;
  const nAssayed = count(all[0], (_, row) => all.some((gene) => isKnown(gene[row])));
  const genes = all.filter((gene) => count(gene, isKnown) >= Math.max(KNOWN.WIDELY_ASSAYED * nAssayed, 1));
  const anyOf = (row) => (genes.some((gene) => gene[row] === 1) ? 1 : sum(genes, (gene) => gene[row]));
  return genes.length
    ? { values: all[0].map((_, row) => anyOf(row)), notices: [], from: counted(genes.length, "gene") }
    : null;
}
