// junkd's health, and the toolbar button's badge.

import { inWords, text } from "../text.js";
import { ask } from "./host.js";

const SLOW_MS = 10_000;

/** @type {Health} */
export const health = { status: null, trouble: "" };
/** A menu has no place for an error, so it waits on the badge until the page is opened. */
export const missed = { problem: "" };

/** @param {() => Promise<unknown>} prepare */
export async function checkHealth(prepare) {
  const slow = setTimeout(() => show(health.status, text("hostSlow")), SLOW_MS);
  try {
    await prepare();
    const status = await ask("status");
    show(status, troubleIn(status));
  } catch (error) {
    show(null, inWords(error));
  } finally {
    clearTimeout(slow);
  }
}

/** @param {Status} status */
function troubleIn({ accounts, running }) {
  if (!accounts.length) return text("noAccount");
  if (!running) {
    return text(accounts.some((each) => each.isInConfig) ? "notRunning" : "starting");
  }
  const ill = accounts.find(({ state }) => state === "failing" || state === "paused");
  return ill ? `${ill.name}: ${ill.detail}` : "";
}

/** @type {(status: Status | null, trouble: string) => void} */
function show(status, trouble) {
  Object.assign(health, { status, trouble });
  const line = missed.problem || trouble;
  messenger.action.setBadgeText({ text: line ? "!" : "" });
  messenger.action.setLabel({ label: "junkd" });
  messenger.action.setTitle({ title: line || text("openReview") });
}
