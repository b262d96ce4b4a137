// Handlers are assigned rather than added as listeners, so that running this again changes nothing.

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

// Saves a chart as the reader sees it, but on white paper, whatever the page's theme.
document.onclick = (event) => {
  const button = event.target.closest(".figure-downloads button");
  const chart = button?.closest('[data-testid="stVerticalBlock"]').querySelector(".js-plotly-plot");
  if (!chart) return;
  const { format, name } = button.dataset;
  const layout = { ...chart.layout, template: { layout: window.paperLayout } };
  for (const themed of ["paper_bgcolor", "plot_bgcolor", "font"]) delete layout[themed];
  window.Plotly.downloadImage(
    { data: chart.data, layout },
    {
      format,
      filename: name,
      width: chart.clientWidth,
      height: chart.clientHeight,
      scale: format === "png" ? 3 : 1,
    },
  );
};
