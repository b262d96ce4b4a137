// Which patients the model learned from, by its sketches and by registries' ids: training/recognition.
const { sources: SOURCES, registries: REGISTRIES } = MODEL.recognition;

// A registry's id means the same patient in any file, who always has the same fold.
function identify(id) {
  for (const [registry, form] of Object.entries(REGISTRIES)) {
    const found = form.exec(plainKey(id));
    if (found) return { registry, spelling: found[1].replace(/[._]/g, "-").toUpperCase() };
  }
  return {};
}

// As Python's "%.5g" writes it, which rounds an exact half to the even digit.
function fiveDigits(number) {
  if (Number.isInteger(number) && Math.abs(number) < 1e5) return String(number);
  const even = /^(-?\d\.\d{3}[02468])50*e(.+)$/.exec(number.toExponential(30));
  const [digits, power] = even?.slice(1) ?? number.toExponential(4).split("e");
  if (power >= -4 && power < 5) return String(Number(`${digits}e${power}`));
  return `${Number(digits)}e${power[0]}${power.slice(1).padStart(2, "0")}`;
}

// Who may be in the sketch. Nobody is, unless far more hit it than chance allows. Null if it cannot tell.
function suspectsAmong(keys, { hexadecimal, chance }) {
  const hits = new Set(
    distinct(keys).filter((key) => {
      const bit = Number(BigInt(`0x${sha256(key).slice(0, 14)}`) % BigInt(4 * hexadecimal.length));
      return key && (parseInt(hexadecimal[bit >> 2], 16) >> (3 - (bit & 3))) & 1;
    }),
  );
  const n = count(distinct(keys), Boolean);
  let [tail, logChance] = [0, n * Math.log(chance)];
  for (let k = n; k >= hits.size; k -= 1) {
    tail += Math.exp(logChance);
    logChance += Math.log(((k / (n - k + 1)) * (1 - chance)) / chance);
  }
  if (tail < MODEL.recognition.unlikely) return keys.map((key) => !key || hits.has(key));
  return hits.size === n ? null : keys.map(() => false);
}

// A patient's commonest flags, until they are rare enough together to be a key.
function flagKey(carried, rarity) {
  const bytes = new Uint8Array(Math.ceil(carried.length / 8));
  let total = 0;
  carried.forEach((has, at) => {
    if (!has || (rarity.length && total >= 1000)) return;
    bytes[at >> 3] |= 128 >> (at & 7);
    total += rarity.length ? Math.round(1000 * rarity[at]) : 334;
  });
  return total < 1000 ? "" : Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The `folds` of the whole training cohort, or else the `suspects`. `spelled` gives a column's cells.
function bySketch(sketch, ids, spelled, sameUnits) {
  const columns = sketch.columns.map(spelled);
  const keys =
    columns.length && columns.every(Boolean) && ids.map((_, row) => columns.map((cells) => cells[row]).join("\t"));
  const order = [...ids.keys()].sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
  if (
    keys &&
    sketch.folds.length &&
    sha256(order.map((row) => `${ids[row]}\t${keys[row]}`).join("\n")) === sketch.whole
  ) {
    const places = new Map(order.map((row, place) => [row, place]));
    return { folds: ids.map((_, row) => sketch.folds.map((letters) => letters.charCodeAt(places.get(row)) - 97)) };
  }
  const flags = sketch.flags.map(spelled);
  const byFlags = ids.map((_, row) =>
    flagKey(
      flags.map((cells) => cells?.[row] === "1"),
      sketch.rarity,
    ),
  );
  const byValues = keys && sketch.by_values ? suspectsAmong(keys, sketch.by_values) : null;
  // In another unit, a miss clears nobody.
  const answers = [sameUnits || byValues?.includes(true) ? byValues : null];
  if (count(byFlags, Boolean) >= MODEL.recognition.fewest) {
    const found = suspectsAmong(byFlags, sketch.by_flags);
    // A flag that the file lacks can alter a key, and then a miss clears nobody.
    if (found?.includes(true)) answers.push(found.map((hit) => hit || !flags.every(Boolean)));
    else if (2 * count(flags, Boolean) >= Math.min(flags.length, 200)) answers.push(found);
  }
  return filled(answers).length ? { suspects: ids.map((_, row) => filled(answers).some((hits) => hits[row])) } : {};
}

// For each patient, the members that never saw them. `unchecked` if a cohort's sketch could not tell.
function recognise(table, read, ids) {
  const places = new Map(table.headings.map((heading, at) => [plainKey(heading), at]));
  const columns = new Map(
    FEATURES.map(({ name, kind, column }) => [name, read[column]?.[kind === "category" ? "cells" : "values"]]),
  );
  const spelled = (name) =>
    (columns.get(name) ?? table.columns[places.get(plainKey(name))])?.map((cell) => {
      if (cell === null || Number.isNaN(cell)) return "";
      return Number.isFinite(Number(cell)) ? fiveDigits(Number(cell)) : levelKey(cell);
    });
  const isBarcode = (cell) => ["MSK-IMPACT", "TCGA"].includes(identify(cell ?? "").registry);
  const barcodes = table.columns.filter((cells) => distinct(cells.slice(0, 100)).some(isBarcode));
  const known = ids.map((id, row) => identify([id, ...barcodes.map((cells) => cells[row])].find(isBarcode) ?? id));
  let [unseen, unchecked] = [ids.map(() => EVERY_MEMBER), false];
  for (const { sketch, hashed, registry } of SOURCES) {
    const { folds, suspects } = sketch ? bySketch(sketch, ids, spelled, !read.some((column) => column?.rescaled)) : {};
    unchecked ||= !folds && !suspects && !registry && !hashed.length;
    unseen = unseen.map((members, row) => {
      const { registry: issuer, spelling } = known[row];
      if (folds) return members.filter((m) => folds[row][Math.floor(m / MODEL.nFolds)] === m % MODEL.nFolds);
      if (hashed.includes(issuer) && MODEL.nFolds === MODEL.recognition.nHashedFolds) {
        const fold = Number(BigInt(`0x${sha256(spelling).slice(0, 16)}`) % BigInt(MODEL.nFolds));
        return members.filter((m) => m % MODEL.nFolds === fold);
      }
      return (issuer && [registry, ...hashed].includes(issuer)) || suspects?.[row] ? [] : members;
    });
  }
  return { unseen, unchecked };
}
