// Saves each rating as it is typed. Without this, the page's buttons save them.

const RETRY_MS = 5000;
const form = document.querySelector("[data-ratings]");
const fields = [...form.querySelectorAll("[data-question]")];
const shown = (field) => form.elements[`shown-${field.dataset.question}`];
const isUnsaved = (field) => !["", shown(field).value].includes(field.value.trim());
let queue = Promise.resolve();
let sending = false;

function say(field, text, unsaved) {
  const state = document.getElementById(`state-${field.dataset.question}`);
  state.textContent = text;
  state.classList.toggle("unsaved", unsaved);
}

async function save(field) {
  if (!field.value.trim()) field.value = shown(field).value;
  if (sending || !isUnsaved(field)) return;
  const [number, typed] = [field.dataset.question, field.value];
  const body = new URLSearchParams({ round: form.elements.round.value, [field.name]: typed });
  const options = { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true };
  const reply = await fetch(form.action, options).catch(() => null);
  // The round is closed, or the link withdrawn: the page that the form leads to says which.
  if ([404, 409].includes(reply?.status)) return form.requestSubmit();
  const answer = reply?.ok && (await reply.json().catch(() => null));
  if (!answer) {
    say(field, "Not saved yet. Keep this page open: it will try again.", true);
    return setTimeout(saveInTurn, RETRY_MS, field);
  }
  if (answer.faults[number]) return say(field, answer.faults[number], true);
  shown(field).value = answer.saved[number];
  if (field.value === typed) field.value = answer.saved[number];
  field.removeAttribute("aria-invalid");
  document.getElementById(`${field.id}-error`)?.remove();
  document.getElementById("rated").textContent = document.querySelector("progress").value = answer.rated;
  say(field, "Saved", false);
}

// One at a time, so that a slow request cannot overwrite a later one.
function saveInTurn(field) {
  queue = queue.then(() => save(field));
}

for (const [place, field] of fields.entries()) {
  field.addEventListener("input", () => say(field, "", false));
  field.addEventListener("change", () => saveInTurn(field));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !fields[place + 1]) return;
    event.preventDefault();
    fields[place + 1].focus({ preventScroll: true });
    fields[place + 1].closest("section").scrollIntoView();
  });
}
form.addEventListener("submit", () => (sending = true));
addEventListener("pageshow", () => (sending = false));
// A phone may discard a page in the background without another word.
document.addEventListener("visibilitychange", () => document.hidden && fields.filter(isUnsaved).forEach(saveInTurn));
addEventListener("beforeunload", (event) => !sending && fields.some(isUnsaved) && event.preventDefault());
