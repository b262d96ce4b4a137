// Handlers are assigned rather than added as listeners, so that running this again changes nothing.
// Streamlit drops a script that holds anything like a tag, so such a bracket is written \x3C.

// A chart out of view waits until it comes near, or until what is in view has long been drawn.
window.turnOf = (chart) => new Promise((resolve) => {
  const watcher = new IntersectionObserver((seen) => seen.some((own) => own.isIntersecting) && go());
  const timer = setTimeout(() => go(), 1200);
  const go = () => {
    watcher.disconnect();
    clearTimeout(timer);
    resolve();
  };
  watcher.observe(chart);
});

// Streamlit hands plotly a new chart twice: unseen, and again when it has measured the width. Given
// the width at once, the second time can be skipped.
window.drawOnce = (plotly) => {
  if (!plotly || plotly.drawsOnce) return;
  const { react } = plotly;
  const same = (own, other) => own === other || JSON.stringify(own) === JSON.stringify(other);
  plotly.drawsOnce = true;
  plotly.react = async (chart, figure, ...others) => {
    const box = chart.closest?.(".stPlotlyChart")?.getBoundingClientRect();
    if (!box?.width || !figure.layout) return react(chart, figure, ...others);
    figure.layout.width ??= Math.floor(box.width);
    const parts = ({ data, layout }) => [data, ...Object.keys(figure.layout).map((name) => layout[name])];
    if (chart.drawn && same(chart.drawn.config, figure.config)) {
      const before = parts(chart);
      if (parts(figure).every((part, place) => same(part, before[place]))) return chart;
    }
    if (!chart.drawn && box.top > innerHeight) await turnOf(chart);
    if (!chart.isConnected) return chart;
    chart.drawn = figure;
    return react(chart, figure, ...others);
  };
};

// Plotly loads with the first chart, and announces itself by setting this name.
((loaded) => {
  drawOnce(loaded);
  Object.defineProperty(window, "Plotly", {
    configurable: true, get: () => loaded, set: (plotly) => drawOnce(loaded = plotly),
  });
})(window.Plotly);

// Writes the page's notices below a figure, and returns the height that they add.
window.addNotices = (layout, width, margins) => {
  const said = [...document.querySelectorAll(".page-notice")].map((notice) => notice.textContent);
  const words = [...new Set(said)].join(" ");
  if (!words) return 0;
  const plain = (line) => line.replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const lines = words.match(new RegExp(`\\S.{0,${Math.floor(width / 6)}}(?=\\s|$)|\\S+`, "g"));
  const added = 15 * lines.length + 10;
  const note = {
    text: lines.map(plain).join("\x3Cbr>"), font: { size: 11 }, align: "left", showarrow: false,
    xref: "paper", x: 0, xanchor: "left", xshift: 8 - margins.l,
    yref: "paper", y: 0, yanchor: "top", yshift: -margins.b,
  };
  layout.annotations = [...(layout.annotations ?? []), note];
  layout.margin = { ...layout.margin, l: margins.l, b: margins.b + added };
  return added;
};

// Saves a chart as the reader sees it, but on white paper, whatever the page's theme.
document.onclick = (event) => {
  const button = event.target.closest(".figure-downloads button");
  const chart = button?.closest('[data-testid="stVerticalBlock"]').querySelector(".js-plotly-plot");
  if (!chart) return;
  const { format, name } = button.dataset;
  const layout = { ...chart.layout, template: { layout: window.paperLayout } };
  for (const themed of ["paper_bgcolor", "plot_bgcolor", "font"]) delete layout[themed];
  const height = chart.clientHeight + addNotices(layout, chart.clientWidth, chart._fullLayout._size);
  layout.height = height;
  window.Plotly.downloadImage(
    { data: chart.data, layout },
    {
      format,
      filename: name,
      width: chart.clientWidth,
      height,
      scale: format === "png" ? 3 : 1,
    },
  );
};
