// Gives every join form in this tab one secret, so that the same details find their running attempt
// after a reload too. The secret opens nothing without those details.

const field = document.querySelector("[name=tab_secret]");
field.value = field.form.elements.form_secret.value;
try {
  field.value = sessionStorage.getItem("cutline-tab") ?? field.value;
  sessionStorage.setItem("cutline-tab", field.value);
} catch {
  // Where Chrome blocks third-party cookies it denies a frame storage, but allows this kind.
  field.value = document.cookie.match(/\bcutline_tab=([\w-]+)/)?.[1] ?? field.value;
  document.cookie = `cutline_tab=${field.value}; Path=${location.pathname}; Secure; SameSite=None; Partitioned`;
}
