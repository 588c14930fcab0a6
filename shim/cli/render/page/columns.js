// The table's columns of numbers. Each is {key, title, of(region), show(region), width}.
import {extentOf} from "./colours.js";
import {boldWidth, make, numberWidth} from "./dom.js";
import {CALLS, ELAPSED, TIME, imbalanceOf, selfOf, shareOf, totalOf, valueOf} from "./report.js";
import {marksOf, measureTitle, spell, spellRatio, spellShare, spellValue} from "./spell.js";
import {topdownBar, topdownParts} from "./topdown.js";

const PADDING_PX = 14;
const ARROW_PX = 12;
const WIDEST_HEADING_PX = 170;
const TOPDOWN_PX = 100;
// Where a heading may go on to its second line.
const BREAKS = /(?<=[ /_.:-])/;

function valueColumn(tree, regions, key, measure, part) {
  const of = (region) => valueOf(region, measure)[part] ?? null;
  const numbers = regions.map(of);
  const [smallest] = extentOf(numbers.filter(Boolean).map(Math.abs));
  const values = regions.map((region) => valueOf(region, measure));
  const marks = marksOf({
    partial: values.some((value) => value.partial),
    scaled: values.some((value) => value.scaled),
  });
  return {
    key,
    title: measureTitle(measure, tree.isSummed, part),
    of,
    show: (region) => spellValue(region, measure, part),
    longest: [...extentOf(numbers), smallest, measure.unit ? 11e6 : 0.1].map(
      (number) => marks + spell(number, measure),
    ),
  };
}

function derivedColumn(regions, key, of, describe) {
  const show = (region) => describe(of(region));
  return {key, title: key, of, show, longest: extentOf(regions.map(of)).map(describe)};
}

// A heading may take two lines, but a number is never cut.
function widthOf({title, longest}) {
  const words = title.split(BREAKS).map((word) => boldWidth(word));
  const sum = (widths) => widths.reduce((total, width) => total + width, 0);
  const splits = words.map((_, i) =>
    Math.max(sum(words.slice(0, i)), sum(words.slice(i)) + ARROW_PX),
  );
  const heading = Math.min(...splits);
  const numbers = longest.map(numberWidth);
  return Math.ceil(Math.max(Math.min(heading, WIDEST_HEADING_PX), ...numbers)) + PADDING_PX;
}

function columnsOf(tree, byPath, selfCounts) {
  const regions = byPath ? tree.paths : tree.functions;
  const value = (key, measure, part = "total") => valueColumn(tree, regions, key, measure, part);
  const selfShare = (region) => shareOf(selfOf(region, TIME), totalOf(tree.root, TIME));
  const parts = topdownParts(tree);
  return [
    value("elapsed", ELAPSED),
    value("calls", CALLS),
    tree.isSummed && value("time", TIME),
    value("self", TIME, "self"),
    derivedColumn(regions, "self%", selfShare, spellShare),
    tree.hasSpread &&
      derivedColumn(regions, "max/mean", (region) => imbalanceOf(region, TIME), spellRatio),
    parts.length > 0 && {
      key: "top-down",
      title: "top-down",
      of: (region) => totalOf(region, parts[0].measure),
      show: (region) => topdownBar(parts, region),
      width: TOPDOWN_PX,
    },
    ...tree.measures
      .filter((measure) => measure.kind !== "built-in")
      .map((measure) =>
        value(measure.name, measure, selfCounts && measure.kind === "event" ? "self" : "total"),
      ),
    !byPath &&
      tree.functions.length < tree.paths.length &&
      derivedColumn(
        regions,
        "paths",
        (region) => region.paths.length,
        (count) => spell(count),
      ),
  ]
    .filter(Boolean)
    .map((column) => ({...column, width: column.width ?? widthOf(column)}));
}

// Splits the columns into sets that each fit into `room`.
function columnSets(columns, room) {
  const sets = [];
  let left = 0;
  for (const column of columns) {
    if (column.width > left) {
      sets.push([]);
      left = room;
    }
    sets.at(-1).push(column);
    left -= column.width;
  }
  return sets;
}

const headingText = ({title}) => title.split(BREAKS).map((word) => [word, make("wbr")]);

export {columnSets, columnsOf, headingText};
