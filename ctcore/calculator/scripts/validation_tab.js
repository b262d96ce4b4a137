// Choosing the outcome, the validation's figures, and the result file, which is shown before it is saved.
const MEANINGS = OUTCOME.timed
  ? [["event", "The event"], ...(OUTCOME.competing ? [["competing", "Competing"]] : []), ["none", "Censored"]]
  : [
      ["none", "A response"],
      ["event", "No response"],
    ];
let centreName = "";

function outcomeControls({ table, outcome, cohort }) {
  const change = (update) => (value) => showValidation(update(value));
  const column = (label, name, none, then = () => {}) =>
    field(
      label,
      dropDown(
        label,
        columnChoices(none),
        outcome[name],
        change((at) => {
          outcome[name] = at;
          then(at);
        }),
      ),
    );
  const other = otherEndpoint(table, outcome);
  const units = [[null, "Choose…"], ...Object.keys(KNOWN.DAYS_IN).map((unit) => [unit, unit])];
  const meanings = [[null, "Choose…"], ...MEANINGS, ["unknown", "Not known: leave out"]];
  const values =
    outcome.meanings.size > 12
      ? []
      : [...outcome.meanings].map(([key, meaning]) => {
          const cells = filled(table.columns[outcome.status]).filter((cell) => statusKey(cell) === key);
          return field(
            `${cells[0]} (${counted(cells.length, "patient")}) means`,
            dropDown(
              `${cells[0]} means`,
              meanings,
              meaning,
              change((chosen) => outcome.meanings.set(key, chosen)),
            ),
          );
        });
  const horizon = numberInput({ placeholder: PROTOCOL.horizon ?? "", value: outcome.horizon ?? "" });
  horizon.onchange = change(() => {
    outcome.horizon = horizon.value ? typedNumber(horizon) : undefined;
  });
  return [
    inRow(
      OUTCOME.timed &&
        column("Time", "time", "Choose…", (at) => {
          outcome.unit = timeUnitOf(table, at);
        }),
      OUTCOME.timed &&
        OUTCOME.unit &&
        field(
          "Its unit",
          dropDown(
            "Unit of time",
            units,
            outcome.unit,
            change((unit) => {
              outcome.unit = unit;
            }),
          ),
        ),
      column(OUTCOME.timed ? "Status" : "Response", "status", "Choose…", (at) => {
        outcome.meanings = statusMeanings(table, at);
      }),
      ...values,
      OUTCOME.timed && !OUTCOME.competing && column("Delayed entry", "entry", "None"),
      OUTCOME.timed && OUTCOME.unit && field(`Calibration at (${OUTCOME.unit})`, horizon),
    ),
    other &&
      checkBox(
        `Tick if these columns record “${OUTCOME.endpoint}”, although their headings suggest “${other}”.`,
        outcome.misnamed === other,
        change((on) => {
          outcome.misnamed = on && other;
        }),
      ),
    cohort.unchecked &&
      checkBox(
        "The model was not trained on any of these patients.",
        opened.areNew,
        change((on) => {
          opened.areNew = on;
        }),
      ),
  ];
}

async function showValidation() {
  const [root, status] = [byId("validation"), paragraph("", "quiet")];
  refill(byId("outcome"), ...(opened?.ready ? outcomeControls(opened) : []));
  fill(root, status);
  if (!opened?.ready) {
    status.textContent =
      "Open a file that also has this outcome. You will see how well the model does on your own patients, and can save a small file of summary figures to send back.";
    return;
  }
  const { table, outcome, cohort, areNew } = opened;
  try {
    const { patients, said } = judgedPatients(cohort, readOutcomes(table, outcome, cohort.labels));
    if (cohort.unchecked && !areNew) {
      throw new InputError(
        "This file cannot be told apart from the model's own cohort, whose figures would flatter it. If these are other patients, tick the box above.",
      );
    }
    const all = await scoreInParts(cohort, Object.keys(PROTOCOL.labels), status);
    if (!all) return;
    const risks = Object.fromEntries(
      Object.entries(all).map(([name, each]) => [name, patients.map(({ row }) => each[row])]),
    );
    const other = otherEndpoint(table, outcome);
    const endpoint = other && other !== outcome.misnamed ? other : OUTCOME.endpoint;
    const result = validate(cohort, patients, risks, outcome.horizon, endpoint);
    const doubts = outcomeCautions(patients, other, endpoint);
    fill(
      root,
      ...resultParts(result, said, doubts),
      ...savingParts({ ...result, cautions: [...fileCautions(cohort), ...doubts] }),
    );
  } catch (error) {
    fill(root, problemOf(error));
  }
}

function figureText({ value, low, high }, digits) {
  if (!Number.isFinite(value)) return "not estimable";
  const text = (number) => number.toFixed(digits).replace("-", "−");
  return Number.isFinite(low + high) ? `${text(value)} (${text(low)} to ${text(high)})` : text(value);
}

function resultParts({ models, patients, horizon, times }, leftOut, doubts) {
  const [{ measure }, [judged, ...rivals]] = [OUTCOME.terms, Object.values(models)];
  const best = rivals.reduce((first, other) => (other.c_index.value > first.c_index.value ? other : first), rivals[0]);
  const verdict =
    best &&
    ["It is behind", "No clear difference from", "It is ahead of"][1 + (best.lead.low > 0) - (best.lead.high < 0)];
  const [at, ratio] = [isKnown(horizon) ? ` by ${horizon} ${OUTCOME.clock}` : "", judged.observed_expected];
  const inStrata = opened.cohort.labels.some(Boolean) ? `, within ${OUTCOME.strata}` : "";
  const events = OUTCOME.timed ? "events" : "non-responders";
  const calibration =
    ratio.low > 1 || ratio.high < 1
      ? `There were ${percent(Math.abs(ratio.value - 1))} ${ratio.value > 1 ? "more" : "fewer"} ${events}${at} than it predicts.`
      : `The number of ${events}${at} is not clearly different from what it predicts.`;
  return [
    paragraph(
      `${measure} ${figureText(judged.c_index, 3)} on ${counted(patients, "patient")}${inStrata}${judged.c_index.low > 0.5 ? "" : ", which is not shown to beat chance"}.`,
      "answer",
    ),
    paragraph(
      [
        best && `${verdict} ${best.label}: ${judged.c_index.value.toFixed(3)} against ${best.c_index.value.toFixed(3)}.`,
        isKnown(ratio.value) && calibration,
        leftOut,
      ]
        .filter(Boolean)
        .join(" "),
    ),
    ...doubts.map((text) => paragraph(text, "caution")),
    grid(
      ["With 95% intervals", measure, "The transformer's lead", "Calibration slope", "Observed over expected"],
      [judged, ...rivals].map((model) => [
        model.label,
        figureText(model.c_index, 3),
        model !== judged && figureText(model.lead, 3),
        figureText(model.slope, 2),
        figureText(model.observed_expected, 2),
      ]),
    ),
    paragraph(
      `For the ${measure}, 0.5 is chance. For the last two, 1 is ideal: a slope under 1 means that the risks are too extreme. They are not estimable where they would rest on a handful of patients, or nobody is followed so long.`,
      "quiet",
    ),
    times.length && element("h2", {}, "Risk groups, at the training cohort's thirds"),
    times.length &&
      element("div", { className: "pair" }, ...[judged, best].filter(Boolean).map((model) => groupsPicture(model, times))),
    times.length &&
      paragraph(
        `${OUTCOME.timed ? "Solid lines are observed, and dashed ones predicted." : "Bars are observed, and black marks predicted."} A point that would rest on fewer than ${PROTOCOL.fewest.cell} patients is left out.`,
        "quiet",
      ),
  ];
}

function groupsPicture({ label, risk_groups: groups }, times) {
  const [width, height, left, right, top, bottom] = [600, 290, 62, 585, 52, 245];
  const down = (share) => bottom - (bottom - top) * share;
  const shown = (share) => down(OUTCOME.rising ? share : 1 - share);
  const across = (time) => left + ((right - left) * time) / times.at(-1);
  const marks = groups.flatMap(({ name, patients, observed, predicted }, group) => {
    const [colour, x] = [MODEL.colours.groups[group], left + ((right - left) * (group + 0.5)) / groups.length];
    const key = [
      line(`M${left + 176 * group} 32h16`, colour, 3),
      words(`${name} (${patients ?? "withheld"})`, left + 176 * group + 20, 32),
    ];
    if (!OUTCOME.timed) {
      return isKnown(observed[0])
        ? [
            ...key,
            line(`M${x} ${bottom}V${shown(observed[0])}`, colour, 70),
            line(`M${x - 45} ${shown(predicted[0])}h90`, PAPER_INK, 2.5),
          ]
        : key;
    }
    const points = (shares) =>
      [[0, 0], ...times.map((time, at) => [time, shares[at]])]
        .filter(([, share]) => isKnown(share))
        .map(([time, share]) => [across(time), shown(share)]);
    return [
      ...key,
      line(`M${points(observed)}`, colour, 2.2),
      line(`M${points(predicted)}`, colour, 1.6, { "stroke-dasharray": "5 4" }),
      ...points(observed)
        .slice(1)
        .map(([cx, cy]) => shape("circle", { cx, cy, r: 3.5, fill: colour })),
    ];
  });
  const picture = sheet(
    width,
    height,
    words(label, left, 10, { "font-weight": "bold", "font-size": 13 }),
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      line(`M${left} ${down(share)}H${right}`, GRID, 1),
      words(percent(share), left - 6, down(share), END),
    ]),
    words(fitted(OUTCOME.title, 240), -(top + bottom) / 2, 8, { ...MIDDLE, transform: "rotate(-90)" }),
    ...(OUTCOME.timed
      ? [
          ...[0, ...times].map((time) => words(time, across(time), bottom + 12, MIDDLE)),
          words(`Time (${OUTCOME.clock})`, (left + right) / 2, bottom + 32, MIDDLE),
        ]
      : []),
    ...marks,
  );
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", `Risk groups of ${label}`);
  return picture;
}

function savingParts(result) {
  const [preview, button] = [
    element("pre", { tabIndex: 0 }),
    element("button", { className: "primary" }, "Save the result file"),
  ];
  const name = element("input", {
    value: centreName,
    maxLength: PROTOCOL.longestName,
    placeholder: "Such as your hospital",
  });
  const show = () => {
    centreName = regular(name.value);
    preview.textContent = JSON.stringify({ ...PROTOCOL.format, centre: centreName, ...result }, null, 1);
    button.disabled = !centreName;
  };
  name.oninput = show;
  button.onclick = () =>
    download(`validation-${wordsOf(centreName).replaceAll(" ", "-")}.json`, preview.textContent, "application/json");
  show();
  return [
    element("h2", {}, "The result file"),
    paragraph(
      `This is all that it holds: summary figures, with no patient's row or id, and nothing that rests on fewer than ${PROTOCOL.fewest.cell} patients. Name your centre, save it, and send it to whoever gave you the model.`,
    ),
    preview,
    inRow(field("Your centre's name", name), button),
  ];
}
