// The form that describes one patient. `typed` is what it says now.
const [N_CHIPS, MOST_LISTED] = [21, 40];
const GENES = FEATURES.filter(({ gene, kind }) => gene && kind === "flag");
// The strongest of the others, in the model's order.
const LISTED = SOUGHT.filter((feature) => !GENES.includes(feature))
  .sort((a, b) => b.share - a.share)
  .slice(0, MOST_LISTED)
  .sort((a, b) => a.column - b.column);
const typed = { values: MODEL.blankForm.slice(), stratum: "" };

function valueText({ name, kind, gene, yesOrNo, levels }, value) {
  if (!isKnown(value)) return gene ? "not assayed" : "missing";
  if (kind === "number") return short(value);
  if (kind === "category") return levels[value];
  const states = gene ? ["wild type", "mutated"] : yesOrNo ? ["no", "yes"] : ["0", "1"];
  return legendOf(name).get(String(value)) ?? states[value];
}

const variantName = ({ name }) => name.slice(name.indexOf(":") + 1);

// As `valueText`, but a mutated gene has its variant's name.
function patientText(column, values) {
  const known = VARIANTS[column].filter((variant) => isKnown(values[variant.column]));
  if (!known.length) return valueText(FEATURES[column], values[column]);
  return (
    known
      .filter((variant) => values[variant.column])
      .map(variantName)
      .join(" and ") || "other mutation"
  );
}

// Which variant each mutated gene has, if the model tells any apart.
function variantFields(onChange) {
  return GENES.flatMap(({ column, label }) => {
    const variants = VARIANTS[column];
    const set = (chosen) =>
      variants.forEach((variant, at) => {
        typed.values[variant.column] = chosen === null ? NaN : at === chosen;
      });
    if (typed.values[column] !== 1) set(null);
    if (typed.values[column] !== 1 || !variants.length) return [];
    const now = isKnown(typed.values[variants[0].column])
      ? variants.findIndex((variant) => typed.values[variant.column])
      : null;
    const options = [
      [null, "Not known"],
      ...variants.map((variant, at) => [at, variantName(variant)]),
      [-1, "Other mutation"],
    ];
    return field(
      `${label} variant`,
      dropDown(`${label} variant`, options, now, (chosen) => onChange(set(chosen))),
    );
  });
}

function numberField(feature, onChange) {
  const { column, label, low, high, meaning } = feature;
  const { factor, unit: modelUnit } = meaning ?? {};
  const units = modelUnit && meaning.key !== "age" ? Object.keys(factor.sizes) : [];
  const note = element("small", {});
  const input = numberInput({
    placeholder: "Not known",
    value: isKnown(typed.values[column]) ? short(typed.values[column]) : "",
  });
  let unit = modelUnit;
  const read = () => {
    const given = typedNumber(input);
    const number = modelUnit ? rescaled(given, factor.sizes[unit] / factor.sizes[modelUnit]) : given;
    const measure = meaning?.form === "measure" && factor.range;
    const impossible =
      isKnown(number) &&
      (measure ? !isPossible(number, factor, modelUnit) : meaning && isOffTheScale(number, factor));
    const unread = (input.value.trim() && !isKnown(given)) || Math.abs(number) > 3e38;
    typed.values[column] = impossible || unread ? NaN : number;
    note.textContent =
      number < low || number > high ? `Outside the usual ${short(low, 3)} to ${short(high, 3)} ${modelUnit ?? ""}` : "";
    if (impossible || unread)
      note.textContent = `${unread ? "Not a plain number" : "Impossible"}, so taken as not known`;
  };
  input.oninput = () => {
    read();
    onChange(feature);
  };
  input.id = `feature-${column}`;
  const name = units.length > 1 ? label.replace(` (${modelUnit})`, "") : label;
  input.setAttribute("aria-label", name);
  const choice =
    units.length > 1 &&
    dropDown(
      `Unit of ${name}`,
      units.map((each) => [each, each]),
      modelUnit,
      (chosen) => {
        unit = chosen;
        input.oninput();
      },
    );
  const made = field(name, element("span", {}, input, choice), note);
  return choice || name.length > 30 ? wide(made) : made;
}

function levelField(feature, onChange) {
  const { column, label, kind, order } = feature;
  const options = [
    ...(kind === "flag" ? [0, 1] : order).map((value) => [
      value,
      kind === "flag" ? capital(valueText(feature, value)) : feature.levels[value],
    ]),
    [NaN, "Not known"],
  ];
  if (!options.some(([value]) => Object.is(value, typed.values[column]))) typed.values[column] = NaN;
  return field(
    label,
    dropDown(label, options, typed.values[column], (value) => {
      typed.values[column] = value;
      onChange();
    }),
  );
}

// Buttons for the genes that matter most. Any other is typed by its name.
function geneFields(onChange) {
  const shown = GENES.filter((gene) => gene.sought)
    .sort((a, b) => b.share - a.share)
    .slice(0, N_CHIPS)
    .sort((a, b) => a.name.localeCompare(b.name));
  const [ticked, lists] = [new Set(), { mutated: [], unknown: [] }];
  const variants = element("div", { className: "variants wide" });
  let others = GENES.some(({ column }) => isKnown(typed.values[column])) ? 0 : NaN;
  const update = () => {
    for (const gene of GENES) {
      const mutated = ticked.has(gene) || lists.mutated.includes(gene);
      typed.values[gene.column] = mutated ? 1 : lists.unknown.includes(gene) ? NaN : others;
    }
    fill(variants, ...variantFields(onChange));
    shown.forEach((gene, at) => chips[at].classList.toggle("mutated", typed.values[gene.column] === 1));
    onChange();
  };
  const list = (name, label) => {
    const note = element("small", {});
    const find = (word) =>
      GENES.find((gene) => [gene.name, ...gene.aliases, ...gene.former].some((each) => each.toUpperCase() === word));
    const oninput = ({ target }) => {
      const symbols = target.value
        .toUpperCase()
        .split(/[\s,;]+/)
        .filter(Boolean);
      const strange = symbols.filter((word) => !find(word));
      lists[name] = symbols.map(find);
      note.textContent = strange.length ? `The model does not use ${listing(strange)}` : "";
      update();
    };
    return wide(
      field(label, element("input", { placeholder: "Names, with commas", spellcheck: false, oninput }), note),
    );
  };
  const chips = shown.map((gene) =>
    checkBox(gene.name, false, (on) => update(on ? ticked.add(gene) : ticked.delete(gene))),
  );
  const rest = "Every other gene is";
  return [
    element("h2", {}, "Mutated genes"),
    element("div", { className: "chips wide" }, ...chips),
    GENES.length > shown.length && list("mutated", "Other mutated genes"),
    variants,
    wide(
      field(
        rest,
        dropDown(
          rest,
          [
            [0, "Wild type"],
            [NaN, "Not assayed"],
          ],
          others,
          (value) => update((others = value)),
        ),
      ),
    ),
    list("unknown", "Genes not assayed"),
  ];
}

function wide(control) {
  control.classList.add("wide");
  return control;
}

// A ratio follows the two counts that give it, and can then be typed over.
function updateRatios(changed) {
  for (const feature of LISTED.filter((each) => ratioParts(each, (part) => LISTED.includes(part))?.includes(changed))) {
    const parts = ratioParts(feature, (part) => LISTED.includes(part));
    const [input, ratio] = [byId(`feature-${feature.column}`), ratioOf(parts, ({ column }) => typed.values[column])];
    input.value = isKnown(ratio) ? short(ratio) : "";
    input.oninput();
  }
}

function buildForm(onChange) {
  Object.assign(typed, { values: MODEL.blankForm.slice(), stratum: "" });
  const nHidden = count(SOUGHT, (feature) => !GENES.includes(feature)) - LISTED.length;
  const onEdit = (feature) => onChange(updateRatios(feature));
  const strata = [...MODEL.outlooks.keys()].map((name) => [name, name || "All together"]);
  fill(
    byId("form"),
    paragraph("Change the usual values, and clear any that is not known.", "quiet"),
    ...LISTED.map((feature) => (feature.kind === "number" ? numberField : levelField)(feature, onEdit)).sort(
      (a, b) => a.classList.contains("wide") - b.classList.contains("wide"),
    ),
    OUTCOME.strata &&
      field(
        `Baseline (${OUTCOME.strata})`,
        dropDown("Baseline", strata, "", (name) => onChange((typed.stratum = name))),
      ),
    nHidden && paragraph(`These are the strongest features. The other ${nHidden} stay typical.`, "quiet"),
    ...(GENES.length ? geneFields(onChange) : []),
    element("button", { type: "button", className: "wide", onclick: () => buildForm(onChange) }, "Start again"),
  );
  byId("form").onsubmit = (event) => event.preventDefault();
  onChange();
}
