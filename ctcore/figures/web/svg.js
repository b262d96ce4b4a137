// What the figures that need no plotly are made of. Names reach them only as text nodes.
const FAMILY = "Arial, Helvetica, sans-serif";
const PAPER_INK = "#1f2933";
const GREY = "#8a8f98";
const PNG_SCALE = 3;
const ruler = document.createElement("canvas").getContext("2d");

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function words(text, x, y, more = {}) {
  return shape("text", { x, y: y + 4, fill: "currentColor", ...more }, text);
}

function line(d, stroke, width, more = {}) {
  return shape("path", { d, stroke, "stroke-width": width, fill: "none", ...more });
}

function sheet(width, height, ...children) {
  const look = { "font-size": 12, "font-family": FAMILY };
  return shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, ...look }, ...children);
}

function gradient(id, colours) {
  return shape("linearGradient", { id }, ...colours.map((colour, place) => (
    shape("stop", { offset: place / (colours.length - 1), "stop-color": colour })
  )));
}

function widthOf(text) {
  ruler.font = `12px ${FAMILY}`;
  return ruler.measureText(text).width;
}

// A label that has no room loses its end. Its tooltip has all of it.
function fitted(text, room) {
  let short = text;
  for (let end = text.length - 1; end > 0 && widthOf(short) > room; end -= 1) {
    short = `${text.slice(0, end).trimEnd()}…`;
  }
  return short;
}

function wrapped(text, room, most = Infinity) {
  const lines = [];
  for (const word of text.split(" ")) {
    const full = !lines.length || widthOf(`${lines.at(-1)} ${word}`) > room;
    if (full && lines.length < most) lines.push(word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines.map((line) => fitted(line, room));
}

// Saves a picture on white paper, whatever the page's theme, with the paragraphs below it.
async function save(picture, paragraphs, name, format) {
  const [width, top] = ["width", "height"].map((side) => Number(picture.getAttribute(side)));
  const lines = paragraphs.flatMap((paragraph) => wrapped(paragraph, width - 24));
  const height = top + 16 * lines.length + 8;
  const paper = sheet(
    width, height, shape("rect", { width, height, fill: "#fff" }), picture.cloneNode(true),
    ...lines.map((text, row) => words(`${text} `, 12, top + 16 * row + 10)),
  );
  paper.setAttribute("color", PAPER_INK);
  let href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(paper))}`;
  if (format === "png") {
    const image = Object.assign(new Image(), { src: href });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), {
      width: PNG_SCALE * width, height: PNG_SCALE * height,
    });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  Object.assign(document.createElement("a"), { download: `${name}.${format}`, href }).click();
}

// A choice that needs no server stays in the browser. None of them is about a patient.
function kept(name, usual) {
  try {
    return JSON.parse(localStorage.getItem(`ctcore ${name}`)) ?? usual;
  } catch {
    return usual;
  }
}

function keep(name, value) {
  try {
    localStorage.setItem(`ctcore ${name}`, JSON.stringify(value));
  } catch {
    // A browser may refuse storage. The choice then lasts until the figure is drawn again.
  }
}
