// Text files of one row for each patient, in and out: intake/formats/text.py and rows.py.
// A table has `headings`, a list of tidy cells in `columns` for each, `nRows` and a decimal `mark`.
// `lines` numbers its rows as the file does, and `titles` are the rows above the headings.
const SEPARATORS = ["\t", ";", ",", "|"];
const HEAD_ROWS = 60;

function decoded(bytes) {
  const utf16 = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  if (!utf16 && bytes.slice(0, 4096).includes(0)) {
    throw new InputError("This is not a text file. In Excel, choose Save As and then CSV UTF-8.");
  }
  try {
    return new TextDecoder(utf16 ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// The rows that are not empty. A quote means something only at the start of a cell.
function* rowsIn(text, separator) {
  const cell = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)" *|([^${separator}\\r\\n]*))([${separator}]|\\r\\n?|\\n|$)`, "y");
  for (let row = [], line = 1; cell.lastIndex < text.length || row.length;) {
    const [, quoted, bare, end] = cell.exec(text);
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === separator) continue;
    if (row.some((each) => each.trim())) yield { line, row };
    [row, line] = [[], line + 1];
  }
}

function repeatedIn(names) {
  const met = new Set();
  return distinct(names.filter((name) => met.size === met.add(name.toLowerCase()).size));
}

const isComment = (row) => row[0].startsWith("#");

// The cells of enough rows to find the headings in, however many comments come first.
function firstRows(rows) {
  const head = [];
  let nComments = 0;
  for (const { row } of rows) {
    if (head.length === nComments && isComment(row)) nComments += 1;
    if (head.push(row) > nComments + HEAD_ROWS) break;
  }
  return head;
}

// That which splits the most rows into one number of cells, and then into the most cells.
function separatorOf(text) {
  const regularity = (separator) => {
    const widths = firstRows(rowsIn(text, separator))
      .slice(-HEAD_ROWS)
      .map((row) => row.length);
    const scores = widths.map((width) => (width > 1 ? 1e6 * count(widths, (other) => other === width) + width : 0));
    return Math.max(0, ...scores);
  };
  const scores = SEPARATORS.map(regularity);
  return SEPARATORS[scores.indexOf(Math.max(...scores))];
}

// The first row with about as many different cells as any: titles and group names have few.
function headerPosition(rows) {
  const variety = rows.map((row) => distinct(row.slice(1).flatMap((cell) => cell.trim() || [])).length + 1);
  const plain = rowsWhere(rows, (row) => !isComment(row));
  const most = Math.max(0, ...plain.map((at) => variety[at]));
  let top = plain.find((at) => variety[at] >= most - Math.floor(most / 4)) ?? 0;
  // Names are text. Above a row of data, a fairly full row or a comment is the header after all.
  const hasNumbers = (row) => row.some((cell) => /^[-+]?\d+([.,]\d+)?$/.test(cell.trim()));
  while (top && hasNumbers(rows[top]) && 2 * variety[top - 1] > variety[top]) top -= 1;
  return top;
}

function readTable(bytes) {
  const text = decoded(bytes).replace(/^"?sep=."?(?=[\r\n])/, "");
  const separator = separatorOf(text);
  const rows = [...rowsIn(text, separator)];
  const top = headerPosition(firstRows(rows));
  const [header, ...body] = rows.slice(top);
  if (!body.length)
    throw new InputError("This file has no patients. It needs a row of column names, then a row for each patient.");
  const headings = header.row.map((heading, at) => regular(at ? heading : heading.replace(/^#+(?=.)/, "")));
  for (const { line, row } of body) {
    if (row.length < headings.length || row.slice(headings.length).some((cell) => cell.trim())) {
      throw new InputError(
        `Row ${line} has ${counted(row.length, "cell")}, but the row of column names has ${headings.length}. Keep one row for each patient, with no notes below them.`,
      );
    }
    const alone = headings.length > 2 && /\S \S/.test(row[0]) && !row.slice(1).some((cell) => cell.trim());
    if (alone || KNOWN.TOTAL.test(row[0].trim()) || row.every((cell, at) => cell === header.row[at])) {
      throw new InputError(`Row ${line} is a total, a note or a second heading, and no patient. Remove it.`);
    }
  }
  const twice = repeatedIn(headings.filter(Boolean));
  if (twice.length) throw new InputError(`Two columns are both called ${listing(twice)}. Rename or remove one.`);
  const columns = headings.map((_, at) => body.map(({ row }) => tidy(row[at])));
  const isNumber = (cell) => cell !== null && KNOWN.PLAIN.test(cell);
  const worded = ([first, ...rest]) => first !== null && rest.length > 2 && rest.slice(0, 10).every(isNumber);
  if (!columns.some(([first]) => isNumber(first)) && count(columns, worded) > 1) {
    throw new InputError(
      `Row ${body[0].line} holds names or units, and no patient. Keep one row of names, with any unit in the name.`,
    );
  }
  const cells = columns.flatMap((column) => column.slice(0, 2000));
  const unsure = separator === ";" || cells.some((cell) => /^[-+]?\d{1,3},\d{3}$/.test(cell));
  return {
    headings: headings.map((heading, at) => heading || `Column ${at + 1}`),
    columns,
    nRows: body.length,
    lines: body.map(({ line }) => line),
    titles: rows.slice(0, top).map(({ row }) => row.join(" ")),
    mark: decimalMark(cells) ?? (unsure ? null : "."),
  };
}

// From a script's objects. A key that one of them lacks is a blank cell there.
function tableOfObjects(rows) {
  const headings = distinct(rows.flatMap((row) => Object.keys(row)));
  const cell = (row, heading) => (Object.hasOwn(row, heading) ? tidy(String(row[heading] ?? "")) : null);
  return {
    headings,
    columns: headings.map((heading) => rows.map((row) => cell(row, heading))),
    nRows: rows.length,
    lines: rows.map((_, row) => row + 2),
    titles: [],
    mark: ".",
  };
}

// Text that a spreadsheet would run gets a leading apostrophe. The first sign tells Excel it is UTF-8.
function csvText(rows) {
  const written = (cell) => {
    const text = String(cell ?? "");
    const safe =
      /^([\t\r]|\s*[=+\-@])/.test(text) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return `\ufeff${rows.map((row) => `${row.map(written).join(",")}\r\n`).join("")}`;
}
