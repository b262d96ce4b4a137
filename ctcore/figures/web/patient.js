// Draws a figure of patient.py, with its controls and downloads, and again when its room changes.
const GRID = "#8883";
const percent = (share) => `${Math.round(100 * share)}%`;
const MIDDLE = { "text-anchor": "middle" };
const END = { "text-anchor": "end" };
const FIGURES = { curve: curveOf, chances: chancesOf, rows: rowsOf };

function drawFigure(root, figure) {
  root.className = "figure";
  root.replaceChildren();
  const [controls, box, buttons] = [add(root, "nav"), add(root, "div"), add(root, "footer", "Download")];
  buttons.hidden = !figure.file;
  box.style.height = `${figure.height}px`;
  const chosen = attentionControls(controls, figure, draw);
  // Asking for the width lays out the whole page, so the last one serves until the watcher differs.
  function draw(width = root.drawnAt || root.clientWidth) {
    root.drawnAt = width;
    const picture = sheet(width, figure.height, ...FIGURES[figure.kind](figure, width, chosen()));
    picture.setAttribute("role", "img");
    picture.setAttribute("aria-label", figure.name);
    box.replaceChildren(picture);
  }
  for (const format of ["svg", "png"]) {
    add(buttons, "button", format.toUpperCase()).onclick = () => (
      save(box.firstChild, [figure.notices.join(" ")], figure.file, format)
    );
  }
  draw();
  root.watcher?.disconnect();
  root.watcher = new ResizeObserver(() => root.clientWidth && root.clientWidth !== root.drawnAt && draw(root.clientWidth));
  root.watcher.observe(root);
}

// Returns a function that gives the attention in view. Every head is here, so no server is asked.
function attentionControls(parent, { attention: layers, members }, onChange) {
  if (!layers?.length) return () => null;
  const count = (items) => items.map((_, place) => place + 1);
  const views = ["Average", "One attention head", "Difference from the cohort"];
  const options = {
    Attention: views.slice(0, layers[0].difference ? 3 : 2),
    Member: members,
    Head: count(layers[0].heads[0]),
    Layer: count(layers),
  };
  const [view, member, head, layer] = Object.entries(options).map(([name, each]) => {
    const select = add(add(parent, "label", name), "select");
    for (const option of each) add(select, "option", option);
    select.setAttribute("aria-label", name);
    select.selectedIndex = name === "Layer" ? each.length - 1 : 0;
    if (kept(name, Infinity) < each.length) select.selectedIndex = kept(name);
    select.onchange = () => {
      keep(name, select.selectedIndex);
      onChange();
    };
    return select;
  });
  return () => {
    const shown = layers[layer.selectedIndex];
    member.parentNode.hidden = head.parentNode.hidden = view.selectedIndex !== 1;
    layer.parentNode.hidden = layers.length === 1;
    const [cells, title] = [
      [shown.average, "Attention"],
      [shown.heads[member.selectedIndex][head.selectedIndex], `Member ${member.value}, head ${head.value}`],
      [shown.difference, "Attention, less the cohort's"],
    ][view.selectedIndex];
    return { cells, title: `${title} (layer ${layer.value})`, signed: view.selectedIndex === 2, vis: shown.vis };
  };
}

function curveOf({ times, ticks, lines, band, title, clock, height }, width) {
  const [left, right, top, bottom] = [62, width - 20, 32, height - AXIS];
  const across = (time) => left + (right - left) * (time - times[0]) / ((times.at(-1) - times[0]) || 1);
  const down = (share) => bottom - (bottom - top) * share;
  const corners = (y) => y.slice(0, y.includes(null) ? y.indexOf(null) : undefined).flatMap((share, step) => (
    [y[Math.max(step - 1, 0)], share].map((level) => `${across(times[step]).toFixed(1)} ${down(level).toFixed(1)}`)
  ));
  const reading = words("", right, top + 10, END);
  const pointer = shape("rect", { x: left, y: top, width: Math.max(right - left, 0), height: bottom - top, opacity: 0 });
  pointer.onpointermove = ({ clientX }) => {
    const x = left + clientX - pointer.getBoundingClientRect().left;
    const step = Math.max(times.findLastIndex((time) => across(time) <= x), 0);
    const [chance, low, high] = [lines[0].y, ...band].map((y) => percent(y[step]));
    reading.textContent = `${chance} (${low} to ${high}) at ${Number(times[step].toPrecision(3))}`;
  };
  pointer.onpointerleave = () => { reading.textContent = ""; };
  return [
    ...[0, 0.2, 0.4, 0.6, 0.8, 1].flatMap((share) => [
      line(`M${left} ${down(share)}H${right}`, GRID, 1), words(percent(share), left - 6, down(share), END),
    ]),
    ...ticks.map((tick) => words(tick, across(tick), bottom + 12, MIDDLE)),
    words(clock, (left + right) / 2, bottom + 32, MIDDLE),
    words(fitted(widthOf(title) > height ? title.split(" (")[0] : title, height - 10), -(top + bottom) / 2, 8, { ...MIDDLE, transform: "rotate(-90)" }),
    shape("path", { d: `M${[...corners(band[0]), ...corners(band[1]).reverse()]}`, fill: lines[0].colour, opacity: 0.18 }),
    ...lines.flatMap(({ name, colour, y }, place) => [
      line(`M${corners(y)}`, colour, 2.2),
      line(`M${left + 135 * place} 12h22`, colour, 2.5),
      words(name, left + 135 * place + 28, 12),
    ]),
    reading,
    pointer,
  ];
}

function chancesOf({ lines, band: [[low], [high]], title, height }, width) {
  const [left, bottom] = [110, height - AXIS];
  const [row, across] = [bottom / lines.length, (share) => left + (width - left - 24) * share];
  return [
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      line(`M${across(share)} 0V${bottom}`, GRID, 1), words(percent(share), across(share), bottom + 12, MIDDLE),
    ]),
    words(`${title} (the line is its 95% interval)`, across(0.5), bottom + 32, MIDDLE),
    ...lines.flatMap(({ name, colour, y: [share] }, place) => [
      words(name, left - 8, row * (place + 0.5), END),
      line(`M${left} ${row * (place + 0.5)}H${across(share)}`, colour, row / 2),
    ]),
    line(`M${across(low)} ${row / 2}H${across(high)}`, "currentColor", 2),
  ];
}
