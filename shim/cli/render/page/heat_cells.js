// The heat map's cells on a canvas: there may be too many for an element each.
import {textWidth} from "./dom.js";
import {MEMBER} from "./report.js";
import {groupBy} from "./tree.js";

const [SMALLEST_CELL_PX, LABELLED_CELL_PX, LARGEST_CELL_PX] = [2, 20, 28];
const AREA_HEIGHT_PX = 130;
const CAPTION_HEIGHT_PX = 15;
const MOST_CAPTIONS = 16;

const differ = (members, key) => members.some((member) => member[key] !== members[0][key]);

// A host's result has its ranks in no particular order.
function placesOf(members) {
  const places = [...members.keys()];
  if (MEMBER !== "rank") return places;
  const byRank = (a, b) => members[a].number - members[b].number;
  return [...groupBy(places, (i) => members[i].run).values()].flatMap((run) => run.sort(byRank));
}

// Each run and each host begins a line, after a caption. Maps the captions to members' places.
function linesOf(members) {
  const [hasRuns, hasHosts] = [differ(members, "run"), differ(members, "host")];
  const places = placesOf(members);
  const linesBy = (spellHost) =>
    groupBy(places, (i) =>
      [hasRuns && members[i].run, hasHosts && spellHost(members[i].host)]
        .filter(Boolean)
        .join(", "),
    );
  const lines = linesBy((host) => host);
  const withoutDomains = linesBy((host) => host.split(".")[0]);
  if (lines.size > MOST_CAPTIONS) return groupBy(places, () => "");
  return withoutDomains.size === lines.size ? withoutDomains : lines;
}

function layOutCells(members, room) {
  const lines = linesOf(members);
  const widest = Math.max(...[...lines.keys()].map((caption) => textWidth(caption)));
  const gutter = widest > 0 ? Math.ceil(Math.min(widest + 8, 0.45 * room)) : 0;
  const fitting = Math.sqrt(((room - gutter) * AREA_HEIGHT_PX) / members.length);
  const perLine = Math.max(AREA_HEIGHT_PX / lines.size, CAPTION_HEIGHT_PX);
  const side = Math.floor(Math.max(Math.min(fitting, perLine, LARGEST_CELL_PX), SMALLEST_CELL_PX));
  const columns = Math.floor((room - gutter) / side);
  const layout = {members, cells: [], captions: [], side, gutter, room, height: 0};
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

// `marked` is the cell to draw a frame around, if any.
function paintCells(
  canvas,
  {members, cells, captions, side, gutter, room, height},
  colourOf,
  marked,
) {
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
  if (marked) pen.strokeRect(marked.x + 1, marked.y + 1, inner - 2, inner - 2);
}

export {differ, layOutCells, paintCells};
