// Makes and measures elements. Users' text enters the page only here, and never as markup.

const ruler = document.createElement("canvas").getContext("2d");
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

// Takes nested arrays of any length, and leaves out what is false, null or undefined.
function setChildren(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity))
    if (child !== false && child !== null && child !== undefined) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const make = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const makeSvg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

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

function textWidth(text, weight = "normal") {
  ruler.font = `${weight} 13px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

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
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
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
  byId,
  cached,
  make,
  makeSvg,
  onKeys,
  redraw,
  reveal,
  setChildren,
  setChoices,
  showTips,
  textWidth,
};
