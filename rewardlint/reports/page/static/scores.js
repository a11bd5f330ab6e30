// Scores behaviours under a setting, { factors, gammaIndex }, and draws them as bars stacked by term.

// A factor multiplies the weight that the run had. Where that was zero, it multiplies the term as written.
const asRun = (scores) => ({ factors: scores.terms.map(({ weight }) => (weight ? 1 : 0)), gammaIndex: scores.gammaIndex });

function score(behaviour, { factors, gammaIndex }) {
  const parts = behaviour.values[gammaIndex].map((value, term) => value * factors[term]);
  return { parts, value: parts.reduce((sum, part) => sum + part, behaviour.rest ?? NaN) };
}

/** Draws each behaviour in its bar, all on one scale. */
function drawBars(bars, behaviours, scores, setting, withIntervals) {
  const rows = behaviours.map((behaviour) => ({
    ...score(behaviour, setting),
    interval: (withIntervals && behaviour.interval) || [],
  }));
  const stack = (parts, sign) => parts.reduce((sum, part) => sum + (part * sign > 0 ? part : 0), 0);
  const ends = rows
    .flatMap((row) => [stack(row.parts, -1), stack(row.parts, 1), row.value, ...row.interval])
    .filter(Number.isFinite);
  const low = Math.min(0, ...ends);
  const span = Math.max(0, ...ends) - low || 1;
  const mark = (className, from, to = from) =>
    element("span", { className }, {
      left: `${(100 * (Math.min(from, to) - low)) / span}%`,
      width: from === to ? "" : `${(100 * Math.abs(to - from)) / span}%`,
    });

  rows.forEach((row, index) => {
    const reached = { 1: 0, "-1": 0 };
    const pieces = row.parts.flatMap((part, term) => {
      if (!part) return [];
      const side = Math.sign(part);
      const piece = mark("piece", reached[side], (reached[side] += part));
      piece.style.background = `var(${scores.terms[term].colour})`;
      piece.title = `${scores.terms[term].name}: ${number(part)}`;
      return [piece];
    });
    const interval = row.interval.length ? [mark("interval", ...row.interval)] : [];
    const sum = Number.isFinite(row.value) ? [mark("sum", row.value)] : [];
    bars[index].replaceChildren(...pieces, mark("zero", 0), ...interval, ...sum);
    bars[index].role = "img";
    bars[index].ariaLabel = pieces.map((piece) => piece.title).join(", ") || "nothing";
  });
}

/** Returns a function that scores the table's rows under a setting, and sorts them. */
function rankingOf(section, scores) {
  const rows = all(".ranking tbody tr", section);
  const bars = rows.map((row) => row.querySelector(".bar"));
  const figures = rows.map((row) => row.querySelector(".value"));
  const asWritten = figures.map((figure) => figure.textContent);
  const termRows = all(".by-term tbody tr", section);
  return (setting, isChanged) => {
    const scored = scores.behaviours.map((behaviour) => score(behaviour, setting));
    const values = scored.map(({ value }) => value);
    termRows.forEach((row, term) => {
      const cells = scored.map(({ parts }) => element("td", { className: "figure", textContent: number(parts[term]) }));
      row.replaceChildren(row.firstElementChild, ...cells);
    });
    const order = [...rows.keys()];
    if (isChanged) order.sort((first, second) => values[second] - values[first] || 0);
    figures.forEach((figure, index) => (figure.textContent = isChanged ? number(values[index]) : asWritten[index]));
    rows[0].parentElement.append(...order.map((index) => rows[index]));
    section.classList.toggle("changed", isChanged);
    drawBars(bars, scores.behaviours, scores, setting, !isChanged);
  };
}

function drawDuels(article, scores) {
  for (const duel of all(".duel", article)) {
    const bars = all(".bar", duel);
    const pair = bars.map((bar) => scores.behaviours[bar.dataset.behaviour]);
    drawBars(bars, pair, scores, asRun(scores), true);
  }
}
