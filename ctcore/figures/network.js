// Draws DATA with vis-network. Names reach the page only as text nodes or canvas text.
const FONT = "12px system-ui, sans-serif";
const LONGEST_LABEL = 112;
const ZOOM_STEP = 1.25;
const FOUR_ACROSS = 1500;

const frameStyle = window.frameElement && getComputedStyle(window.frameElement);
let ink = frameStyle ? frameStyle.color : "#1f2933";
let focus = null;
if (frameStyle) document.documentElement.style.colorScheme = frameStyle.colorScheme;
document.body.style.color = ink;

const main = document.querySelector("main");
const legend = document.getElementById("legend");
const pen = legend.getContext("2d");
const columns = () => Math.min(DATA.panels.length, innerWidth >= FOUR_ACROSS ? 4 : 2);
main.style.setProperty("--columns", columns());
const panels = DATA.panels.map(makePanel);
layOut();

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function makePanel(panel) {
  const section = add(main, "section");
  const heading = add(section, "h2");
  add(heading, "span", panel.title);
  add(heading, "small", panel.count);
  const box = add(section, "div");
  box.style.height = `${DATA.height}px`;
  const nodes = new vis.DataSet(panel.nodes.map((node) => ({
    ...node, label: undefined, color: fill(node.color),
  })));
  const edges = new vis.DataSet(panel.edges.map((edge, id) => ({
    ...edge, id, color: { ...edge.color, highlight: ink, hover: ink },
  })));
  const network = new vis.Network(box, { nodes, edges }, {
    physics: false,
    layout: { improvedLayout: false },
    edges: { smooth: false },
    interaction: { hover: true, zoomView: false, tooltipDelay: 80, selectConnectedEdges: false },
  });
  const made = { ...panel, section, box, network, nodeSet: nodes, edgeSet: edges };
  network.on("afterDrawing", (context) => annotate(made, context));
  network.on("dragging", (event) => follow(made, event.nodes));
  network.on("click", (event) => choose(made, event));
  box.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? ZOOM_STEP : 1 / ZOOM_STEP);
  }, { passive: false });
  return made;
}

function fill(background) {
  const look = { background, border: "#7a6a55" };
  return { ...look, highlight: look, hover: look };
}

function layOut() {
  main.style.setProperty("--columns", columns());
  pen.font = FONT;
  const widths = panels[0].nodes.map((node) => pen.measureText(node.caption).width);
  const margin = Math.min(Math.max(0, ...widths), LONGEST_LABEL) + 28;
  const down = DATA.height / 2 - 8;
  const across = Math.max(Math.min(panels[0].box.clientWidth / 2 - margin, 1.6 * down), 40);
  for (const { nodes, nodeSet, network } of panels) {
    nodeSet.update(nodes.map(({ id, x, y }) => ({ id, x: x * across, y: y * down })));
    network.setSize("100%", "100%");
    network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  }
  drawLegend();
}

// Labels point away from the ring, where no edge crosses them.
function annotate({ nodes, edges, network, edgeSet }, context) {
  const places = network.getPositions();
  Object.assign(context, { font: FONT, fillStyle: ink, textBaseline: "middle" });
  for (const node of nodes) {
    const { x, y } = places[node.id];
    const lines = wrap(context, node.caption);
    context.textAlign = x < 0 ? "right" : "left";
    lines.forEach((line, row) => context.fillText(
      line, x + (x < 0 ? -1 : 1) * (node.size + 5), y + 13 * (row - (lines.length - 1) / 2),
    ));
  }
  edges.forEach(({ from, to, supported }, id) => {
    if (!supported || edgeSet.get(id).hidden) return;
    badge(context, (places[from].x + places[to].x) / 2, (places[from].y + places[to].y) / 2);
  });
}

function wrap(context, text) {
  const fits = (line) => context.measureText(line).width <= LONGEST_LABEL;
  const words = text.split(" ");
  let first = words.shift();
  while (words.length && fits(`${first} ${words[0]}`)) first += ` ${words.shift()}`;
  return [first, words.join(" ")].filter(Boolean).map((line) => {
    while (!fits(line)) line = `${line.slice(0, -2)}…`;
    return line;
  });
}

function disc(context, x, y, radius, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

function stroke(context, colour, lineWidth, ...points) {
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.stroke();
}

function badge(context, x, y) {
  disc(context, x, y, 8, DATA.legend.accent);
  stroke(context, "#fff", 2, [x - 4, y], [x - 1, y + 3], [x + 4, y - 3]);
}

function drawLegend() {
  const { palette, colour, size, width, signs } = DATA.legend;
  const step = Math.min(legend.clientWidth / 4, 240);
  legend.width = legend.clientWidth * devicePixelRatio;
  legend.height = legend.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const write = (text, x, y, textAlign = "left") => {
    Object.assign(pen, { font: FONT, fillStyle: ink, textBaseline: "middle", textAlign });
    pen.fillText(text, x, y, step - 24);
  };
  [colour, size, width].forEach(([title], place) => write(title, place * step + 2, 20));
  const gradient = pen.createLinearGradient(2, 0, 142, 0);
  palette.forEach((stop, place) => gradient.addColorStop(place / (palette.length - 1), stop));
  pen.fillStyle = gradient;
  pen.fillRect(2, 33, 140, 12);
  write(colour[1], 2, 57);
  write(colour[2], 142, 57, "right");
  [[6, 4], [26, 9], [56, 15]].forEach(([x, radius]) => disc(pen, step + x, 47, radius, "#8a8f98"));
  write(size[1], step + 80, 47);
  stroke(pen, "#8a8f98", 1, [2 * step + 2, 39], [2 * step + 46, 39]);
  stroke(pen, "#8a8f98", 7, [2 * step + 2, 52], [2 * step + 46, 52]);
  write(width[1], 2 * step + 54, 47);
  badge(pen, 3 * step + 10, 20);
  write("Supported by outcomes", 3 * step + 26, 20);
  signs.forEach(([shade, meaning], row) => {
    stroke(pen, shade, 4, [3 * step + 1, 40 + 17 * row], [3 * step + 19, 40 + 17 * row]);
    write(meaning, 3 * step + 26, 40 + 17 * row);
  });
}

// Every group keeps the same layout, whichever is dragged.
function follow(leader, dragged) {
  for (const { network } of panels.filter((panel) => panel !== leader)) {
    network.moveTo({ position: leader.network.getViewPosition() });
    for (const id of dragged) {
      const { x, y } = leader.network.getPosition(id);
      network.moveNode(id, x, y);
    }
  }
}

function zoom(factor) {
  for (const { network } of panels) network.moveTo({ scale: network.getScale() * factor });
}

function setFocus(node) {
  focus = node;
  for (const { edges, edgeSet } of panels) {
    edgeSet.update(edges.map(({ from, to }, id) => ({
      id, hidden: focus !== null && from !== focus && to !== focus,
    })));
  }
}

function choose(panel, { nodes, edges }) {
  if (nodes.length) return setFocus(nodes[0] === focus ? null : nodes[0]);
  if (!edges.length) return setFocus(null);
  const { from, to } = panel.edges[edges[0]];
  const detail = [from, to].map((id) => panel.nodes[id].feature);
  window.frameElement?.dispatchEvent(new CustomEvent("edge-chosen", { detail, bubbles: true }));
}

function savePicture() {
  const [screenInk, ratio] = [ink, devicePixelRatio];
  const repaint = (colour) => {
    ink = colour;
    panels.forEach(({ network }) => network.redraw());
    drawLegend();
  };
  repaint("#1f2933");
  const sheet = document.createElement("canvas");
  sheet.width = main.clientWidth * ratio;
  sheet.height = (legend.offsetTop + legend.clientHeight - main.offsetTop) * ratio;
  const context = sheet.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, 0, sheet.width, sheet.height);
  context.scale(ratio, ratio);
  Object.assign(context, { fillStyle: ink, font: "bold 15px system-ui, sans-serif" });
  const copy = (canvas, place) => context.drawImage(
    canvas, place.offsetLeft, place.offsetTop - main.offsetTop, place.clientWidth, place.clientHeight,
  );
  for (const { title, count, section, box } of panels) {
    copy(box.querySelector("canvas"), box);
    context.fillText(`${title} (${count})`, section.offsetLeft + 12, section.offsetTop - main.offsetTop + 24);
  }
  copy(legend, legend);
  Object.assign(document.createElement("a"), { href: sheet.toDataURL(), download: "networks.png" }).click();
  repaint(screenInk);
}

document.getElementById("in").onclick = () => zoom(ZOOM_STEP);
document.getElementById("out").onclick = () => zoom(1 / ZOOM_STEP);
document.getElementById("reset").onclick = () => { setFocus(null); layOut(); };
document.getElementById("png").onclick = savePicture;
addEventListener("resize", layOut);
