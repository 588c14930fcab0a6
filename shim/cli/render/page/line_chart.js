// Charts as SVG: lines over the same few x values, and one value in steps over time.
import {extentOf} from "./colours.js";
import {makeSvg} from "./dom.js";

const HEIGHT_PX = 230;
const MARGIN_PX = {left: 62, right: 22, top: 10, bottom: 36};
const MOST_TICKS = 6;
const LABEL_GAP_PX = 10;
const DIGIT_PX = 7;

// Round numbers from 0 to `high` or just past it.
function linearTicks(high) {
  const rough = high / (MOST_TICKS - 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 2.5, 5, 10].map((factor) => factor * power).find((each) => each >= rough);
  return Array.from({length: Math.ceil(high / step) + 1}, (_, i) => i * step);
}

// Powers of `base` around the range, skipping some if they are many.
function logTicks([low, high], base) {
  const exponent = (number) => Math.log2(number) / Math.log2(base);
  const first = Math.floor(exponent(low));
  const count = Math.max(Math.ceil(exponent(high)) - first, 1);
  const step = Math.ceil(count / MOST_TICKS);
  return Array.from({length: Math.ceil(count / step) + 1}, (_, i) => base ** (first + i * step));
}

// The function from a number among the `ticks` to a pixel between `from` and `to`.
function axis(ticks, isLog, from, to) {
  const place = isLog ? Math.log : (number) => number;
  const [low, high] = [place(ticks[0]), place(ticks.at(-1))];
  return (number) => from + ((to - from) * (place(number) - low)) / (high - low);
}

const label = (x, y, anchor, text) => makeSvg("text", {x, y, "text-anchor": anchor}, text);

const rules = (ticks, yOf, spell, left, right) =>
  ticks.map((tick) => [
    makeSvg("line", {x1: left, x2: right, y1: yOf(tick), y2: yOf(tick)}),
    label(left - LABEL_GAP_PX, yOf(tick) + 4, "end", spell(tick)),
  ]);

const frame = (width, parts) =>
  makeSvg("svg", {width, height: HEIGHT_PX, role: "img", "aria-label": "Chart"}, parts);

// From the right, leaving out those that would touch.
function xLabels(xs, xOf, y) {
  let free = Infinity;
  return [...xs].reverse().map((x) => {
    const half = (DIGIT_PX * String(x).length) / 2;
    if (xOf(x) + half > free) return null;
    free = xOf(x) - half - LABEL_GAP_PX;
    return label(xOf(x), y, "middle", String(x));
  });
}

// An absent value leaves a gap.
function drawLine({ys, colour, className, describe}, xs, xOf, yOf) {
  const isThere = (i) => ys[i] > 0;
  const step = (x, i) => (isThere(i) ? `${isThere(i - 1) ? "L" : "M"}${xOf(x)},${yOf(ys[i])}` : "");
  const dot = (x, i) =>
    makeSvg("circle", {cx: xOf(x), cy: yOf(ys[i]), r: 3.5, "data-tip": describe(i)});
  const dots = describe && xs.map((x, i) => isThere(i) && dot(x, i));
  const path = makeSvg("path", {d: xs.map(step).join("")});
  return makeSvg("g", {class: className, style: {color: colour}}, path, dots);
}

// `x` is {values, title, isLog}, and `y` is {spell, logBase}; without a base it is linear from 0.
// Each line is {ys, colour, className, describe(index)}, and has dots if it can describe them.
function lineChart(width, x, y, lines) {
  const [left, right] = [MARGIN_PX.left, width - MARGIN_PX.right];
  const bottom = HEIGHT_PX - MARGIN_PX.bottom;
  const extent = extentOf(lines.flatMap((line) => line.ys).filter((number) => number > 0));
  if (extent[0] > extent[1]) return null;
  const ticks = y.logBase ? logTicks(extent, y.logBase) : linearTicks(extent[1]);
  const xOf = axis(x.values, x.isLog, left, right);
  const yOf = axis(ticks, y.logBase, bottom, MARGIN_PX.top);
  const parts = [
    rules(ticks, yOf, y.spell, left, right),
    xLabels(x.values, xOf, bottom + 17),
    label((left + right) / 2, HEIGHT_PX - 4, "middle", x.title),
    lines.map((line) => drawLine(line, x.values, xOf, yOf)),
  ];
  return frame(width, parts);
}

// `x` is {range, spell}, `y` is {spell}, and each point is {start, end, value}.
function stepChart(width, x, y, points, describe) {
  const [low, high] = extentOf([0, ...points.map((point) => point.value)]);
  if (low === high) return null;
  const step = linearTicks(high - low)[1];
  const below = Math.ceil(-low / step);
  const count = below + Math.ceil(high / step) + 1;
  const ticks = Array.from({length: count}, (_, i) => (i - below) * step);
  const longest = Math.max(...ticks.map((tick) => y.spell(tick).length));
  const left = Math.max(MARGIN_PX.left, DIGIT_PX * longest + LABEL_GAP_PX);
  const [right, bottom] = [width - MARGIN_PX.right, HEIGHT_PX - MARGIN_PX.bottom];
  const xOf = axis(x.range, false, left, right);
  const yOf = axis(ticks, false, bottom, MARGIN_PX.top);
  const bar = (point) => {
    const [from, to] = [xOf(point.start), xOf(point.end)];
    return `M${from},${yOf(0)}V${yOf(point.value)}H${to}V${yOf(0)}z`;
  };
  const target = (point) => {
    const [from, to] = [xOf(point.start), xOf(point.end)];
    const place = {x: from, width: to - from, y: MARGIN_PX.top, height: bottom - MARGIN_PX.top};
    return makeSvg("rect", {...place, "data-tip": describe(point)});
  };
  const gap = linearTicks(x.range[1] - x.range[0])[1];
  const times = [];
  for (let at = gap * Math.ceil(x.range[0] / gap); at <= x.range[1]; at += gap) times.push(at);
  return frame(width, [
    rules(ticks, yOf, y.spell, left, right),
    times.map((at) => label(xOf(at), bottom + 17, "middle", x.spell(at))),
    label((left + right) / 2, HEIGHT_PX - 4, "middle", "time after the run's start"),
    makeSvg("path", {d: points.map(bar).join("")}),
    points.map(target),
  ]);
}

export {lineChart, stepChart};
