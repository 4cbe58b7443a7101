// Plays a recording whose plays are counted. The whole file is fetched before a play is asked for,
// so a play that has begun needs no connection. The server knows how far it has got.

{
  const REPORT_EVERY_MS = 5000;
  const GIVE_UP_MS = 20_000;
  const SLACK_SECONDS = 0.5;
  const players = new Map();

  const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

  function createPlayer(box) {
    const media = box.querySelector("audio, video");
    const button = box.querySelector("button");
    const words = box.dataset;
    const player = crypto.getRandomValues(new Uint32Array(2)).join("-");
    let state = JSON.parse(words.state);
    let reached = state.seconds ?? 0;
    let unreported = null;
    let download = null;
    let busy = false;
    let failed = false;

    const canPlay = () => state.seconds !== null || state.left > 0;

    // Text that is set again would be read out again.
    function write(selector, text) {
      const part = box.querySelector(selector);
      if (part.textContent !== String(text)) part.textContent = text;
    }

    function draw() {
      const idle = state.seconds === null ? words.play : words.resume;
      write("button", busy ? words.loading : media.paused ? idle : words.pause);
      button.setAttribute("aria-disabled", !canPlay());
      write(".plays b", state.left);
      write(".trouble", failed ? words.failed : "");
      if (!Number.isFinite(media.duration)) return;
      box.querySelector(".elapsed").hidden = false;
      box.querySelector("progress").value = reached / media.duration;
      write(".elapsed bdi", `${clock(reached)} / ${clock(media.duration)}`);
    }

    async function fetchFile() {
      const reply = await fetch(words.file);
      const file = await reply.blob();
      if (reply.status === 403) {
        // The last play's end was reported only after this page was drawn.
        state = { ...state, seconds: null, left: 0 };
        draw();
      }
      // A Wi-Fi sign-in page may answer in Cutline's place.
      if (!reply.ok || !/^(audio|video)\//.test(file.type)) throw new Error("No recording came.");
      media.src = URL.createObjectURL(file);
    }

    function load() {
      download ??= fetchFile().catch((error) => {
        download = null;
        throw error;
      });
      return download;
    }

    async function ask(method, fields) {
      const reply = await fetch(button.dataset.address, {
        method,
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ player, ...fields }),
        signal: AbortSignal.timeout(GIVE_UP_MS),
        keepalive: true,
      });
      // The step has closed, or the limit is gone.
      if (reply.status === 409) location.reload();
      if (!reply.ok) throw new Error("The play was not recorded.");
      return reply.json();
    }

    async function report() {
      const sent = unreported;
      if (!sent) return;
      const found = await ask("PUT", sent);
      if (unreported === sent) unreported = null;
      if (found.yours || !state.yours || sent.play !== state.play) return;
      // Another tab has taken it up.
      state = found;
      media.pause();
      draw();
    }

    const reportQuietly = () => report().catch(() => null);

    function note(ended) {
      if (!state.yours) return;
      reached = Math.max(reached, media.currentTime);
      unreported = { play: state.play, seconds: reached, ended };
      if (ended) state = { ...state, seconds: null, yours: false };
    }

    async function press() {
      if (busy) return;
      if (!media.paused) return media.pause();
      failed = false;
      try {
        if (!state.yours) {
          busy = true;
          draw();
          // Safari lets a player start later only if it was touched during the press.
          media.load();
          await report();
          // Staff may have given more plays since the page was drawn, so the server is always asked.
          if (canPlay()) await load();
          state = await ask("POST", {});
          if (!state.yours) return;
          reached = state.seconds;
          await load();
          media.currentTime = reached;
        }
        busy = false;
        if (box.isConnected) await media.play();
      } catch (error) {
        failed = error.name !== "AbortError";
      } finally {
        busy = false;
        draw();
      }
    }

    // A headset's buttons and the browser's own menus reach the player too.
    media.addEventListener("play", () => {
      if (!state.yours) return media.pause();
      for (const other of players.values()) if (other.media !== media) other.media.pause();
      note(false);
      reportQuietly();
    });
    media.addEventListener("seeking", () => {
      if (state.yours && Math.abs(media.currentTime - reached) > SLACK_SECONDS) media.currentTime = reached;
    });
    media.addEventListener("timeupdate", () => media.seeking || note(false));
    for (const name of ["pause", "ended"]) {
      media.addEventListener(name, () => {
        note(media.ended);
        reportQuietly();
      });
    }
    for (const name of ["play", "pause", "ended", "timeupdate", "durationchange"]) media.addEventListener(name, draw);
    button.addEventListener("click", (event) => {
      event.preventDefault();
      if (event.detail <= 1) press();
    });
    if (canPlay()) load().catch(() => null);

    return { media, report: reportQuietly, isReported: () => !unreported };
  }

  function reportAll() {
    for (const [box, each] of players) {
      each.report();
      if (box.isConnected || !each.isReported()) continue;
      URL.revokeObjectURL(each.media.src);
      players.delete(box);
    }
  }

  function findPlayers() {
    for (const box of document.querySelectorAll(".player")) {
      if (!players.has(box)) players.set(box, createPlayer(box));
    }
  }

  findPlayers();
  new MutationObserver(findPlayers).observe(document.querySelector("main").parentNode, { childList: true });
  setInterval(reportAll, REPORT_EVERY_MS);
  for (const name of ["pagehide", "online"]) addEventListener(name, reportAll);
}
