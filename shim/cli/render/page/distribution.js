// With --percentiles: how long the chosen region's calls took, on a logarithmic axis.
import {byId, cached, figure, makeSvg, setChildren, showTips} from "./dom.js";
import {TIME, report, totalOf} from "./report.js";
import {plural, spell, spellShare, spellValue} from "./spell.js";

const WIDTH = 320;
const [LEFT, RIGHT, TOP, BOTTOM, HEIGHT] = [4, WIDTH - 4, 16, 92, 110];
const MOST_BARS = 48;
// A bar spans at least two of the histogram's buckets, or some would fall between them.
const NARROWEST_BAR = Math.log(1.065);
const FEWEST_BARS = 12;
// One slow call among millions is what the reader is looking for.
const LOWEST_BAR = 2;
const CHARACTER_WIDTH = 6;

const PERCENTILES = report.measures.filter((measure) => measure.percentile);
const titleOf = (measure) => `p${measure.percentile}`;
const logOf = (ns) => Math.log(Math.max(ns, 1));

// `histogram` is [ns, calls] pairs, the shortest first. Times are logarithms from here on.
function barsOf(histogram) {
  const [first, last] = [logOf(histogram[0][0]), logOf(histogram.at(-1)[0])];
  const step = Math.max((last - first) / (MOST_BARS - 1), NARROWEST_BAR);
  const count = Math.max(Math.round((last - first) / step) + 1, FEWEST_BARS + 1);
  const low = (first + last - count * step) / 2;
  const calls = Array(count).fill(0);
  for (const [ns, more] of histogram) calls[Math.floor((logOf(ns) - low) / step)] += more;
  return {low, step, high: low + count * step, calls};
}

// From the left, leaving out those that would touch. Each is {x, text}.
function labels(wanted, y) {
  let free = -Infinity;
  return wanted.map(({x, text}) => {
    const half = (CHARACTER_WIDTH * text.length) / 2;
    const middle = Math.min(Math.max(x, half), WIDTH - half);
    if (middle - half < free) return null;
    free = middle + half + CHARACTER_WIDTH;
    return makeSvg("text", {x: middle, y, "text-anchor": "middle"}, text);
  });
}

// The roundest times that give the axis two ticks or more.
function ticksOf({low, high}) {
  const powers = Array.from({length: 19}, (_, exponent) => 10 ** exponent);
  return [[1], [1, 2, 5], [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]]
    .map((factors) => powers.flatMap((power) => factors.map((factor) => factor * power)))
    .map((times) => times.filter((ns) => logOf(ns) >= low && logOf(ns) <= high))
    .find((times, i) => times.length >= 3 || i === 2);
}

function drawChart(region) {
  const bars = barsOf(region.histogram_ns);
  const xOf = (log) => LEFT + ((RIGHT - LEFT) * (log - bars.low)) / (bars.high - bars.low);
  const most = Math.max(...bars.calls);
  const all = bars.calls.reduce((sum, calls) => sum + calls);
  const drawBar = (calls, i) => {
    const [from, to] = [bars.low + i * bars.step, bars.low + (i + 1) * bars.step];
    const height = Math.max(((BOTTOM - TOP) * calls) / most, LOWEST_BAR);
    const range = [from, to].map((log) => spell(Math.exp(log), TIME)).join(" to ");
    const place = {x: xOf(from), width: xOf(to) - xOf(from) - 0.5};
    return makeSvg(
      "g",
      {class: "calls", "data-tip": `${range}: ${plural(calls, "call")}, ${spellShare(calls / all)}`},
      makeSvg("rect", {...place, y: TOP, height: BOTTOM - TOP, fill: "transparent"}),
      makeSvg("rect", {...place, y: BOTTOM - height, height}),
    );
  };
  const marks = PERCENTILES.map((measure) => ({
    x: xOf(logOf(totalOf(region, measure))),
    text: titleOf(measure),
  }));
  const ticks = ticksOf(bars).map((ns) => ({
    x: xOf(logOf(ns)),
    text: spell(ns, TIME).replace(/\.0+ |(\.\d)0 /, "$1 "),
  }));
  const line = (name, x1, y1, x2, y2) => makeSvg("line", {class: name, x1, y1, x2, y2});
  return makeSvg(
    "svg",
    {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Calls by their time"},
    bars.calls.map((calls, i) => calls > 0 && drawBar(calls, i)),
    marks.map(({x}) => line("percentile", x, TOP - 3, x, BOTTOM)),
    line("axis", LEFT, BOTTOM, RIGHT, BOTTOM),
    ticks.map(({x}) => line("axis", x, BOTTOM, x, BOTTOM + 4)),
    labels(marks, TOP - 6),
    labels(ticks, HEIGHT - 3),
  );
}

const drawRegion = cached((region) => {
  const hasChart = region.histogram_ns && PERCENTILES.length > 0;
  byId("distribution").hidden = !PERCENTILES.some((each) => totalOf(region, each) !== null);
  setChildren(
    byId("distribution-figures"),
    PERCENTILES.map((measure) => figure(titleOf(measure), spellValue(region, measure))),
  );
  setChildren(byId("distribution-chart"), hasChart && drawChart(region));
});

const drawDistribution = (view) => drawRegion(view.path ?? view.function);

showTips(byId("distribution-chart"), ({target}) => target.closest("[data-tip]")?.dataset.tip);

export {drawDistribution};
