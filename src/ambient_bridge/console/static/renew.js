// Brings the page in line with a fresh copy of it, touching only what differs. Elements that stay keep their focus,
// their place on the screen and what was typed into them.

// Longer than it takes to see a change and hold back a finger.
const SETTLING_MILLISECONDS = 800;
const FIELDS = "input:not([type=hidden]), select, textarea";

const main = document.querySelector("main");
let served = main.cloneNode(true); // as the bridge last sent it
const servedForms = new WeakMap(); // the text of each form as the bridge sent it
let pressedAt = -Infinity;

for (const form of main.querySelectorAll("form")) servedForms.set(form, textOf(form));
for (const type of ["pointerdown", "pointerup"]) addEventListener(type, () => (pressedAt = performance.now()), true);

// Whether the owner is pressing something, or has sent a form.
export function isInHand() {
  const wasPressed = performance.now() - pressedAt < SETTLING_MILLISECONDS;
  return wasPressed || document.querySelector("form[aria-busy], a:active, button:active") !== null;
}

// Make a change. For a moment afterwards, no link or button that it brought or moved can be pressed.
export function holdingStill(change) {
  const controls = () => [...main.querySelectorAll("a, button, label")];
  const placeOf = (control) => JSON.stringify(control.getBoundingClientRect());
  const before = new Map(controls().map((control) => [control, placeOf(control)]));
  change();
  for (const control of controls().filter((control) => before.get(control) !== placeOf(control))) {
    const mark = (control.dataset.settling = String(performance.now()));
    setTimeout(() => control.dataset.settling === mark && delete control.dataset.settling, SETTLING_MILLISECONDS);
  }
}

// Returns whether the fresh copy differs from the last, and whether all of it could be taken.
export function renew(page) {
  const fresh = page.querySelector("main");
  if (!fresh || !page.body.dataset.hub) return { hadNews: false, isWhole: false };
  const hadNews = textOf(fresh) !== textOf(served);
  const kept = new Map(); // each element of the fresh copy that is to become one on the page
  const formsInUse = [...main.querySelectorAll("form")].filter((form) => isInUse(form, fresh));
  // The owner may have signed in again in another tab.
  const csrf = page.querySelector("[name=csrf]")?.value;
  for (const field of csrf ? document.querySelectorAll("[name=csrf]") : []) field.value = csrf;
  if (!formsInUse.every((form) => keep(form, fresh, kept))) return { hadNews, isWhole: false };
  const isWhole = [...kept].every(([twin, old]) => !formsInUse.includes(old) || textOf(twin) === servedForms.get(old));

  const focused = document.activeElement;
  for (const element of [focused, ...main.querySelectorAll("details")]) keep(element, fresh, kept);
  served = fresh.cloneNode(true);
  for (const element of fresh.querySelectorAll("[data-copy]")) element.hidden = false;
  for (const element of fresh.querySelectorAll("[autofocus]")) element.removeAttribute("autofocus");
  holdingStill(() => patch(main, fresh, kept, formsInUse));
  for (const form of main.querySelectorAll("form")) if (!formsInUse.includes(form)) servedForms.set(form, textOf(form));
  if (document.activeElement !== focused) (focused.isConnected ? focused : main).focus({ preventScroll: true });
  takeFrame(page);
  return { hadNews, isWhole };
}

function takeFrame(page) {
  document.querySelector("title").dataset.name = page.querySelector("title").dataset.name;
  document.body.dataset.hub = page.body.dataset.hub;
  const linked = [...document.querySelectorAll("link")].map((link) => link.getAttribute("href"));
  for (const link of page.querySelectorAll("link[rel=stylesheet]")) {
    if (!linked.includes(link.getAttribute("href"))) document.head.append(link);
  }
}

// What an element says and sends, less what changes by itself and the lists to choose from.
function textOf(element) {
  const copy = element.cloneNode(true);
  for (const part of copy.querySelectorAll("[data-seconds], [name=csrf], [data-copy], select > *, datalist")) part.remove();
  for (const part of copy.querySelectorAll("*")) {
    for (const name of ["open", "autofocus", "data-settling"]) part.removeAttribute(name);
  }
  return copy.innerHTML.replace(/\s+/g, " ");
}

// Such a form is left whole: its hidden fields say what the owner's entries were based on.
function isInUse(form, fresh) {
  const blank = form.cloneNode(true);
  HTMLFormElement.prototype.reset.call(blank);
  const entries = (each) => String(new URLSearchParams(new FormData(each)));
  const hasTheCursor = form.contains(document.activeElement) && document.activeElement.matches(FIELDS);
  return entries(form) !== entries(blank) || (hasTheCursor && twinOf(form, fresh) !== undefined);
}

// A new token is shown once, so a fresh copy of its page lacks it.
export function wouldLoseACopy(page) {
  const sources = [...main.querySelectorAll("[data-copy]")].map((button) => button.dataset.copy);
  return sources.some((id) => document.getElementById(id)?.textContent !== page.getElementById(id)?.textContent);
}

// Two nodes with different keys are never taken for each other, so a control never comes to do something else.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const key = [node.nodeName, ...["id", "href", "action", "formaction", "name", "type"].map((name) => node.getAttribute(name))];
  if (node.matches("button, option, [type=radio], [type=checkbox]")) key.push(node.getAttribute("value"));
  if (node.matches("form")) {
    for (const field of node.querySelectorAll("[type=hidden]:not([name=csrf])")) key.push(field.name, field.value);
  }
  if (node.matches("details") && !node.id) {
    const summary = node.querySelector("summary");
    key.push((summary?.querySelector("bdi") ?? summary)?.textContent.replace(/[\d\s]/g, ""));
  }
  return JSON.stringify(key);
}

// Find the element that stands in the fresh copy for one on the page.
function twinOf(element, fresh) {
  const placeOf = (each) => keyOf(each) + keyOf(each.parentElement.closest("form, details, main"));
  const alike = (root) => [...root.querySelectorAll(element.nodeName)].filter((each) => placeOf(each) === placeOf(element));
  const twin = alike(fresh)[alike(main).indexOf(element)];
  if (twin || !element.matches("form")) return twin;
  const sentAlike = (root) => [...root.querySelectorAll("form")].filter((form) => form.getAttribute("action") === element.getAttribute("action"));
  return sentAlike(main).length === 1 ? sentAlike(fresh)[0] : undefined;
}

// Pair an element and all its ancestors with their twins. Returns whether that can be done.
function keep(element, fresh, kept) {
  if (element === main || !main.contains(element)) return false;
  const pairs = [];
  let [old, twin] = [element, twinOf(element, fresh)];
  while (twin && old !== main && twin !== fresh) {
    if (kept.get(twin) === old) break;
    const isTaken = kept.has(twin) || [...kept.values()].includes(old);
    if (isTaken || (old !== element && keyOf(old) !== keyOf(twin))) return false;
    pairs.push([twin, old]);
    [old, twin] = [old.parentElement, twin.parentElement];
  }
  if (kept.get(twin) !== old && (old !== main || twin !== fresh)) return false;
  for (const pair of pairs) kept.set(...pair);
  return true;
}

function patch(old, fresh, kept, formsInUse) {
  if (formsInUse.includes(old) || old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "data-settling") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }

  const [children, reserved] = [[...fresh.childNodes], new Set(kept.values())];
  const spare = new Map([...old.childNodes].map((child) => [keyOf(child), []]));
  for (const child of old.childNodes) if (!reserved.has(child)) spare.get(keyOf(child)).push(child);
  const taken = children.map((child) => kept.get(child) ?? spare.get(keyOf(child))?.shift() ?? child);
  for (const child of [...spare.values()].flat()) child.remove();
  // Moving an element would take away its focus and its scroll, so what stands in its way is moved instead.
  taken.forEach((child, index) => {
    if (!reserved.has(child) && old.childNodes[index] !== child) old.insertBefore(child, old.childNodes[index]);
    while (old.childNodes[index] !== child) old.append(old.childNodes[index]);
  });
  taken.forEach((child, index) => child === children[index] || patch(child, children[index], kept, formsInUse));
}
