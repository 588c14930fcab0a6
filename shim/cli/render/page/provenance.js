// Where the numbers come from: each run's .ini, and how each column was counted.
import {byId, make, makeTable, setChildren} from "./dom.js";
import {report} from "./report.js";

const pairsOf = (section, prefix = "") =>
  Object.entries(section).map(([key, text]) => [
    make("dt", {}, prefix + key),
    make("dd", {}, text),
  ]);

function describeOrigin({program, run, processes, process, result, job, labels}) {
  const which = processes > 1 ? `: the first of ${processes} processes` : "";
  const pairs = [
    pairsOf(process),
    pairsOf(result),
    pairsOf(job, "job "),
    pairsOf(labels, "label "),
  ];
  const summary = make("summary", {}, `${program} in run ${run}${which}`);
  return make("details", {}, summary, make("dl", {class: "pairs"}, pairs));
}

const describeMeasure = ({name, source, kind, encoding, formula, reason, caveat}) => [
  name,
  source ?? kind,
  encoding ?? formula,
  [reason, caveat].filter(Boolean).join("; "),
];

function drawProvenance() {
  const rows = report.measures
    .filter((measure) => measure.kind !== "built-in")
    .map(describeMeasure);
  const headings = ["column", "source", "encoding or formula", "remarks"];
  setChildren(byId("origins"), report.provenance.map(describeOrigin));
  setChildren(byId("measures"), rows.length > 0 && makeTable(headings, rows));
}

export {drawProvenance};
