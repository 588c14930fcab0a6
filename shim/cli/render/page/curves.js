// A region's values by interval, as figures that do not depend on how long an interval is.
import {CALLS, TIME} from "./report.js";
import {measureTitle} from "./spell.js";

const NS_PER_SECOND = 1e9;
const FEWEST_WITH_CALLS = 3;

// Each is {key, title, measure, part, per}, where `per` is "call", "second" or nothing.
function figuresOf(tree) {
  const figure = (measure, per, part = "total") => ({
    key: [measure.name + (part === "self" ? ".self" : ""), per].filter(Boolean).join("/"),
    title: measureTitle(measure, false, part) + (per ? ` per ${per}` : ""),
    measure,
    part,
    per,
  });
  const others = tree.measures
    .filter((measure) => measure.kind !== "built-in")
    .flatMap((each) =>
      each.kind === "metric" ? [figure(each)] : [figure(each, "second"), figure(each, "call")],
    );
  const times = ["total", "self"].flatMap((part) => [
    figure(TIME, "call", part),
    figure(TIME, "second", part),
  ]);
  return [...times, figure(CALLS, "second"), ...others];
}

const valuesOf = (path, measure, part = "total") => path.series?.values[measure.name]?.[part] ?? [];

const hasCalls = (path) =>
  Boolean(path.parent) && valuesOf(path, CALLS).filter(Boolean).length >= FEWEST_WITH_CALLS;

// A call is counted where it begins, so the intervals that follow without one are joined to that.
function perCall(path, points) {
  const calls = valuesOf(path, CALLS);
  const joined = [];
  points.forEach((point, i) => {
    const last = joined.at(-1);
    if (calls[i] > 0) joined.push({...point, calls: calls[i]});
    else if (last) Object.assign(last, {end: point.end, value: last.value + point.value});
  });
  return joined.map((point) => ({...point, value: point.value / point.calls}));
}

// The scrap of an interval in which a process ended would give a rate that is all noise.
function perSecond(points) {
  const length = (point) => point.end - point.start;
  const [before, last] = points.slice(-2);
  if (last && before.end === last.start && length(last) < length(before) / 2)
    points = [...points.slice(0, -2), {...before, end: last.end, value: before.value + last.value}];
  return points.map((point) => ({...point, value: (point.value * NS_PER_SECOND) / length(point)}));
}

// Each point is {start, end, value}. Where the region did nothing, or has no value, there is none.
function curveOf(path, {measure, part, per}) {
  // A rate is that of the repeats that still ran.
  const running = (i) => (per === "second" ? (path.series.running?.[i] ?? 1) : 1);
  const all = valuesOf(path, measure, part).map((value, i) => ({
    start: path.series.start_ns[i],
    end: path.series.end_ns[i],
    value: (value ?? NaN) / running(i),
  }));
  const points = per === "call" ? perCall(path, all) : per ? perSecond(all) : all;
  return per === "call" && !hasCalls(path) ? [] : points.filter(({value}) => Number.isFinite(value));
}

export {curveOf, figuresOf, hasCalls};
