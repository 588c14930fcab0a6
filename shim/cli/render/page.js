// Draws the JSON report. Users' text reaches the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);

const ROWS_AT_A_TIME = 300;
const FRAME_HEIGHT = 23;
const NARROWEST_FRAME = 0.001;
const NARROWEST_LABEL = 0.025;
const HEAT_HEIGHT = 170;
const RAMP = [[254, 240, 200], [252, 178, 92], [229, 84, 58]];
const NO_VALUE = "#c5cad3";
const TOPDOWN = [
  {pattern: /^(\w+_)?retiring$/i, name: "retiring", colour: "#3f9e63"},
  {pattern: /^(\w+_)?bad_speculation$/i, name: "bad speculation", colour: "#d9534a"},
  {pattern: /^(\w+_)?front_?end_bound$/i, name: "front end", colour: "#e8ae3c"},
  {pattern: /^(\w+_)?back_?end_bound$/i, name: "back end", colour: "#4a82d6"},
  {pattern: /^(\w+_)?smt_contention$/i, name: "other SMT thread", colour: "#9a78c9"},
];

const [CALLS, TIME] = report.measures;
const member = report.over.slice(0, -1);
const state = {};

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

// Values

const valueOf = (region, measure) => region.values[measure.name];
const totalOf = (region, measure) => valueOf(region, measure).total;
const titleOf = (measure) => (measure === TIME ? "time" : measure.name);
const pathOf = (region) => (region.parent && region.path) || region.region;
const wholeNumbers = new Intl.NumberFormat("en", {maximumFractionDigits: 0});

function spell(number, measure) {
  if (number === null || number === undefined) return "\u2013";
  if (measure.unit === "ns") {
    const units = ["ns", "\u00b5s", "ms", "s"];
    let unit = 0;
    for (; Math.abs(number) >= 999.5 && unit < 3; unit++) number /= 1000;
    const whole = unit === 0 || number >= 999.5;
    return `${whole ? wholeNumbers.format(number) : number.toPrecision(3)} ${units[unit]}`;
  }
  const whole = Math.abs(number) >= 100 || (Number.isInteger(number) && measure.kind !== "metric");
  return whole ? wholeNumbers.format(number) : number.toPrecision(3);
}

function spellValue(region, measure, part = "total") {
  const value = valueOf(region, measure);
  const marks = (value.partial ? ">" : "") + (value.scaled ? "~" : "");
  return (value[part] === null ? "" : marks) + spell(value[part], measure);
}

const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "\u2013");

function imbalance(region, measure) {
  const range = valueOf(region, measure)[report.over];
  return range && range.mean > 0 ? range.max / range.mean : null;
}

function selfShare(region, measure) {
  const self = valueOf(region, measure).self;
  const whole = totalOf(state.root, measure);
  return self === null || !whole ? null : self / whole;
}

// Colours

function rampColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  const mix = RAMP[low].map((from, i) => from + (RAMP[low + 1][i] - from) * (place - low));
  return `rgb(${mix.map(Math.round)})`;
}

// Draws the legend for some numbers, and returns the function that colours them.
function drawScale(legend, numbers, describe) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers.filter(Number.isFinite))
    [low, high] = [Math.min(low, number), Math.max(high, number)];
  const background = `linear-gradient(to right, ${[0, 0.5, 1].map(rampColour)})`;
  legend.replaceChildren();
  if (low <= high) legend.append(describe(low), styled(make("i"), {background}), describe(high));
  return (number) =>
    Number.isFinite(number) ? rampColour(high > low ? (number - low) / (high - low) : 0) : NO_VALUE;
}

function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text.length > 600 ? `\u2026${text.slice(-600)}` : text;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4);
  styled(tip, {left: `${Math.max(left, 0)}px`, top: `${top}px`});
}

function fillSelect(id, titles, onchange) {
  const options = document.createDocumentFragment();
  for (const title of titles) options.append(make("option", {}, title));
  byId(id).replaceChildren(options);
  byId(id).onchange = onchange;
}

// The flame graph

function colourings() {
  const choices = [{
    title: "self share",
    of: selfShare,
    describe: percent,
    floor: 0,
  }];
  if (state.hasSpread) {
    choices.push({
      title: `max/mean over ${report.over}`,
      of: imbalance,
      describe: (ratio) => ratio.toFixed(2),
      floor: 1,
    });
  }
  for (const measure of state.measures.filter((each) => each.kind === "metric")) {
    choices.push({
      title: measure.name,
      of: (region) => totalOf(region, measure),
      describe: (number) => spell(number, measure),
    });
  }
  return choices;
}

function layOutFrames(width) {
  const frames = [];
  for (let above = state.zoom.parent; above; above = above.parent)
    frames.push({region: above, left: 0, share: 1, above: true});
  // Nested regions of a flat report overlap, so it is drawn by self values.
  const size = (region) => Math.max(valueOf(region, width)[report.flat ? "self" : "total"], 0);
  const pending = [{region: state.zoom, left: 0, share: 1}];
  while (pending.length > 0) {
    const frame = pending.pop();
    frames.push(frame);
    const children = [...frame.region.children].sort((a, b) => size(b) - size(a));
    const inside = children.reduce((sum, child) => sum + size(child), 0);
    const whole = Math.max(totalOf(frame.region, width), inside);
    let left = frame.left;
    for (const region of children) {
      const share = (frame.share * size(region)) / whole;
      if (share >= NARROWEST_FRAME) pending.push({region, left, share});
      left += share;
    }
  }
  return frames;
}

function drawFlame() {
  const width = state.widths[byId("width").selectedIndex] ?? TIME;
  const colouring = state.colourings[byId("colour").selectedIndex];
  const frames = layOutFrames(width);
  const numbers = frames.map((frame) => colouring.of(frame.region, width));
  const colourOf = drawScale(byId("flame-scale"), [colouring.floor, ...numbers], colouring.describe);
  const boxes = document.createDocumentFragment();
  let deepest = 0;
  frames.forEach(({region, left, share, above}, i) => {
    const whole = percent(totalOf(region, width) / totalOf(state.root, width));
    const colour = numbers[i] === null ? "\u2013" : colouring.describe(numbers[i]);
    const box = make("button", {
      className: above ? "above" : region === state.chosen ? "chosen" : "",
      ariaLabel: region.region,
      onclick: () => choose(region, region),
      onmousemove: (event) => showTip(event, `${pathOf(region)}\n${titleOf(width)}: ` +
        `${spellValue(region, width)} (${whole})\n${colouring.title}: ${colour}`),
    }, share < NARROWEST_LABEL ? "" : region.region.slice(0, 300));
    boxes.append(styled(box, {
      left: `${100 * left}%`,
      width: `${100 * share}%`,
      top: `${FRAME_HEIGHT * region.depth}px`,
      background: colourOf(numbers[i]),
    }));
    deepest = Math.max(deepest, region.depth);
  });
  styled(byId("flame"), {height: `${FRAME_HEIGHT * (deepest + 1)}px`}).replaceChildren(boxes);
}

// The chosen region

function readSamples(text = "") {
  const values = new Array(state.group.members.length).fill(null);
  let next = 0;
  for (const token of text ? text.split(",") : []) {
    const parts = token.split(":").map((part) => parseInt(part, 36));
    if (parts.length === 2) next = parts[0];
    values[next++] = parts.at(-1);
  }
  return values;
}

function drawHeatMap() {
  const names = state.group.members;
  byId("heat-panel").hidden = state.sampled.length === 0;
  if (state.sampled.length === 0) return;
  const measure = state.sampled[byId("heat-measure").selectedIndex];
  const values = readSamples(valueOf(state.chosen, measure).samples);
  const colourOf = drawScale(byId("heat-scale"), values, (number) => spell(number, measure));
  const room = Math.max(byId("heat-panel").clientWidth, 100);
  const side = Math.floor(Math.min(Math.max(Math.sqrt(room * HEAT_HEIGHT / names.length), 2), 34));
  const columns = Math.min(Math.floor(room / side), names.length);
  const size = {width: columns * side, height: Math.ceil(names.length / columns) * side};
  const canvas = styled(byId("heat"), {width: `${size.width}px`, height: `${size.height}px`});
  canvas.width = size.width * devicePixelRatio;
  canvas.height = size.height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: "11px system-ui", textAlign: "center", textBaseline: "middle"});
  const inner = side > 5 ? side - 1 : side;
  values.forEach((value, i) => {
    const [x, y] = [side * (i % columns), side * Math.floor(i / columns)];
    pen.fillStyle = colourOf(value);
    pen.fillRect(x, y, inner, inner);
    pen.fillStyle = "#14171d";
    if (side >= 26) pen.fillText(names[i].split(" ")[1], x + inner / 2, y + inner / 2, inner);
  });
  const describe = (i) => `${names[i]}: ${values[i] === null ? "none" : spell(values[i], measure)}`;
  canvas.onmousemove = (event) => {
    const i = Math.floor(event.offsetY / side) * columns + Math.floor(event.offsetX / side);
    showTip(event, i in names ? describe(i) : "");
  };
  const present = [...values.keys()].filter((i) => values[i] !== null);
  const mean = present.reduce((sum, i) => sum + values[i], 0) / present.length;
  const highest = present.sort((a, b) => values[b] - values[a]).slice(0, 3);
  byId("heat-summary").textContent = present.length === 0 ? `No ${member} has this value.` :
    `Mean of ${spell(present.length, CALLS)}: ${spell(mean, measure)}. ` +
    `Highest: ${highest.map(describe).join("; ")}.`;
}

function topdownParts(region) {
  const parts = state.topdown.map((part) => ({...part, share: totalOf(region, part.measure)}));
  return parts.every((part) => part.share !== null) ? parts : [];
}

function topdownBar(region) {
  const parts = topdownParts(region);
  return parts.length === 0 ? "" : make("div", {className: "topdown"}, ...parts.map((part) =>
    styled(make("i", {title: `${part.name} ${percent(part.share)}`}),
      {width: `${100 * Math.max(part.share, 0)}%`, background: part.colour})));
}

const definitions = (pairs) =>
  pairs.flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]);

function drawChosen() {
  const region = state.chosen;
  const others = state.measures.filter((measure) =>
    measure.kind !== "built-in" && !state.topdown.some((part) => part.measure === measure));
  byId("chosen-name").replaceChildren(pathOf(region), ...noteBadges(region));
  byId("chosen-values").replaceChildren(...definitions([
    [region.threads > 1 ? "summed time" : "time", spellValue(region, TIME)],
    ["self", spellValue(region, TIME, "self")],
    ["calls", spellValue(region, CALLS)],
    ["one call", `${spell(region.min_ns, TIME)} to ${spell(region.max_ns, TIME)}`],
    ...others.map((measure) => [measure.name, spellValue(region, measure)]),
  ]));
  byId("chosen-topdown").replaceChildren(topdownBar(region), ...topdownParts(region).map((part) =>
    make("span", {className: "key"}, styled(make("i"), {background: part.colour}),
      `${part.name} ${percent(part.share)}`)));
  drawHeatMap();
}

// The tree table

const noteBadges = (region) => region.notes.map((word) =>
  make("span", {className: "note", title: report.note_meanings[word]}, word));

function tableColumns() {
  const column = (title, measure, part) => ({
    title,
    of: (region) => valueOf(region, measure)[part],
    show: (region) => spellValue(region, measure, part),
  });
  const columns = [
    {title: "region", of: (region) => region.region, show: nameCell},
    column("calls", CALLS, "total"),
    column(state.root.threads > 1 ? "summed time" : "time", TIME, "total"),
    column("self", TIME, "self"),
    {
      title: "self%",
      of: (region) => selfShare(region, TIME),
      show: (region) => percent(selfShare(region, TIME) ?? NaN),
    },
  ];
  if (state.hasSpread) {
    const mean = (region) => valueOf(region, TIME)[report.over]?.mean ?? totalOf(region, TIME);
    columns.push({title: `per ${member}`, of: mean, show: (region) => spell(mean(region), TIME)}, {
      title: "max/mean",
      of: (region) => imbalance(region, TIME),
      show: (region) => imbalance(region, TIME)?.toFixed(2) ?? "",
    });
  }
  if (state.topdown.length > 0) {
    const retiring = (region) => totalOf(region, state.topdown[0].measure);
    columns.push({title: "top-down", of: retiring, show: topdownBar});
  }
  for (const measure of state.measures.filter((each) => each.kind !== "built-in")) {
    const self = measure.kind === "event" && byId("self").checked;
    columns.push(column(measure.name + (self ? ".self" : ""), measure, self ? "self" : "total"));
  }
  return columns;
}

function nameCell(region) {
  const twisty = region.children.length === 0 ? make("span") : make("button", {
    ariaLabel: region.closed ? "Expand" : "Collapse",
    onclick(event) {
      event.stopPropagation();
      region.closed = !region.closed;
      drawTable();
    },
  }, region.closed ? "\u25b8" : "\u25be");
  twisty.className = "twisty";
  const name = make("span", {title: pathOf(region)}, twisty, region.region, ...noteBadges(region));
  return styled(name, {marginLeft: `${14 * Math.min(region.depth, 20)}px`});
}

function visibleRegions(column) {
  const sought = byId("search").value.toLowerCase();
  const wanted = new Set();
  for (const region of sought ? state.group.regions : []) {
    if (!region.region.toLowerCase().includes(sought)) continue;
    for (let around = region; around && !wanted.has(around); around = around.parent)
      wanted.add(around);
  }
  const key = (region) => column.of(region) ?? -Infinity;
  const direction = state.descending ? -1 : 1;
  const visible = [];
  for (const pending = [state.root]; pending.length > 0;) {
    const region = pending.pop();
    if (sought && !wanted.has(region)) continue;
    visible.push(region);
    if (region.closed && !sought) continue;
    const children = region.children.map((child) => ({child, key: key(child)}));
    children.sort((a, b) => direction * ((a.key > b.key) - (a.key < b.key)));
    for (const {child} of children.reverse()) pending.push(child);
  }
  return visible;
}

function drawTable() {
  const columns = tableColumns();
  const headings = columns.map((column, i) => make("th", {
    ariaSort: i === state.sort ? (state.descending ? "descending" : "ascending") : null,
  }, make("button", {
    onclick() {
      state.descending = i === state.sort ? !state.descending : i > 0;
      state.sort = i;
      drawTable();
    },
  }, column.title)));
  const visible = visibleRegions(columns[state.sort]);
  const rows = visible.slice(0, state.rowLimit).map((region) => make("tr", {
    className: region === state.chosen ? "chosen" : "",
    onclick: () => choose(region, state.root),
  }, ...columns.map((column) => make("td", {}, column.show(region)))));
  byId("regions").tHead.replaceChildren(make("tr", {}, ...headings));
  byId("regions").tBodies[0].replaceChildren(...rows);
  byId("more").hidden = visible.length === rows.length;
  byId("more").textContent = `Show more (${spell(visible.length - rows.length, CALLS)} left)`;
}

// The page

function choose(region, zoom) {
  Object.assign(state, {chosen: region, zoom});
  byId("tip").hidden = true;
  drawFlame();
  drawChosen();
  drawTable();
}

function linkRegions(regions) {
  const open = [];
  for (const region of regions) {
    Object.assign(region, {parent: open[region.depth - 1], children: []});
    region.parent?.children.push(region);
    open[region.depth] = region;
  }
}

function showGroup(group) {
  linkRegions(group.regions);
  const root = group.regions[0];
  const measures = report.measures.filter((measure) =>
    group.regions.some((region) => totalOf(region, measure) !== null));
  const metricFor = (part) =>
    measures.find((measure) => measure.kind === "metric" && part.pattern.test(measure.name));
  const topdown = TOPDOWN.map((part) => ({...part, measure: metricFor(part)}))
    .filter((part) => part.measure);
  Object.assign(state, {
    group,
    root,
    measures,
    topdown: topdown.length >= 3 ? topdown : [],
    widths: measures.filter((measure) => measure === TIME || measure.kind === "event"),
    sampled: measures.filter((measure) =>
      group.regions.some((region) => valueOf(region, measure).samples)),
    hasSpread: report.over in valueOf(root, TIME),
    sort: report.flat ? 3 : 2,
    descending: true,
    rowLimit: ROWS_AT_A_TIME,
  });
  state.colourings = colourings();
  fillSelect("width", state.widths.map(titleOf), drawFlame);
  fillSelect("colour", state.colourings.map((colouring) => colouring.title), drawFlame);
  fillSelect("heat-measure", state.sampled.map(titleOf), drawHeatMap);

  const count = (number, noun) => `${spell(number, CALLS)} ${noun}${number === 1 ? "" : "s"}`;
  const ranks = valueOf(root, TIME).ranks;
  byId("summary").textContent = [
    report.groups.length === 1 && group.title,
    ranks && count(ranks.count / report.repeats, "rank"),
    count(root.threads, "thread"),
    count(group.regions.length - 1, "region"),
  ].filter(Boolean).join(" \u00b7 ");
  const own = (region) => valueOf(region, TIME).self;
  choose(group.regions.reduce((most, region) => (own(region) > own(most) ? region : most)), root);
}

function drawProvenance() {
  for (const origin of report.provenance) {
    const prefixed = (prefix, pairs) =>
      Object.entries(pairs).map(([key, text]) => [prefix + key, text]);
    const pairs = [origin.process, origin.result].flatMap((section) => prefixed("", section))
      .concat(prefixed("job ", origin.job), prefixed("label ", origin.labels));
    const which = origin.processes > 1 ? `: the first of ${origin.processes} processes` : "";
    byId("provenance").append(make("details", {open: report.provenance.length === 1},
      make("summary", {}, `${origin.program} in run ${origin.run}${which}`),
      make("dl", {}, ...definitions(pairs))));
  }
  const row = (tag, texts) => make("tr", {}, ...texts.map((text) => make(tag, {}, text ?? "")));
  byId("measures").tHead.append(row("th", ["column", "source", "encoding or formula", "remarks"]));
  for (const each of report.measures.filter((measure) => measure.kind !== "built-in")) {
    byId("measures").tBodies[0].append(row("td", [each.name, each.source ?? each.kind,
      each.encoding ?? each.formula, [each.reason, each.caveat].filter(Boolean).join("; ")]));
  }
}

document.title = `regionstat: ${report.title}`;
byId("title").textContent = report.title;
byId("heat-title").textContent = `Each ${member}`;
for (const finding of report.findings)
  byId(finding.severity === "remark" ? "remarks" : "warnings").append(make("li", {}, finding.text));
byId("group").hidden = report.groups.length === 1;
fillSelect("group", report.groups.map((group) => group.title),
  () => showGroup(report.groups[byId("group").selectedIndex]));
byId("search").oninput = byId("self").onchange = drawTable;
byId("more").onclick = () => {
  state.rowLimit += ROWS_AT_A_TIME;
  drawTable();
};
byId("flame").onmouseleave = byId("heat").onmouseleave = (event) => showTip(event, "");
addEventListener("resize", drawHeatMap);
drawProvenance();
showGroup(report.groups[0]);
