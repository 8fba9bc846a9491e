// The link to junkd's host. Nothing here waits for longer than its patience.

import { inWords, text } from "../text.js";

const PROTOCOL = 1;
const PATIENCE_MS = 45_000;
const RETRY_MS = 5_000;

/** @type {Map<number, PromiseWithResolvers<any>>} */
const waiting = new Map();
/** @type {messenger.runtime.Port | null} */
let port = null;
let lastId = 0;
let retryMs = RETRY_MS;

// At its first start after an upgrade, Thunderbird may leave the old add-on running beside the new.
const successors = new BroadcastChannel("started");
successors.postMessage(null);
successors.onmessage = () => {
  port?.disconnect();
  location.replace("about:blank");
};

export const hooks = {
  /** The host has started, has ended, or has seen junkd's state change. */
  onNews: () => {},
  /** @type {(account: string, call: string, given: unknown[]) => Promise<unknown>} */
  onCall: async () => null,
};

/**
 * @template {keyof Answers} Kind
 * @param {Kind} kind
 * @returns {Promise<Answers[Kind]>} Rejects with one line that names the next step.
 */
export async function ask(kind, fields = {}) {
  const id = ++lastId;
  const reply = Promise.withResolvers();
  const timer = setTimeout(() => reply.reject(new Error(text("hostSilent"))), PATIENCE_MS);
  waiting.set(id, reply);
  try {
    (port ??= connect()).postMessage({ ask: kind, id, ...fields });
    return await reply.promise;
  } finally {
    clearTimeout(timer);
    waiting.delete(id);
  }
}

function connect() {
  const opened = messenger.runtime.connectNative("junkd");
  let wasHeard = false;
  opened.onMessage.addListener((frame) => {
    wasHeard = true;
    receive(opened, /** @type {Frame} */ (frame));
  });
  opened.onDisconnect.addListener(() => {
    port = null;
    failAll(wasHeard ? "hostEnded" : "hostMissing");
    setTimeout(hooks.onNews, retryMs);
    retryMs *= wasHeard ? 1 : 2;
  });
  return opened;
}

/** @type {(from: messenger.runtime.Port, frame: Frame) => void} */
function receive(from, frame) {
  const { id } = frame;
  if (frame.protocol !== PROTOCOL) {
    failAll(frame.protocol > PROTOCOL ? "addonTooOld" : "hostTooOld");
  } else if (frame.news) {
    retryMs = RETRY_MS;
    hooks.onNews();
  } else if (frame.call) {
    hooks
      .onCall(frame.account, frame.call, frame.given)
      .then(
        (result) => ({ result }),
        (error) => ({ error: inWords(error) }),
      )
      .then((answer) => from === port && from.postMessage({ ask: "result", id, ...answer }));
  } else if (frame.error) {
    waiting.get(id)?.reject(new Error(frame.error));
  } else {
    waiting.get(id)?.resolve(frame.result);
  }
}

/** @param {string} why */
function failAll(why) {
  waiting.forEach((reply) => reply.reject(new Error(text(why))));
}
