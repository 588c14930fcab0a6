// The table, by function or by call path. Only the rows that are in sight exist as elements.
import {adjust, navigate} from "./address.js";
import {columnSets, columnsOf, headingText} from "./columns.js";
import {byId, cached, make, onKeys, redraw, reveal, setChildren} from "./dom.js";
import {fitName} from "./names.js";
import {noteBadges} from "./notices.js";
import {totalOf} from "./report.js";
import {NAME_COLUMN, functionRows, isOpen, openAbove, pathRows} from "./rows.js";
import {drawTableBar} from "./table_bar.js";
import {choosing, zooming} from "./view.js";

const ROW_HEIGHT = 23;
const SPARE_ROWS = 20;
const NAME_SHARE = 0.28;
const NARROWEST_NAME_PX = 190;
const NAME_MARGIN_PX = 16;
const INDENT_PX = 12;
const TWISTY_PX = 16;
const BADGE_PX = 66;

const table = byId("regions");
const scroller = byId("table-scroller");
const shown = {view: null, rows: [], columns: [], cursor: -1, nameWidth: 0, toggles: 0};

const allColumns = cached(columnsOf);
const listRows = cached((tree, byPath, found, column, descending, _toggles) =>
  (byPath ? pathRows : functionRows)(tree, found, column, descending),
);

const heaviestPath = (view, paths) =>
  paths.reduce((most, path) =>
    totalOf(path, view.width.measure) > totalOf(most, view.width.measure) ? path : most,
  );

// "calls" sorts from the greatest down, and "name" from A to Z; a "-" before either turns it round.
function sortOrder({settings, byPath}, columns) {
  const find = (key) => [NAME_COLUMN, ...columns].find((column) => column.key === key);
  const asked = find(settings.sort?.replace(/^-/, ""));
  const column = asked ?? find(byPath ? "elapsed" : "self");
  const isTurned = Boolean(asked) && settings.sort.startsWith("-");
  return {column, isTurned, descending: isTurned === (column === NAME_COLUMN)};
}

function heading(column, order) {
  const isSorted = column === order.column;
  return make(
    "th",
    {
      "aria-sort": isSorted ? (order.descending ? "descending" : "ascending") : undefined,
      style: column.width ? {width: `${column.width}px`} : {},
    },
    make(
      "button",
      {
        "data-key": column.key,
        onclick: () => {
          adjust({sort: (isSorted && !order.isTurned ? "-" : "") + column.key});
          scroller.scrollTop = 0;
        },
      },
      headingText(column),
    ),
  );
}

function nameCell(region) {
  const {tree, byPath, found} = shown.view;
  const badges = noteBadges(tree, region);
  const deepest = Math.floor((0.4 * shown.nameWidth) / INDENT_PX);
  const indent = byPath ? INDENT_PX * Math.min(region.depth, deepest) : 0;
  const depth = byPath && region.depth > deepest ? `${region.depth}: ` : "";
  const room =
    shown.nameWidth -
    NAME_MARGIN_PX -
    indent -
    BADGE_PX * badges.length -
    (byPath ? TWISTY_PX : 0) -
    8 * depth.length;
  const isContext = byPath && found && !found.paths.has(region);
  return make(
    "td",
    {title: region.region},
    make(
      "div",
      {style: {marginLeft: `${indent}px`}},
      byPath && make("span", {class: "twisty"}),
      depth && make("span", {class: "quiet depth"}, depth),
      make("span", {class: isContext ? "name quiet" : "name"}, fitName(region.region, room)),
      badges,
    ),
  );
}

const canToggle = (region) => shown.view.byPath && !shown.view.found && region.children.length > 0;

const drawRow = (region, index) =>
  make(
    "tr",
    {
      id: `row-${index}`,
      "aria-rowindex": index + 2,
      "aria-selected": index === shown.cursor,
      "aria-level": shown.view.byPath ? region.depth + 1 : undefined,
      "aria-expanded": canToggle(region) ? isOpen(shown.view.tree, region) : undefined,
      onclick: ({target}) =>
        target.matches("[aria-expanded] .twisty")
          ? toggle(region)
          : navigate(choosing(shown.view, region)),
    },
    nameCell(region),
    shown.columns.map((column) => make("td", {}, column.show(region))),
  );

function drawRowsInSight() {
  const count = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const top = Math.floor(scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS;
  const first = Math.max(Math.min(top, shown.rows.length - count), 0);
  const rows = shown.rows.slice(first, first + count);
  const gap = (rowCount) =>
    rowCount > 0 &&
    make("tr", {class: "gap", "aria-hidden": true, style: {height: `${ROW_HEIGHT * rowCount}px`}});
  setChildren(
    table.tBodies[0],
    gap(first),
    rows.map((region, i) => drawRow(region, first + i)),
    gap(shown.rows.length - first - rows.length),
  );
}

const revealCursor = cached((_region, _found, _byPath) => {
  const top = ROW_HEIGHT * Math.max(shown.cursor, 0);
  reveal(scroller, top, top + ROW_HEIGHT + table.tHead.offsetHeight);
});

function drawTable(view) {
  const {tree, settings, byPath, found} = view;
  const columns = allColumns(tree, byPath, settings.counts === "self");
  const order = sortOrder(view, columns);
  const room = scroller.clientWidth;
  const sets = columnSets(columns, room - Math.max(NARROWEST_NAME_PX, NAME_SHARE * room));
  const leading = settings.columns ?? settings.sort?.replace(/^-/, "");
  const set = sets.find((each) => each.some((column) => column.key === leading)) ?? sets[0];
  const chosen = byPath ? (view.path ?? heaviestPath(view, view.function.paths)) : view.function;
  if (byPath && openAbove(tree, chosen)) shown.toggles++;
  const rows = listRows(tree, byPath, found, order.column, order.descending, shown.toggles);
  const nameWidth = set.reduce((left, column) => left - column.width, room);
  Object.assign(shown, {view, rows, columns: set, cursor: rows.indexOf(chosen), nameWidth});

  table.setAttribute("role", byPath ? "treegrid" : "grid");
  table.setAttribute("aria-rowcount", rows.length + 1);
  table.setAttribute("aria-activedescendant", shown.cursor < 0 ? "" : `row-${shown.cursor}`);
  redraw(
    table.tHead,
    make(
      "tr",
      {},
      [NAME_COLUMN, ...set].map((column) => heading(column, order)),
    ),
  );
  drawRowsInSight();
  const scrolled = scroller.scrollTop;
  revealCursor(chosen, found, byPath);
  if (scroller.scrollTop !== scrolled) drawRowsInSight();
  drawTableBar(view, sets, set);
}

// Choosing the path keeps the chosen one from being closed away.
function toggle(path) {
  path.isOpen = !isOpen(shown.view.tree, path);
  shown.toggles++;
  adjust(choosing(shown.view, path));
}

function moveTo(index) {
  const region = shown.rows[Math.min(Math.max(index, 0), shown.rows.length - 1)];
  if (!region) return;
  adjust(choosing(shown.view, region));
  byId(`row-${shown.cursor}`)?.scrollIntoView({block: "nearest"});
}

function moveSideways(inwards) {
  const path = shown.view.byPath && shown.rows[shown.cursor];
  if (!path) return;
  if (canToggle(path) && isOpen(shown.view.tree, path) !== inwards) toggle(path);
  else if (!inwards) moveTo(shown.rows.indexOf(path.parent));
  else if (shown.rows[shown.cursor + 1]?.parent === path) moveTo(shown.cursor + 1);
}

function zoomToCursor() {
  const region = shown.rows[shown.cursor];
  if (region) navigate(zooming(heaviestPath(shown.view, region.paths ?? [region])));
}

function enterTable() {
  table.focus({preventScroll: true});
  const {found, byPath} = shown.view;
  const isMatch = (region) => !found || (byPath ? found.paths : found.functions).has(region);
  moveTo(isMatch(shown.rows[shown.cursor]) ? shown.cursor : shown.rows.findIndex(isMatch));
}

const rowsInPage = () => Math.floor(scroller.clientHeight / ROW_HEIGHT) - 2;

onKeys(table, {
  ArrowUp: () => moveTo(shown.cursor - 1),
  ArrowDown: () => moveTo(shown.cursor + 1),
  PageUp: () => moveTo(shown.cursor - rowsInPage()),
  PageDown: () => moveTo(shown.cursor + rowsInPage()),
  Home: () => moveTo(0),
  End: () => moveTo(Infinity),
  ArrowLeft: () => moveSideways(false),
  ArrowRight: () => moveSideways(true),
  Enter: (event) => event.target === table && zoomToCursor(),
  Escape: () => navigate({zoom: ""}),
});
onKeys(byId("search"), {Enter: enterTable, ArrowDown: enterTable});
scroller.onscroll = drawRowsInSight;

export {drawTable};
