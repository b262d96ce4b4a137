// A table as patients whom the model can score, and their scores: what `ctcore predict` does.
const SOUGHT = FEATURES.filter((feature) => feature.sought);

function idsIn({ columns, nRows, lines }, at) {
  if (at < 0) return Array.from({ length: nRows }, (_, row) => String(row + 1));
  // A sample's barcode starts with its patient's.
  return columns[at].map((id, row) => id?.replace(/^(TCGA[-.]\w\w[-.]\w{4}|P-\d{7})[-.].+/i, "$1") ?? `Row ${lines[row]}`);
}

// `match` is from `matchColumns`. `read` has, for each feature, what its column gave, or null.
function readCohort(table, match) {
  const ticked = tickBoxes(table);
  const given = FEATURES.map((feature) => {
    const at = match.features[feature.column];
    return at < 0 ? null : readFeature(table, at, feature, match.units[feature.column], ticked.includes(at));
  });
  const read = given.map((found, column) => found ?? derived(FEATURES[column], table, given));
  for (const { column, variantOf } of VARIANTS.flat().filter((variant) => read[variant.column])) {
    read[column].values = read[column].values.map((value, row) => (read[variantOf]?.values[row] === 1 ? value : NaN));
  }
  const ids = idsIn(table, match.id);
  // An absent column takes a typical value: unlike a blank cell, it tells of no one.
  const values = ids.map((_, row) =>
    Float32Array.from(
      FEATURES,
      ({ column, kind, typical }) => read[column]?.values[row] ?? (kind === "flag" ? NaN : typical),
    ),
  );
  const names = new Map([...MODEL.outlooks.keys()].map((name) => [levelKey(name), name]));
  const labels = ids.map((_, row) => table.columns[match.strata]?.[row] ?? null);
  const strata = labels.map((label) => names.get(levelKey(label ?? "")) ?? "");
  const empty = ({ column, kind }) =>
    !read[column]?.values.some((value) => isKnown(value) && (kind !== "category" || value >= 0));
  const cohort = {
    ids,
    values,
    labels,
    strata,
    read,
    ...recognise(table, read, ids),
    nCopies: ids.length - distinct(ids.map((_, row) => table.columns.map((cells) => cells[row]).join("\t"))).length,
    stops: read.flatMap((column) => column?.stop ?? []),
    absentShare: sum(FEATURES.filter(empty), (feature) => feature.share),
  };
  return { ...cohort, notices: [...read.flatMap((column) => column?.notices ?? []), ...cohortNotices(cohort)] };
}

function blanksMatter(features) {
  return (
    `A missing value moves the risk in ${listing(features.map((f) => f.label))}, by how training patients without one fared. ` +
    "That may reflect their records and not their disease."
  );
}

const blankFeatures = (read) =>
  FEATURES.filter(({ column }) => MODEL.learnedBlanks[column] && read[column] && !read[column].values.every(isKnown));

function cohortNotices({ read, values, strata, unseen, nCopies }) {
  const absent = SOUGHT.filter(({ column }) => !read[column]).sort((a, b) => a.gene - b.gene);
  const given = FEATURES.filter(({ column }) => read[column]);
  const blanks = blankFeatures(read);
  const blanksOf = (row) => blanks.filter(({ column }) => !isKnown(row[column]));
  const of = (rows, text) => rows.length && { rows, text: text(counted(rows.length, "patient")) };
  return [
    nCopies && { text: `Check for patients entered twice: ${counted(nCopies, "row")} exactly like an earlier one.` },
    absent.length && {
      text:
        `This file lacks ${absent.length} of the model's ${SOUGHT.length} features, with ${percent(sum(absent, (f) => f.share))} of its information: ` +
        `${listing(absent.map((f) => f.label))}. An absent gene counts as not assayed, and any other feature as typical of the training cohort.`,
    },
    blanks.length && {
      rows: rowsWhere(values, (row) => blanksOf(row).length),
      text: blanksMatter(blanks),
      byRow: (row) => blanksMatter(blanksOf(values[row])),
    },
    of(
      rowsWhere(values, (row) => !given.some(({ column }) => isKnown(row[column]))),
      (n) => `No feature of the model is known for ${n}.`,
    ),
    of(
      rowsWhere(strata, (name) => OUTCOME.strata && !name),
      (n) =>
        `For ${n}, ${OUTCOME.strata} is not one of the model's strata, so their probabilities come from all its strata together.`,
    ),
    of(
      rowsWhere(unseen, (members) => !members.length),
      (n) => `The model learned, or may have learned, from ${n} here, so their risks can flatter it.`,
    ),
  ].filter(Boolean);
}

// A patient whom only some members saw is scored by the others.
function risksOf(cohort, rows, scorer) {
  return rows.map((row) =>
    riskOf(cohort.values[row], cohort.unseen[row].length ? cohort.unseen[row] : EVERY_MEMBER, scorer),
  );
}

// An object for each patient, with the columns of `ctcore predict`.
function scoresOf(cohort, risks, horizon) {
  if (horizon !== undefined) checkHorizon(horizon, cohort.strata);
  const said = cohort.ids.map(() => []);
  for (const { text, rows, byRow } of cohort.notices) for (const row of rows ?? said.keys()) said[row].push(byRow?.(row) ?? text);
  return risks.map((risk, row) => ({
    patient_id: cohort.ids[row],
    risk,
    percentile: percentileOf(risk),
    ...(horizon !== undefined && { [`event_by_${horizon}`]: chanceBy(horizon, risk, cohort.strata[row]) }),
    ...(!OUTCOME.timed && { response_probability: 1 - chanceBy(0, risk, cohort.strata[row]) }),
    notices: said[row].join(" "),
  }));
}

// For scripts. `rows` are objects keyed by the model's column names.
function predict(rows, { horizon, asIs = false } = {}) {
  if (!Array.isArray(rows) || !rows.every((row) => row && typeof row === "object")) {
    throw new InputError("Give a list of objects, one for each patient, keyed by the model's column names.");
  }
  if (!rows.length) return [];
  const table = tableOfObjects(rows);
  const cohort = readCohort(table, matchColumns(table));
  if (!cohort.read.some(Boolean))
    throw new InputError(`These rows have none of the model's features: ${listing(SOUGHT.map((f) => f.name))}.`);
  if (cohort.stops.length && !asIs)
    throw new InputError(`${cohort.stops.join(" ")} If the values are right, add {asIs: true}.`);
  return scoresOf(cohort, risksOf(cohort, [...rows.keys()]), horizon);
}
