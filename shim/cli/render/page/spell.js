// Numbers as people read them, with the terminal's marks.
import {CALLS, ELAPSED, TIME, valueOf} from "./report.js";

const ABSENT = "–";
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const wholeNumbers = new Intl.NumberFormat("en", {maximumFractionDigits: 0});

function spell(number, measure = CALLS) {
  if (!Number.isFinite(number)) return ABSENT;
  if (measure.unit === "ns") {
    let unit = 0;
    for (; Math.abs(number) >= 999.5 && unit < TIME_UNITS.length - 1; unit++) number /= 1000;
    const whole = unit === 0 || Math.abs(number) >= 999.5;
    return `${whole ? wholeNumbers.format(number) : number.toPrecision(3)} ${TIME_UNITS[unit]}`;
  }
  const whole = Math.abs(number) >= 100 || (Number.isInteger(number) && measure.kind !== "metric");
  return whole ? wholeNumbers.format(number) : number.toPrecision(3);
}

// What goes before any number that comes from this value.
const marksOf = (value) => (value.partial ? ">" : "") + (value.scaled ? "~" : "");

function spellValue(region, measure, part = "total") {
  const value = valueOf(region, measure);
  return Number.isFinite(value[part]) ? marksOf(value) + spell(value[part], measure) : ABSENT;
}

const spellShare = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : ABSENT);
const spellRatio = (ratio) => (Number.isFinite(ratio) ? ratio.toFixed(2) : ABSENT);
const plural = (count, noun) => `${spell(count)} ${noun}${count === 1 ? "" : "s"}`;

// Time that is summed over threads always says so.
function measureTitle(measure, isSummed, part = "total") {
  if (measure === ELAPSED) return "elapsed";
  if (measure === TIME) return (isSummed ? "summed " : "") + (part === "self" ? "self" : "time");
  return part === "self" ? `${measure.name}.self` : measure.name;
}

export {marksOf, measureTitle, plural, spell, spellRatio, spellShare, spellValue};
