// Draws DATA with vis-network. Names reach the page only as text nodes or canvas text.
const LONGEST_LABEL = 112;
const ZOOM_STEP = 1.25;
const FOUR_ACROSS = 1500;

const frameStyle = window.frameElement && getComputedStyle(window.frameElement);
const ink = frameStyle ? frameStyle.color : PAPER_INK;
let focus = null;
if (frameStyle) document.documentElement.style.colorScheme = frameStyle.colorScheme;
document.body.style.color = ink;

const main = document.querySelector("main");
const legend = document.getElementById("legend");
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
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
  const look = { background, border: NODE_BORDER };
  return { ...look, highlight: look, hover: look };
}

function layOut() {
  main.style.setProperty("--columns", columns());
  const widths = panels[0].nodes.map((node) => ruler.measureText(node.caption).width);
  const margin = Math.min(Math.max(0, ...widths), LONGEST_LABEL) + 28;
  const down = DATA.height / 2 - 8;
  const across = Math.max(Math.min(panels[0].box.clientWidth / 2 - margin, 1.6 * down), 40);
  for (const { nodes, nodeSet, network } of panels) {
    nodeSet.update(nodes.map(({ id, x, y }) => ({ id, x: x * across, y: y * down })));
    network.setSize("100%", "100%");
    network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  }
  legend.replaceChildren(legendOf(main.clientWidth));
}

// Labels point away from the ring, where no edge crosses them.
function labelsOf({ nodes, network }) {
  return nodes.flatMap(({ id, caption, size }) => {
    const { x, y } = network.getPosition(id);
    return wrap(caption).map((text, row, lines) => ({
      text,
      x: x + (x < 0 ? -1 : 1) * (size + 5),
      y: y + 13 * (row - (lines.length - 1) / 2),
      align: x < 0 ? "end" : "start",
    }));
  });
}

function wrap(text) {
  const fits = (line) => ruler.measureText(line).width <= LONGEST_LABEL;
  const words = text.split(" ");
  let first = words.shift();
  while (words.length && fits(`${first} ${words[0]}`)) first += ` ${words.shift()}`;
  return [first, words.join(" ")].filter(Boolean).map((line) => {
    while (!fits(line)) line = `${line.slice(0, -2)}…`;
    return line;
  });
}

// The edges in view, each with the curve that vis-network gave it.
function curvesOf({ network, edgeSet }) {
  return edgeSet.get({ filter: (edge) => !edge.hidden }).map((edge) => {
    const curve = network.body.edges[edge.id].edgeType;
    return { ...edge, via: curve.getViaNode(), middle: curve.getPoint(0.5) };
  });
}

function annotate(panel, context) {
  Object.assign(context, { font: FONT, fillStyle: ink, textBaseline: "middle" });
  for (const { text, x, y, align } of labelsOf(panel)) {
    context.textAlign = align;
    context.fillText(text, x, y);
  }
  Object.assign(context, { fillStyle: DATA.legend.accent, strokeStyle: "#fff", lineWidth: 2 });
  for (const { middle } of curvesOf(panel).filter((edge) => edge.supported)) {
    const [disc, tick] = badgePaths(middle);
    context.fill(new Path2D(disc));
    context.stroke(new Path2D(tick));
  }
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

document.getElementById("in").onclick = () => zoom(ZOOM_STEP);
document.getElementById("out").onclick = () => zoom(1 / ZOOM_STEP);
document.getElementById("reset").onclick = () => { setFocus(null); layOut(); };
document.getElementById("svg").onclick = () => save("networks.svg", pictureAddress());
document.getElementById("png").onclick = savePng;
addEventListener("resize", layOut);
