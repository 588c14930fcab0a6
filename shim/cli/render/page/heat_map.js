// The chosen region in each thread or rank, coloured by its distance from their mean.
import {adjust} from "./address.js";
import {AROUND_MEAN, drawScale, extentOf} from "./colours.js";
import {byId, cached, onKeys, setChoices, showTips, textWidth} from "./dom.js";
import {ELAPSED, MEMBER, TIME, report, spreadMeasure, valueOf} from "./report.js";
import {marksOf, measureTitle, plural, spell, spellRatio} from "./spell.js";
import {groupBy} from "./tree.js";
import {pick} from "./view.js";

// The colours span at least this share of the mean each way, so that nearly equal values look alike.
const LEAST_SPAN = 0.25;
const [SMALLEST_CELL_PX, LABELLED_CELL_PX, LARGEST_CELL_PX] = [2, 20, 28];
const AREA_HEIGHT_PX = 130;
const CAPTION_HEIGHT_PX = 15;
const MOST_CAPTIONS = 32;

const canvas = byId("heat");
let drawn = {cells: [], side: 0, describe: (_) => "", paint: () => {}};
let cursor = 0;

// "VALUE,VALUE,MEMBER:VALUE" in base 36.
function readSamples(text, count) {
  const values = new Array(count).fill(null);
  let next = 0;
  for (const token of text ? text.split(",") : []) {
    const parts = token.split(":").map((part) => parseInt(part, 36));
    if (parts.length === 2) next = parts[0];
    values[next++] = parts.at(-1);
  }
  return values;
}

const differ = (members, key) => members.some((member) => member[key] !== members[0][key]);

function memberName(members, {name, host, run}) {
  const hasHost = host && (MEMBER === "rank" || differ(members, "host"));
  return name + (hasHost ? ` on ${host}` : "") + (differ(members, "run") ? ` in run ${run}` : "");
}

// Each run and each host begins a line, after its name.
function layOut(members, room) {
  const keys = ["run", "host"].filter((key) => differ(members, key));
  let lines = groupBy(members.keys(), (i) => keys.map((key) => members[i][key]).join(", "));
  if (lines.size > MOST_CAPTIONS) lines = new Map([["", [...members.keys()]]]);
  const widest = Math.max(...[...lines.keys()].map((caption) => textWidth(caption)));
  const gutter = widest > 0 ? Math.ceil(Math.min(widest + 8, 0.45 * room)) : 0;
  const fitting = Math.sqrt(((room - gutter) * AREA_HEIGHT_PX) / members.length);
  const side = Math.floor(Math.min(Math.max(fitting, SMALLEST_CELL_PX), LARGEST_CELL_PX));
  const columns = Math.floor((room - gutter) / side);
  const layout = {cells: [], captions: [], side, gutter, height: 0};
  for (const [caption, indices] of lines) {
    const top = layout.height;
    layout.captions.push({caption, y: top + Math.max(side, CAPTION_HEIGHT_PX) / 2});
    indices.forEach((member, i) =>
      layout.cells.push({
        member,
        x: gutter + side * (i % columns),
        y: top + side * Math.floor(i / columns),
      }),
    );
    layout.height += Math.max(side * Math.ceil(indices.length / columns), CAPTION_HEIGHT_PX) + 2;
  }
  return layout;
}

function paint({cells, captions, side, gutter, height}, room, members, colourOf) {
  Object.assign(canvas, {width: room * devicePixelRatio, height: height * devicePixelRatio});
  Object.assign(canvas.style, {width: `${room}px`, height: `${height}px`});
  const pen = canvas.getContext("2d");
  const ink = getComputedStyle(canvas).color;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: "12px system-ui", textBaseline: "middle", fillStyle: ink});
  for (const {caption, y} of captions) {
    let kept = caption;
    while (kept && pen.measureText(kept).width > gutter - 4) kept = kept.slice(1);
    pen.fillText(kept === caption ? caption : `…${kept.slice(2)}`, 0, y);
  }
  Object.assign(pen, {font: "11px system-ui", textAlign: "center", strokeStyle: ink, lineWidth: 2});
  const inner = side > 5 ? side - 1 : side;
  for (const {member, x, y} of cells) {
    pen.fillStyle = colourOf(member);
    pen.fillRect(x, y, inner, inner);
    pen.fillStyle = "#14171d";
    const label = String(members[member].number ?? "Σ");
    if (side >= LABELLED_CELL_PX) pen.fillText(label, x + inner / 2, y + inner / 2, inner - 2);
  }
  if (document.activeElement === canvas)
    pen.strokeRect(cells[cursor].x + 1, cells[cursor].y + 1, inner - 2, inner - 2);
}

const drawCells = cached((members, region, measure, room) => {
  const value = valueOf(region, measure);
  const values = readSamples(value.samples, members.length);
  const present = [...values.keys()].filter((i) => values[i] !== null);
  // The report's own mean weighs a cell of folded threads by their number.
  const spread = value[report.over];
  const mean = spread?.mean ?? values[present[0]] ?? 0;
  const [low, high] = extentOf(values);
  const span = Math.max(LEAST_SPAN * Math.abs(mean), mean - low, high - mean);
  const spellCell = (number) => marksOf({scaled: value.scaled}) + spell(number, measure);
  const colourOf = drawScale(
    byId("heat-scale"),
    AROUND_MEAN,
    [mean - span, mean + span],
    (number) => spell(low >= 0 ? Math.max(number, 0) : number, measure),
  );
  const describe = (i) =>
    `${memberName(members, members[i])}: ` +
    (values[i] === null ? "none" : spellCell(values[i])) +
    (members[i].number === null && values[i] !== null ? " on average" : "");

  const layout = layOut(members, room);
  const highest = present.reduce((most, i) => (values[i] > values[most] ? i : most), present[0]);
  cursor = Math.max(
    layout.cells.findIndex((cell) => cell.member === highest),
    0,
  );
  drawn = {
    ...layout,
    describe,
    paint: () => paint(layout, room, members, (i) => colourOf(values[i])),
  };
  drawn.paint();
  byId("heat-summary").textContent =
    present.length === 0
      ? `No ${MEMBER} has this value.`
      : !spread
        ? `Only in ${describe(highest)}.`
        : `Mean of ${plural(spread.count / report.repeats, MEMBER)}` +
          `${report.repeats > 1 ? ` in ${report.repeats} repeats` : ""}: ${spellCell(mean)}` +
          `${mean > 0 ? `, max/mean ${spellRatio(spread.max / mean)}` : ""}. Highest: ${describe(highest)}.`;
  byId("heat-cell").textContent = "";
});

// A thread's time is its own, but a rank's is summed over its threads.
const choicesOf = cached((tree) => {
  const sampled = tree.measures.filter(
    (measure) =>
      valueOf(tree.root, measure).samples &&
      (measure !== ELAPSED || spreadMeasure(TIME) === ELAPSED),
  );
  const sumsThreads = MEMBER === "rank" && tree.root.threads > tree.group.rank_count;
  return sampled.map((measure) => ({
    key: measure.name,
    title: measureTitle(measure, sumsThreads),
    measure,
  }));
});

function drawHeatMap({tree, settings}, region) {
  const choices = choicesOf(tree);
  byId("heat-panel").hidden = choices.length === 0;
  if (choices.length === 0) return;
  const choice = pick(choices, settings.heat);
  setChoices(byId("heat-measure"), choices, choice);
  drawCells(
    tree.group.members,
    region,
    choice.measure,
    Math.max(byId("heat-panel").clientWidth, 100),
  );
}

function moveTo(index) {
  if (index in drawn.cells) cursor = index;
  byId("heat-cell").textContent = drawn.describe(drawn.cells[cursor].member);
  drawn.paint();
}

const from = () => drawn.cells[cursor];

onKeys(canvas, {
  ArrowLeft: () => moveTo(cursor - 1),
  ArrowRight: () => moveTo(cursor + 1),
  ArrowUp: () =>
    moveTo(drawn.cells.map(({x, y}) => x === from().x && y < from().y).lastIndexOf(true)),
  ArrowDown: () => moveTo(drawn.cells.findIndex(({x, y}) => x === from().x && y > from().y)),
  Home: () => moveTo(0),
  End: () => moveTo(drawn.cells.length - 1),
});
const cellAt = ({offsetX, offsetY}) =>
  drawn.cells.findIndex(
    ({x, y}) =>
      offsetX >= x && offsetX < x + drawn.side && offsetY >= y && offsetY < y + drawn.side,
  );
showTips(
  canvas,
  (event) => cellAt(event) >= 0 && drawn.describe(drawn.cells[cellAt(event)].member),
);
canvas.onclick = (event) => moveTo(cellAt(event));
canvas.onfocus = () => moveTo(cursor);
canvas.onblur = () => drawn.paint();
byId("heat-title").textContent = `Each ${MEMBER}`;
byId("heat-measure").onchange = ({target}) => adjust({heat: target.value});

export {drawHeatMap};
