// Draws a chart's axes and lines as SVG.

// Short series get a dot at each point, so that a lone one shows.
const FEW_POINTS = 30;
// In pixels: about how far apart ticks stand, a digit's width, a line of text, and the band past a time limit.
const TICK_GAP = { x: 90, y: 44 };
const DIGIT = 7;
const LINE = 14;
const TAIL_BAND = 96;

function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function extent(values) {
  const known = values.filter(Number.isFinite);
  if (!known.length) return [0, 1];
  const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((kept, each) => pick(kept, each)));
  const room = high - low > 1e-9 * Math.abs(high) ? 0 : Math.abs(high) / 10 || 1;
  return [low - room, high + room];
}

/** 1, 2 or 5 times a power of ten. */
function tickStep([low, high], count, isWhole) {
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  return Math.max([1, 2, 5, 10].find((each) => 1.5 * each * power >= rough) * power, isWhole ? 1 : 0);
}

function ticksOf([low, high], step) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

const areWhole = (values) => values.every((each) => each === null || Number.isInteger(each));
const scaleOf = ([low, high], from, to) => (value) => from + ((to - from) * (value - low)) / (high - low);
const widened = ([low, high], span) => [(low + high - span) / 2, (low + high + span) / 2];

/** The series that are shown, each with the `top` of its line and, if it is filled, its `base`. */
function layersOf(chart) {
  let stack = chart.x.map(() => 0);
  return chart.series.flatMap((series, index) => {
    if (series.isHidden) return [];
    const layer = { ...series, series, x: series.x ?? chart.x, top: series.y };
    if (series.shape === "band") layer.base = chart.series[index - 1].y;
    if (series.shape === "area") {
      layer.base = stack;
      layer.top = stack = stack.map((below, at) => below + series.y[at]);
    }
    return [layer];
  });
}

/** The plot's edges in pixels, its scales and its ticks. */
function frameOf(chart, layers, width, height) {
  const xs = layers.flatMap((layer) => layer.x);
  const ys = layers.flatMap((layer) => [...layer.top, layer.value]);
  let [xRange, yRange] = [extent([...xs, ...chart.marks.map(([at]) => at)]), chart.isPercent ? [0, 1] : extent(ys)];
  const yText = chart.isPercent ? (part) => `${Math.round(100 * part)}%` : tickText;
  const [top, bottom] = [10 + LINE * (chart.marks.length + Boolean(chart.yTitle)), height - 38];
  const yStep = () => tickStep(yRange, (bottom - top) / TICK_GAP.y, !chart.isPercent && areWhole(ys));
  let step = yStep();
  // Out to a tick at each end, unless a line only just passes one.
  const [below, above] = [Math.floor(yRange[0] / step + 0.2) * step, Math.ceil(yRange[1] / step - 0.2) * step];
  if (!chart.isPath) yRange = [Math.min(yRange[0], below), Math.max(yRange[1], above)];
  const left = 16 + DIGIT * Math.max(3, ...ticksOf(yRange, step).map((tick) => yText(tick).length));
  const hasValues = layers.some((layer) => layer.value !== null);
  const edge = width - (hasValues ? 8 * DIGIT : 3 * DIGIT);
  const right = edge - (chart.hasTail ? Math.min(TAIL_BAND, width / 4) : 0);
  if (chart.isPath) {
    // A circle must look like one.
    const unit = Math.max((xRange[1] - xRange[0]) / (right - left), (yRange[1] - yRange[0]) / (bottom - top)) * 1.1;
    [xRange, yRange] = [widened(xRange, unit * (right - left)), widened(yRange, unit * (bottom - top))];
    step = yStep();
  }
  return {
    left, right, edge, top, bottom, yText,
    x: scaleOf(xRange, left, right),
    y: chart.isDownward ? scaleOf(yRange, top, bottom) : scaleOf(yRange, bottom, top),
    xTicks: ticksOf(xRange, tickStep(xRange, (right - left) / TICK_GAP.x, areWhole(xs))),
    yTicks: ticksOf(yRange, step),
  };
}

const text = (x, y, anchor, words, kind = "") => svg("text", { x, y, "text-anchor": anchor, class: kind }, words);

function axesOf(chart, { left, right, edge, top, bottom, x, y, xTicks, yTicks, yText }) {
  const tail = [
    svg("rect", { class: "tail-band", x: right, y: top, width: edge - right, height: bottom - top }),
    text((right + edge) / 2 + DIGIT, bottom + 18, "middle", "after the"),
    text((right + edge) / 2 + DIGIT, bottom + 18 + LINE, "middle", "time limit"),
  ];
  return [
    ...(chart.hasTail ? tail : []),
    ...yTicks.flatMap((tick) => [
      svg("path", { class: tick ? "grid" : "grid zero", d: `M${left} ${y(tick)}H${edge}` }),
      text(left - 8, y(tick) + 4, "end", yText(tick)),
    ]),
    ...xTicks.map((tick) => text(x(tick), bottom + 18, "middle", tickText(tick))),
    text((left + right) / 2, bottom + 18 + LINE, "middle", chart.xTitle),
    text(0, LINE - 2, "start", chart.yTitle),
  ];
}

function marksOf(chart, { left, right, bottom, x }) {
  return chart.marks.flatMap(([at, words], index) => [
    svg("path", { class: "mark", d: `M${x(at)} ${LINE * (index + 1)}V${bottom}` }),
    text(x(at), LINE * (index + 1) - 2, x(at) > (left + right) / 2 ? "end" : "start", words, "marked"),
  ]);
}

/** A gap in the values is a gap in the line. */
function traceOf(layer, chart, { x, y }) {
  const stretches = [[]];
  layer.top.forEach((value, at) => (value === null || layer.x[at] === null ? stretches.push([]) : stretches.at(-1).push(at)));
  const point = (values) => (at) => `${x(layer.x[at]).toFixed(1)} ${y(values[at]).toFixed(1)}`;
  const outline = (stretch) => [
    ...stretch.map(point(layer.top)),
    ...(layer.base ? stretch.toReversed().map(point(layer.base)) : []),
  ];
  const known = stretches.flat();
  const dot = (at, r, kind = "") => svg("circle", { cx: x(layer.x[at]), cy: y(layer.top[at]), r, class: kind });
  const dotted = layer.base ? [] : known.length <= FEW_POINTS ? known : stretches.filter((s) => s.length === 1).flat();
  const ends = chart.isPath && known.length ? [dot(known[0], 5, "start"), dot(known.at(-1), 5)] : [];
  const d = stretches.map((stretch) => (stretch.length ? `M${outline(stretch).join("L")}` : "")).join("");
  const trace = svg("g", { class: `trace ${layer.shape}` }, svg("path", { d }), ...dotted.map((at) => dot(at, 2.5)), ...ends);
  trace.style.color = `var(${layer.colour})`;
  return (layer.series.drawn = trace);
}

/** Carries each line on to its value, and writes that beside it. */
function valuesOf(layers, { x, y, edge }) {
  let lowest = -Infinity;
  const valued = layers.filter((layer) => layer.value !== null).sort((upper, lower) => lower.value - upper.value);
  return valued.map((layer) => {
    const last = layer.top.findLastIndex((value) => value !== null);
    lowest = Math.max(y(layer.value) + 4, lowest + LINE);
    const tail = svg(
      "g",
      { class: "tail" },
      svg("path", { d: `M${x(layer.x[last])} ${y(layer.top[last])}L${edge} ${y(layer.value)}` }),
      svg("circle", { cx: edge, cy: y(layer.value), r: 3 }),
      text(edge + 7, lowest, "start", layer.valueText),
    );
    tail.style.color = `var(${layer.colour})`;
    return tail;
  });
}
