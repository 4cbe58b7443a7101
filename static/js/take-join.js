// Gives this tab a secret. With it, the same details find their running attempt after a reload, and
// the server signs out whoever finished here before. It opens nothing by itself.

const { link } = document.querySelector("[data-link]").dataset;
let secret = crypto.getRandomValues(new Uint32Array(6)).join("-");
try {
  secret = sessionStorage.getItem("cutline-tab") ?? secret;
  sessionStorage.setItem("cutline-tab", secret);
} catch {
  // Where Chrome blocks third-party cookies it denies a frame storage, but allows this kind.
  secret = document.cookie.match(/\bcutline_tab=([\d-]+)/)?.[1] ?? secret;
  document.cookie = `cutline_tab=${secret}; Path=${link}; Secure; SameSite=None; Partitioned`;
}
for (const field of document.querySelectorAll("[name=tab_secret]")) field.value = secret;
navigator.sendBeacon(`${link}/clear`, new URLSearchParams({ tab_secret: secret }));

// A frame from another site ignores the attribute.
document.querySelector("[autofocus]")?.focus();
