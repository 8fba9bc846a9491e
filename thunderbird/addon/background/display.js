// The verdict on the button in a message's header, where the mail's own CSS cannot reach.

import { text } from "../text.js";
import { ask } from "./host.js";
import { rawOf } from "./mail.js";

const BADGES = { junk: ["!", "#DC2626"], unsure: ["?", "#B45309"], "not-junk": ["", null] };

/** Of the message last shown, so that its popup opens at once. */
let last = { id: 0, verdict: /** @type {Promise<Verdict> | null} */ (null) };

/** @param {number} id */
export function verdictOn(id) {
  if (last.id === id && last.verdict) return last.verdict;
  const verdict = rawOf(id).then((raw) => ask("verdict", { raw }));
  last = { id, verdict };
  verdict.catch(forgetVerdict);
  return verdict;
}

export function forgetVerdict() {
  last.verdict = null;
}

/** @param {number | undefined} tabId */
export async function shownIn(tabId) {
  const shown = await messenger.messageDisplay.getDisplayedMessages(tabId ?? 0);
  return /** @type {messenger.messages.MessageList} */ (/** @type {unknown} */ (shown)).messages;
}

/** @param {number | undefined} tabId */
export async function showVerdict(tabId) {
  const [message, another] = await shownIn(tabId);
  const verdict = message && !another ? await verdictOn(message.id).catch(() => null) : null;
  if ((await shownIn(tabId))[0]?.id === message?.id) await label(tabId, verdict);
}

/** @type {(tabId: number | undefined, verdict: Verdict | null) => Promise<unknown>} */
export function label(tabId, verdict) {
  const button = messenger.messageDisplayAction;
  const [badge, color] = verdict ? BADGES[verdict.verdict] : ["", null];
  const name = verdict && text(`label_${verdict.verdict.replace("-", "_")}`);
  return Promise.all([
    button.setLabel({ tabId, label: name ?? "junkd" }),
    button.setTitle({ tabId, title: verdict?.headline ?? "junkd" }),
    button.setBadgeText({ tabId, text: badge }),
    button.setBadgeBackgroundColor({ tabId, color }),
  ]);
}
