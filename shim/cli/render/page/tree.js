// One group of the report as linked call paths, and as functions with their callers and callees.
import {ELAPSED, TIME, report, selfOf, spreadOf, totalOf, valueOf} from "./report.js";

const escapeName = (name) => name.replace(/[\\/]/g, "\\$&");

// From the root down to the path itself.
function chainOf(path) {
  const chain = [];
  for (; path; path = path.parent) chain.push(path);
  return chain.reverse();
}

const pathText = (path) =>
  `/${chainOf(path)
    .slice(1)
    .map((each) => escapeName(each.region))
    .join("/")}`;

// Still escaped, as in pathText().
const namesInPath = (text) => text?.match(/(?:\\[^]|[^\\/])+/g) ?? [];

function findPath(tree, text) {
  let path = text?.startsWith("/") ? tree.root : undefined;
  for (const name of namesInPath(text))
    path = path?.children.find((child) => escapeName(child.region) === name);
  return path;
}

function summedValue(paths, measure) {
  const values = paths.map((path) => valueOf(path, measure));
  const sum = (part) =>
    values.reduce(
      (total, value) => (Number.isFinite(value[part]) ? total + value[part] : total),
      null,
    );
  return {
    total: sum("total"),
    self: sum("self"),
    scaled: values.some((value) => value.scaled),
    partial: values.some((value) => value.partial || value.total === null),
  };
}

// No path lies inside another of its name, so counts add up. Metrics do not, nor does the
// elapsed time of several threads.
function sumOfPaths(tree, paths) {
  const addsUp = (measure) => (measure === ELAPSED ? !tree.isSummed : measure.kind !== "metric");
  return {
    notes: [...new Set(paths.flatMap((path) => path.notes))],
    values: Object.fromEntries(
      report.measures.map((measure) => [
        measure.name,
        addsUp(measure) ? summedValue(paths, measure) : {total: null},
      ]),
    ),
  };
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Each is {target, values}: a function, and what the calls between it and this one add up to.
const linksBy = (tree, paths, targetOf) =>
  [...groupBy(paths, targetOf)].map(([target, own]) => ({target, ...sumOfPaths(tree, own)}));

const callersOf = (tree, {paths}) =>
  linksBy(
    tree,
    paths.filter((path) => path.parent),
    (path) => path.parent.function,
  );

const calleesOf = (tree, {paths}) =>
  linksBy(
    tree,
    paths.flatMap((path) => path.children),
    (path) => path.function,
  );

function linkPaths(paths) {
  const open = [];
  for (const path of paths) {
    Object.assign(path, {parent: open[path.depth - 1], children: []});
    path.parent?.children.push(path);
    open[path.depth] = path;
  }
}

// The data has a function's own sums only where they are not those of its one path.
function gatherFunctions(tree) {
  const given = new Map(tree.group.functions.map((each) => [each.region, each]));
  const byName = groupBy(tree.paths, (path) => path.parent && path.region);
  return [...byName].map(([name, paths]) => {
    const {values, notes, threads, min_ns, max_ns, histogram_ns} =
      given.get(name) ?? (paths.length === 1 ? paths[0] : sumOfPaths(tree, paths));
    const times = {min_ns, max_ns, histogram_ns};
    const result = {region: paths[0].region, paths, values, notes, threads, ...times};
    for (const path of paths) path.function = result;
    return result;
  });
}

function buildTree(group) {
  const paths = group.regions;
  const root = paths[0];
  // With --by thread, an idle thread is all that its tree has.
  const threads = root.threads - group.idle_threads || root.threads;
  linkPaths(paths);
  const tree = {
    group,
    root,
    paths,
    threads,
    isSummed: threads > 1,
    hasSpread: spreadOf(root, TIME) !== null,
    measures: report.measures.filter(
      (measure) =>
        measure.kind === "built-in" || paths.some((path) => totalOf(path, measure) !== null),
    ),
    commonNotes: root.notes.filter((note) => paths.every((path) => path.notes.includes(note))),
  };
  const functions = gatherFunctions(tree);
  // The root, which comes first, is no function to look into unless there is no other.
  const heaviest = functions
    .slice(1)
    .reduce(
      (most, each) => (selfOf(each, TIME) > selfOf(most, TIME) ? each : most),
      functions[1] ?? functions[0],
    );
  return Object.assign(tree, {functions, heaviest});
}

// A note that is on every row is said once, at the top.
const ownNotes = (tree, region) => region.notes.filter((note) => !tree.commonNotes.includes(note));

const treeOf = (group) => (group.tree ??= buildTree(group));

export {calleesOf, callersOf, chainOf, findPath, groupBy, namesInPath, ownNotes, pathText, treeOf};
