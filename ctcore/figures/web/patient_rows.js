// Figures with a row for each of a patient's features: the waterfall, the risk map, the attention.
const [AXIS, HEADING, SIDE_COLUMN, WIDEST_CELL] = [45, 26, 46, 48];
const signedText = (x, digits = 2) => (
  Number(x.toFixed(digits)) ? `${x > 0 ? "+" : "−"}${Math.abs(x).toFixed(digits)}` : "0"
);

function rowsOf(figure, width, attention) {
  const { labels, row, waterfall, risk } = figure;
  const room = Math.min(0.3 * width, 340);
  const names = labels.map(([label, value]) => {
    const end = value ? `: ${fitted(value, 0.55 * room)}` : "";
    return fitted(label, room - widthOf(end)) + end;
  });
  const left = Math.max(100, ...names.map(widthOf)) + 10;
  const top = waterfall ? row : HEADING;
  const sums = risk?.map((cells) => (
    cells.some((cell) => cell !== null) ? cells.reduce((sum, cell) => sum + cell) : null
  ));
  const panels = [
    waterfall && ((room) => waterfallOf(figure, room - 10)),
    risk && ((room) => mapOf(figure, room, {
      cells: risk, signed: true, title: "Risk map", link: "with", ends: ["protects", "harms"],
      side: waterfall ? null : ["Sum", sums.map((sum) => sum === null ? "" : signedText(sum))],
    })),
    attention && ((room) => mapOf(figure, room, {
      ...attention, link: "attends to", side: ["VIS", attention.vis.map((vis) => vis?.toFixed(2) ?? "")],
    })),
  ].filter(Boolean);
  const each = Math.max((width - left) / panels.length, 100);
  return [
    ...names.map((name, place) => {
      const text = words(name, left - 8, top + row * (place + 0.5), END);
      text.append(shape("title", {}, labels[place].filter(Boolean).join(": ")));
      return text;
    }),
    ...panels.map((panel, place) => (
      shape("g", { transform: `translate(${left + place * each} ${top})` }, ...panel(each))
    )),
  ];
}

function waterfallOf({ waterfall: { baseline, steps, title }, row, scales: { signed } }, width) {
  const levels = steps.reduce((sums, step) => [...sums, sums.at(-1) + step], [baseline]);
  const bars = [[0, baseline], ...steps.map((_, place) => levels.slice(place, place + 2)), [0, levels.at(-1)]];
  const [low, high] = [Math.min(0, ...levels), Math.max(0, ...levels)];
  const span = (high - low) || 0.1;
  const across = (risk) => 42 + (width - 84) * (risk - low) / span;
  const bottom = row * (steps.length + 1);
  const unit = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(span * 70 / width)))
    .find((size) => size >= span * 70 / width);
  const ticks = [];
  for (let n = Math.ceil(low / unit); n * unit <= high; n += 1) ticks.push(Number((n * unit).toPrecision(3)));
  return [
    ...ticks.flatMap((tick) => [
      line(`M${across(tick)} ${-row}V${bottom}`, GRID, 1), words(tick, across(tick), bottom + 12, MIDDLE),
    ]),
    words(title, width / 2, bottom + 32, MIDDLE),
    words("A typical patient", -8, -row / 2, { ...END, "font-weight": "bold" }),
    words("This patient", -8, bottom - row / 2, { ...END, "font-weight": "bold" }),
    ...bars.flatMap(([from, to], place) => {
      const [y, rises, total] = [row * (place - 0.5), to >= from, place % (bars.length - 1) === 0];
      return [
        line(`M${across(from)} ${y}H${across(to)}`, total ? GREY : signed.at(rises ? -1 : 0), 0.7 * row, { class: "step" }),
        line(`M${across(to)} ${y}v${place < bars.length - 1 ? row : 0}`, GREY, 1),
        words(signedText(to - from), across(to) + (rises ? 4 : -4), y, rises ? {} : END),
      ];
    }),
  ];
}

function mapOf({ labels, row, scales }, width, { cells, signed, title, link, side, ends = [] }) {
  const cell = Math.min((width - (side ? SIDE_COLUMN + 14 : 4)) / labels.length, WIDEST_CELL);
  const [right, bottom] = [cell * labels.length, row * labels.length];
  const largest = Math.max(...cells.flat().map(Math.abs)) || 1;
  const colours = signed ? scales.signed : scales.rising;
  const figures = { ...MIDDLE, fill: PAPER_INK, "font-size": cell < 30 ? 9 : 11, "pointer-events": "none" };
  const squares = cells.flatMap((values, i) => values.flatMap((value, j) => {
    if (value === null) return [];
    const share = signed ? (1 + value / largest) / 2 : value / largest;
    const about = i === j ? `${labels[i][0]}, by itself` : `${labels[i][0]} ${link} ${labels[j][0]}`;
    const [x, y] = [cell * j, row * i];
    const square = shape(
      "rect", { x, y, width: cell - 1, height: row - 1, fill: shade(colours, share), class: "cell" },
      shape("title", {}, `${about}: ${signed ? signedText(value, 3) : value.toFixed(3)}`),
    );
    const text = (signed ? signedText(value) : value.toFixed(2)).replace("0.", ".");
    const ink = !signed && share > 0.75 ? { fill: "#fff" } : {};
    return cell < 19 || text === "0" ? [square] : [square, words(text, x + cell / 2, y + row / 2 - 1, { ...figures, ...ink })];
  }));
  const [id, extreme] = [`scale-${signed}`, Number(largest.toPrecision(2))];
  const [from, to] = [signed ? -extreme : 0, extreme].map((end, place) => `${end} ${ends[place] ?? ""}`.trim());
  const bar = Math.max(right / 2 - 45, widthOf(from) + 6);
  return [
    words(title, 0, -11, { "font-weight": "bold", "font-size": 13 }),
    shape("rect", { width: right - 1, height: bottom - 1, fill: "none", stroke: GRID }),
    ...squares,
    ...(side ? [side[0], ...side[1]] : []).map((text, place) => (
      words(text, right + SIDE_COLUMN - 4, place ? row * (place - 0.5) : -11, END)
    )),
    ...labels.map(([label], place) => words(fitted(label, 105), 0, 0, {
      ...END, "font-size": cell < 15 ? 10 : 11, transform: `translate(${cell * (place + 0.5)} ${bottom + 6}) rotate(-60)`,
    })),
    gradient(id, colours),
    shape("rect", { x: bar, y: bottom + 106, width: 90, height: 10, fill: `url(#${id})` }),
    words(from, bar - 6, bottom + 111, END),
    words(to, bar + 96, bottom + 111),
  ];
}

function shade(colours, share) {
  const place = share * (colours.length - 1);
  const step = Math.min(Math.floor(place), colours.length - 2);
  const channel = (at) => {
    const [from, to] = colours.slice(step).map((colour) => parseInt(colour.slice(at, at + 2), 16));
    return Math.round(from + (place - step) * (to - from));
  };
  return `rgb(${[1, 3, 5].map(channel)})`;
}
