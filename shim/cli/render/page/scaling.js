// With --scaling: the whole program, the regions that scale worst and the chosen one, by run.
import {adjust, navigate} from "./address.js";
import {
  byId,
  cached,
  linkButton,
  make,
  makeTable,
  redraw,
  setChildren,
  setChoices,
  showTips,
} from "./dom.js";
import {lineChart} from "./line_chart.js";
import {fitName, makeRoomForNames} from "./names.js";
import {ELAPSED, report} from "./report.js";
import {marksOf, spell, spellRatio} from "./spell.js";
import {namesInPath, pathText} from "./tree.js";
import {chosenPath, groupAt, pick} from "./view.js";

const WORST_SHOWN = 6;
const COLOURS = ["#d9534a", "#d98a1c", "#3f9e63", "#9a78c9", "#2aa3b5", "#c9609f"];
const NUMBERS_PX = 380;
// The axes are logarithmic once the label grows more than this.
const MOST_LINEAR_GROWTH = 8;

const spellPercent = (share) =>
  share === null ? spellRatio(share) : `${Math.round(100 * share)}%`;

const spellFactor = (factor) => `${Number(factor.toPrecision(4))}×`;

// `ideal` takes the growth of the label over its first value.
const [SPEEDUP, EFFICIENCY, DURATION] = [
  {key: "speedup", title: "speed-up", spell: spellRatio, logBase: 2, ideal: (growth) => growth},
  {key: "efficiency", title: "efficiency", spell: spellPercent, ideal: () => 1},
  {key: "elapsed_ns", title: "elapsed", spell: (ns) => spell(ns, ELAPSED), logBase: 10},
];
const FIGURES = [SPEEDUP, EFFICIENCY, DURATION];

const {label, series: allSeries = []} = report.scaling ?? {};
for (const series of allSeries) series.key = series.title;

const keyOfRow = (row) => row.path ?? row.region;
const keyOfPath = (path) => (report.flat ? path.region : pathText(path));
const pointName = (point) => `${label}=${point.value}`;

function spellFigure(row, figure, index) {
  const number = row[figure.key].at(index);
  return (number === null ? "" : marksOf({scaled: row.estimated})) + figure.spell(number);
}

const describePoint = (row, index) =>
  FIGURES.map((figure) => `${figure.title} ${spellFigure(row, figure, index)}`).join(", ");

// Each is {row, colour, isChosen}.
function linesOf(series, rootKey, chosenKey) {
  const rowOf = (key) => series.regions.find((row) => keyOfRow(row) === key);
  const worst = series.regions.filter((row) => keyOfRow(row) !== rootKey).slice(0, WORST_SHOWN);
  const rows = new Set([rowOf(rootKey), ...worst, rowOf(chosenKey)].filter(Boolean));
  const colourOf = (row) =>
    COLOURS[worst.indexOf(row)] ?? (keyOfRow(row) === rootKey ? "var(--ink)" : "var(--accent)");
  return [...rows].map((row) => ({
    row,
    colour: colourOf(row),
    isChosen: keyOfRow(row) === chosenKey,
  }));
}

function chartOf({points}, figure, lines, width) {
  const values = points.map((point) => point.value);
  const isLog = values.at(-1) > MOST_LINEAR_GROWTH * values[0];
  const drawn = lines.map(({row, colour, isChosen}) => ({
    ys: row[figure.key],
    colour,
    className: isChosen ? "line chosen" : "line",
    describe: (i) => `${keyOfRow(row)}\n${pointName(points[i])}: ${describePoint(row, i)}`,
  }));
  const ideal = {ys: values.map((value) => figure.ideal?.(value / values[0])), className: "ideal"};
  const y = {
    spell: figure === SPEEDUP ? spellFactor : figure.spell,
    logBase: isLog && figure.logBase,
  };
  return lineChart(width, {values, title: label, isLog}, y, [...drawn, ideal]);
}

// The last name says most, so the path around it gets only the room that is left.
function rowName(row, room) {
  const name = fitName(row.region, room);
  const around = namesInPath(row.path).at(-2);
  return [name, around && make("span", {class: "quiet"}, ` in ${fitName(around, room / 2)}`)];
}

function legendOf(series, lines, room) {
  const [first, last] = [series.points[0], series.points.at(-1)];
  const cells = ({row, colour, isChosen}) => {
    const choice = report.flat ? {function: row.region, path: ""} : {function: "", path: row.path};
    const name = [make("i", {style: {background: colour}}), rowName(row, room)];
    const button = linkButton(
      keyOfRow(row),
      name,
      () => navigate({...choice, zoom: ""}),
      keyOfRow(row),
    );
    button.ariaPressed = String(isChosen);
    const ends = [0, -1].map((index) => spellFigure(row, DURATION, index));
    return [button, ...ends, spellFigure(row, SPEEDUP, -1), spellFigure(row, EFFICIENCY, -1)];
  };
  const ends = [first, last].map((point) => `elapsed at ${pointName(point)}`);
  return makeTable(["region", ...ends, SPEEDUP.title, EFFICIENCY.title], lines.map(cells));
}

// The chosen region at each point, as buttons that open that point's run.
function pointsOf(series, figure, chosen, group) {
  return series.points.map((point, i) => {
    const target = groupAt(series, point);
    const text = [pointName(point), chosen && make("b", {}, ` ${spellFigure(chosen, figure, i)}`)];
    const attributes = {
      "data-key": i,
      "aria-pressed": point.runs.includes(group.run),
      title: chosen && describePoint(chosen, i),
      onclick: () => target && navigate({of: target.key}),
    };
    return make("button", attributes, text);
  });
}

const drawSeries = cached((tree, path, figure, _width) => {
  const {group, root} = tree;
  const hasRun = (series) => series.points.some((point) => point.runs.includes(group.run));
  const series =
    allSeries.find((each) => each.program === group.program && hasRun(each)) ?? allSeries[0];
  const lines = linesOf(series, keyOfPath(root), keyOfPath(path));
  const chosen = lines.find((line) => line.isChosen)?.row;
  const [chart, legend] = [byId("scaling-chart"), byId("scaling-legend")];
  setChoices(byId("series"), allSeries, series);
  setChoices(byId("figure"), FIGURES, figure);
  setChildren(chart, chartOf(series, figure, lines, chart.clientWidth));
  redraw(legend, legendOf(series, lines, makeRoomForNames(legend, NUMBERS_PX)));
  redraw(byId("scaling-points"), pointsOf(series, figure, chosen, group));
  byId("ideal").hidden = !figure.ideal;
});

function drawScaling(view) {
  if (allSeries.length === 0) return;
  const figure = pick(FIGURES, view.settings.figure);
  drawSeries(view.tree, chosenPath(view), figure, byId("scaling").clientWidth);
}

byId("scaling").hidden = allSeries.length === 0;
byId("scaling-title").textContent = `Scaling with ${label}`;
byId("series").hidden = allSeries.length < 2;
byId("series").onchange = ({target}) => {
  const series = pick(allSeries, target.value);
  navigate({of: groupAt(series, series.points.at(-1))?.key});
};
byId("figure").onchange = ({target}) => adjust({figure: target.value});
showTips(byId("scaling-chart"), ({target}) => target.dataset.tip);

export {drawScaling};
