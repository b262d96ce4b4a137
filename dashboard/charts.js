// Handlers are assigned rather than added as listeners, so that running this again changes nothing.
// Streamlit drops a script that holds anything like a tag, so such a bracket is written \x3C.

// Streamlit draws a new chart once unseen, and again when it has measured the width. Given the width
// at once, plotly finds nothing to do the second time. It loads late, so this waits for a click.
document.onpointerdown = document.onkeydown = () => {
  const plotly = window.Plotly;
  if (!plotly || plotly.drawsOnce) return;
  const { react } = plotly;
  plotly.drawsOnce = true;
  plotly.react = (chart, figure, ...others) => {
    const width = chart.closest?.(".stPlotlyChart")?.clientWidth;
    if (width && figure.layout) figure.layout.width ??= width;
    return react(chart, figure, ...others);
  };
};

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
