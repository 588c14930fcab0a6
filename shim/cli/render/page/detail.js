// The panel beside the table: everything about the chosen function or call path.
import {byId, cached, make, redraw, setChildren} from "./dom.js";
import {drawHeatMap} from "./heat_map.js";
import {figure} from "./notices.js";
import {relativesOf} from "./relatives.js";
import {CALLS, ELAPSED, TIME, report, selfOf, shareOf, totalOf, valueOf} from "./report.js";
import {measureTitle, plural, spell, spellShare, spellValue} from "./spell.js";
import {topdownBar, topdownKey, topdownParts} from "./topdown.js";
import {pathText} from "./tree.js";

let view;

function describeKind(region) {
  const callsOf = (paths) => paths.reduce((sum, path) => sum + totalOf(path, CALLS), 0);
  if (region.values === view.tree.root.values)
    return "Each thread's whole life. Its self values are what lies outside all regions.";
  if (report.flat) return "";
  if (!region.paths) return `Call path ${pathText(region)}`;
  const isCut = callsOf(region.paths) < totalOf(region, CALLS) * (1 - 1e-6);
  if (isCut)
    return `Function, over all of its call paths. The page has only ${spell(region.paths.length)} of them.`;
  return region.paths.length > 1
    ? `Function, over ${plural(region.paths.length, "call path")}`
    : `Function, only at ${pathText(region.paths[0])}`;
}

function figuresOf(tree, region) {
  const share = shareOf(selfOf(region, TIME), totalOf(tree.root, TIME));
  return [
    figure("elapsed", spellValue(region, ELAPSED)),
    tree.isSummed && figure("summed time", spellValue(region, TIME)),
    figure(measureTitle(TIME, tree.isSummed, "self"), spellValue(region, TIME, "self")),
    figure("self%", spellShare(share)),
    figure("calls", spellValue(region, CALLS)),
  ];
}

function describeRanges(region) {
  const repeats = valueOf(region, ELAPSED).repeats;
  const range = (low, high) => [...new Set([spell(low, TIME), spell(high, TIME)])].join(" to ");
  return [
    Number.isFinite(region.min_ns) && `One call: ${range(region.min_ns, region.max_ns)}.`,
    repeats && `Elapsed in ${repeats.count} repeats: ${range(repeats.min, repeats.max)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function countsOf(tree, region, inBar) {
  const measures = tree.measures.filter(
    (measure) => measure.kind !== "built-in" && !inBar.includes(measure),
  );
  const coverage = (value) =>
    value.scaled &&
    Number.isFinite(value.coverage) &&
    make(
      "div",
      {class: "quiet"},
      `counted ${spellShare(Math.min(value.coverage, 0.999))} of the time`,
    );
  return (
    measures.length > 0 &&
    make(
      "table",
      {},
      make(
        "thead",
        {},
        make(
          "tr",
          {},
          make("th", {}, make("h3", {}, "Counts")),
          make("th", {}, "total"),
          make("th", {}, "self"),
        ),
      ),
      make(
        "tbody",
        {},
        measures.map((measure) =>
          make(
            "tr",
            {},
            make("td", {}, measure.name, coverage(valueOf(region, measure))),
            make("td", {}, spellValue(region, measure)),
            make("td", {}, measure.kind === "event" && spellValue(region, measure, "self")),
          ),
        ),
      ),
    )
  );
}

const drawValues = cached((tree, region) => {
  const parts = topdownParts(tree);
  byId("chosen-name").textContent = region.region;
  byId("chosen-kind").textContent = describeKind(region);
  setChildren(byId("chosen-figures"), figuresOf(tree, region));
  byId("chosen-ranges").textContent = describeRanges(region);
  setChildren(
    byId("chosen-notes"),
    region.notes
      .filter((note) => !tree.commonNotes.includes(note))
      .map((note) =>
        make("li", {}, make("span", {class: "note"}, note), ` ${report.note_meanings[note]}`),
      ),
  );
  setChildren(byId("chosen-topdown"), topdownBar(parts, region), topdownKey(parts, region));
  setChildren(
    byId("chosen-counts"),
    countsOf(
      tree,
      region,
      parts.map((part) => part.measure),
    ),
  );
  byId("chosen").scrollTop = 0;
});

const drawRelatives = cached((region, _width, room) => {
  const draw = () => redraw(byId("relatives"), relativesOf(context, region));
  const context = {
    view: () => view,
    room,
    opened: new Set(),
    open(title) {
      context.opened.add(title);
      draw();
    },
  };
  draw();
});

function drawDetail(newView) {
  view = newView;
  const region = view.path ?? view.function;
  drawValues(view.tree, region);
  drawHeatMap(view, region);
  drawRelatives(region, view.width.measure, byId("relatives").clientWidth);
}

export {drawDetail};
