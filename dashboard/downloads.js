// Saves a chart as the reader sees it, but on white paper, whatever the page's theme.
// Assigned rather than added as a listener, so that running this again changes nothing.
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
