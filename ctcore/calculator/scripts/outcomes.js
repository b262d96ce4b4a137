// A file's outcomes: intake/outcome. Whatever is not plain from the file is left for the user to say.
// A value's meaning is "event", "competing", "none" or "unknown". Not responding is an event.
const TEMPLATE_COLUMNS = {
  time: OUTCOME.unit ? `time_${OUTCOME.unit}` : "time",
  status: OUTCOME.timed ? "event" : "response",
  entry: "entry",
};
const statusKey = (text) => text.toLowerCase().replace(/^(\d+)[.,]0*$/, "$1");
const patternFor = (patterns, text) => Object.keys(patterns).filter((name) => patterns[name].test(text));

function timeUnitOf(table, at) {
  const named = patternFor(KNOWN.TIME_UNITS, wordsOf(table.headings[at] ?? ""));
  return named.length === 1 ? named[0] : null;
}

// The endpoint that the outcome's headings name, if it is not the model's.
function otherEndpoint({ headings }, { time, status }) {
  const named = (...texts) => texts.flatMap((text) => patternFor(KNOWN.ENDPOINTS, wordsOf(text ?? "")));
  // PFS_months beside death is no overall survival, nor is OS_months beside DSS_status.
  const likeliest = (names) => names.find((name) => name !== "Overall survival") ?? names[0];
  const found = likeliest(named(headings[status], headings[time]));
  const learned = [named(OUTCOME.endpoint), named(OUTCOME.columns.status, OUTCOME.columns.time)].map(likeliest);
  return OUTCOME.timed && !learned.includes(found) ? found : undefined;
}

// Each value of the status column, with its meaning if that is beyond doubt, or else null.
function statusMeanings(table, at) {
  const heading = table.headings[at] ?? "";
  const keys = distinct(
    filled(table.columns[at] ?? [])
      .filter((cell) => !isDash(cell))
      .map(statusKey),
  ).sort();
  const stated = (name, key) =>
    at === columnNamed(table, OUTCOME.columns.status) &&
    OUTCOME.stated[name].some((value) => [key, ...(KNOWN.CODED.exec(key) ?? [])].includes(statusKey(value)));
  const [yes, no, chosen] = OUTCOME.timed ? ["event", "none", "event"] : ["none", "event", "response"];
  const answer = (text) => (/^[01]$/.test(text) ? Number(text) : KNOWN.YES_NO.get(text));
  // A title may explain the codes, as in "status: 0 = dead".
  const doubtful =
    (OUTCOME.timed ? KNOWN.GOOD_NEWS : KNOWN.NO_RESPONSE).test(wordsOf(heading.replace(KNOWN.LEGEND, ""))) ||
    table.titles.some((title) => /\b[01] ?[=:,-]? ?\p{L}|\p{L} ?[=:,-]? ?[01]\b/u.test(title));
  const legend = legendOf(heading);
  const said = (key) => (legend.get(key) ?? KNOWN.CODED.exec(key)?.[2] ?? key).toLowerCase();
  const others = keys.filter((key) => !stated("competing", key));
  const meaning = (key) => {
    if (stated("competing", key)) return "competing";
    const [word] = patternFor(OUTCOME.timed ? KNOWN.STATUSES : KNOWN.RESPONSES, wordsOf(said(key)));
    if (word === "not evaluable") return "unknown";
    if (keys.some((each) => stated(chosen, each))) return stated(chosen, key) ? yes : no;
    if (!doubtful && others.every((each) => answer(said(each)) !== undefined)) return answer(said(key)) ? yes : no;
    if (!OUTCOME.timed) return { response: yes, none: no }[word];
    // Whether a death or a relapse is the event depends on the endpoint.
    const overall =
      OUTCOME.endpoint === "Overall survival" ? { death: yes, "other death": yes, "alive with disease": no } : {};
    return { event: yes, none: no, ...overall }[word];
  };
  return new Map(keys.map((key) => [key, meaning(key) ?? null]));
}

// The columns of the model's own cohort, or else the template's. The user can change them.
function matchOutcome(table) {
  const names = columnNamed(table, OUTCOME.columns.status) >= 0 ? OUTCOME.columns : TEMPLATE_COLUMNS;
  const [time, status] = [names.time, names.status].map((name) => columnNamed(table, name));
  const entry = OUTCOME.competing ? -1 : columnNamed(table, OUTCOME.columns.entry, TEMPLATE_COLUMNS.entry);
  return { time, status, entry, unit: timeUnitOf(table, time), meanings: statusMeanings(table, status) };
}

// On the model's clock, before any landmark. A code for unknown is NaN.
function timesIn(table, at, unit) {
  const [heading, cells] = [table.headings[at], table.columns[at]];
  const numbers = numbersIn(
    cells.map((cell) => (/[^\d\s.,eE+-]/.test(cell) ? null : cell)),
    table.mark,
    heading,
  );
  const unread = cells.filter((cell, row) => cell !== null && !isDash(cell) && !isKnown(numbers[row]));
  if (unread.length > 0.05 * cells.length) {
    throw new InputError(
      `${heading} has ${listing(distinct(unread), 3)}. Give each time as a plain number, not as a date or with a unit.`,
    );
  }
  const days = KNOWN.DAYS_IN[unit] ?? 0;
  const factor = OUTCOME.unit ? days / KNOWN.DAYS_IN[OUTCOME.unit] : 1;
  const tooLong = (time) => time * days > 120 * 365;
  const beyond = numbers.filter((time) => tooLong(time) && !KNOWN.MISSING_CODES.includes(time));
  if (beyond.length) {
    throw new InputError(
      `${heading} has ${listing(distinct(beyond), 3)}, which in ${unit} is more than a lifetime. Choose the right unit, or clear the times that are not known.`,
    );
  }
  return numbers.map((time) => (tooLong(time) ? NaN : time * factor));
}

// Each row as a patient, who has a `problem` if they cannot be judged.
function readOutcomes(table, { time, status, entry, unit, meanings }, labels) {
  if (status < 0 || (OUTCOME.timed && time < 0)) throw new InputError("Choose the columns that hold the outcome.");
  if (OUTCOME.timed && time === status) throw new InputError("The time and the status must be two columns.");
  if (OUTCOME.timed && OUTCOME.unit && !unit) throw new InputError("Choose the unit of the times.");
  if (meanings.size > 12)
    throw new InputError(
      `${table.headings[status]} has ${meanings.size} different values, so it is no status. Choose another column.`,
    );
  if ([...meanings.values()].includes(null))
    throw new InputError(`Say what each value of ${table.headings[status]} means.`);
  const times = OUTCOME.timed ? timesIn(table, time, unit) : labels.map(() => 0);
  const entries = OUTCOME.timed && entry >= 0 ? timesIn(table, entry, timeUnitOf(table, entry) ?? unit) : null;
  const patients = table.columns[status].map((cell, row) => {
    const meaning = meanings.get(statusKey(cell ?? "")) ?? "unknown";
    const problem = [
      [meaning === "unknown", "no status"],
      [!(times[row] >= 0), "no usable time"],
      [entries && !(Math.max(entries[row], 0) < times[row]), "no entry before their exit"],
      [OUTCOME.strata && labels.some(Boolean) && labels[row] === null, `no ${OUTCOME.strata}`],
      [OUTCOME.landmark && times[row] <= OUTCOME.landmark, "follow-up that ended by the landmark"],
    ].find(([applies]) => applies)?.[1];
    return {
      row,
      problem,
      known: meaning !== "unknown",
      event: meaning === "event",
      competing: meaning === "competing",
      time: times[row] - OUTCOME.landmark,
      entry: entries ? Math.max(entries[row] - OUTCOME.landmark, 0) : -Infinity,
      stratum: levelKey(labels[row] ?? ""),
    };
  });
  checkLosses(
    patients.filter((patient) => patient.known),
    patients.length,
  );
  return patients;
}

// Leaving out mostly survivors, or mostly events, would bias every figure.
function checkLosses(known, nRows) {
  const [events, others] = [true, false].map((event) => known.filter((patient) => patient.event === event));
  if (OUTCOME.timed && known.length < nRows && known.length && others.every((patient) => patient.competing)) {
    throw new InputError(
      "The status marks only events, and is blank for the other patients. Write 0 for those who are censored.",
    );
  }
  const lost = (patients) => mean(patients, (patient) => patient.problem === "no usable time");
  if (Math.abs(lost(events) - lost(others)) >= 0.2) {
    throw new InputError(
      `The time is missing for ${percent(lost(events))} of the patients with the event, and ${percent(lost(others))} of the others. Give one column with each patient's time to the event or to last contact.`,
    );
  }
}
