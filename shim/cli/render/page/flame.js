// The flame graph, with the root at the top.
import {adjust, navigate} from "./address.js";
import {HEAT, drawScale, extentOf} from "./colours.js";
import {byId, cached, make, onKeys, reveal, setChildren, setChoices, showTips} from "./dom.js";
import {fitName} from "./names.js";
import {imbalanceOf, report, selfOf, shareOf, totalOf} from "./report.js";
import {measureTitle, spell, spellRatio, spellShare, spellValue} from "./spell.js";
import {chainOf, pathText} from "./tree.js";
import {choosing, pick, zooming} from "./view.js";

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME_PX = 1;
const NARROWEST_LABEL_PX = 40;
const LABEL_MARGIN_PX = 8;

const graph = byId("flame");
const scroller = byId("flame-scroller");
let view;
let frames = [];
let colouring;
let cursor;

// A scale spans at least `span`, so that a small difference stays a small change of colour.
const BY_SELF_SHARE = {
  key: "self",
  title: "function's self share",
  of: (path, width) => shareOf(selfOf(path.function, width), totalOf(view.tree.root, width)),
  describe: spellShare,
  span: [0, 0.05],
};
const BY_IMBALANCE = {
  key: "max/mean",
  title: `max/mean over ${report.over}`,
  of: imbalanceOf,
  describe: spellRatio,
  span: [1, 1.5],
};
const byMetric = (measure) => ({
  key: measure.name,
  title: measure.name,
  of: (path) => totalOf(path, measure),
  describe: (number) => spell(number, measure),
  span: [0],
});

const colouringsOf = cached((tree) => [
  BY_SELF_SHARE,
  ...(tree.hasSpread ? [BY_IMBALANCE] : []),
  ...tree.measures.filter((measure) => measure.kind === "metric").map(byMetric),
]);

const topOf = (path) => FRAME_HEIGHT * path.depth;

// A flat report's regions may lie inside each other, so only their self values fit side by side.
const drawnPart = (path) => (report.flat && path.parent ? "self" : "total");
const sizeOf = (path, width) =>
  Math.max((drawnPart(path) === "self" ? selfOf : totalOf)(path, width), 0);

// Parents come before their children, and siblings from left to right.
function layOut(zoom, width, room) {
  const result = chainOf(zoom)
    .slice(0, -1)
    .map((path) => ({path, left: 0, share: 1, isAbove: true}));
  for (const pending = [{path: zoom, left: 0, share: 1, isAbove: false}]; pending.length > 0;) {
    const frame = pending.pop();
    result.push(frame);
    const inside = frame.path.children.reduce((sum, path) => sum + sizeOf(path, width), 0);
    const whole = Math.max(sizeOf(frame.path, width), inside);
    let left = frame.left + (frame.share * inside) / whole;
    for (const path of [...frame.path.children]
      .reverse()
      .sort((a, b) => sizeOf(a, width) - sizeOf(b, width))) {
      const share = (frame.share * sizeOf(path, width)) / whole;
      left -= share;
      if (share * room >= NARROWEST_FRAME_PX) pending.push({path, left, share, isAbove: false});
    }
  }
  return result;
}

function describe({path}) {
  const width = view.width.measure;
  const share = spellShare(shareOf(sizeOf(path, width), totalOf(view.tree.root, width)));
  return (
    `${path.region}\n${measureTitle(width, view.tree.isSummed, drawnPart(path))}: ` +
    `${spellValue(path, width, drawnPart(path))} (${share})\n` +
    `${colouring.title}: ${colouring.describe(colouring.of(path, width))}`
  );
}

function makeBox({path, left, share}, index, background, room) {
  const style = {
    left: `${100 * left}%`,
    width: `${100 * share}%`,
    top: `${topOf(path)}px`,
    background,
  };
  const attributes = {id: `frame-${index}`, role: "treeitem", "aria-level": path.depth + 1, style};
  const hasLabel = share * room >= NARROWEST_LABEL_PX;
  return make("div", attributes, hasLabel && fitName(path.region, share * room - LABEL_MARGIN_PX));
}

const drawFrames = cached((zoom, width, {of, span, describe: spellEnd}, room) => {
  const places = layOut(zoom, width, room);
  const numbers = places.map((frame) => of(frame.path, width));
  const colourOf = drawScale(byId("flame-scale"), HEAT, extentOf(numbers.concat(span)), spellEnd);
  const boxes = places.map((place, i) => makeBox(place, i, colourOf(numbers[i]), room));
  frames = boxes.map((box, i) => (box.frame = {...places[i], box}));
  const [, deepest] = extentOf(frames.map((frame) => frame.path.depth));
  setChildren(graph, boxes);
  graph.style.height = `${FRAME_HEIGHT * (deepest + 1)}px`;
  scroller.scrollTop = FRAME_HEIGHT * (zoom.depth - 2);
  return frames;
});

const markFrames = cached((drawn, chosen, found) => {
  const isChosen = ({path}) => path === chosen || path.function === chosen;
  for (const frame of drawn) {
    frame.box.classList.toggle("chosen", isChosen(frame));
    frame.box.classList.toggle("faded", found ? !found.paths.has(frame.path) : frame.isAbove);
  }
  const widest = drawn.filter(isChosen).sort((a, b) => b.share - a.share)[0];
  cursor?.box.classList.remove("cursor");
  cursor = widest ?? drawn.find((frame) => !frame.isAbove);
  cursor.box.classList.add("cursor");
  cursor.box.ariaLabel = describe(cursor);
  graph.setAttribute("aria-activedescendant", cursor.box.id);
  if (widest) reveal(scroller, topOf(widest.path), topOf(widest.path) + FRAME_HEIGHT);
});

function drawFlame(newView) {
  view = newView;
  const {settings, tree, zoom} = view;
  colouring = pick(colouringsOf(tree), settings.colour);
  setChoices(byId("width"), view.widths, view.width);
  setChoices(byId("colour"), colouringsOf(tree), colouring);
  scroller.classList.toggle("whole", settings.levels === "all");
  const drawn = drawFrames(zoom, view.width.measure, colouring, graph.clientWidth);
  markFrames(drawn, view.path ?? view.function, view.found);
  byId("levels").checked = settings.levels === "all";
  byId("levels").parentNode.hidden =
    !settings.levels && graph.offsetHeight <= scroller.clientHeight;
  byId("zoom-out").classList.toggle("idle", !zoom.parent);
  byId("zoom-out").title = zoom.parent ? `Zoomed in on ${pathText(zoom)}` : "";
}

const moveTo = (frame) => frame && adjust(choosing(view, frame.path));
const zoomTo = ({path}) => navigate({...choosing(view, path), ...zooming(path)});

function moveSideways(step) {
  const level = frames.filter((frame) => frame.path.depth === cursor.path.depth);
  moveTo(level[level.indexOf(cursor) + step]);
}

onKeys(graph, {
  ArrowUp: () => moveTo(frames.find((frame) => frame.path === cursor.path.parent)),
  ArrowDown: () => moveTo(frames.find((frame) => frame.path.parent === cursor.path)),
  ArrowLeft: () => moveSideways(-1),
  ArrowRight: () => moveSideways(1),
  Home: () => moveTo(frames[0]),
  Enter: () => zoomTo(cursor),
  Escape: () => navigate({zoom: ""}),
});
showTips(graph, ({target}) => target.frame && describe(target.frame));
graph.onclick = ({target}) => target.frame && zoomTo(target.frame);
byId("zoom-out").onclick = () => {
  graph.focus({preventScroll: true});
  navigate({zoom: ""});
};
byId("width").onchange = ({target}) => adjust({width: target.value});
byId("colour").onchange = ({target}) => adjust({colour: target.value});
byId("levels").onchange = ({target}) => adjust({levels: target.checked ? "all" : ""});

export {drawFlame};
