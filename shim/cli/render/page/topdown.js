// Top-down bars: where a region's pipeline slots went.
import {make} from "./dom.js";
import {totalOf, valueOf} from "./report.js";
import {marksOf, spellShare} from "./spell.js";

const PARTS = [
  {pattern: /^(\w+_)?retiring$/i, name: "retiring", colour: "#3f9e63"},
  {pattern: /^(\w+_)?bad_speculation$/i, name: "bad speculation", colour: "#d9534a"},
  {pattern: /^(\w+_)?front_?end_bound$/i, name: "front end", colour: "#e8ae3c"},
  {pattern: /^(\w+_)?back_?end_bound$/i, name: "back end", colour: "#4a82d6"},
  {pattern: /^(\w+_)?smt_contention$/i, name: "other SMT thread", colour: "#9a78c9"},
];
const FEWEST_PARTS = 3;

// Empty unless the tree has the metrics. The shortest name is the first level's.
function topdownParts(tree) {
  const metrics = tree.measures
    .filter((measure) => measure.kind === "metric")
    .sort((a, b) => a.name.length - b.name.length);
  const parts = PARTS.map((part) => ({
    ...part,
    measure: metrics.find((metric) => part.pattern.test(metric.name)),
  })).filter((part) => part.measure);
  return parts.length >= FEWEST_PARTS ? parts : [];
}

const hasTopdown = (parts, region) =>
  parts.length > 0 && parts.every((part) => totalOf(region, part.measure) !== null);

const describePart = ({name, measure}, region) =>
  `${name} ${marksOf(valueOf(region, measure))}${spellShare(totalOf(region, measure))}`;

const topdownBar = (parts, region) =>
  hasTopdown(parts, region) &&
  make(
    "div",
    {
      class: "topdown",
      role: "img",
      title: parts.map((part) => describePart(part, region)).join(", "),
    },
    parts.map(({measure, colour}) =>
      make("i", {
        style: {width: `${100 * Math.max(totalOf(region, measure), 0)}%`, background: colour},
      }),
    ),
  );

const topdownKey = (parts, region) =>
  hasTopdown(parts, region) &&
  parts.map((part) =>
    make(
      "span",
      {class: "key"},
      make("i", {style: {background: part.colour}}),
      describePart(part, region),
    ),
  );

export {topdownBar, topdownKey, topdownParts};
