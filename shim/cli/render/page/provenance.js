// Where the numbers come from: each run's .ini, and how each column was counted.
import {byId, make, setChildren} from "./dom.js";
import {report} from "./report.js";

function describeOrigin(origin) {
  const pairs = (section, prefix = "") =>
    Object.entries(section).map(([key, text]) => [
      make("dt", {}, prefix + key),
      make("dd", {}, text),
    ]);
  const which = origin.processes > 1 ? `: the first of ${origin.processes} processes` : "";
  return make(
    "details",
    {},
    make("summary", {}, `${origin.program} in run ${origin.run}${which}`),
    make(
      "dl",
      {class: "pairs"},
      pairs(origin.process),
      pairs(origin.result),
      pairs(origin.job, "job "),
      pairs(origin.labels, "label "),
    ),
  );
}

function drawProvenance() {
  const row = (tag, texts) =>
    make(
      "tr",
      {},
      texts.map((text) => make(tag, {}, text)),
    );
  const measures = report.measures.filter((measure) => measure.kind !== "built-in");
  setChildren(byId("origins"), report.provenance.map(describeOrigin));
  setChildren(
    byId("measures"),
    measures.length > 0 && [
      make("thead", {}, row("th", ["column", "source", "encoding or formula", "remarks"])),
      make(
        "tbody",
        {},
        measures.map((each) =>
          row("td", [
            each.name,
            each.source ?? each.kind,
            each.encoding ?? each.formula,
            [each.reason, each.caveat].filter(Boolean).join("; "),
          ]),
        ),
      ),
    ],
  );
}

export {drawProvenance};
