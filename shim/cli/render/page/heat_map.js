// The chosen region in each thread or rank, coloured by its distance from their mean.
import {adjust} from "./address.js";
import {AROUND_MEAN, drawScale, extentOf} from "./colours.js";
import {byId, cached, onKeys, setChoices, showTips} from "./dom.js";
import {differ, layOutCells, paintCells} from "./heat_cells.js";
import {ELAPSED, MEMBER, report, spreadOf, valueOf} from "./report.js";
import {marksOf, measureTitle, plural, spell, spellRatio} from "./spell.js";
import {pick} from "./view.js";

// The colours span at least this share of the mean each way, so that near values look alike.
const LEAST_SPAN = 0.25;
const NARROWEST_PX = 100;

const canvas = byId("heat");
const panel = byId("heat-panel");
const shown = {layout: null, values: [], colourOf: null, spell: null, cursor: null};

// "VALUE,VALUE,MEMBER:VALUE" in base 36.
function readMemberValues(text, count) {
  const values = new Array(count).fill(null);
  let next = 0;
  for (const token of text ? text.split(",") : []) {
    const parts = token.split(":").map((part) => parseInt(part, 36));
    if (parts.length === 2) next = parts[0];
    values[next++] = parts.at(-1);
  }
  return values;
}

function describeMember(index) {
  const {members} = shown.layout;
  const {name, number, host, run} = members[index];
  const value = shown.values[index];
  const onHost = host && (MEMBER === "rank" || differ(members, "host")) ? ` on ${host}` : "";
  const inRun = differ(members, "run") ? ` in run ${run}` : "";
  const text =
    value === null ? "none" : shown.spell(value) + (number === null ? " on average" : "");
  return `${name}${onHost}${inRun}: ${text}`;
}

function describeSpread(spread, highest) {
  if (highest < 0) return `No ${MEMBER} has this value.`;
  if (!spread) return `Only in ${describeMember(highest)}.`;
  const members = plural(spread.count / report.repeats, MEMBER);
  const repeats = report.repeats > 1 ? ` in ${report.repeats} repeats` : "";
  const ratio = spread.mean > 0 ? `, max/mean ${spellRatio(spread.max / spread.mean)}` : "";
  // One of a set of folded threads may be above every cell.
  const hasCell = shown.spell(spread.max) === shown.spell(shown.values[highest]);
  const top = hasCell ? describeMember(highest) : `${spread.max_at}: ${shown.spell(spread.max)}`;
  return `Mean of ${members}${repeats}: ${shown.spell(spread.mean)}${ratio}. Highest: ${top}.`;
}

function paint() {
  const colourOf = (member) => shown.colourOf(shown.values[member]);
  paintCells(canvas, shown.layout, colourOf, document.activeElement === canvas && shown.cursor);
}

const drawCells = cached((members, region, measure, room) => {
  const {by_member: byMember, scaled} = valueOf(region, measure);
  const values = readMemberValues(byMember, members.length);
  const [low, high] = extentOf(values);
  const highest = values.indexOf(high);
  // The report's own mean weighs a cell of folded threads by their number.
  const spread = spreadOf(region, measure);
  const mean = spread?.mean ?? (low + high) / 2;
  const span = Math.max(LEAST_SPAN * Math.abs(mean), mean - low, high - mean);
  const ends = [Math.max(mean - span, Math.min(low, 0)), mean + span, mean];
  const layout = layOutCells(members, room);
  Object.assign(shown, {
    layout,
    values,
    colourOf: drawScale(byId("heat-scale"), AROUND_MEAN, ends, (end) => spell(end, measure)),
    spell: (number) => marksOf({scaled}) + spell(number, measure),
    cursor: layout.cells.find((cell) => cell.member === highest) ?? layout.cells[0],
  });
  paint();
  byId("heat-summary").textContent = describeSpread(spread, highest);
  byId("heat-cell").textContent = "";
});

// A thread's time is its own, but a rank's is summed over its threads.
const choicesOf = cached(({measures, root, threads, group}) => {
  const sumsThreads = MEMBER === "rank" && threads > group.rank_count;
  const hasMembers = (measure) => valueOf(root, measure).by_member;
  const isTimeAgain = (measure) => measure === ELAPSED && !sumsThreads;
  return measures
    .filter((measure) => hasMembers(measure) && !isTimeAgain(measure))
    .map((measure) => ({key: measure.name, title: measureTitle(measure, sumsThreads), measure}));
});

function drawHeatMap(view) {
  const choices = choicesOf(view.tree);
  panel.hidden = choices.length === 0;
  if (panel.hidden) return;
  const choice = pick(choices, view.settings.heat);
  const room = Math.max(panel.clientWidth, NARROWEST_PX);
  setChoices(byId("heat-measure"), choices, choice);
  drawCells(view.tree.group.members, view.path ?? view.function, choice.measure, room);
}

function moveTo(cell) {
  shown.cursor = cell ?? shown.cursor;
  byId("heat-cell").textContent = describeMember(shown.cursor.member);
  paint();
}

function moveAlong(cells, step) {
  moveTo(cells[cells.indexOf(shown.cursor) + step]);
}

const sameColumn = () => shown.layout.cells.filter(({x}) => x === shown.cursor.x);

function cellAt({offsetX, offsetY}) {
  const isWithin = (offset, start) => offset >= start && offset < start + shown.layout.side;
  return shown.layout.cells.find(({x, y}) => isWithin(offsetX, x) && isWithin(offsetY, y));
}

onKeys(canvas, {
  ArrowLeft: () => moveAlong(shown.layout.cells, -1),
  ArrowRight: () => moveAlong(shown.layout.cells, 1),
  ArrowUp: () => moveAlong(sameColumn(), -1),
  ArrowDown: () => moveAlong(sameColumn(), 1),
  Home: () => moveTo(shown.layout.cells[0]),
  End: () => moveTo(shown.layout.cells.at(-1)),
});
showTips(canvas, (event) => cellAt(event) && describeMember(cellAt(event).member));
canvas.onclick = (event) => moveTo(cellAt(event));
canvas.onfocus = () => moveTo(shown.cursor);
canvas.onblur = paint;
byId("heat-title").textContent = `Each ${MEMBER}`;
byId("heat-measure").onchange = ({target}) => adjust({heat: target.value});

export {drawHeatMap};
