// Sends each answer without leaving the page, so that a dropped connection loses nothing.
// The form works the same way without this script.

const SLOW_MS = 8000;
const LONGEST_WAIT_MS = 32_000;
const GIVE_UP_ON_REQUEST_MS = 120_000;
const RETRY_MS = 1500;

const alerts = document.getElementById("alerts");
const currentForm = () => document.getElementById("step");
const countdown = createCountdown({
  onWarning: (low) => announce(low ? alerts.dataset.warning : ""),
  onTimeUp: () => send({ time_up: "yes" }),
  onClosed: () => sending || location.reload(),
});
const unsent = createUnsent({
  currentForm,
  isWanted: () => !sending && (countdown.isRunning() || isFree(currentForm())),
});
let sending = false;
let shownAddress = location.pathname;

function announce(text) {
  if (alerts.textContent !== text) alerts.textContent = text;
}

const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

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

// A slow request may be dead, so another follows it. Whichever is answered first counts.
async function deliver(action, makeBody) {
  let accept;
  const answered = new Promise((resolve) => (accept = resolve));
  for (let patience = SLOW_MS; ; ) {
    const tried = post(action, makeBody()).then((page) => (page ? accept(page) : "offline"));
    const trouble = await Promise.race([answered, tried, after(patience, "slow")]);
    if (typeof trouble !== "string") return answered;
    announce(alerts.dataset[trouble]);
    if (trouble === "slow") patience = Math.min(2 * patience, LONGEST_WAIT_MS);
    // At random, so that a whole hall does not retry at the same instant.
    const page = await Promise.race([answered, after(RETRY_MS * (0.5 + Math.random()))]);
    if (page) return page;
  }
}

async function send(extras) {
  const form = currentForm();
  if (sending || !form) return;
  sending = true;
  const fields = [...new FormData(form), ...Object.entries(extras)];
  const makeBody = () => new URLSearchParams([...fields, ...Object.entries(unsent.age())]);
  form.setAttribute("aria-busy", "true");
  for (const part of form.querySelectorAll(".questions, .flagging")) part.inert = true;
  const page = await deliver(form.action, makeBody);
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
  unsent.startPage();
  announce("");
  countdown.follow(currentForm());
  scrollTo(0, 0);
  first.focus({ preventScroll: true });
  showWayBack();
}

document.addEventListener("submit", (event) => {
  // Before 15.4, Safari does not say which button was pressed, so it must send the form itself.
  if (event.target !== currentForm() || !event.submitter) return;
  event.preventDefault();
  const { name, value } = event.submitter;
  if (name === "clear") unsent.touch(1);
  send(name ? { [name]: value } : {});
});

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

unsent.restore(currentForm());
countdown.follow(currentForm());
