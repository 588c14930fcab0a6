// The top of the page: the run in figures, and what a reader has to know before believing them.
import {navigate} from "./address.js";
import {byId, cached, figure, make, setChildren, setChoices} from "./dom.js";
import {ELAPSED, TIME, report} from "./report.js";
import {plural, spell, spellValue} from "./spell.js";

function runFigures({group, root, threads, isSummed, functions, paths}) {
  const count = (number, noun) => figure(noun + (number === 1 ? "" : "s"), spell(number));
  const hosts = new Set(group.members.map((member) => member.host)).size;
  return [
    figure("elapsed", spellValue(root, ELAPSED)),
    isSummed && figure("summed time", spellValue(root, TIME)),
    hosts > 1 && count(hosts, "host"),
    group.rank_count > 0 && count(group.rank_count, "rank"),
    count(threads, "thread"),
    count(functions.length - 1, "function"),
    paths.length > functions.length && count(paths.length - 1, "call path"),
  ];
}

function describeFilters({group, paths}) {
  const made = `Made with ${report.filters.join(" ")}`;
  const left = spell(group.path_count - paths.length);
  if (group.path_count === paths.length) return `${made}.`;
  return (
    `${made}, which leaves out ${left} of ${plural(group.path_count - 1, "region")}. ` +
    "What they took is still in the regions around them."
  );
}

const FLAT = "Made with --flat, so there are no callers, and the graph is drawn by self values.";
const READ_ONCE =
  "The results could not be read a second time, or had changed by then. A function " +
  "with several call paths is therefore summed from those in the page, without metrics.";

function remarksOn(tree) {
  const {idle_threads, idle_ns, lacks_functions} = tree.group;
  const idle = `${plural(idle_threads, "idle thread")}, for ${spell(idle_ns, TIME)} in all`;
  const texts = [
    report.filters.length > 0 && describeFilters(tree),
    report.flat && FLAT,
    tree.threads < tree.root.threads && `Not in the summed times: ${idle}.`,
    lacks_functions && READ_ONCE,
    ...tree.commonNotes.map(
      (note) => `Every region is noted ${note}: ${report.note_meanings[note]}.`,
    ),
  ];
  return texts.filter(Boolean).map((text) => ({severity: "remark", text}));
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

export {drawNotices};
