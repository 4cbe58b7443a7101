// Sends each answer without leaving the page, so that a dropped connection loses nothing.
// The form works the same way without this script.

const GIVE_UP_ON_REQUEST_MS = 8000;
const RETRY_MS = 1500;

const alerts = document.getElementById("alerts");
const currentForm = () => document.getElementById("step");
const followClock = createCountdown({
  onWarning: (low) => announce(low ? alerts.dataset.warning : ""),
  onTimeUp: () => send({ time_up: "yes" }),
});
let sending = false;
let shownAddress = location.pathname;

function announce(text) {
  if (alerts.textContent !== text) alerts.textContent = text;
}

// Storage throws in a frame whose cookies are blocked. Only the unsent draft depends on it.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function saveDraft() {
  const form = currentForm();
  const draft = form && { action: form.action, fields: [...new FormData(form)] };
  withStorage((storage) => storage.setItem("cutline-draft", JSON.stringify(draft)));
}

function restoreDraft(form) {
  const draft = withStorage((storage) => JSON.parse(storage.getItem("cutline-draft")));
  if (draft?.action !== form.action) return;
  const fields = new URLSearchParams(draft.fields);
  for (const input of form.querySelectorAll(".questions input")) {
    if (input.type === "text") input.value = fields.get(input.name) ?? "";
    else input.checked = fields.getAll(input.name).includes(input.value);
  }
}

// The next page, or null if it is worth trying again. Sending an answer twice is safe.
async function post(action, body) {
  try {
    const reply = await fetch(action, {
      method: "POST",
      body,
      headers: { Prefer: "return=representation" },
      signal: AbortSignal.timeout(GIVE_UP_ON_REQUEST_MS),
    });
    if (reply.status >= 500 || [408, 429].includes(reply.status)) return null;
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    // A Wi-Fi sign-in page may answer in Cutline's place.
    return page.querySelector("main.take, main.solo") ? page : null;
  } catch {
    return null;
  }
}

async function send(extras) {
  const form = currentForm();
  if (sending || !form) return;
  sending = true;
  const body = new URLSearchParams([...new FormData(form), ...Object.entries(extras)]);
  form.setAttribute("aria-busy", "true");
  form.querySelector(".questions").inert = true;
  let page;
  while (!(page = await post(form.action, body))) {
    announce(alerts.dataset.offline);
    // At random, so that a whole hall does not retry at the same instant.
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (0.5 + Math.random())));
  }
  sending = false;
  show(page);
}

function show(page) {
  // Parsed again in this document: sound and video do not always load when moved from another.
  document.querySelector("main").outerHTML = page.querySelector("main").outerHTML;
  const main = document.querySelector("main");
  const first = main.querySelector("[autofocus]") ?? main.querySelector("h1");
  first.tabIndex = -1;
  document.title = page.title;
  const { address } = main.dataset;
  if (address && address !== location.pathname) history.pushState(null, "", address);
  shownAddress = location.pathname;
  saveDraft();
  announce("");
  followClock(currentForm());
  scrollTo(0, 0);
  first.focus({ preventScroll: true });
}

document.addEventListener("submit", (event) => {
  if (event.target !== currentForm()) return;
  event.preventDefault();
  send(event.submitter?.name === "skip" ? { skip: "yes" } : {});
});
document.addEventListener("input", saveDraft);

// The next step can arrive between the two halves of a double click.
let pressedForm = null;
document.addEventListener("click", (event) => {
  if (event.detail === 1) pressedForm = currentForm();
  else if (event.detail > 1 && pressedForm !== currentForm()) event.preventDefault();
});

// Only the server knows which step is current.
addEventListener("popstate", () => {
  if (location.pathname !== shownAddress) location.reload();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

restoreDraft(currentForm());
followClock(currentForm());
