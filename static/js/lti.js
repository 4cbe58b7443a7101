// What Cutline's pages say to the LMS around them.

const PATIENCE_MS = 2000;
const lms = window.parent !== window ? window.parent : window.opener;

// The reply to one message, or null if none comes from `origin` in time.
function ask(target, origin, message) {
  const id = `cutline-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  return new Promise((resolve) => {
    addEventListener("message", (event) => {
      const isReply = event.data?.message_id === id && event.data.subject === `${message.subject}.response`;
      if (isReply && (origin === "*" || event.origin === origin) && !event.data.error) resolve(event.data);
    });
    setTimeout(resolve, PATIENCE_MS, null);
    target.postMessage({ ...message, message_id: id }, origin);
  });
}

// The first reply to the message under either of its names: older LMSs use a prefix.
function askEitherWay(target, origin, message) {
  const asked = ["", "org.imsglobal."].map(async (prefix) => {
    const reply = await ask(target, origin, { ...message, subject: prefix + message.subject });
    return reply ?? Promise.reject();
  });
  return Promise.any(asked).catch(() => null);
}

function frameNamed(name) {
  try {
    return name === "_parent" ? lms : lms.frames[name];
  } catch {
    return null; // another site's window throws when it has no such frame
  }
}

// Only the authorization endpoint's origin may hold the secret, whichever frame that is.
async function useStorage({ target, origin }, message) {
  const reply = await askEitherWay(frameNamed(target) ?? lms, origin, message);
  if (reply) return reply;
  // The frame may have been loading still, or the LMS may name another in its capabilities.
  const capabilities = await askEitherWay(lms, "*", { subject: "lti.capabilities" });
  const offered = capabilities?.supported_messages?.find(({ subject }) => subject.endsWith(message.subject));
  return askEitherWay(frameNamed(offered?.frame ?? target) ?? lms, origin, message);
}

async function goOnWithoutCookies(form) {
  const fallback = document.getElementById("new-window");
  const key = `cutline-${form.state.value}`;
  [form.hidden, fallback.hidden] = [false, true];
  if (!form.dataset.onward) {
    const reply = await useStorage(form.dataset, { subject: "lti.get_data", key });
    form.secret.value = reply?.value ?? "";
    form.submit();
  } else if (await useStorage(form.dataset, { subject: "lti.put_data", key, value: form.secret.value })) {
    location.replace(form.dataset.onward);
  } else {
    [form.hidden, fallback.hidden] = [true, false];
  }
}

const storage = document.getElementById("storage");
if (storage && lms) goOnWithoutCookies(storage);
if (document.querySelector("[data-registered]")) lms?.postMessage({ subject: "org.imsglobal.lti.close" }, "*");
document.querySelector("[data-send-at-once]")?.submit();
