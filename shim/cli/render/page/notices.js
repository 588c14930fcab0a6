// The top of the page: the run in figures, and what a reader has to know before believing them.
import {navigate} from "./address.js";
import {byId, cached, make, setChildren, setChoices} from "./dom.js";
import {ELAPSED, TIME, report} from "./report.js";
import {plural, spell, spellValue} from "./spell.js";

const figure = (term, text) => make("div", {}, make("dt", {}, term), make("dd", {}, text));

// A note that is on every row is said once, at the top.
const noteBadges = (tree, region) =>
  region.notes
    .filter((note) => !tree.commonNotes.includes(note))
    .map((note) => make("span", {class: "note", title: report.note_meanings[note]}, note));

function runFigures({group, root, isSummed, functions, paths}) {
  const count = (number, noun) => figure(noun + (number === 1 ? "" : "s"), spell(number));
  const hosts = new Set(group.members.map((member) => member.host)).size;
  return [
    figure("elapsed", spellValue(root, ELAPSED)),
    isSummed && figure("summed time", spellValue(root, TIME)),
    hosts > 1 && count(hosts, "host"),
    group.rank_count > 0 && count(group.rank_count, "rank"),
    count(root.threads - group.idle_threads, "thread"),
    count(functions.length - 1, "function"),
    paths.length > functions.length && count(paths.length - 1, "call path"),
  ];
}

function remarksOn({group, paths, commonNotes}) {
  const filters = report.filters.join(" ");
  const left = group.path_count - paths.length;
  return [
    filters &&
      `Made with ${filters}` +
        (left > 0
          ? `, which leaves out ${spell(left)} of ${plural(group.path_count - 1, "region")}. ` +
            "What they took is still in the regions around them."
          : "."),
    report.flat &&
      "Made with --flat, so there are no callers, and the graph is drawn by self values.",
    group.idle_threads > 0 &&
      `Not in the summed times: ${plural(group.idle_threads, "idle thread")}, ` +
        `for ${spell(group.idle_ns, TIME)} in all.`,
    group.lacks_functions &&
      "The results could not be read a second time, or had changed by then. A " +
        "function with several call paths is therefore summed from those in the page, without metrics.",
    ...commonNotes.map((note) => `Every region is noted ${note}: ${report.note_meanings[note]}.`),
  ]
    .filter(Boolean)
    .map((text) => ({severity: "remark", text}));
}

const drawRun = cached((tree) => {
  const isRemark = (finding) => finding.severity === "remark";
  const item = ({severity, text}) => make("li", {class: severity}, text);
  setChoices(byId("group"), report.groups, tree.group);
  setChildren(byId("figures"), runFigures(tree));
  setChildren(
    byId("findings"),
    [
      report.findings.filter((finding) => !isRemark(finding)),
      remarksOn(tree),
      report.findings.filter(isRemark),
    ]
      .flat()
      .map(item),
  );
});

function drawNotices({tree, missing}) {
  drawRun(tree);
  byId("missing").textContent = missing ? `${tree.group.title} has no ${missing}.` : "";
}

const only = report.groups.length === 1 && report.groups[0].title;
document.title = `regionstat: ${report.title}`;
byId("title").textContent = only ? `${only}, ${report.title}` : report.title;
byId("group").hidden = Boolean(only);
byId("group").onchange = ({target}) => navigate({of: target.value});

export {drawNotices, figure, noteBadges};
