// Which regions the table lists, and in what order.
import {TIME, totalOf} from "./report.js";
import {chainOf} from "./tree.js";

// A tree with more paths than this opens only those that have a share of its time.
const SMALL_TREE = 100;
const OPEN_SHARE = 0.02;

const collator = new Intl.Collator("en", {numeric: true});
const NAME_COLUMN = {key: "name", title: "region"};

// Absent values come last in either direction.
function sorted(regions, column, descending) {
  const direction = descending ? -1 : 1;
  if (column === NAME_COLUMN)
    return [...regions].sort((a, b) => direction * collator.compare(a.region, b.region));
  return regions
    .map((region) => ({region, key: direction * (column.of(region) ?? direction * Infinity)}))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({region}) => region);
}

const functionRows = (tree, found, column, descending) =>
  sorted(found ? [...found.functions] : tree.functions, column, descending);

const isOpen = (tree, path) =>
  path.isOpen ??
  (tree.paths.length <= SMALL_TREE || totalOf(path, TIME) >= OPEN_SHARE * totalOf(tree.root, TIME));

// Returns whether any had to be opened.
function openAbove(tree, path) {
  const closed = chainOf(path)
    .slice(0, -1)
    .filter((above) => !isOpen(tree, above));
  for (const above of closed) above.isOpen = true;
  return closed.length > 0;
}

// A search shows every match with the paths around it, whatever is closed.
function pathRows(tree, found, column, descending) {
  const wanted = new Set();
  for (let path of found?.paths ?? [])
    for (; path && !wanted.has(path); path = path.parent) wanted.add(path);
  const rows = [];
  for (const pending = [tree.root]; pending.length > 0;) {
    const path = pending.pop();
    if (found && !wanted.has(path)) continue;
    rows.push(path);
    if (!found && !isOpen(tree, path)) continue;
    for (const child of sorted(path.children, column, descending).reverse()) pending.push(child);
  }
  return rows;
}

export {NAME_COLUMN, functionRows, isOpen, openAbove, pathRows};
