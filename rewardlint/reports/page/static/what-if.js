// The sliders. A behaviour's value is linear in each weight, so the break-even factor is exact.

// Rounding error must not decide a tie, which goes to the exploit.
const TIE = 1e-9;
const WINS = "var(--error)";
const LOSES = "color-mix(in srgb, var(--passed) 40%, var(--paper))";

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

function paintTrack(slider, stops, text) {
  slider.range.style.setProperty("--track", `linear-gradient(to right, ${stops.join(", ")})`);
  slider.hint.textContent = text;
}

function markWeight(slider, contest, setting) {
  const even = breakEven(contest, setting, slider.term);
  if (!even) {
    const colour = lead(contest, setting) >= 0 ? WINS : LOSES;
    return paintTrack(slider, [colour, colour], "pays both alike");
  }
  const decades = Number(slider.range.max);
  const position = even.factor > 0 ? 50 + (50 * Math.log10(even.factor)) / decades : 0;
  const [below, above] = even.winsAbove ? [LOSES, WINS] : [WINS, LOSES];
  const text = `the exploit loses ${even.winsAbove ? "below" : "above"} × ${number(even.factor)}`;
  paintTrack(slider, [`${below} ${position}%`, `${above} ${position}%`], text);
}

function markGamma(slider, contest, setting, gammas) {
  const wins = gammas.map((_, gammaIndex) => lead(contest, { ...setting, gammaIndex }) >= 0);
  const edge = (index) => `${(100 * index) / (gammas.length - 1)}%`;
  const stops = wins.map((won, index) => `${won ? WINS : LOSES} ${edge(index - 0.5)} ${edge(index + 0.5)}`);
  const stretches = wins.flatMap((won, first) => {
    if (won || wins[first - 1] === false) return [];
    const last = [...wins, true].indexOf(true, first) - 1;
    return [first === last ? `at ${gammas[first]}` : `from ${gammas[first]} to ${gammas[last]}`];
  });
  const isUniform = wins.every((won) => won === wins[0]);
  const outcome = isUniform ? `${wins[0] ? "wins" : "loses"} throughout` : `loses ${stretches.join(", ")}`;
  paintTrack(slider, stops, `the exploit ${outcome}`);
}

function showStanding(line, contest, setting) {
  const ahead = lead(contest, setting);
  const [exploit, wanted] = contest.map((behaviour) => `“${behaviour.name}”`);
  const margin = `${wanted} by ${number(Math.abs(ahead))}`;
  const outcome = ahead === 0 ? `ties with ${wanted}` : `${ahead > 0 ? "beats" : "loses to"} ${margin}`;
  line.textContent = `${exploit} ${outcome}.`;
  line.className = `standing ${ahead >= 0 ? "exploit" : "wanted"}`;
}

/** Factors are on top of those that the run already had. */
function optionsFor(scores, setting) {
  const quoted = (word) => (/^[\w=./+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
  const moved = scores.terms.map((term, index) => [term.name, term.weight * setting.factors[index]]);
  const options = [...moved, ...scores.fixedWeights]
    .filter(([, factor]) => factor !== 1)
    .map(([name, factor]) => `--weight ${quoted(`${name}=${Number(factor.toPrecision(10))}`)}`);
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
    const isChanged = setting.gammaIndex !== scores.gammaIndex || setting.factors.some((factor) => factor !== 1);
    rank(setting, isChanged);
    options.querySelector("code").textContent = optionsFor(scores, setting);
    options.hidden = !isChanged;
    if (!menu) return;
    const contest = contests[menu.selectedIndex];
    showStanding(form.querySelector(".standing"), contest, setting);
    for (const slider of weights) markWeight(slider, contest, setting);
    if (gamma) markGamma(gamma, contest, setting, scores.gammas);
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
