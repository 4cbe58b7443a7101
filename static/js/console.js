// Conveniences for the console. Every page works without them.

function revealButtons(root) {
  for (const button of root.querySelectorAll("[data-copy], [data-print]")) button.hidden = false;
}

async function copy(button) {
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // The clipboard API exists only over HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  const label = button.querySelector("span");
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

// Keeps an element fresh while the server still marks it data-poll, then loads the page anew.
async function poll(element) {
  await new Promise((resolve) => setTimeout(resolve, 1000 * element.dataset.poll));
  if (document.hidden) return poll(element);
  // Following a redirect here would use up the notice that the next page is to show.
  const reply = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  if (!reply || reply.status >= 500) return poll(element);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = page.getElementById(element.id);
  if (!fresh?.dataset.poll) return location.reload();
  const inUse = element.contains(document.activeElement) || element.querySelector(".tick:checked");
  if (!inUse) element.replaceChildren(...fresh.childNodes);
  revealButtons(element);
  poll(element);
}

document.addEventListener("click", ({ target }) => {
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copy(copyButton);
  if (target.closest("[data-print]")) print();
});

// Back fetches a page anew and puts back what was typed. Sent again as it is, that form is still a
// repeat, so it takes the page's first token. A lone button starts afresh: it holds nothing typed.
function keepFormTokens() {
  const drawn = document.querySelector("[name=csrf_token]")?.value.split(".")[1];
  const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const page = (cameBack && history.state?.page) || drawn;
  history.replaceState({ page }, "");
  // The field itself is left alone, or Back would put its old version back as if it were typed.
  document.addEventListener("formdata", ({ target, formData }) => {
    const token = formData.get("csrf_token");
    if (token && !target.matches(".inline")) formData.set("csrf_token", token.replace(/\.[^.]*/, `.${page}`));
  });
}

// A link in the error summary may point into a closed disclosure.
for (const field of document.querySelectorAll("details [aria-invalid]")) {
  field.closest("details").open = true;
}
keepFormTokens();
revealButtons(document);
document.querySelectorAll("[data-poll]").forEach(poll);
