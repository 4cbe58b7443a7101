// What any page of an attempt does by itself: it mends its media, and notices a reopening.

// Safari has it only from version 16, which older iPads never get.
AbortSignal.timeout ??= (ms) => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
};

// The attempt's status and seconds left, or null if the server could not say.
function readClock(address) {
  return fetch(address)
    .then((reply) => (reply.ok ? reply.json() : null))
    .catch(() => null);
}

// On an end page, the way back to the pupil's list from which this tab came.
function showWayBack() {
  const way = window === top && document.querySelector("[data-list-of]");
  const address = way && sessionStorage.getItem(`list:${way.dataset.listOf}`);
  if (!address) return;
  way.querySelector("a").href = address;
  way.hidden = false;
}

{
  const FIRST_RETRY_MS = 1000;
  const LONGEST_RETRY_MS = 15_000;
  const WATCH_EVERY_MS = 10_000;
  const waits = new WeakMap();

  // A browser never asks again for a file that failed.
  function loadAgainSoon(media) {
    const wait = waits.get(media) ?? FIRST_RETRY_MS;
    waits.set(media, Math.min(2 * wait, LONGEST_RETRY_MS));
    setTimeout(() => {
      if (!media.isConnected) return;
      if (media.tagName === "IMG") media.src = media.getAttribute("src");
      else media.load();
    }, wait);
  }

  document.addEventListener(
    "error",
    (event) => {
      const media = event.target.closest?.(".rich :is(img, audio, video)");
      if (media) loadAgainSoon(media);
    },
    true,
  );
  for (const media of document.querySelectorAll(".rich :is(img, audio, video)")) {
    if (media.error || (media.complete && !media.naturalWidth)) loadAgainSoon(media);
  }

  async function watchEnding() {
    const ending = document.querySelector("[data-watch]");
    const clock = ending && !document.hidden && (await readClock(ending.dataset.watch));
    if (!clock || clock.status === ending.dataset.status) return;
    location.replace(document.querySelector("main").dataset.address);
  }

  setInterval(watchEnding, WATCH_EVERY_MS);
  document.addEventListener("visibilitychange", watchEnding);
}

showWayBack();
