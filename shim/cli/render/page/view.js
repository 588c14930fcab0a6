// What the address's settings mean in this report. A name that it lacks gives way to the default.
import {cached} from "./dom.js";
import {TIME, report, totalOf} from "./report.js";
import {findRegions} from "./search.js";
import {measureTitle} from "./spell.js";
import {chainOf, findPath, groupBy, pathText, treeOf} from "./tree.js";

for (const [title, groups] of groupBy(report.groups, (group) => group.title))
  groups.forEach((group, i) => (group.key = i > 0 ? `${title} (${i + 1})` : title));

const search = cached(findRegions);

// `choices` are {key, ...}, and the first is the default.
const pick = (choices, key) => choices.find((choice) => choice.key === key) ?? choices[0];

// The first run at a point of a scaling series. A filter may have left nothing of it.
const groupAt = (series, point) =>
  report.groups.find((group) => group.program === series.program && group.run === point.runs[0]);

// What scales badly shows most in the largest run.
function firstGroup() {
  const series = report.scaling?.series[0];
  return (series && groupAt(series, series.points.at(-1))) ?? report.groups[0];
}

function resolveView(settings) {
  const tree = treeOf(report.groups.find((group) => group.key === settings.of) ?? firstGroup());
  const path = findPath(tree, settings.path);
  const named = tree.functions.find((each) => each.region === settings.function);
  const zoom = findPath(tree, settings.zoom);
  const widths = tree.measures
    .filter((measure) => measure === TIME || measure.kind === "event")
    .map((measure) => ({key: measure.name, title: measureTitle(measure, tree.isSummed), measure}));
  return {
    settings,
    tree,
    path,
    function: path?.function ?? named ?? tree.heaviest,
    zoom: zoom ?? tree.root,
    widths,
    width: pick(widths, settings.width),
    found: search(tree, settings.search?.trim()),
    byPath: settings.table === "paths" && !report.flat,
    missing: [!path && settings.path, !named && settings.function, !zoom && settings.zoom].find(
      Boolean,
    ),
  };
}

// A chosen function stands for its heaviest path.
function chosenPath(view) {
  const size = (path) => totalOf(path, view.width.measure);
  return (
    view.path ?? view.function.paths.reduce((most, path) => (size(path) > size(most) ? path : most))
  );
}

// The settings that choose a path or a function. A zoom that would hide it is given up.
function choosing(view, region) {
  const isInZoom = (region.paths ?? [region]).some(
    (path) => chainOf(path).includes(view.zoom) || chainOf(view.zoom).includes(path),
  );
  return {
    ...(region.paths
      ? {function: region.region, path: ""}
      : {function: "", path: pathText(region)}),
    ...(isInZoom ? {} : {zoom: ""}),
  };
}

const zooming = (path) => ({zoom: path.parent ? pathText(path) : ""});

export {choosing, chosenPath, groupAt, pick, resolveView, zooming};
