// Starts each figure when it first comes near the screen. Its legend gives the values under the pointer.

/** Buttons, so that series can be hidden by keyboard too. */
function legendOf(chart, redraw) {
  const named = chart.series.filter(({ shape }) => shape !== "edge" && shape !== "band");
  return named.map((series) => {
    const button = element("button", { type: "button", className: "term", ariaPressed: !series.isHidden });
    series.readout = element("b");
    const swatch = element("i", { className: series.shape }, { background: `var(${series.colour})` });
    button.append(swatch, element("span", { textContent: series.name }), series.readout);
    button.addEventListener("click", () => {
      series.isHidden = !series.isHidden;
      button.ariaPressed = !series.isHidden;
      redraw();
    });
    // Terms beyond the palette share a grey, and this tells them apart.
    for (const [event, isPicked] of Object.entries({ pointerenter: true, focus: true, pointerleave: false, blur: false })) {
      button.addEventListener(event, () => series.drawn?.classList.toggle("picked", isPicked));
    }
    return button;
  });
}

/** Puts the values at one position in the legend. */
function readOut(chart, frame, cursor, at) {
  const where = frame.x(chart.x[at]);
  const isLeft = where < (frame.left + frame.right) / 2;
  cursor.replaceChildren(
    svg("path", { d: `M${where} ${frame.top}V${frame.bottom}` }),
    text(where + (isLeft ? 5 : -5), frame.top + 10, isLeft ? "start" : "end", tickText(chart.x[at])),
  );
  for (const { readout, y } of chart.series) {
    if (readout) readout.textContent = chart.isPercent && y[at] !== null ? `${number(100 * y[at])}%` : number(y[at]);
  }
}

/** Returns a function that draws the figure again. */
function startFigure(figure) {
  const charts = dataOf(figure);
  const menu = figure.querySelector("select");
  const plot = figure.querySelector(".plot");
  const chosen = () => charts[menu?.selectedIndex ?? 0];
  const cursor = svg("g", { class: "cursor" });
  let frame;
  let position = 0;

  function redraw() {
    const [chart, width, height] = [chosen(), plot.clientWidth, plot.clientHeight];
    if (!width) return;
    const layers = layersOf(chart);
    frame = frameOf(chart, layers, width, height);
    const isBehind = (layer) => layer.colour === "--term-other";
    const traces = layers.toSorted((a, b) => isBehind(b) - isBehind(a)).map((layer) => traceOf(layer, chart, frame));
    cursor.replaceChildren();
    const drawing = [...axesOf(chart, frame), ...traces, ...marksOf(chart, frame), ...valuesOf(layers, frame), cursor];
    plot.replaceChildren(svg("svg", { viewBox: `0 0 ${width} ${height}` }, ...drawing));
  }
  function show() {
    figure.querySelector(".legend").replaceChildren(...legendOf(chosen(), redraw));
    redraw();
  }
  function moveTo(at) {
    position = Math.min(Math.max(at, 0), chosen().x.length - 1);
    if (!chosen().isPath) readOut(chosen(), frame, cursor, position);
  }
  function follow(event) {
    const where = event.clientX - plot.getBoundingClientRect().left;
    const distances = chosen().x.map((each) => Math.abs(frame.x(each) - where));
    moveTo(distances.indexOf(Math.min(...distances)));
  }

  menu?.addEventListener("change", show);
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") moveTo(position + (key === "ArrowLeft" ? -1 : 1));
  });
  show();
  new ResizeObserver(redraw).observe(plot);
  return redraw;
}

const started = new Map();
const start = (figure) => started.has(figure) || started.set(figure, startFigure(figure));

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => start(entry.target)),
  { rootMargin: "1500px" },
);
all(".chart").forEach((figure) => nearScreen.observe(figure));
addEventListener("beforeprint", () => all(".chart").forEach(start));
