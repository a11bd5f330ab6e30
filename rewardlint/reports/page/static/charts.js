// Draws each figure with Plotly when it first comes near the screen.

// Short series get a dot at each point, so that a lone one shows.
const FEW_POINTS = 30;
// With more series than this, a tooltip of them all would not fit.
const MAX_SERIES_IN_TOOLTIP = 8;

/** Plotly reads tags and entities in its labels. */
const asText = (label) => label.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Plotly cannot read CSS variables, so they are resolved for the present theme. */
function resolve(variable, opacity = 1) {
  const probe = document.body.appendChild(element("i", { hidden: true }, { color: `var(${variable})` }));
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${red}, ${green}, ${blue}, ${opacity})`;
}

function traceOf(series, chart) {
  const color = resolve(series.colour);
  const shapes = {
    line: { mode: chart.x.length > FEW_POINTS ? "lines" : "lines+markers", line: { color, width: 2 } },
    dashed: { line: { color, width: 2, dash: "dash" } },
    area: { stackgroup: "shares", fillcolor: color, line: { color: resolve("--paper"), width: 0.5 } },
    edge: { line: { color, width: 0 } },
    band: { fill: "tonexty", fillcolor: resolve(series.colour, 0.25), line: { color, width: 0 } },
  };
  return {
    name: asText(series.name),
    x: chart.x,
    y: series.y,
    mode: "lines",
    marker: { size: 5 },
    visible: !series.isHidden,
    zorder: series.colour === "--term-other" && series.shape === "line" ? -1 : 0,
    ...shapes[series.shape],
  };
}

function layoutOf(chart) {
  const [ink, muted, line] = ["--ink", "--muted", "--line"].map((variable) => resolve(variable));
  const axis = { gridcolor: line, zerolinecolor: muted, automargin: true, fixedrange: true, ticklabelstandoff: 4 };
  // A little room at each end, so that a spike on the last step is not cut in half.
  const room = (chart.x.at(-1) - chart.x[0]) / 100 || 1;
  const range = [chart.x[0] - room, chart.x.at(-1) + room];
  const middle = (chart.x[0] + chart.x.at(-1)) / 2;
  return {
    showlegend: false,
    dragmode: false,
    margin: { l: 48, r: 12, t: chart.marks.length ? 24 : 8, b: 38 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: muted, size: 12, family: getComputedStyle(document.body).fontFamily },
    hovermode: chart.series.length > MAX_SERIES_IN_TOOLTIP ? "closest" : "x unified",
    hoverlabel: { bgcolor: resolve("--panel"), bordercolor: line, font: { color: ink }, namelength: -1 },
    xaxis: {
      ...axis, range, showgrid: false, zeroline: false,
      title: { text: asText(chart.xTitle), standoff: 6, font: { size: 12 } },
    },
    yaxis: { ...axis, ...(chart.isPercent && { tickformat: ".0%", range: [0, 1.02] }) },
    shapes: chart.marks.map(([x]) => ({
      type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: ink, width: 1.5, dash: "dot" },
    })),
    annotations: chart.marks.map(([x, text], index) => ({
      x, text, yref: "paper", y: 1, yshift: -18 * index, showarrow: false, font: { color: ink },
      yanchor: "bottom", xanchor: x > middle ? "right" : "left",
    })),
  };
}

/** Buttons, so that series can be hidden by keyboard too. */
function legendOf(chart, redraw) {
  const named = chart.series.filter(({ shape }) => shape !== "edge" && shape !== "band");
  return named.map((series) => {
    const button = element("button", { type: "button", className: "term", ariaPressed: !series.isHidden });
    button.append(element("i", { className: series.shape }, { background: `var(${series.colour})` }), series.name);
    button.addEventListener("click", () => {
      series.isHidden = !series.isHidden;
      button.ariaPressed = !series.isHidden;
      redraw();
    });
    return button;
  });
}

/** Returns a function that draws the figure again. */
function startFigure(figure) {
  const charts = dataOf(figure);
  const menu = figure.querySelector("select");
  const plot = figure.querySelector(".plot");
  const chosen = () => charts[menu?.selectedIndex ?? 0];

  function redraw() {
    const chart = chosen();
    const layout = { ...layoutOf(chart), width: plot.clientWidth, height: plot.clientHeight };
    if (layout.width) {
      Plotly.react(plot, chart.series.map((series) => traceOf(series, chart)), layout, { displayModeBar: false });
    }
  }
  const showLegend = () => figure.querySelector(".legend").replaceChildren(...legendOf(chosen(), redraw));

  menu?.addEventListener("change", () => {
    showLegend();
    redraw();
  });
  showLegend();
  // This also draws it for the first time.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(plot);
  return redraw;
}

const started = new Map();
const start = (figure) => started.has(figure) || started.set(figure, startFigure(figure));
const redrawAll = () => started.forEach((redraw) => redraw());

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => start(entry.target)),
  { rootMargin: "300px" },
);
all(".chart").forEach((figure) => nearScreen.observe(figure));

addEventListener("themechange", redrawAll);
prefersDark.addEventListener("change", redrawAll);
// Fires once the print layout is in place, and again when it is left.
matchMedia("print").addEventListener("change", () => {
  all(".chart").forEach(start);
  redrawAll();
});
