// The table's headings and rows as elements.
import {headingText} from "./columns.js";
import {make} from "./dom.js";
import {fitName} from "./names.js";
import {report} from "./report.js";
import {ownNotes} from "./tree.js";

const NAME_MARGIN_PX = 16;
const INDENT_PX = 12;
const MOST_INDENT_SHARE = 0.4;
const TWISTY_PX = 16;
const DIGIT_PX = 8;
const BADGE_PX = 66;
const SHORT_BADGE_PX = 22;
// A name with less room than this leaves only a note's first letter.
const ROOMY_NAME_PX = 190;

function headingCell(column, order, onclick) {
  const direction = order.descending ? "descending" : "ascending";
  const button = make("button", {"data-key": column.key, onclick}, headingText(column));
  const style = column.width ? {width: `${column.width}px`} : {};
  return make("th", {"aria-sort": column === order.column ? direction : undefined, style}, button);
}

function namedWithNotes({tree}, region, room, className) {
  const notes = ownNotes(tree, region);
  const isShort = room - BADGE_PX * notes.length < ROOMY_NAME_PX;
  const name = fitName(region.region, room - notes.length * (isShort ? SHORT_BADGE_PX : BADGE_PX));
  const badge = (note) => {
    const title = `${note}: ${report.note_meanings[note]}`;
    return make("span", {class: "note", title}, isShort ? note[0] : note);
  };
  return [make("span", {class: className}, name), notes.map(badge)];
}

// Past the deepest indent, a path's depth is written out.
function indentedName(view, path, room) {
  const deepest = Math.floor((MOST_INDENT_SHARE * room) / INDENT_PX);
  const indent = INDENT_PX * Math.min(path.depth, deepest);
  const depth = path.depth > deepest ? `${path.depth}: ` : "";
  const left = room - indent - TWISTY_PX - DIGIT_PX * depth.length;
  const isAroundMatch = view.found && !view.found.paths.has(path);
  return [
    make("span", {class: "twisty", style: {marginLeft: `${indent}px`}}),
    make("span", {class: "quiet depth"}, depth),
    namedWithNotes(view, path, left, isAroundMatch ? "name quiet" : "name"),
  ];
}

function rowCells(view, region, columns, nameWidth) {
  const room = nameWidth - NAME_MARGIN_PX;
  const name = view.byPath
    ? indentedName(view, region, room)
    : namedWithNotes(view, region, room, "name");
  return [
    make("td", {title: region.region}, make("div", {}, name)),
    columns.map((column) => make("td", {}, column.show(region))),
  ];
}

export {headingCell, rowCells};
