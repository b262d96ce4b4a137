// Groups' curves with their bands, censoring ticks and numbers at risk, from survival.py.
FIGURES.groups = ({ groups, ticks, times, shares, rising, note, title, clock, row, height }, width) => {
  const left = Math.max(62, ...groups.flatMap(({ label }) => label.map((text) => widthOf(text) + 16)));
  const [right, top, bottom] = [width - 20, 32, height - row * groups.length - AXIS - 32];
  const across = (time) => left + (right - left) * (time - times[0]) / (times[1] - times[0]);
  const down = (share) => bottom - (bottom - top) * (share - shares[0]) / (shares[1] - shares[0]);
  const points = ([x, y]) => x.map((time, place) => `${across(time).toFixed(1)} ${down(y[place]).toFixed(1)}`);
  const steps = ([x, y]) => [x, y].map((each, side) => each.flatMap((value) => [value, value]).slice(1 - side, side ? -1 : undefined));
  const step = shares[1] > 0.6 ? 0.2 : shares[1] > 0.3 ? 0.1 : 0.05;
  const levels = Array.from({ length: shares[1] / step + 1 }, (_, count) => count * step);
  const corner = shape("g", rising ? { transform: `translate(${left + 10})` } : { ...END, transform: `translate(${right})` });
  const say = (lines) => corner.replaceChildren(...lines.map((text, place) => words(text, 0, top + 20 + 16 * place)));
  const pointer = shape("rect", { x: left, y: top, width: Math.max(right - left, 0), height: bottom - top, opacity: 0 });
  const rule = line("", GREY, 1);
  pointer.onpointermove = ({ clientX }) => {
    const offset = clientX - pointer.getBoundingClientRect().left;
    const time = Math.max(Number((times[0] + (times[1] - times[0]) * offset / (right - left)).toPrecision(3)), 0);
    rule.setAttribute("d", `M${across(time)} ${top}V${bottom}`);
    say([`${clock}: ${time}`, ...groups.map(({ name, curve: [x, ...sides] }) => {
      const [chance, low, high] = sides.map((y) => percent(y[x.findLastIndex((at) => at <= time)]));
      return `${name}: ${time > x.at(-1) ? "follow-up has ended" : `${chance} (${low} to ${high})`}`;
    })]);
  };
  pointer.onpointerleave = () => {
    rule.removeAttribute("d");
    say(note);
  };
  say(note);
  let keyAt = left;
  const key = groups.flatMap(({ name, colour }) => {
    const [x, text] = [keyAt, fitted(name, (right - left) / groups.length - 36)];
    keyAt += widthOf(text) + 36;
    return [line(`M${x} 12h18`, colour, 2.5), words(text, x + 23, 12, { class: "key" })];
  });
  return [
    ...levels.flatMap((share) => [
      line(`M${left} ${down(share)}H${right}`, GRID, 1), words(percent(share), left - 6, down(share), END),
    ]),
    ...ticks.map((tick) => words(tick, across(tick), bottom + 12, MIDDLE)),
    words(clock, (left + right) / 2, bottom + 32, MIDDLE),
    words(fitted(title, bottom), -(top + bottom) / 2, left - 54, { ...MIDDLE, transform: "rotate(-90)" }),
    words("Number at risk", left, bottom + AXIS + 12),
    ...key,
    // Its own sheet cuts off what comes before the axis begins.
    shape("svg", { x: left, width: Math.max(right - left, 0), height, viewBox: `${left} 0 ${Math.max(right - left, 0)} ${height}` },
      ...groups.flatMap(({ colour, band, curve, marks }) => [
        shape("path", { d: `M${points(band)}`, fill: colour, opacity: 0.15 }),
        line(`M${points(steps(curve))}`, colour, 2.2, { class: "curve" }),
        line(points(marks).map((point) => `M${point}m0 -4v8`).join(""), colour, 1),
      ])),
    ...groups.flatMap(({ label, colour, atRisk }, place) => {
      const y = bottom + AXIS + 24 + row * (place + 0.5);
      return [
        ...label.map((text, count) => words(text, left - 6, y + 14 * (count - (label.length - 1) / 2), END)),
        ...atRisk.map((count, tick) => words(count, across(ticks[tick]), y, { ...MIDDLE, fill: colour })),
      ];
    }),
    rule,
    corner,
    pointer,
  ];
};
