// On the page that waits for Home Assistant: load the page that was asked for, once the bridge can tell who is asking.
// Reloading blindly could end on the browser's own error page, from which nothing comes back.

const PAUSE_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 10_000;

async function isAnswered() {
  const pulse = document.querySelector("[data-awaited]").dataset.awaited;
  const response = await fetch(pulse, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  return response.ok || response.status === 403;
}

do await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
while (!(await isAnswered().catch(() => false)));
location.reload();
