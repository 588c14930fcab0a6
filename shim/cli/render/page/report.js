// The data that page_data.c wrote, and the values in it. A region is a call path or a function.
import {byId} from "./dom.js";

const report = JSON.parse(byId("report").textContent);

const builtIn = (name) => report.measures.find((measure) => measure.name === name);
const [CALLS, ELAPSED, TIME] = ["calls", "elapsed_ns", "time_ns"].map(builtIn);

// "thread" or "rank": what the heat map and the imbalance are over.
const MEMBER = report.over.slice(0, -1);

const valueOf = (region, measure) => region.values[measure.name];
const totalOf = (region, measure) => valueOf(region, measure).total;
const selfOf = (region, measure) => valueOf(region, measure).self ?? null;

const shareOf = (part, whole) => (part !== null && whole > 0 ? part / whole : null);

// A rank takes as long as its slowest thread, not as all of them together.
const spreadMeasure = (measure) => (measure === TIME && MEMBER === "rank" ? ELAPSED : measure);

// Each repeat brings its own members, so one thread in five repeats is no spread.
function spreadOf(region, measure) {
  const spread = valueOf(region, measure)[report.over];
  return spread?.count > report.repeats ? spread : null;
}

function imbalanceOf(region, measure) {
  const spread = spreadOf(region, spreadMeasure(measure));
  return spread && shareOf(spread.max, spread.mean);
}

export {
  CALLS,
  ELAPSED,
  MEMBER,
  TIME,
  imbalanceOf,
  report,
  selfOf,
  shareOf,
  spreadOf,
  totalOf,
  valueOf,
};
