// Fits a name into a width. In C++ and Rust the end of the qualified name matters most.
import {textWidth} from "./dom.js";

const TOKEN = /operator\s*(?:<=>|<<=?|>>=?|->\*?|[<>]=?|\(\))|\(anonymous namespace\)|->|::|[^]/gu;
const NARROWEST_CHARACTER_PX = 3;
const NARROWEST_OWNER_PX = 60;
const NARROWEST_COLUMN_PX = 130;
const LINE_MARGIN_PX = 20;

// Splits at each "::" outside brackets, and puts "…" for what is in more than `kept` brackets.
function scopesOf(name, kept) {
  const scopes = [""];
  let depth = 0;
  for (const token of name.match(TOKEN) ?? []) {
    if ((token === ">" || token === ")") && depth > 0) depth--;
    if (token === "::" && depth === 0) scopes.push("");
    else if (depth <= kept) scopes[scopes.length - 1] += token;
    else if (!scopes.at(-1).endsWith("…")) scopes[scopes.length - 1] += "…";
    if (token === "<" || token === "(") depth++;
  }
  return scopes;
}

// Plain names often share a prefix, so more of the end is kept.
function fitPlain(name, width) {
  if (textWidth(name) <= width) return name;
  const letters = [...name];
  const cut = (kept) => {
    const head = Math.floor(kept / 3);
    return `${letters.slice(0, head).join("")}…${letters.slice(head - kept).join("")}`;
  };
  let kept = Math.min(Math.floor((letters.length * width) / textWidth(name)), letters.length - 1);
  while (kept > 1 && textWidth(cut(kept)) > width) kept--;
  return kept > 0 ? cut(kept) : name;
}

// Template arguments and parameters go first, then the outer scopes, and last the class.
function fitName(name, width) {
  const fits = (text) => text.length * NARROWEST_CHARACTER_PX <= width && textWidth(text) <= width;
  if (fits(name)) return name;
  if (!/::|\w[<(]/.test(name)) return fitPlain(name, width);
  const outerArguments = scopesOf(name, 1).join("::");
  if (fits(outerArguments)) return outerArguments;
  const scopes = scopesOf(name, 0);
  for (let first = 0; first < scopes.length - 1; first++) {
    const text = (first > 0 ? "…::" : "") + scopes.slice(first).join("::");
    if (fits(text)) return text;
  }
  const [method, owner] = scopes.reverse();
  const left = width - textWidth(`::${method}`);
  if (owner && left >= NARROWEST_OWNER_PX) return `${fitPlain(owner, left)}::${method}`;
  return owner && fits(`…::${method}`) ? `…::${method}` : fitPlain(method, width);
}

// The width for a listing's names. Where its numbers leave too little, each gets a line above them.
function makeRoomForNames(listing, numbersPx) {
  const isStacked = listing.clientWidth - numbersPx < NARROWEST_COLUMN_PX;
  listing.classList.toggle("stacked", isStacked);
  return listing.clientWidth - (isStacked ? LINE_MARGIN_PX : numbersPx);
}

export {fitName, makeRoomForNames};
