// With --sample: the functions that samples fell in, and the source lines of one of them.
import {adjust, navigate} from "./address.js";
import {byId, cached, linkButton, make, makeTable, redraw, setChildren} from "./dom.js";
import {fitName} from "./names.js";
import {report, shareOf} from "./report.js";
import {plural, spell, spellShare} from "./spell.js";
import {chainOf, findPath, groupBy, pathText} from "./tree.js";

const MOST_ROWS = 200;
// What the other columns leave of a table's width.
const OTHER_COLUMNS_PX = 290;

const fileName = (path) => path?.slice(path.lastIndexOf("/") + 1);

// `items` have samples and a period. Those with one key become one, the hottest first.
function sumBy(items, keyOf) {
  const total = (same, part) => same.reduce((sum, item) => sum + item[part], 0);
  return [...groupBy(items, keyOf)]
    .map(([key, same]) => ({
      ...same[0],
      key,
      same,
      samples: total(same, "samples"),
      period: total(same, "period"),
    }))
    .sort((a, b) => b.period - a.period);
}

// With the regions inside. The root also has the samples whose region is not known.
const functionsIn = cached((tree, scope) => {
  const paths = new Set(scope.paths ?? [scope]);
  const isInside = (region) => {
    region.chain ??= chainOf(findPath(tree, region.path) ?? tree.root);
    return region.chain.some((path) => paths.has(path));
  };
  return sumBy(
    tree.group.hot.filter(isInside).flatMap((region) => region.functions),
    (each) => [each.function, each.object].filter(Boolean).join("@"),
  );
});

function shareBar(part, whole) {
  const share = shareOf(part, whole);
  const style = {backgroundSize: `${100 * share}% 80%`};
  return make("div", {class: "share", style}, spellShare(share));
}

const nameIn = (pane, name) => fitName(name, Math.max(pane.clientWidth - OTHER_COLUMNS_PX, 120));

function listing(headings, items, cellsOf) {
  const rest = items.length - MOST_ROWS;
  return [
    makeTable(headings, items.slice(0, MOST_ROWS).map(cellsOf)),
    rest > 0 && make("p", {class: "quiet"}, `and ${spell(rest)} more`),
  ];
}

function drawFunctions(functions, chosen) {
  const pane = byId("hot-functions");
  const whole = functions.reduce((sum, each) => sum + each.period, 0);
  const cellsOf = (each) => {
    const choose = () => adjust({hot: each.key});
    const button = linkButton(each.key, nameIn(pane, each.function), choose, each.function);
    button.setAttribute("aria-pressed", String(each === chosen));
    return [
      button,
      make("span", {title: each.object ?? undefined}, fileName(each.object)),
      spell(each.samples),
      shareBar(each.period, whole),
    ];
  };
  redraw(pane, listing(["function", "object", "samples", "share"], functions, cellsOf));
}

function drawLines(chosen) {
  const pane = byId("hot-lines");
  const lines = sumBy(
    chosen.same.flatMap((each) => each.lines).filter((each) => each.line),
    (each) => JSON.stringify([each.file, each.line, each.inlined, each.call_line]),
  );
  const inlining = ({inlined, call_line: line}) =>
    inlined &&
    make(
      "span",
      {title: inlined.join("\n")},
      `${nameIn(pane, inlined.at(-1))}${line ? `, from line ${line}` : ""}`,
    );
  const cellsOf = (each) => [
    make("span", {title: each.file}, `${fileName(each.file)}:${each.line}`),
    inlining(each),
    spell(each.samples),
    shareBar(each.period, chosen.period),
  ];
  const none = chosen.object ? "has no source lines; they need -g or a debug file." : "has no source.";
  setChildren(
    pane,
    lines.length > 0
      ? listing(["line", "inlined", "samples", "share"], lines, cellsOf)
      : make("p", {class: "quiet"}, `${nameIn(pane, chosen.function)} ${none}`),
  );
}

function describeScope(tree, scope, samples) {
  const {event, rate} = report.sampling;
  const name = scope.paths ? scope.region : pathText(scope);
  const where = scope === tree.root ? "" : `, in ${fitName(name, 400)} and the regions inside it`;
  return `${plural(samples, "sample")} of ${event} at ${spell(rate)} Hz${where}`;
}

const drawScope = cached((tree, scope, key, _room) => {
  const functions = functionsIn(tree, scope);
  const chosen = functions.find((each) => each.key === key) ?? functions[0];
  const samples = functions.reduce((sum, each) => sum + each.samples, 0);
  const {option} = report.sampling;
  setChildren(byId("hot-scope"), describeScope(tree, scope, samples));
  setChildren(byId("hot-option"), option && ["For exact counts: ", make("code", {}, option)]);
  byId("hot-all").hidden = scope === tree.root;
  drawFunctions(functions, chosen);
  if (chosen) drawLines(chosen);
  else setChildren(byId("hot-lines"));
});

function drawHot({tree, settings, path, function: chosen}) {
  byId("hot").hidden = !tree.group.hot;
  if (!tree.group.hot) return;
  const named = settings.function === chosen.region && chosen.paths[0] !== tree.root && chosen;
  drawScope(tree, path ?? (named || tree.root), settings.hot, byId("hot").clientWidth);
}

byId("hot-all").onclick = () => navigate({function: "", path: ""});

export {drawHot};
