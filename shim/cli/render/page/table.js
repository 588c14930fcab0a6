// The table, by function or by call path. Only the rows that are in sight exist as elements.
import {adjust, navigate} from "./address.js";
import {columnSets, columnsOf} from "./columns.js";
import {byId, cached, make, onKeys, redraw, reveal, setChildren} from "./dom.js";
import {NAME_COLUMN, functionRows, isOpen, openAbove, pathRows} from "./rows.js";
import {drawTableBar} from "./table_bar.js";
import {headingCell, rowCells} from "./table_cells.js";
import {choosing, chosenPath, zooming} from "./view.js";

const ROW_HEIGHT = 23;
const SPARE_ROWS = 10;
const NAME_SHARE = {functions: 0.28, paths: 0.42};
const NARROWEST_NAME_PX = 190;

const table = byId("regions");
const scroller = byId("table-scroller");
const shown = {view: null, rows: [], columns: [], cursor: -1, nameWidth: 0, toggles: 0};

const allColumns = cached(columnsOf);
const fittingSets = cached((columns, room, byPath) => {
  const forNames = room * (byPath ? NAME_SHARE.paths : NAME_SHARE.functions);
  return columnSets(columns, room - Math.max(NARROWEST_NAME_PX, forNames));
});
const listRows = cached((tree, byPath, found, column, descending, _toggles) =>
  (byPath ? pathRows : functionRows)(tree, found, column, descending),
);

// "calls" sorts from the greatest down, and "name" from A to Z; a "-" before either turns it round.
function sortOrder({settings, byPath}, columns) {
  const find = (key) => [NAME_COLUMN, ...columns].find((column) => column.key === key);
  const asked = find(settings.sort?.replace(/^-/, ""));
  const column = asked ?? find(byPath ? "elapsed" : "self");
  const isTurned = Boolean(asked) && settings.sort.startsWith("-");
  return {column, isTurned, descending: isTurned === (column === NAME_COLUMN)};
}

function sortBy(column, order) {
  adjust({sort: (column === order.column && !order.isTurned ? "-" : "") + column.key});
  scroller.scrollTop = 0;
}

const canToggle = (region) => shown.view.byPath && !shown.view.found && region.children.length > 0;

function makeRow(region, index) {
  const attributes = {
    id: `row-${index}`,
    "aria-rowindex": index + 2,
    "aria-level": shown.view.byPath ? region.depth + 1 : undefined,
    "aria-expanded": canToggle(region) ? isOpen(shown.view.tree, region) : undefined,
    onclick({target}) {
      if (target.matches("[aria-expanded] .twisty")) toggle(region);
      else navigate(choosing(shown.view, region));
    },
  };
  return make("tr", attributes, rowCells(shown.view, region, shown.columns, shown.nameWidth));
}

const gapFor = (rowCount) =>
  rowCount > 0 && make("tr", {"aria-hidden": true, style: {height: `${ROW_HEIGHT * rowCount}px`}});

const drawRows = cached((rows, _columns, first, count) => {
  const elements = rows.slice(first, first + count).map((region, i) => makeRow(region, first + i));
  setChildren(table.tBodies[0], gapFor(first), elements, gapFor(rows.length - first - count));
});

function drawRowsInSight() {
  const count = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const top = SPARE_ROWS * (Math.floor(scroller.scrollTop / ROW_HEIGHT / SPARE_ROWS) - 1);
  drawRows(shown.rows, shown.columns, Math.max(Math.min(top, shown.rows.length - count), 0), count);
  table.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  byId(`row-${shown.cursor}`)?.setAttribute("aria-selected", true);
}

// The reader may scroll away from the chosen row, so it is revealed only when it is new.
const revealCursor = cached((_region, _found, _byPath) => {
  const top = ROW_HEIGHT * Math.max(shown.cursor, 0);
  reveal(scroller, top, top + ROW_HEIGHT + table.tHead.offsetHeight);
  drawRowsInSight();
});

const drawHeadings = cached((columns, column, isTurned, descending) => {
  const order = {column, isTurned, descending};
  const cells = [NAME_COLUMN, ...columns].map((each) =>
    headingCell(each, order, () => sortBy(each, order)),
  );
  redraw(table.tHead, make("tr", {}, cells));
});

function drawTable(view) {
  const {tree, settings, byPath, found} = view;
  const columns = allColumns(tree, byPath, settings.counts === "self");
  const {column, isTurned, descending} = sortOrder(view, columns);
  const room = scroller.clientWidth;
  const sets = fittingSets(columns, room, byPath);
  const inSight = settings.columns ?? settings.sort?.replace(/^-/, "");
  const set = sets.find((each) => each.some(({key}) => key === inSight)) ?? sets[0];
  const chosen = byPath ? chosenPath(view) : view.function;
  if (byPath && openAbove(tree, chosen)) shown.toggles++;
  const rows = listRows(tree, byPath, found, column, descending, shown.toggles);
  const nameWidth = set.reduce((left, {width}) => left - width, room);
  Object.assign(shown, {view, rows, columns: set, cursor: rows.indexOf(chosen), nameWidth});

  table.setAttribute("role", byPath ? "treegrid" : "grid");
  table.setAttribute("aria-rowcount", rows.length + 1);
  table.setAttribute("aria-activedescendant", shown.cursor < 0 ? "" : `row-${shown.cursor}`);
  drawTableBar(view, sets, set);
  drawHeadings(set, column, isTurned, descending);
  drawRowsInSight();
  revealCursor(chosen, found, byPath);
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
  if (shown.cursor >= 0) navigate(zooming(chosenPath(shown.view)));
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
