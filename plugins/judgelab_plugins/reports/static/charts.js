// Unpacks plotly.js, and draws the figure that each .chart holds.

const AXIS = {
  automargin: true, fixedrange: true, zeroline: false, gridcolor: "#e6e9ee", ticklabelstandoff: 4,
};
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1b2028" },
    margin: { l: 8, r: 16, t: 8, b: 8 },
    xaxis: { ...AXIS, title: { standoff: 8 } },
    yaxis: AXIS,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
  },
};
const CONFIG = { displayModeBar: false };

async function loadPlotly() {
  const packed = atob(document.getElementById("plotly-packed").textContent);
  const bytes = new Uint8Array(packed.length).map((_, index) => packed.charCodeAt(index));
  const source = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElement("script");
  script.textContent = await new Response(source).text();
  document.head.append(script);
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  return Plotly.newPlot(chart, data, { ...layout, template: TEMPLATE }, CONFIG);
}

const charts = [...document.querySelectorAll(".chart")];
const folded = [];

function fitCharts() {
  for (const chart of charts) if (chart.layout) Plotly.relayout(chart, { width: chart.clientWidth });
}

addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open])"));
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded.splice(0)) details.open = false;
});
matchMedia("print").addEventListener("change", fitCharts);
addEventListener("resize", fitCharts);

await loadPlotly();
for (const chart of charts) {
  await draw(chart).catch(reportError);
  await new Promise((resume) => setTimeout(resume)); // so that the page can be read meanwhile
}
document.body.dataset.drawn = "true";
