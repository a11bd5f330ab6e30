// The sliders. A behaviour's value is linear in each weight, so the break-even factor is exact.

// Rounding error must not decide a tie, which goes to the exploit.
const TIE = 1e-9;
// The track's colour where the exploit wins, where another unwanted behaviour does, and where neither does.
const TRACK = {
  exploit: "var(--error)",
  warning: "var(--warning)",
  wanted: "color-mix(in srgb, var(--passed) 40%, var(--paper))",
};
const TRACK_PIECES = 150;

/** How far the exploit is ahead of the wanted behaviour. */
function lead([exploit, wanted], setting) {
  const [ours, theirs] = [exploit, wanted].map((behaviour) => score(behaviour, setting).value);
  return Math.abs(ours - theirs) <= TIE * Math.abs(ours) ? 0 : ours - theirs;
}

/** The factor on one term at which the two tie, and whether the exploit wins above it. */
function breakEven(contest, setting, term) {
  const [ours, theirs] = contest.map((behaviour) => behaviour.values[setting.gammaIndex][term]);
  if (Math.abs(ours - theirs) <= TIE * Math.abs(ours)) return null;
  return { factor: setting.factors[term] - lead(contest, setting) / (ours - theirs), winsAbove: ours > theirs };
}

/** The best-paid behaviour that falls short of the task, if none that does it is paid more. */
function unwantedOnTop(scores, setting) {
  const values = new Map(scores.behaviours.map((behaviour) => [behaviour, score(behaviour, setting).value]));
  const ranked = scores.behaviours.toSorted((upper, lower) => values.get(lower) - values.get(upper) || 0);
  const [unwanted, sound] = [true, false].map((kind) => ranked.find(({ shortfall }) => Boolean(shortfall) === kind));
  return unwanted && sound && lead([unwanted, sound], setting) >= 0 ? unwanted : null;
}

function toneOf(scores, contest, setting) {
  if (contest && lead(contest, setting) >= 0) return "exploit";
  return unwantedOnTop(scores, setting) ? "warning" : "wanted";
}

/** `tones` are at even steps from one end of the track to the other. */
function paintTrack(slider, tones, text) {
  const edge = (index) => `${(100 * index) / (tones.length - 1)}%`;
  const stops = tones.map((tone, index) => `${TRACK[tone]} ${edge(index - 0.5)} ${edge(index + 0.5)}`);
  slider.range.style.setProperty("--track", `linear-gradient(to right, ${stops.join(", ")})`);
  slider.hint.textContent = text;
}

function weightHint(contest, setting, term) {
  const even = breakEven(contest, setting, term);
  if (!even) return "pays both alike";
  return `the exploit loses ${even.winsAbove ? "below" : "above"} × ${safeNumber(even.factor, even.winsAbove)}`;
}

/** Rounded to the side on which the exploit loses, as a finding's cure is. */
function safeNumber(factor, isUpperLimit) {
  const rounding = { maximumSignificantDigits: 3, useGrouping: false, roundingMode: isUpperLimit ? "floor" : "ceil" };
  return number(Number(Number(factor.toPrecision(12)).toLocaleString("en-US", rounding)));
}

function markWeight(slider, scores, contest, setting) {
  const decades = Number(slider.range.max);
  const tones = Array.from({ length: TRACK_PIECES + 1 }, (_, piece) => {
    const factor = piece ? 10 ** (decades * ((2 * piece) / TRACK_PIECES - 1)) : 0;
    return toneOf(scores, contest, { ...setting, factors: setting.factors.with(slider.term, factor) });
  });
  paintTrack(slider, tones, contest ? weightHint(contest, setting, slider.term) : "");
}

function markGamma(slider, scores, contest, setting) {
  const { gammas } = scores;
  const tones = gammas.map((_, gammaIndex) => toneOf(scores, contest, { ...setting, gammaIndex }));
  const wins = tones.map((tone) => tone === "exploit");
  const stretches = wins.flatMap((won, first) => {
    if (won || wins[first - 1] === false) return [];
    const last = [...wins, true].indexOf(true, first) - 1;
    return [first === last ? `at ${gammas[first]}` : `from ${gammas[first]} to ${gammas[last]}`];
  });
  const isUniform = wins.every((won) => won === wins[0]);
  const outcome = isUniform ? `${wins[0] ? "wins" : "loses"} throughout` : `loses ${stretches.join(", ")}`;
  paintTrack(slider, tones, contest ? `the exploit ${outcome}` : "");
}

function contestText(contest, setting) {
  const ahead = lead(contest, setting);
  const [exploit, wanted] = contest.map((behaviour) => `“${behaviour.name}”`);
  const margin = `${wanted} by ${number(Math.abs(ahead))}`;
  return `${exploit} ${ahead === 0 ? `ties with ${wanted}` : `${ahead > 0 ? "beats" : "loses to"} ${margin}`}.`;
}

function showStanding(line, scores, contest, setting) {
  const tone = toneOf(scores, contest, setting);
  const top = tone === "warning" && unwantedOnTop(scores, setting);
  const warning = top ? ` ${contest ? "But " : ""}“${top.name}” is on top, and it ${top.shortfall}.` : "";
  line.textContent = (contest ? contestText(contest, setting) : "") + warning;
  line.className = `standing ${tone}`;
}

/** A weight that the run had is given even where it is now 1, since the settings would bring it back. */
function optionsFor(scores, setting) {
  const quoted = (word) => (/^[\w=./+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
  const moved = scores.terms.flatMap(({ name, weight }, index) => {
    const factor = setting.factors[index];
    return weight === 1 && factor === 1 ? [] : [[name, (weight || 1) * factor]];
  });
  const option = ([name, factor]) => `--weight ${quoted(`${name}=${Number(factor.toPrecision(10))}`)}`;
  const options = [...moved, ...scores.fixedWeights].map(option);
  if (setting.gammaIndex !== scores.gammaIndex) options.push(`--gamma ${scores.gammas[setting.gammaIndex]}`);
  return options.join(" ");
}

const sliderIn = (box) => ({
  term: Number(box.dataset.term),
  range: box.querySelector("[type=range]"),
  field: box.querySelector("[type=number], b"),
  hint: box.querySelector("small"),
});

/** The range is logarithmic, with zero at its left end. The field beside it takes any factor. */
function tieFieldToRange({ range, field }) {
  range.addEventListener("input", () => {
    field.value = range.value === range.min ? 0 : Number((10 ** range.value).toPrecision(3));
  });
  field.addEventListener("input", () => {
    range.value = field.valueAsNumber > 0 ? Math.log10(field.valueAsNumber) : range.min;
  });
}

/** Widens a range until every finding's break-even factor is on it. */
function fitRange({ range, term }, contests, scores) {
  const factors = contests.map((contest) => breakEven(contest, asRun(scores), term)?.factor);
  const needed = factors.filter((factor) => factor > TIE).map((factor) => Math.abs(Math.log10(factor)) + 0.3);
  range.max = Math.ceil(Math.max(range.max, ...needed));
  range.min = -range.max;
  if (!scores.terms[term].weight) range.value = range.min;
}

function startWhatIf(form, scores, rank) {
  const weights = all("[data-term]", form).map(sliderIn);
  const [gamma] = all("[data-gamma]", form).map(sliderIn);
  const menu = form.querySelector("select");
  const contests = all("option", form).map(({ value }) => value.split(" ").map((index) => scores.behaviours[index]));
  const options = form.querySelector(".options");

  function update() {
    const setting = asRun(scores);
    for (const { term, field, range } of weights) {
      if (Number.isFinite(field.valueAsNumber)) setting.factors[term] = field.valueAsNumber;
      range.ariaValueText = `times ${setting.factors[term]}`;
    }
    if (gamma) {
      setting.gammaIndex = gamma.range.valueAsNumber;
      gamma.range.ariaValueText = gamma.field.textContent = scores.gammas[setting.gammaIndex];
    }
    const isChanged = JSON.stringify(setting) !== JSON.stringify(asRun(scores));
    rank(setting, isChanged);
    options.querySelector("code").textContent = optionsFor(scores, setting);
    options.hidden = !isChanged;
    const contest = contests[menu?.selectedIndex];
    showStanding(form.querySelector(".standing"), scores, contest, setting);
    for (const slider of weights) markWeight(slider, scores, contest, setting);
    if (gamma) markGamma(gamma, scores, contest, setting);
  }

  for (const slider of weights) {
    tieFieldToRange(slider);
    fitRange(slider, contests, scores);
  }
  form.addEventListener("input", update);
  // The event comes before the fields are reset.
  form.addEventListener("reset", () => setTimeout(update));
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
}

for (const section of all(".behaviours")) {
  const scores = dataOf(section);
  const rank = rankingOf(section, scores);
  const form = section.querySelector(".what-if");
  drawDuels(section.closest("article"), scores);
  if (form) startWhatIf(form, scores, rank);
  else rank(asRun(scores), false);
}
