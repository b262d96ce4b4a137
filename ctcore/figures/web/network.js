// Draws networks with vis-network. Names reach the page only as text nodes or canvas text.
// A page that holds this one may hand it new networks through `show`, and hears of clicks.
const [LONGEST_LABEL, LONGEST_SET_LABEL] = [112, 140];
const ZOOM_STEP = 1.25;
const FOUR_ACROSS = 1500;

const [main, legend, slider, open] = ["main", "#legend", "#threshold", "#open"].map((name) => (
  document.querySelector(name)
));
const columns = () => Math.min(DATA.panels.length, innerWidth >= FOUR_ACROSS ? 4 : 2);
const tell = (kind, features) => window.frameElement?.dispatchEvent(
  new CustomEvent("network-click", { detail: { kind, features }, bubbles: true }),
);
let [panels, focus, cut, ink] = [[], null, 0, PAPER_INK];

function show(data) {
  DATA = data;
  const frameStyle = window.frameElement && getComputedStyle(window.frameElement);
  if (frameStyle) document.documentElement.style.colorScheme = frameStyle.colorScheme;
  document.body.style.color = ink = frameStyle ? frameStyle.color : PAPER_INK;
  for (const { network, section } of panels.splice(data.panels.length)) {
    network.destroy();
    section.remove();
  }
  while (panels.length < data.panels.length) panels.push(makePanel());
  panels.forEach((panel, place) => fillPanel(panel, data.panels[place]));
  const footer = document.querySelector("footer");
  footer.replaceChildren();
  if (!window.frameElement) for (const text of [...data.key, ...data.notices]) add(footer, "p", text);
  slider.value = data.keeps ? kept(data.keeps, data.threshold) : data.threshold;
  layOut();
  setFocus(null);
}

function makePanel() {
  const section = add(main, "section");
  const heading = add(section, "h2");
  const [name, size] = [add(heading, "span"), add(heading, "small")];
  const box = add(section, "div");
  const [nodeSet, edgeSet] = [new vis.DataSet(), new vis.DataSet()];
  const network = new vis.Network(box, { nodes: nodeSet, edges: edgeSet }, {
    physics: false,
    layout: { improvedLayout: false },
    interaction: { hover: true, zoomView: false, tooltipDelay: 80, selectConnectedEdges: false },
  });
  const made = { section, name, size, box, network, nodeSet, edgeSet, nodes: [], edges: [] };
  network.on("afterDrawing", (context) => annotate(made, context));
  network.on("dragging", (event) => follow(made, event.nodes));
  network.on("click", (event) => choose(made, event));
  box.addEventListener("mouseleave", hideTooltips);
  box.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? ZOOM_STEP : 1 / ZOOM_STEP);
  }, { passive: false });
  return made;
}

function fillPanel(panel, { title, count, nodes, edges }) {
  Object.assign(panel, { title, count, nodes: [], edges });
  [panel.name.textContent, panel.name.title, panel.size.textContent] = [title, title, count];
  panel.box.style.height = `${DATA.height}px`;
  panel.edgeSet.clear();
  panel.nodeSet.clear();
  panel.nodeSet.add(nodes.map((node) => ({ ...node, label: undefined, color: fill(node.color) })));
  const room = DATA.key.length ? LONGEST_SET_LABEL : LONGEST_LABEL;
  panel.nodes = nodes.map((node) => ({ ...node, lines: wrapped(node.caption, room, 3) }));
}

// vis-network hides one only when the pointer moves over its canvas again.
function hideTooltips() {
  for (const tooltip of document.querySelectorAll(".vis-tooltip")) tooltip.style.visibility = "hidden";
}

function fill(background) {
  const look = { background, border: NODE_BORDER };
  return { ...look, highlight: look, hover: look };
}

function layOut() {
  if (!panels.length) return;
  main.style.setProperty("--columns", columns());
  const margin = Math.max(0, ...panels[0].nodes.flatMap(({ lines }) => lines.map(widthOf))) + 28;
  const down = DATA.height / 2 - 8;
  const across = Math.max(Math.min(panels[0].box.clientWidth / 2 - margin, 1.6 * down), 40);
  for (const { nodes, nodeSet, network } of panels) {
    nodeSet.update(nodes.map(({ id, x, y }) => ({ id, x: x * across, y: y * down })));
    network.setSize("100%", "100%");
    network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  }
}

// Hides the slider's share of all the groups' edges, the weakest first, but no supported one.
function chooseEdges() {
  hideTooltips();
  const sizes = panels.flatMap(({ edges }) => edges.map((edge) => edge.strength));
  cut = sizes.sort((a, b) => a - b)[Math.floor((sizes.length - 1) * slider.value / 100)] ?? 0;
  for (const { edges, edgeSet } of panels) {
    const inView = edges
      .map((edge, id) => ({ ...edge, id, color: { ...edge.color, highlight: ink, hover: ink } }))
      .filter(({ strength, supported }) => strength >= cut || supported)
      .filter(({ from, to }) => focus === null || from === focus || to === focus);
    edgeSet.clear();
    edgeSet.add(inView);
  }
  document.querySelector("output").textContent = `${slider.value}%`;
  legend.replaceChildren(legendOf(main.clientWidth));
}

// Labels point away from the ring, where no edge crosses them.
function labelsOf({ nodes, network }) {
  return nodes.flatMap(({ id, lines, size }) => {
    const { x, y } = network.getPosition(id);
    return lines.map((text, row) => ({
      text,
      x: x + (x < 0 ? -1 : 1) * (size + 5),
      y: y + 12 * (row - (lines.length - 1) / 2),
      align: x < 0 ? "end" : "start",
    }));
  });
}

// The edges in view, each with the curve that vis-network gave it.
function curvesOf({ network, edgeSet }) {
  return edgeSet.get().map((edge) => {
    const curve = network.body.edges[edge.id].edgeType;
    return { ...edge, via: curve.getViaNode(), middle: curve.getPoint(0.5) };
  });
}

function annotate(panel, context) {
  Object.assign(context, { font: `12px ${FAMILY}`, fillStyle: ink, textBaseline: "middle" });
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
  open.hidden = node === null || !DATA.opensGroups;
  if (!open.hidden) open.textContent = `Open ${fitted(panels[0].nodes[node].caption, 160)} in Groups`;
  chooseEdges();
}

function choose(panel, { nodes, edges }) {
  if (nodes.length) return setFocus(nodes[0] === focus ? null : nodes[0]);
  if (!edges.length) return setFocus(null);
  const { from, to } = panel.edges[edges[0]];
  tell("edge", [from, to].map((id) => panel.nodes[id].feature));
}

slider.oninput = () => {
  if (DATA.keeps) keep(DATA.keeps, Number(slider.value));
  chooseEdges();
};
open.onclick = () => tell("groups", [panels[0].nodes[focus].feature]);
document.getElementById("in").onclick = () => zoom(ZOOM_STEP);
document.getElementById("out").onclick = () => zoom(1 / ZOOM_STEP);
document.getElementById("reset").onclick = () => show(DATA);
for (const format of ["svg", "png"]) document.getElementById(format).onclick = () => savePicture(format);
addEventListener("resize", () => DATA && show(DATA));
if (DATA) show(DATA);
else tell("ready");
