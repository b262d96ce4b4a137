// Opening a file and matching its columns, for both the tabs that need one.
// `opened` has its `table`, the `match` of its columns and of its `outcome`, and the `cohort` they give.
let opened = null;

const columnChoices = (none) => [[-1, none], ...opened.table.headings.map((heading, at) => [at, heading])];

function expected({ kind, gene, levels, order, low, high, meaning }) {
  if (kind === "category")
    return listing(
      order.map((level) => levels[level]),
      20,
    );
  if (kind === "flag") return gene ? "1 if mutated, 0 if wild type, blank if not assayed" : "1 for yes, 0 for no";
  return `A number, mostly ${short(low, 3)} to ${short(high, 3)} ${meaning?.unit ?? ""}`;
}

// Each column of the template, and what it should hold.
function templateColumns() {
  const statuses = `1 for ${OUTCOME.timed ? "the event" : "a response"}, 0 for none${OUTCOME.competing ? ", 2 for a competing event" : ""}`;
  const rows = [
    ["patient_id", "Any name or number, different in each row"],
    ...[...SOUGHT].sort((a, b) => a.gene - b.gene).map((feature) => [feature.name, expected(feature)]),
    ...VARIANTS.flat().map(({ name }) => [
      name,
      "Optional, where the gene is mutated: 1 for this variant, 0 for another",
    ]),
    OUTCOME.strata && [OUTCOME.strata, listing([...MODEL.outlooks.keys()].slice(1), 20)],
    OUTCOME.timed && [
      TEMPLATE_COLUMNS.time,
      `To validate: the time to the event or to last contact, in ${OUTCOME.unit ?? "any unit"}`,
    ],
    OUTCOME.columns.entry && [
      TEMPLATE_COLUMNS.entry,
      "To validate: when the patient came under observation, on the same clock",
    ],
    [TEMPLATE_COLUMNS.status, `To validate. ${statuses}`],
  ];
  return [...new Map(rows.filter(Boolean))];
}

async function openFile(file) {
  opened = null;
  // The last file's results go, and so does any scoring that is under way.
  showResults();
  byId("file-name").textContent = file.name;
  try {
    const bytes = await file.arrayBuffer().catch(() => {
      throw new InputError("This file cannot be opened. Close it in any other program, and try again.");
    });
    const table = readTable(new Uint8Array(bytes));
    opened = { table, match: matchColumns(table), outcome: matchOutcome(table), asIs: false, areNew: false };
    byId("file-name").textContent = `${file.name}: ${counted(table.nRows, "row")}`;
    byId("columns").open = false;
    readOpened();
  } catch (error) {
    showFile(error);
  }
}

function readOpened() {
  const { table, match } = opened;
  try {
    opened.cohort = null;
    opened.cohort = readCohort(table, match);
    const [repeated, taken] = [repeatedIn(opened.cohort.ids), match.features.filter((at) => at >= 0)];
    if (!opened.cohort.read.some(Boolean)) {
      throw new InputError(
        "No column of this file is one of the model's features. It needs a row of column names. Match them below.",
      );
    }
    if (repeated.length) {
      throw new InputError(
        `Some patients have several rows: ${listing(repeated, 3)}. Keep one row for each, with a column for each gene, or choose another id below.`,
      );
    }
    if (distinct(taken).length < taken.length)
      throw new InputError("Two of the model's features are matched to one column. Choose one.");
    showFile();
  } catch (error) {
    byId("columns").open = true;
    showFile(error);
  }
}

// Why the file should not be scored, unless the user insists.
function stopsOf({ stops, absentShare }) {
  const absence = `This file lacks the features that carry ${percent(absentShare)} of the model's information, so its risks would say little.`;
  return absentShare > 2 / 3 ? [...stops, absence] : stops;
}

// The columns that were taken under another name, or in another unit.
function readingText({ table, match, cohort }) {
  const said = SOUGHT.flatMap(({ column, name, label, meaning }) => {
    const [heading, unit] = [table.headings[match.features[column]], cohort.read[column]?.unit];
    if (unit && unit !== meaning.unit) return `${heading}, taken to be in ${unit}, as ${label}`;
    return heading && plainKey(heading) !== plainKey(name) ? `${heading} as ${label}` : [];
  });
  const unsaid = VARIANTS.flat().filter(({ column, variantOf }) => cohort.read[variantOf] && !cohort.read[column]);
  return [
    said.length && `Read ${said.slice(0, 20).join("; ")}${said.length > 20 ? ", and more" : ""}.`,
    unsaid.length &&
      `The model tells variants apart. Without a column for ${listing(
        unsaid.map(({ name }) => name),
        4,
      )}, a carrier gets the gene's own effect.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function showFile(error) {
  const [cohort, problem] = [error ? null : opened.cohort, error && problemOf(error)];
  problem?.append(" Or copy your data into the template.");
  fill(byId("file-problem"), problem);
  byId("columns").hidden = !opened;
  byId("guide").hidden = Boolean(cohort);
  const stops = cohort ? stopsOf(cohort) : [];
  if (opened) {
    opened.ready = Boolean(cohort) && (opened.asIs || !stops.length);
    byId("columns").open ||= !opened.ready;
    showColumns();
  }
  refill(
    byId("file-notices"),
    stops.length &&
      element(
        "div",
        { className: "problem" },
        ...stops.map((text) => paragraph(text)),
        paragraph("Put the file in the model's units and codes, or choose another column, or none."),
        checkBox("The values are right. Score the file as it is.", opened.asIs, (on) =>
          showFile(void (opened.asIs = on)),
        ),
      ),
    cohort && readingText(opened) && paragraph(readingText(opened), "quiet"),
    cohort?.notices.length &&
      element(
        "div",
        { className: "caution" },
        ...cohort.notices.slice(0, 12).map(({ text }) => paragraph(text)),
        cohort.notices.length > 12 && paragraph(`${cohort.notices.length - 12} more are in the downloaded table.`),
      ),
  );
  showResults();
}

function showColumns() {
  const { table, match, cohort } = opened;
  const chooser = (name, at, none, set) =>
    dropDown(`Column for ${name}`, columnChoices(none), at, (chosen) => readOpened(set(chosen)));
  const sample = (at) => listing(distinct(filled(table.columns[at] ?? [])).slice(0, 4));
  const rowOf = ({ column, label, meaning }) => {
    const [at, read] = [match.features[column], cohort?.read[column]];
    const units = meaning?.unit && at >= 0 ? Object.keys(meaning.factor.sizes) : [];
    return [
      label,
      chooser(label, at, read?.from ? `Worked out from ${read.from}` : "No column", (chosen) => {
        [match.features[column], match.units[column]] = [chosen, undefined];
      }),
      units.length > 1 &&
        dropDown(
          `Unit of the column for ${label}`,
          units.map((unit) => [unit, unit]),
          read?.unit,
          (unit) => readOpened((match.units[column] = unit)),
        ),
      sample(at),
      expected(FEATURES[column]),
    ];
  };
  // Genes, and the weaker features of a wide model, match by name. One gets a row when it is asked for.
  const listed = [...LISTED, ...(opened.asked ??= [])];
  const others = [...SOUGHT, ...VARIANTS.flat()].filter((feature) => !listed.includes(feature));
  const state = ({ column }) => table.headings[match.features[column]] ?? "no column";
  const more = dropDown(
    "Match another feature",
    [[null, "Match another…"], ...others.map((f) => [f, `${f.name} (${state(f)})`])],
    null,
    (feature) => {
      opened.asked.push(feature);
      showColumns();
    },
  );
  const nMatched = (features) => count(features, ({ column }) => match.features[column] >= 0 || cohort?.read[column]);
  byId("columns").firstChild.textContent =
    `Columns and units: ${nMatched(SOUGHT)} of the model's ${SOUGHT.length} features match`;
  // A wide file has thousands of choices for each row, so they wait until they are looked at.
  if (!byId("columns").open) return;
  refill(
    byId("columns").lastChild,
    grid(
      ["In the model", "In your file", "Your unit", "Your values", "The model expects"],
      [
        [
          "Patient id",
          chooser("the patient id", match.id, "Number the rows", (at) => {
            match.id = at;
          }),
          "",
          sample(match.id),
          "",
        ],
        ...listed.map(rowOf),
        ...(OUTCOME.strata
          ? [
              [
                `Baseline (${OUTCOME.strata})`,
                chooser("the baseline", match.strata, "No column", (at) => {
                  match.strata = at;
                }),
                "",
                sample(match.strata),
                listing([...MODEL.outlooks.keys()].slice(1)),
              ],
            ]
          : []),
      ],
    ),
    others.length &&
      inRow(paragraph(`${nMatched(others)} of the other ${others.length} features match by name.`), more),
  );
}

function buildFilePanel() {
  const columns = templateColumns();
  const genes = new Set(
    GENES.filter((gene) => gene.sought)
      .slice(3)
      .map((gene) => gene.name),
  );
  byId("guide").append(
    grid(
      ["Column", "What it holds"],
      columns.filter(([name]) => !genes.has(name)),
    ),
    paragraph(
      `${genes.size ? `The template has ${genes.size} more genes. ` : ""}Leave a cell blank where a value is not known, and leave out a column that you do not have.`,
    ),
  );
  byId("columns").ontoggle = () => opened && showColumns();
  byId("template").onclick = () => download("template.csv", csvText([columns.map(([name]) => name)]), "text/csv");
  byId("file").onchange = ({ target }) => {
    const [file] = target.files;
    // So that the same file can be chosen again, once it is corrected.
    if (file)
      openFile(file).finally(() => {
        target.value = "";
      });
  };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    if (byId("drop").parentNode.hidden) showTab("cohort");
    openFile(event.dataTransfer.files[0]);
  };
}
