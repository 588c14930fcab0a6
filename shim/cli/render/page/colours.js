// Colour scales, and their legends. All of the colours are light enough for black text.
import {make, setChildren} from "./dom.js";

const HEAT = [
  [254, 240, 200],
  [252, 178, 92],
  [235, 100, 75],
];
const AROUND_MEAN = [
  [110, 160, 225],
  [238, 234, 222],
  [235, 100, 75],
];
const NO_VALUE = "#b9bec8";

function colourAt(ramp, share) {
  const place = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
  const low = Math.min(Math.floor(place), ramp.length - 2);
  const mix = ramp[low].map((from, i) => from + (ramp[low + 1][i] - from) * (place - low));
  return `rgb(${mix.map(Math.round)})`;
}

// Draws the legend, and returns the function that colours a number.
function drawScale(legend, ramp, ends, describe) {
  const [low, high, middle = (low + high) / 2] = ends;
  const background = `linear-gradient(to right, ${[0, 0.5, 1].map((at) => colourAt(ramp, at))})`;
  setChildren(
    legend,
    low < high && [describe(low), make("i", {style: {background}}), describe(high)],
  );
  const shareOf = (number) => {
    if (low === high) return ramp === HEAT ? 0 : 0.5;
    return 0.5 + (number - middle) / (2 * (number < middle ? middle - low : high - middle));
  };
  return (number) => (Number.isFinite(number) ? colourAt(ramp, shareOf(number)) : NO_VALUE);
}

// [least, greatest], without the absent ones.
const extentOf = (numbers) =>
  numbers
    .filter(Number.isFinite)
    .reduce(
      ([low, high], number) => [Math.min(low, number), Math.max(high, number)],
      [Infinity, -Infinity],
    );

export {AROUND_MEAN, HEAT, drawScale, extentOf};
