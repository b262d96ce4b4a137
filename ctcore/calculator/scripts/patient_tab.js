// The typed patient's answer and figures. The figures are the dashboard's own, from figures/web/patient.js.
const [ROW_HEIGHT, MOST_TOKENS] = [25, 16];
const RESEARCH = "For research only; not a medical device.";
const SCALES = { signed: MODEL.colours.signed, rising: MODEL.colours.rising };
let reasonsDue;

function showFigure(id, name, figure) {
  drawFigure(byId(id), { name, file: name.replaceAll(" ", "-"), notices: [...MODEL.cautions, RESEARCH], ...figure });
}

// The answer follows each key at once. Its reasons take some hundred scores, and wait for a pause.
function showPatient() {
  const risks = memberRisks(typed.values);
  const [risk, outlook] = [mean(risks), outlookOf(risks, typed.stratum)];
  const usual = outlook.usual.map(([time, said]) => ({ time, said, step: nUpTo(outlook.steps, time) - 1 }));
  const [middle, percentile] = [usual[usual.length >> 1], percentileOf(risk)];
  const ratio = Math.exp(risk - MODEL.calibrations.transformer.intercept);
  const blanks = SOUGHT.filter(({ column }) => MODEL.learnedBlanks[column] && !isKnown(typed.values[column]));
  fill(
    byId("answer"),
    paragraph(
      `${percentile > 50.0005 ? "High" : "Low"} risk: ${chanceText(outlook.chance[middle.step])} ${middle.said}.`,
      "answer",
    ),
    paragraph(
      `The risk is higher than that of ${Math.min(Math.round(percentile), 99)}% of the ${counted(MODEL.nPatients, "patient")} whom the model learned from. ` +
        `Against their average, the ${OUTCOME.terms.ratio} is ${ratio.toFixed(2)}.`,
    ),
    ...outlook.cautions.map((text) => paragraph(text, "caution")),
    blanks.length && paragraph(blanksMatter(blanks), "caution"),
  );
  fill(
    byId("chances"),
    grid(
      [OUTCOME.timed ? capital(OUTCOME.unit ?? "time") : "", "This patient (95%\u00a0interval)", "Training cohort"],
      usual.map(({ time, step }) => [
        OUTCOME.timed ? time : "Response",
        `${chanceText(outlook.chance[step])} (${chanceText(outlook.low[step])} to ${chanceText(outlook.high[step])})`,
        chanceText(outlook.cohort[step]),
      ]),
    ),
  );
  showFigure("outlook", "outlook", {
    ...outlook.axis,
    kind: OUTCOME.timed ? "curve" : "chances",
    height: OUTCOME.timed ? 260 : 145,
    title: OUTCOME.title,
    lines: [
      { name: "This patient", colour: MODEL.colours.patient, y: outlook.chance },
      { name: "Training cohort", colour: MODEL.colours.cohort, y: outlook.cohort },
    ],
    band: [outlook.low, outlook.high],
  });
  for (const id of ["drivers", "waterfall", "maps"]) byId(id).classList.add("stale");
  clearTimeout(reasonsDue);
  reasonsDue = setTimeout(showReasons, 250, typed.values);
}

function driversText(rows) {
  const enough = 0.25 * Math.max(...rows.map(({ effect }) => Math.abs(effect)));
  if (!(enough > 0)) return "This patient is the typical one to the model, so no feature moves their risk.";
  const parts = [
    ["raised", 1],
    ["lowered", -1],
  ].flatMap(([verb, sign]) => {
    const named = rows.filter(({ effect }) => sign * effect >= enough).slice(0, 2);
    const names = named.map(({ label: [name, value] }) => (value ? `${name} (${value})` : name.toLowerCase()));
    return names.length ? `${verb} most by ${names.join(" and ")}` : [];
  });
  return `Beside a typical patient's, this risk is ${parts.join(", and ")}.`;
}

function showReasons(values) {
  const [{ columns, cells, baseline, wildType }, attention] = [riskMap(values), attentionOf(values)];
  const others = wildType ? "Wild-type genes and all else" : "All other features";
  const rowOf = (column, place) => ({
    column,
    place,
    effect: sum(cells[place] ?? []),
    label: column === undefined ? [others, ""] : [FEATURES[column].label, patientText(column, values)],
  });
  const size = (row) => (row.column === undefined ? -1 : Math.abs(row.effect));
  const mapped = cells.map((_, place) => rowOf(columns[place], place)).sort((a, b) => size(b) - size(a));
  const { vis } = attention.layers.at(-1);
  const tokens = [...vis.keys()].sort((a, b) => vis[b] - vis[a]).map((token) => attention.columns[token]);
  const unmapped = tokens.filter((column) => !columns.includes(column));
  const rows = [...mapped, ...unmapped.map((column) => rowOf(column, -1))].slice(0, MOST_TOKENS);
  const [inMap, inTokens] = [
    rows.map(({ place }) => place),
    rows.map(({ column }) => attention.columns.indexOf(column)),
  ];
  const arranged = (matrix, places) => places.map((i) => places.map((j) => matrix[i]?.[j] ?? null));
  const figure = (shown, extra) => ({
    kind: "rows",
    labels: shown.map(({ label }) => label),
    row: ROW_HEIGHT,
    scales: SCALES,
    height: ROW_HEIGHT * shown.length + extra,
  });
  showFigure("waterfall", "what makes up the risk", {
    ...figure(mapped, 2 * ROW_HEIGHT + 45),
    waterfall: { baseline, steps: mapped.map(({ effect }) => effect), title: `Risk (${OUTCOME.terms.risk})` },
  });
  showFigure("maps", "risk map and attention", {
    ...figure(rows, 151),
    risk: mapped.length ? arranged(cells, inMap) : null,
    members: EVERY_MEMBER.map((index) => index + 1),
    attention: attention.layers.map((layer) => ({
      average: arranged(layer.average, inTokens),
      heads: layer.heads.map((heads) => heads.map((head) => arranged(head, inTokens))),
      vis: inTokens.map((token) => layer.vis[token] ?? null),
    })),
  });
  byId("waterfall").hidden = !mapped.length;
  Object.assign(byId("drivers"), { className: "", textContent: driversText(mapped) });
}
