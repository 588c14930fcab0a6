// The chosen region's callers, callees and call paths, as lists that lead on to them.
import {navigate} from "./address.js";
import {make, textWidth} from "./dom.js";
import {fitName} from "./names.js";
import {CALLS, report, shareOf, totalOf} from "./report.js";
import {plural, spell, spellShare, spellValue} from "./spell.js";
import {calleesOf, callersOf, chainOf, pathText} from "./tree.js";
import {choosing} from "./view.js";

const ROWS_AT_FIRST = 4;
const MOST_ROWS = 500;
const SHARE_PX = 58;
const CELL_PADDING_PX = 8;

// As many of the callers as fit on two lines, the nearest last.
function fitCallers(path, width) {
  const room = 1.8 * width;
  const names = chainOf(path)
    .slice(1, -1)
    .map((above) => fitName(above.region, 0.8 * width));
  let text = names.pop() ?? path.parent.region;
  while (names.length > 0 && textWidth(`… / ${names.at(-1)} / ${text}`) <= room)
    text = `${names.pop()} / ${text}`;
  return names.length > 0 ? `… / ${text}` : text;
}

// `links` are {target, values}, and their shares are of `whole`.
function linkTable(
  context,
  title,
  links,
  whole,
  label = (target, room) => fitName(target.region, room),
) {
  if (links.length === 0) return null;
  const {measure, title: measureName} = context.view().width;
  const isOpen = context.opened.has(title) || links.length <= ROWS_AT_FIRST + 1;
  const rows = links
    .sort((a, b) => totalOf(b, measure) - totalOf(a, measure))
    .slice(0, isOpen ? MOST_ROWS : ROWS_AT_FIRST);
  const widthOf = (each, heading) =>
    CELL_PADDING_PX +
    Math.max(
      textWidth(heading),
      ...rows.map((link) => textWidth(spellValue(link, each).replace(/\d/g, "0"))),
    );
  const widths = [
    widthOf(CALLS, "calls"),
    widthOf(measure, measureName.split(/[ -]/)[0].slice(0, 12)),
    SHARE_PX,
  ];
  const room = widths.reduce((left, width) => left - width, context.room) - CELL_PADDING_PX;
  const row = (link, i) => {
    const share = shareOf(totalOf(link, measure), totalOf(whole, measure));
    return make(
      "tr",
      {},
      make(
        "td",
        {},
        make(
          "button",
          {
            class: "link",
            "data-key": `${title} ${i}`,
            title: link.target.paths ? link.target.region : pathText(link.target),
            onclick: () => navigate(choosing(context.view(), link.target)),
          },
          label(link.target, room),
        ),
      ),
      make("td", {}, spellValue(link, CALLS)),
      make("td", {}, spellValue(link, measure)),
      make(
        "td",
        {class: "share", style: {backgroundSize: `${100 * share}% 70%`}},
        spellShare(share),
      ),
    );
  };
  const left = links.length - rows.length;
  return make(
    "div",
    {class: "links", "data-list": title},
    make(
      "table",
      {},
      make(
        "thead",
        {},
        make(
          "tr",
          {},
          make("th", {}, make("h3", {}, title)),
          ["calls", measureName, "share"].map((text, i) =>
            make("th", {style: {width: `${widths[i]}px`}}, text),
          ),
        ),
      ),
      make("tbody", {}, rows.map(row)),
    ),
    left > 0 &&
      (isOpen
        ? make("p", {class: "quiet"}, `and ${spell(left)} smaller ones`)
        : make(
            "button",
            {
              class: "link",
              "data-key": `${title} ${rows.length}`,
              onclick: () => context.open(title),
            },
            `${spell(left)} more`,
          )),
  );
}

const asLinks = (paths) => paths.map((path) => ({target: path, values: path.values}));

// `context` has view(), the `room` in pixels, the lists that are `opened`, and open(title).
function relativesOf(context, region) {
  if (report.flat) return [];
  const {tree} = context.view();
  if (!region.paths) {
    const own = region.function;
    return [
      own.paths.length > 1 &&
        make(
          "p",
          {},
          make(
            "button",
            {
              class: "link",
              "data-key": "function",
              onclick: () => navigate(choosing(context.view(), own)),
            },
            `Show the function, over its ${plural(own.paths.length, "call path")}`,
          ),
        ),
      region.parent &&
        linkTable(context, "Caller", [{target: region.parent, values: region.values}], region),
      linkTable(context, "Callees", asLinks(region.children), region),
    ];
  }
  const callers = callersOf(tree, region);
  return [
    linkTable(context, "Callers", callers, region),
    linkTable(context, "Callees", calleesOf(tree, region), region),
    region.paths.length > Math.max(callers.length, 1) &&
      linkTable(context, "Call paths", asLinks(region.paths), region, fitCallers),
  ];
}

export {relativesOf};
