// Unpacks plotly.js, and draws the figure that each .chart holds, in the colours of the theme.

const AXIS = {
  automargin: true, fixedrange: true, zeroline: false, gridcolor: "var(--grid)", ticklabelstandoff: 4,
};
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "var(--ink)" },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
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

/** plotly.js takes no CSS variable, so each is looked up. */
function withColours(figure) {
  const probe = document.body.appendChild(document.createElement("i"));
  const found = JSON.parse(JSON.stringify(figure), (key, value) => {
    if (!key.endsWith("color")) return value;
    probe.style.color = value;
    return getComputedStyle(probe).color;
  });
  probe.remove();
  return found;
}

const figures = new Map([...document.querySelectorAll(".chart")].map((chart) => [chart, JSON.parse(chart.textContent)]));

async function draw(chart) {
  const { data, layout } = figures.get(chart);
  const figure = withColours({ data, layout: { ...layout, width: chart.clientWidth, template: TEMPLATE } });
  return Plotly.react(chart, { ...figure, config: CONFIG });
}

function redraw() {
  for (const chart of figures.keys()) draw(chart).catch(reportError);
}

if (figures.size) await loadPlotly();
for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", redraw);
new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
addEventListener("resize", () => {
  for (const chart of figures.keys()) if (chart.layout && chart.layout.width !== chart.clientWidth) draw(chart);
});
for (const chart of figures.keys()) {
  await draw(chart).catch(reportError);
  await new Promise((resume) => setTimeout(resume)); // so that the page can be read meanwhile
}
document.body.dataset.drawn = "true";
