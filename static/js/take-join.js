// Gives every join form in this tab one secret, so that the same details find their running attempt
// after a reload too. The secret opens nothing without those details.

const field = document.querySelector("[name=tab_secret]");
try {
  field.value = sessionStorage.getItem("cutline-tab") ?? field.form.elements.form_secret.value;
  sessionStorage.setItem("cutline-tab", field.value);
} catch {
  // A frame may be denied storage. Its place in the tab's history still has a state of its own.
  field.value = history.state?.secret ?? field.form.elements.form_secret.value;
  history.replaceState({ secret: field.value }, "");
}
