// The legend, and the networks as a picture for print.
const NODE_BORDER = "#7a6a55";

function badgePaths({ x, y }) {
  return [`M${x - 8} ${y}a8 8 0 0 0 16 0a8 8 0 0 0 -16 0`, `M${x - 4} ${y}l3 3l5 -6`];
}

function badge(place) {
  const [d, tick] = badgePaths(place);
  return shape("g", {}, shape("path", { d, fill: DATA.legend.accent }), line(tick, "#fff", 2));
}

function legendOf(fullWidth) {
  const { palette, colour, size, width, signs } = DATA.legend;
  const any = DATA.panels.some(({ edges }) => edges.some((edge) => edge.supported));
  const range = [cut, DATA.legend.widest].map((end) => Number(end.toPrecision(2))).join(" to ");
  const parts = [
    [
      words(colour[0], 0, 20),
      gradient("palette", palette),
      shape("rect", { y: 33, width: 140, height: 12, fill: "url(#palette)" }),
      words(colour[1], 0, 57),
      words(colour[2], 140, 57, { "text-anchor": "end" }),
    ],
    [
      words(size[0], 0, 20),
      ...[[4, 4], [24, 9], [54, 15]].map(([cx, r]) => shape("circle", { cx, cy: 47, r, fill: GREY })),
      words(size[1], 78, 47),
    ],
    [words(width, 0, 20), line("M0 39h44", GREY, 1), line("M0 52h44", GREY, 7), words(range, 52, 47)],
    [
      ...signs.flatMap(([shade, meaning], row) => (
        [line(`M0 ${20 + 17 * row}h18`, shade, 4), words(meaning, 24, 20 + 17 * row)]
      )),
      ...(any ? [badge({ x: 9, y: 57 }), words("supported by outcomes", 24, 57)] : []),
    ],
  ];
  const step = Math.min(fullWidth / parts.length, 240);
  return shape("g", {}, ...parts.map((part, place) => (
    shape("g", { transform: `translate(${place * step + 12})` }, ...part)
  )));
}

// One group, as it has been dragged, zoomed and focused.
function panelPicture(panel) {
  const { title, count, nodes, section, box, network } = panel;
  const places = network.getPositions();
  const curves = curvesOf(panel);
  const origin = network.canvasToDOM({ x: 0, y: 0 });
  const [width, height] = [section.offsetWidth, section.offsetHeight];
  const top = box.offsetTop - section.offsetTop;
  const graph = shape(
    "g",
    { transform: `translate(${origin.x} ${origin.y}) scale(${network.getScale()})` },
    ...curves.map(({ from, to, via, color, width: thickness }) => {
      const d = `M${places[from].x} ${places[from].y}Q${via.x} ${via.y} ${places[to].x} ${places[to].y}`;
      return line(d, color.color, thickness, { opacity: color.opacity });
    }),
    ...nodes.map(({ id, size, color }) => (
      shape("circle", { cx: places[id].x, cy: places[id].y, r: size, fill: color, stroke: NODE_BORDER })
    )),
    ...labelsOf(panel).map(({ text, x, y, align }) => words(text, x, y, { "text-anchor": align })),
    ...curves.filter((edge) => edge.supported).map((edge) => badge(edge.middle)),
  );
  return shape(
    "svg",
    { x: section.offsetLeft - main.offsetLeft, y: section.offsetTop - main.offsetTop, width, height },
    shape("rect", { x: 0.5, y: 0.5, width: width - 1, height: height - 1, rx: 8, fill: "none", stroke: "#d9dbde" }),
    words(`${title} (${count})`, 12, 20, { "font-size": 15, "font-weight": "bold" }),
    shape("svg", { y: top, width, height: height - top }, graph),
  );
}

function savePicture(format) {
  const [width, height] = [main.offsetWidth, main.offsetHeight];
  const below = shape("g", { transform: `translate(0 ${height})` }, legendOf(width));
  const picture = sheet(width, height + legend.clientHeight, ...panels.map(panelPicture), below);
  save(picture, [...DATA.key, DATA.notices.join(" ")], "networks", format);
}
