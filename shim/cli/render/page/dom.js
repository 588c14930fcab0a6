// Makes and measures elements. Users' text enters the page only here, and never as markup.

const LONGEST_TIP = 700;

/** @returns {any} */
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (typeof value === "function") element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

// Takes nested arrays of any length, and leaves out what is empty, false, null or undefined.
function setChildren(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const make = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const makeSvg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Each of `rows` is an array of what its cells hold.
function makeTable(headings, rows) {
  const row = (tag, cells) => {
    const elements = cells.map((cell) => make(tag, {}, cell));
    return make("tr", {}, elements);
  };
  const body = rows.map((cells) => row("td", cells));
  return make("table", {}, make("thead", {}, row("th", headings)), make("tbody", {}, body));
}

// For a <dl class="figures">.
const figure = (term, text) => make("div", {}, make("dt", {}, term), make("dd", {}, text));

// As setChildren, but the focus stays inside: on the same data-key, or else on the container.
function redraw(container, ...children) {
  const focused = document.activeElement;
  setChildren(container, children);
  if (!focused || focused.isConnected) return;
  const key = focused.getAttribute("data-key");
  const same = [...container.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key,
  );
  (same ?? container).focus({preventScroll: true});
}

// The focus stays with `key` through a redraw().
const linkButton = (key, text, onclick, title) =>
  make("button", {class: "link", "data-key": key, onclick, title}, text);

// `choices` are {key, title}.
function setChoices(select, choices, chosen) {
  const keys = JSON.stringify(choices.map((choice) => [choice.key, choice.title]));
  if (select.keys !== keys)
    setChildren(
      select,
      choices.map(({key, title}) => make("option", {value: key}, title)),
    );
  Object.assign(select, {keys, value: chosen.key});
}

function makeRuler(weight) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `${weight} 13px system-ui, sans-serif`;
  return (text) => pen.measureText(text).width;
}

const textWidth = makeRuler("normal");
const boldWidth = makeRuler("bold");
// In a table, every digit is as wide as 0.
const numberWidth = (text) => textWidth(text.replace(/\d/g, "0"));

// Scrolls no further than it takes to show what lies from `top` to `bottom` of the contents.
function reveal(scroller, top, bottom) {
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, bottom - scroller.clientHeight), top);
}

// Handles the keys that `actions` names, unless they come with a modifier.
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey)
      return;
    if (actions[event.key](event) !== false) event.preventDefault();
  });
}

// `describe` turns a mouse event into the tip's text, or nothing.
function showTips(element, describe) {
  const tip = byId("tip");
  element.addEventListener("mousemove", (event) => {
    const text = describe(event) || "";
    tip.hidden = !text;
    tip.textContent = text.length > LONGEST_TIP ? `…${text.slice(-LONGEST_TIP)}` : text;
    tip.style.left = "0";
    const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
  for (const type of ["mouseleave", "click", "keydown"])
    element.addEventListener(type, () => (tip.hidden = true));
}

// Calls `compute` again only when an argument is another than the last time.
function cached(compute) {
  let last = null;
  let result;
  return (...inputs) => {
    if (!last || inputs.some((input, i) => input !== last[i])) result = compute(...inputs);
    last = inputs;
    return result;
  };
}

export {
  boldWidth,
  byId,
  cached,
  figure,
  linkButton,
  make,
  makeSvg,
  makeTable,
  numberWidth,
  onKeys,
  redraw,
  reveal,
  setChildren,
  setChoices,
  showTips,
  textWidth,
};
