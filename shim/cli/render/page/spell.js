// Numbers as people read them, with the terminal's marks.
import {CALLS, ELAPSED, TIME, valueOf} from "./report.js";

const ABSENT = "–";
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const PREFIXES = {3: "G", 4: "T", 5: "P", 6: "E"};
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

// What goes before any number that comes from this value. REGION_ADD's amounts may be negative.
function marksOf(value, measure = CALLS) {
  const partial = /^value\./i.test(measure.name) ? "?" : ">";
  return (value.partial ? partial : "") + (value.scaled ? "~" : "");
}

function spellValue(region, measure, part = "total") {
  const value = valueOf(region, measure);
  return Number.isFinite(value[part]) ? marksOf(value, measure) + spell(value[part], measure) : ABSENT;
}

// For narrow places: a count from a billion up has four digits, and G, T, P or E.
function spellBriefly(region, measure, part = "total") {
  const value = valueOf(region, measure);
  const power = Math.floor(Math.log10(Math.abs(Number(value[part]?.toPrecision(4)))) / 3);
  if (measure.unit || !(power in PREFIXES)) return spellValue(region, measure, part);
  const digits = (value[part] / 1000 ** power).toPrecision(4);
  return `${marksOf(value, measure)}${digits} ${PREFIXES[power]}`;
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

export {marksOf, measureTitle, plural, spell, spellBriefly, spellRatio, spellShare, spellValue};
