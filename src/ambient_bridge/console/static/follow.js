// Keeps every page true. It asks /pulse what has changed, which is cheap, and only then fetches the page again.
// A page that cannot be renewed says that it is out of date.

const PULSE_MILLISECONDS = { visible: 2000, hidden: 10_000 };
// Longer than the bridge itself waits for Home Assistant.
const PATIENCE_MILLISECONDS = 8000;
// Words such as "a minute ago" age with nothing changing.
const SHELF_LIFE_MILLISECONDS = 60_000;
// A page rests between renewals for so many times as long as the last one took.
const REST = { afterNews: 4, afterNoNews: 50, whenNothingChanged: 200 };
const MOST_STATES = 60;

const NOTICES = {
  unreachable: ["The bridge is not answering.", "This page may be out of date."],
  signedOut: ["You are signed out.", "This page may be out of date.", "Sign in"],
  hubAway: ["Home Assistant is not connected.", "This page may be out of date, and nothing can be sent."],
  hubSilent: ["Home Assistant is not answering.", "This page may be out of date. It carries on when Home Assistant is back."],
  behind: ["This page may be out of date.", "Something has changed since it was loaded.", "Refresh"],
};

// What Status says of Home Assistant while the page cannot be renewed.
const HUB_STATES = new Map([
  [NOTICES.unreachable, "Unknown"],
  [NOTICES.signedOut, "Unknown"],
  [NOTICES.hubAway, "Not connected"],
  [NOTICES.hubSilent, "Not answering"],
]);

// Under ingress, this is the bridge's answer to everything while it cannot ask who is an administrator.
class HubSilent extends Error {}

// Fetching the address of a page that answered a form would give another page, and reloading would send the form again.
let isFinal = "posted" in document.body.dataset;

// The other file has the same fingerprint in its address as this one.
const { holdingStill, isInHand, renew, wouldLoseACopy } = await import(`./renew.js${new URL(import.meta.url).search}`);

const notice = document.getElementById("notice");
const loading = performance.getEntriesByType("navigation")[0];
const last = { at: performance.now(), cost: loading.responseStart - loading.requestStart, hadNews: true };
let shown = null; // the pulse that the page is true to
let announced = null; // the IDs of the requests that the owner knows of
let isPartlyRenewed = false;
let failures = 0;
let wake = () => {};

function say(words) {
  const [title, text, way] = words ?? ["", "", ""];
  if (notice.querySelector("strong").textContent === title) return;
  holdingStill(() => {
    showDoubt(HUB_STATES.get(words));
    const link = notice.querySelector("a");
    notice.querySelector("strong").textContent = title;
    notice.querySelector("span").textContent = text;
    link.textContent = way ?? "";
    link.href = location.pathname + location.search;
    if (isFinal) link.href = `${document.body.dataset.root}/`;
    link.hidden = !way || (isFinal && words !== NOTICES.signedOut);
    notice.firstElementChild.hidden = !words;
  });
}

function showDoubt(hubState) {
  document.body.classList.toggle("in-doubt", hubState !== undefined);
  const tag = document.querySelector("[data-hub-line] .tag");
  if (!tag) return;
  tag.dataset.served ??= tag.textContent;
  tag.textContent = hubState ?? tag.dataset.served;
}

async function pageIn(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.querySelector("[data-awaited]")) throw new HubSilent();
  return page;
}

// Under ingress every request goes through Home Assistant, so one of its own files tells which of the two is silent.
async function whoIsSilent(error) {
  if (error instanceof HubSilent) return NOTICES.hubSilent;
  if (!("ingress" in document.body.dataset)) return NOTICES.unreachable;
  const options = { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) };
  const response = await fetch("/manifest.json", options).catch(() => null);
  return response && response.status < 500 ? NOTICES.unreachable : NOTICES.hubSilent;
}

function showQueue(waiting) {
  const count = waiting.length;
  document.title = (count ? `(${count}) ` : "") + document.querySelector("title").dataset.name;
  for (const badge of document.querySelectorAll("[data-waiting]")) {
    badge.hidden = !count;
    if (badge.firstChild.textContent !== String(count)) badge.firstChild.textContent = count;
  }
  const known = announced ?? waiting.slice(0, Number(document.body.dataset.queue)).map(({ id }) => id);
  const news = waiting.filter(({ id }) => !known.includes(id)).map(({ words }) => words);
  if (news.length || !count) document.getElementById("announcement").textContent = news.join(" ");
  announced = waiting.map(({ id }) => id);
}

const statesShown = () => [...document.querySelectorAll("[data-state]")].slice(0, MOST_STATES);

// The page itself says what it shows of the hub and of devices. The rest is told by the marks in the pulse.
function isWrong(pulse) {
  const hasMoved = ({ dataset }) => dataset.entity in pulse.states && pulse.states[dataset.entity] !== dataset.state;
  const isConnected = document.body.dataset.hub === "connected";
  return pulse.connected !== isConnected || pulse.setup !== shown.setup || statesShown().some(hasMoved);
}

async function renewIfDue(pulse) {
  const age = performance.now() - last.at;
  let rest = Math.max(SHELF_LIFE_MILLISECONDS, last.cost * REST.whenNothingChanged);
  const mayHaveNews = pulse.records !== shown.records || document.querySelector("main[data-watch]");
  if (mayHaveNews) rest = last.cost * (last.hadNews ? REST.afterNews : REST.afterNoNews);
  if (isWrong(pulse)) rest = last.cost * (isPartlyRenewed ? REST.afterNoNews : REST.afterNews);
  if (age < rest || isInHand()) return;

  const started = performance.now();
  const response = await fetch(location.href, { redirect: "manual" });
  const page = await pageIn(response);
  if (response.status === 429 || response.status === 502 || isInHand()) return;
  isFinal = wouldLoseACopy(page);
  if (isFinal) return;
  const { hadNews, isWhole } = renew(page);
  Object.assign(last, { at: performance.now(), cost: performance.now() - started, hadNews });
  [shown, isPartlyRenewed] = [pulse, !isWhole];
  showQueue(pulse.waiting);
}

async function follow() {
  const query = new URLSearchParams(statesShown().map(({ dataset }) => ["entity", dataset.entity]));
  const options = { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) };
  const response = await fetch(`${document.body.dataset.root}/pulse?${query}`, options);
  if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) return say(NOTICES.signedOut);
  if (!response.ok) {
    await pageIn(response);
    throw new Error(response.statusText);
  }
  const pulse = await response.json();
  failures = 0;
  // What was recorded while the page was on its way may be missing from it.
  shown ??= pulse.quiet_seconds > performance.now() / 1000 + 0.1 ? pulse : { ...pulse, records: null };
  showQueue(pulse.waiting);
  if (document.hidden || isInHand()) return;

  const sayHowItStands = () => {
    const hasLostARequest = isFinal && shown.waiting.some(({ id }) => !announced.includes(id));
    if (!isWrong(pulse) && !isPartlyRenewed && !hasLostARequest) return say(null);
    say(pulse.connected || document.body.dataset.hub !== "connected" ? NOTICES.behind : NOTICES.hubAway);
  };
  const whileSlow = setTimeout(sayHowItStands, PULSE_MILLISECONDS.visible);
  if (!isFinal) await renewIfDue(pulse).finally(() => clearTimeout(whileSlow));
  clearTimeout(whileSlow);
  sayHowItStands();
}

document.addEventListener("visibilitychange", () => document.hidden || wake());
addEventListener("online", () => wake());

while (true) {
  // One failure may be a phone changing networks, or the browser leaving the page.
  await follow().catch(async (error) => ++failures > 1 && say(await whoIsSilent(error)));
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, PULSE_MILLISECONDS[document.visibilityState]);
  });
}
