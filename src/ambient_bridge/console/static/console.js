// Conveniences only: every page works without this file.

const WATCH_MILLISECONDS = 2000;
let shownAt = Date.now();

const isSubmitting = () => document.querySelector("form[aria-busy]") !== null;

function countDown() {
  for (const clock of document.querySelectorAll("[data-seconds]")) {
    const left = Math.max(0, Math.round(clock.dataset.seconds - (Date.now() - shownAt) / 1000));
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}

// A page that carries `data-watch` is renewed when the server would give that attribute another value.
// It is renewed in place, since a reload would cancel a link that the owner has just followed.
async function renew() {
  const watched = document.querySelector("main").dataset.watch;
  if (watched === undefined || document.hidden || isSubmitting()) return;
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || isSubmitting() || fresh.querySelector("main").dataset.watch === watched) return;
  document.title = fresh.title;
  document.body = fresh.body;
  shownAt = Date.now();
}

async function watch() {
  await renew().catch(() => {}); // the bridge may be restarting
  setTimeout(watch, WATCH_MILLISECONDS);
}

setInterval(countDown, 1000);
setTimeout(watch, WATCH_MILLISECONDS);

addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  if (event.target.method === "post") event.target.ariaBusy = true;
});
addEventListener("pageshow", (event) => {
  for (const form of event.persisted ? document.forms : []) form.ariaBusy = null;
});

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}
