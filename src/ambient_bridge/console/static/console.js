// Conveniences only: every page works without this file.

const COPIED_MILLISECONDS = 3000;

function countDown() {
  for (const clock of document.querySelectorAll("[data-seconds]")) {
    clock.dataset.until ??= Date.now() + clock.dataset.seconds * 1000;
    const left = Math.max(0, Math.round((clock.dataset.until - Date.now()) / 1000));
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}

// Over plain HTTP there is no `navigator.clipboard`, and an iframe may be refused it.
async function copy(source) {
  const text = source.value ?? source.innerText;
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    removeEventListener("copy", fill);
    return copied;
  }
}

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const label = button.lastChild;
  button.dataset.label ??= label.textContent;
  const copied = await copy(document.getElementById(button.dataset.copy));
  label.textContent = copied ? "Copied" : "Selected: copy it now";
  setTimeout(() => (label.textContent = button.dataset.label ?? label.textContent), COPIED_MILLISECONDS);
});

addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  if (event.target.getAttribute("method") === "post") event.target.ariaBusy = true;
});
addEventListener("pageshow", (event) => {
  for (const form of event.persisted ? document.forms : []) form.ariaBusy = null;
});

for (const button of document.querySelectorAll("[data-copy]")) button.hidden = false;

// A browser ignores `autofocus` where the address has a fragment, and in some iframes.
const failure = document.querySelector("[data-failure]");
failure?.focus({ preventScroll: true });
addEventListener("pageshow", () => failure?.scrollIntoView({ block: "nearest" }), { once: true });

countDown();
setInterval(countDown, 500);
