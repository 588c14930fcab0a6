// The chosen region's callers, callees and call paths, as lists that lead on to them.
import {navigate} from "./address.js";
import {byId, cached, linkButton, make, makeTable, numberWidth, redraw, textWidth} from "./dom.js";
import {fitName} from "./names.js";
import {CALLS, report, shareOf, totalOf} from "./report.js";
import {plural, spell, spellBriefly, spellShare} from "./spell.js";
import {calleesOf, callersOf, chainOf, pathText} from "./tree.js";
import {choosing} from "./view.js";

const ROWS_AT_FIRST = 4;
const MOST_ROWS = 500;
const SHARE_PX = 58;
const CELL_PADDING_PX = 8;
const WIDEST_HEADING_PX = 80;
// Two lines hold this many widths, as each breaks between names.
const TWO_LINES = 1.7;

const panel = byId("relatives");
const openedLists = new Set();
let view;

const fitTarget = (target, width) => fitName(target.region, width);

// As many of a path's callers as fit on two lines, the nearest last.
function fitCallers(path, width) {
  const names = chainOf(path.parent).map((above) => fitName(above.region, 0.8 * width));
  let text = names.pop();
  while (names.length > 1 && textWidth(`… / ${names.at(-1)} / ${text}`) <= TWO_LINES * width)
    text = `${names.pop()} / ${text}`;
  return names.length > 1 ? `… / ${text}` : text;
}

function linkTo(key, text, target) {
  const title = target.paths ? target.region : pathText(target);
  return linkButton(key, text, () => navigate(choosing(view, target)), title);
}

function shareBar(share) {
  const style = {backgroundSize: `${100 * share}% 80%`};
  return make("div", {class: "share", style}, spellShare(share));
}

function columnWidth(links, measure, heading) {
  const word = Math.min(textWidth(heading.split(/[ -]/)[0]), WIDEST_HEADING_PX);
  return (
    CELL_PADDING_PX +
    Math.max(word, ...links.map((link) => numberWidth(spellBriefly(link, measure))))
  );
}

// `links` are {target, values}, and their shares are of `whole`.
function linkTable(title, links, whole, fit) {
  const {measure, title: heading} = view.width;
  const widths = [
    columnWidth(links, CALLS, "calls"),
    columnWidth(links, measure, heading),
    SHARE_PX,
  ];
  const room = widths.reduce((left, width) => left - width, panel.clientWidth - CELL_PADDING_PX);
  const rows = links.map((link, i) => [
    linkTo(`${title} ${i}`, fit(link.target, room), link.target),
    spellBriefly(link, CALLS),
    spellBriefly(link, measure),
    shareBar(shareOf(totalOf(link, measure), totalOf(whole, measure))),
  ]);
  const table = makeTable([make("h3", {}, title), "calls", heading, "share"], rows);
  widths.forEach((width, i) => (table.rows[0].cells[i + 1].style.width = `${width}px`));
  return table;
}

function linkList(title, links, whole, fit = fitTarget) {
  if (links.length === 0) return null;
  const isOpen = openedLists.has(title) || links.length <= ROWS_AT_FIRST + 1;
  const listed = links.slice(0, isOpen ? MOST_ROWS : ROWS_AT_FIRST);
  const more = `${spell(links.length - listed.length)} more`;
  const open = () => {
    openedLists.add(title);
    drawLists();
  };
  const rest = isOpen
    ? make("p", {class: "quiet"}, `and ${more}`)
    : linkButton(`${title} ${listed.length}`, more, open);
  const table = linkTable(title, listed, whole, fit);
  return make(
    "div",
    {class: "links", "data-list": title},
    table,
    listed.length < links.length && rest,
  );
}

const asLinks = (paths) => paths.map((path) => ({target: path, values: path.values}));

const heaviestFirst = (links) =>
  links.sort((a, b) => totalOf(b, view.width.measure) - totalOf(a, view.width.measure));

function listsOfPath(path) {
  const {paths} = path.function;
  const toFunction = `Show the function, over its ${plural(paths.length, "call path")}`;
  return [
    paths.length > 1 && make("p", {}, linkTo("function", toFunction, path.function)),
    linkList("Inside", asLinks(chainOf(path.parent).reverse()), view.tree.root),
    linkList("Callees", heaviestFirst(asLinks(path.children)), path),
  ];
}

function listsOfFunction(region) {
  const callers = callersOf(view.tree, region);
  const pathsTellMore = region.paths.length > Math.max(callers.length, 1);
  return [
    linkList("Callers", heaviestFirst(callers), region),
    linkList("Callees", heaviestFirst(calleesOf(view.tree, region)), region),
    pathsTellMore &&
      linkList("Call paths", heaviestFirst(asLinks(region.paths)), region, fitCallers),
  ];
}

function drawLists() {
  redraw(panel, view.path ? listsOfPath(view.path) : listsOfFunction(view.function));
}

const drawAfresh = cached((_region, _measure, _room) => {
  openedLists.clear();
  drawLists();
});

function drawRelatives(newView) {
  view = newView;
  if (!report.flat) drawAfresh(view.path ?? view.function, view.width.measure, panel.clientWidth);
}

export {drawRelatives};
