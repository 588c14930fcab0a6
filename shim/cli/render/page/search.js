// Which regions a search finds: by part of the name, by a glob, or by a glob of the path.
import {pathText} from "./tree.js";

// A glob's stars are matched by searching for the pieces between them, so nothing backtracks.
function globTest(glob) {
  const pieces = glob.split("*");
  const patterns = pieces.map((piece, i) => {
    const source = piece.replace(/\[([!^]?)([^\]\\]+)\]|[$()+.?[\\\]^{|}]/g, (text, not, set) =>
      set ? `[${not && "^"}${set}]` : text === "?" ? "[^]" : `\\${text}`,
    );
    return new RegExp(`${i === 0 ? "^" : ""}${source}${i === pieces.length - 1 ? "$" : ""}`, "gi");
  });
  return (text) => {
    let from = 0;
    return patterns.every((pattern) => {
      pattern.lastIndex = from;
      const found = pattern.test(text);
      from = pattern.lastIndex;
      return found;
    });
  };
}

function textTest(sought) {
  const lower = sought.toLowerCase();
  const contains = (text) => text.toLowerCase().includes(lower);
  try {
    const matches = globTest(sought);
    return (text) => contains(text) || matches(text);
  } catch {
    return contains; // A range such as [z-a] is no glob.
  }
}

// The call paths that match and their functions, or null if nothing is sought.
function findRegions(tree, sought) {
  if (!sought) return null;
  const test = textTest(sought);
  const paths = tree.functions.filter((each) => test(each.region)).flatMap((each) => each.paths);
  if (sought.startsWith("/"))
    for (const path of tree.paths) if (test(pathText(path))) paths.push(path);
  return {paths: new Set(paths), functions: new Set(paths.map((path) => path.function))};
}

export {findRegions};
