// For a run with intervals: the chosen region over time, beside the heaviest others.
import {adjust, navigate} from "./address.js";
import {extentOf} from "./colours.js";
import {curveOf, figuresOf, hasCalls} from "./curves.js";
import {
  byId,
  cached,
  linkButton,
  make,
  makeSvg,
  makeTable,
  redraw,
  setChildren,
  setChoices,
  showTips,
} from "./dom.js";
import {stepChart} from "./line_chart.js";
import {fitName, makeRoomForNames} from "./names.js";
import {TIME, report, totalOf} from "./report.js";
import {marksOf, spell} from "./spell.js";
import {pathText} from "./tree.js";
import {choosing, chosenPath, pick} from "./view.js";

const LISTED = 8;
const SKETCH_PX = {width: 150, height: 16};
const NUMBERS_PX = 390;

const nameOf = (path) => (report.flat ? path.region : pathText(path));

function sketchOf(points, [start, end]) {
  const {width, height} = SKETCH_PX;
  const highest = extentOf(points.map((point) => point.value))[1];
  const xOf = (ns) => (width * (ns - start)) / (end - start);
  const bar = (point) =>
    `M${xOf(point.start)},${height}v${(-height * Math.max(point.value, 0)) / highest}H${xOf(point.end)}V${height}z`;
  const box = {width, height, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none"};
  return highest > 0 && makeSvg("svg", box, makeSvg("path", {d: points.map(bar).join("")}));
}

// A change that is not steady may still be real, as in a run too short to tell.
function trendCells(path) {
  const {first_third: first, last_third: last, steady} = path.series.time_per_call ?? {};
  const percent = Math.round(100 * (last / first - 1));
  const change = `${percent > 0 ? "+" : ""}${percent}%`;
  const title = "Not steady, or too few intervals to tell";
  const unsteady = first > 0 ? make("span", {class: "quiet", title}, `(${change})`) : spell();
  return [spell(first, TIME), spell(last, TIME), steady ? change : unsteady];
}

// Those that change steadily come first.
function listOf(view, chosen, figure, range) {
  const steadiness = (path) => (path.series.time_per_call?.steady ? 1 : 0);
  const paths = view.tree.paths
    .filter((path) => path.series && (figure.per !== "call" || hasCalls(path)))
    .sort((a, b) => steadiness(b) - steadiness(a) || totalOf(b, TIME) - totalOf(a, TIME))
    .slice(0, LISTED);
  const room = makeRoomForNames(byId("time-list"), NUMBERS_PX);
  const cells = (path) => {
    const choose = () => navigate(choosing(view, path));
    const button = linkButton(nameOf(path), fitName(path.region, room), choose, nameOf(path));
    button.ariaPressed = String(path === chosen);
    return [button, sketchOf(curveOf(path, figure), range), ...trendCells(path)];
  };
  const headings = ["region", figure.title, "time per call, first third", "last third", "change"];
  return makeTable(headings, paths.map(cells));
}

function chartOf(path, figure, range, width) {
  const marks = marksOf({scaled: path.values[figure.measure.name].scaled});
  const spellY = (number) => spell(number, figure.measure);
  const describe = ({start, end, value}) =>
    `${spell(start, TIME)} to ${spell(end, TIME)}\n${figure.title}: ${marks}${spellY(value)}`;
  const x = {range, spell: (ns) => spell(ns, TIME)};
  const chart = stepChart(width, x, {spell: spellY}, curveOf(path, figure), describe);
  if (!path.series) return "This region is too small to have its intervals in the page.";
  return chart ?? `No ${figure.title} to show for this region.`;
}

const draw = cached((tree, path, key, _width, zoom) => {
  const figures = figuresOf(tree);
  const usual = figures.find((each) => each.per === (hasCalls(path) ? "call" : "second"));
  const figure = pick(figures, key ?? usual.key);
  const range = [tree.root.series.start_ns[0], tree.root.series.end_ns.at(-1)];
  const chart = byId("time-chart");
  byId("time-region").textContent = nameOf(path);
  setChoices(byId("time-figure"), figures, figure);
  setChildren(chart, chartOf(path, figure, range, chart.clientWidth));
  redraw(byId("time-list"), listOf({tree, zoom}, path, figure, range));
});

function drawOverTime(view) {
  const section = byId("over-time");
  section.hidden = !view.tree.root.series;
  if (!section.hidden)
    draw(view.tree, chosenPath(view), view.settings.over, section.clientWidth, view.zoom);
}

byId("time-figure").onchange = ({target}) => adjust({over: target.value});
showTips(byId("time-chart"), ({target}) => target.dataset.tip);

export {drawOverTime};
