// The panel beside the table: the values of the chosen function or call path.
import {byId, cached, figure, make, makeTable, setChildren} from "./dom.js";
import {fitName} from "./names.js";
import {CALLS, ELAPSED, TIME, report, selfOf, shareOf, totalOf, valueOf} from "./report.js";
import {measureTitle, plural, spell, spellBriefly, spellShare, spellValue} from "./spell.js";
import {topdownBar, topdownKey, topdownParts} from "./topdown.js";
import {ownNotes, pathText} from "./tree.js";

// Two or three lines of the heading.
const NAME_PX = 600;
const LONGEST_PATH_TEXT = 44;
// The means of repeats are written to nine digits.
const ROUNDING = 1e-6;

function describeKind(tree, region) {
  if (region.values === tree.root.values)
    return "Each thread's whole life. Its self values are what lies outside all regions.";
  if (report.flat) return "";
  if (!region.paths) {
    const text = pathText(region);
    return `Call path ${text.length <= LONGEST_PATH_TEXT ? text : `at depth ${region.depth}`}`;
  }
  const {length} = region.paths;
  const calls = region.paths.reduce((sum, path) => sum + totalOf(path, CALLS), 0);
  return calls < totalOf(region, CALLS) * (1 - ROUNDING)
    ? `Function, over all of its call paths. The page has only ${spell(length)} of them.`
    : `Function, over ${plural(length, "call path")}`;
}

const figuresOf = (tree, region) => [
  figure("elapsed", spellValue(region, ELAPSED)),
  tree.isSummed && figure("summed time", spellValue(region, TIME)),
  figure(measureTitle(TIME, tree.isSummed, "self"), spellValue(region, TIME, "self")),
  figure("self%", spellShare(shareOf(selfOf(region, TIME), totalOf(tree.root, TIME)))),
];

function describeCalls(region) {
  const range = (low, high) => [...new Set([spell(low, TIME), spell(high, TIME)])].join(" to ");
  const {repeats} = valueOf(region, ELAPSED);
  const calls = totalOf(region, CALLS);
  const each = Number.isFinite(region.min_ns) ? ` of ${range(region.min_ns, region.max_ns)}` : "";
  return (
    (calls === null
      ? ""
      : `${spellValue(region, CALLS)} ${calls === 1 ? "call" : "calls"}${each}.`) +
    (repeats ? ` Elapsed in ${repeats.count} repeats: ${range(repeats.min, repeats.max)}.` : "")
  );
}

function countCells(region, measure) {
  const {scaled, coverage} = valueOf(region, measure);
  // A scaled count must not look as if it was counted throughout.
  const counted = `coverage ${spellShare(Math.min(coverage, 0.999))}`;
  const number = (part) =>
    make("span", {title: spellValue(region, measure, part)}, spellBriefly(region, measure, part));
  return [
    [measure.name, scaled && Number.isFinite(coverage) && make("div", {class: "quiet"}, counted)],
    number("total"),
    measure.kind === "event" && number("self"),
  ];
}

const explainNote = (note) =>
  make("li", {}, make("span", {class: "note"}, note), ` ${report.note_meanings[note]}`);

const breakable = (name) => name.split(/(?<=::|,)/).map((part) => [part, make("wbr")]);

const drawValues = cached((tree, region) => {
  const parts = topdownParts(tree);
  const counts = tree.measures
    .filter((measure) => measure.kind !== "built-in" && !measure.percentile)
    .filter((measure) => !parts.some((part) => part.measure === measure))
    .map((measure) => countCells(region, measure));
  const headings = [make("h3", {}, "Counts"), "total", "self"];
  const name = fitName(region.region, NAME_PX);
  setChildren(byId("chosen-name"), breakable(name));
  setChildren(byId("full-name"), breakable(region.region));
  byId("full-name").parentNode.hidden = name === region.region;
  setChildren(byId("chosen-kind"), describeKind(tree, region));
  setChildren(byId("chosen-figures"), figuresOf(tree, region));
  setChildren(byId("chosen-calls"), describeCalls(region));
  setChildren(byId("chosen-notes"), ownNotes(tree, region).map(explainNote));
  setChildren(byId("chosen-topdown"), topdownBar(parts, region), topdownKey(parts, region));
  setChildren(byId("chosen-counts"), counts.length > 0 && makeTable(headings, counts));
  byId("chosen").scrollTop = 0;
});

const drawDetail = (view) => drawValues(view.tree, view.path ?? view.function);

export {drawDetail};
