// A level such as "Stage IIIB" as the model's own: lexicon/levels.py and cohort/align.py.
function plainLevel(cell) {
  return plainKey(cell)
    .replace(/[_:;,()[\]]|(?<=[a-z])[-/.](?=\w)/g, " ")
    .trim()
    .replace(/ +/g, " ");
}

// What each code stands for, in a heading such as "Sex (1=male, 2=female)".
function legendOf(heading) {
  const [[, entries = ""] = []] = heading.matchAll(KNOWN.LEGEND);
  const pairs = entries.split(/[,;]/).map((entry) => entry.split(/[=:]/).map((part) => part.trim()));
  return new Map(
    pairs.filter((pair) => pair.length === 2).map((pair) => (/^\d+$/.test(pair[0]) ? pair : pair.reverse())),
  );
}

// A cell's place among the factor's levels, or NaN. Stage IIIB comes a little after stage III.
function placeOf({ codes, levels, yes_no: yesNo }, cell) {
  const text = plainLevel(cell);
  if (codes && /^\d+$/.test(text)) return within(Number(text), codes) ? text - codes[0] : NaN;
  const find = (patterns, spelling) => {
    const place = patterns.findIndex((each) => each.test(spelling));
    return place < 0 ? NaN : place;
  };
  const [, stage, letter, finer] = (codes && /^(.+?) ?([a-e])([a-c\d]?)$/.exec(text)) || [];
  const step = stage && KNOWN.SUBSTAGE_STEP * ("abcde".indexOf(letter) + 1 + (finer / 10 || 0));
  return (
    [
      find(levels, text),
      stage ? find(levels, stage) + Number(step.toFixed(3)) : NaN,
      yesNo ? (KNOWN.YES_NO.get(text) ?? find(KNOWN.ANSWERS, text)) : NaN,
    ].find(isKnown) ?? NaN
  );
}

// Sexes with a word for each initial that would be misread, and any `caution`: lexicon/sexes.py.
function spelledOut(heading, cells, learned = []) {
  const { INITIALS, WOMAN_WITH_M, CODINGS, SPANISH, TWO_WAYS, TAKEN_AS_MALE } = KNOWN.SEXES;
  const keyOf = (cell) => cell.toLowerCase().replace(/\.+$/, "");
  const [keys, title] = [distinct(filled(cells)).map(keyOf), wordsOf(heading)];
  const initials = distinct(keys.map((key) => INITIALS.get(key) ?? ""))
    .sort()
    .join("");
  let coding = CODINGS.find(([met, under]) => met === initials && under.test(title))?.[2];
  if (initials === "m" && [...learned.map(keyOf), ...keys].some((key) => WOMAN_WITH_M.includes(key)))
    coding = new Map([["m", "Mujer"]]);
  if (coding) return { cells: cells.map((cell) => cell && (coding.get(keyOf(cell)) ?? cell)) };
  if (!keys.includes("m")) return { cells };
  const about = (text) => text.replace("{}", () => heading);
  if (["mv", "hmv"].includes(initials)) return { cells, error: about(TWO_WAYS) };
  const inDoubt = /[hv]/.test(initials) || (initials === "m" && SPANISH.test(title));
  return { cells, caution: inDoubt && about(TAKEN_AS_MALE) };
}

// Each text's place. Beside a 2, the 1 need not mean yes, so then no bare code has one.
function placesIn(heading, cells, factor) {
  const legend = legendOf(heading);
  const texts = distinct(filled(cells)).map((text) => [text, legend.get(plainKey(text)) ?? text]);
  const unsure = factor.yes_no && !factor.codes && texts.some(([, said]) => plainKey(said) === "2");
  // In a legend such as "1=M, 2=H", M may be a woman.
  const keys = [...legend.values()].map(levelKey);
  if (keys.includes("male") && !keys.includes("female") && keys.some((key) => /^[hv]$/.test(key)))
    return new Map(texts.map(([text]) => [text, NaN]));
  return new Map(texts.map(([text, said]) => [text, unsure && /^\d/.test(said) ? NaN : placeOf(factor, said)]));
}

// Bare numbers must all be the factor's codes. A stage of only 0 and 1, or 1 and 2, may be two groups.
function holdsLevels({ headings, columns, nRows }, at, { key, factor, targets }) {
  const sexes = key === "sex" && spelledOut(headings[at], columns[at]);
  if (sexes.error) return true; // so that reading it says why it cannot be read
  const cells = filled(sexes.cells ?? columns[at]).filter(
    (cell) => !KNOWN.UNKNOWN.test(plainLevel(cell)) && !isOffTheScale(Number(cell), factor),
  );
  const places = placesIn(headings[at], cells, factor);
  const codes = distinct(cells.map(plainKey)).sort().join();
  const twoGroups =
    factor.codes &&
    !factor.numbered &&
    nRows >= FEW_PATIENTS &&
    !legendOf(headings[at]).size &&
    (codes === "1,2" || (codes === "0,1" && !factor.yes_no));
  const least = cells.every((cell) => isKnown(Number(cell))) ? 1 : 0.75;
  return (
    targets.length > 0 && cells.length > 0 && !twoGroups && mean(cells, (cell) => isKnown(places.get(cell))) >= least
  );
}

// How many letters two texts share, run by run, as Python's difflib counts them.
function nShared(a, b) {
  for (let length = Math.min(a.length, b.length); length > 0; length -= 1) {
    for (let i = 0; i + length <= a.length; i += 1) {
      const j = b.indexOf(a.slice(i, i + length));
      if (j >= 0)
        return length + nShared(a.slice(0, i), b.slice(0, j)) + nShared(a.slice(i + length), b.slice(j + length));
    }
  }
  return 0;
}

// The cells in the model's spelling, and the rows of those that could only take its `nearest` level.
function onModelLevels(heading, cells, { kind, meaning }) {
  const { factor, targets, itself, form } = meaning;
  const same = [meaning.heading, meaning.name].some((name) => wordsOf(name) === wordsOf(heading));
  const placeByKey = new Map(targets.map(([level, place]) => [levelKey(level), place]));
  const [spelled, approximate] = [new Map(), new Set()];
  for (const [text, place] of targets.length && (itself || namesFactor(heading, meaning))
    ? placesIn(heading, cells, factor)
    : []) {
    const key = levelKey(text);
    if (!isKnown(place) || placeByKey.get(key) === place || (same && placeByKey.has(key))) continue;
    // IIIC is nearer to IIIA than to IV. Of two levels in one place, the one spelled more alike.
    const distance = ([level, at]) =>
      1e3 * (Math.floor(at) !== Math.floor(place)) +
      Math.abs(at - place) -
      (1e-4 * nShared(key, levelKey(level))) / (key.length + levelKey(level).length);
    const [level, at] = targets.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    const numbered = form === "codes" && itself && factor.codes && kind === "number";
    spelled.set(text, numbered ? String(Math.floor(place) + factor.codes[0]) : level);
    if (!numbered && at !== place && (kind === "category" || at !== Math.floor(place))) approximate.add(text);
  }
  return {
    cells: cells.map((cell) => spelled.get(cell) ?? cell),
    nearest: rowsWhere(cells, (cell) => approximate.has(cell)),
  };
}
