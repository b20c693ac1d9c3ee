// Conveniences only: every page works without this file.

const loadedAt = Date.now();
let leaving = false;

function countDown() {
  for (const clock of document.querySelectorAll("[data-seconds]")) {
    const left = Math.max(0, Math.round(clock.dataset.seconds - (Date.now() - loadedAt) / 1000));
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}

// A page that carries `data-watch` is loaded again when the server would give that attribute another value.
async function watch(main) {
  if (document.hidden || leaving) return;
  const address = location.pathname + location.search;
  const response = await fetch(address).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!leaving && fresh.dataset.watch !== main.dataset.watch) location.replace(address);
}

setInterval(countDown, 1000);
for (const main of document.querySelectorAll("main[data-watch]")) setInterval(watch, 2000, main);

for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = leaving = true;
  });
}
addEventListener("pageshow", () => {
  leaving = false;
  for (const form of document.forms) form.ariaBusy = null;
});

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}
