// All that the reader has chosen, kept after the "#" of the address: a reload, Back and a link
// give the same view. Everything is known by name, so it outlasts a change of run.

// Browsers refuse to rewrite the address as often as a held key repeats.
const QUIET_MS = 150;

let settings = readAddress();
let onChange = (_) => {};
let pendingWrite = 0;

function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function writeAddress(method) {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  const hash = new URLSearchParams(settings).toString().replace(/%2F|%3A|%2C/g, decodeURIComponent);
  try {
    history[method](null, "", `#${hash}`);
  } catch {
    // A sandboxed frame has no address of its own, and the page works without one.
  }
}

// False if nothing changes. An empty value removes a setting.
function apply(changes) {
  const before = settings;
  settings = Object.fromEntries(
    Object.entries({...settings, ...changes}).filter(([, text]) => text),
  );
  return Object.keys(changes).some((key) => settings[key] !== before[key]);
}

// A step that Back undoes.
function navigate(changes) {
  if (pendingWrite) writeAddress("replaceState");
  if (apply(changes)) writeAddress("pushState");
  onChange(settings);
}

// An adjustment of the current step.
function adjust(changes) {
  apply(changes);
  const isBusy = pendingWrite !== 0;
  if (isBusy) clearTimeout(pendingWrite);
  else writeAddress("replaceState");
  pendingWrite = setTimeout(writeAddress, QUIET_MS, "replaceState");
  onChange(settings);
}

function followAddress(draw) {
  onChange = draw;
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    pendingWrite = 0;
    draw((settings = readAddress()));
  });
  addEventListener("resize", () => draw(settings));
  draw(settings);
}

export {adjust, followAddress, navigate};
