// Shows the time left. The server owns the deadline: this only counts down from what it last said.

function createCountdown({ onWarning, onTimeUp }) {
  const ASK_EVERY_MS = 30_000;
  const SHOWN_BELOW_SECONDS = 24 * 3600;
  const display = document.getElementById("countdown");
  let source = null; // the step's form
  let endsAt = null;
  let warned = false;
  let tickTimer, askTimer, endTimer;

  function set(secondsLeft) {
    [tickTimer, askTimer, endTimer].forEach(clearTimeout);
    endsAt = secondsLeft === null ? null : performance.now() + 1000 * secondsLeft;
    display.hidden = true;
    if (endsAt === null) return;
    askTimer = setTimeout(ask, ASK_EVERY_MS);
    if (secondsLeft > SHOWN_BELOW_SECONDS) return;
    // A timer of its own, because browsers slow a repeating one to once a minute in a hidden tab.
    endTimer = setTimeout(onTimeUp, 1000 * secondsLeft);
    display.hidden = false;
    tick();
  }

  function tick() {
    const left = Math.max(0, endsAt - performance.now());
    const seconds = Math.ceil(left / 1000);
    const low = seconds <= Number(source.dataset.warningSeconds);
    display.querySelector("b").textContent = written(seconds);
    display.classList.toggle("low", low);
    if (low !== warned) onWarning(low);
    warned = low;
    if (left) tickTimer = setTimeout(tick, left % 1000 || 1000);
  }

  function written(seconds) {
    const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
    const twoDigits = (part) => String(part).padStart(2, "0");
    return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(seconds % 60)}`;
  }

  // Picks up extra time, and time that passed while the device slept.
  async function ask() {
    const asked = source;
    clearTimeout(askTimer);
    askTimer = setTimeout(ask, ASK_EVERY_MS);
    const clock = await fetch(asked.dataset.clock)
      .then((reply) => reply.json())
      .catch(() => null);
    if (clock && asked === source) set(clock.seconds_left);
  }

  document.addEventListener("visibilitychange", () => {
    if (endsAt !== null && !document.hidden) ask();
  });

  return function follow(form) {
    source = form;
    set(form?.dataset.secondsLeft ? Number(form.dataset.secondsLeft) : null);
  };
}
