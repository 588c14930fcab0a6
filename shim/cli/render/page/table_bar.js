// The controls above the table, and what a search found.
import {adjust, navigate} from "./address.js";
import {byId, onKeys} from "./dom.js";
import {TIME, report, selfOf, shareOf, totalOf} from "./report.js";
import {measureTitle, plural, spell, spellShare} from "./spell.js";

const search = byId("search");

function describeSearch({tree, found, settings}) {
  if (!found) return "";
  if (found.paths.size === 0) {
    return (
      `No region matches “${settings.search.trim()}”. ` +
      "Search for part of a name, a glob such as MPI_*, or a /path."
    );
  }
  const self = [...found.paths].reduce((sum, path) => sum + selfOf(path, TIME), 0);
  const paths = report.flat ? "" : ` in ${plural(found.paths.size, "call path")}`;
  return (
    `${plural(found.functions.size, "function")}${paths}: ` +
    `${spell(self, TIME)} of ${measureTitle(TIME, tree.isSummed, "self")} time, ` +
    `${spellShare(shareOf(self, totalOf(tree.root, TIME)))} of the whole`
  );
}

// `sets` are the sets of columns that fit, and `set` is the one in sight.
function drawTableBar(view, sets, set) {
  const {settings} = view;
  byId("tables").hidden = Boolean(report.flat);
  byId("by-function").ariaPressed = !view.byPath;
  byId("by-path").ariaPressed = view.byPath;
  if (search.value !== (settings.search ?? "")) search.value = settings.search ?? "";
  byId("found").textContent = describeSearch(view);
  byId("self").checked = settings.counts === "self";
  byId("self").parentNode.hidden = !view.tree.measures.some((measure) => measure.kind === "event");

  const index = sets.indexOf(set);
  const next = sets[(index + 1) % sets.length];
  Object.assign(byId("more-columns"), {
    hidden: sets.length === 1,
    textContent: `Columns ${index + 1}/${sets.length} ›`,
    title: `Next: ${next.map((column) => column.title).join(", ")}`,
    onclick: () => adjust({columns: next[0].key}),
  });
}

byId("by-function").onclick = () => navigate({table: ""});
byId("by-path").onclick = () => navigate({table: "paths"});
byId("self").onchange = ({target}) => adjust({counts: target.checked ? "self" : ""});
search.oninput = () => adjust({search: search.value});
onKeys(search, {Escape: () => adjust({search: ""})});
onKeys(document, {
  "/": (event) => {
    if (event.target === search) return false;
    search.focus();
    return search.select();
  },
});

export {drawTableBar};
