// What both views use. All text goes in as text, so nothing from a message can become markup.

import { inWords, text } from "../text.js";

const SLOW_MS = 3_000;

/**
 * @template {keyof import("../background/main.js").Wants} Name
 * @param {Name} name
 * @param {Parameters<import("../background/main.js").Wants[Name]>} given
 * @returns {Promise<Awaited<ReturnType<import("../background/main.js").Wants[Name]>>>}
 */
export async function want(name, ...given) {
  const { result, error } = await messenger.runtime.sendMessage({ want: name, given });
  if (error) throw new Error(error);
  return result;
}

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @type {(label: string, act: () => unknown) => HTMLElement} */
export function button(label, act) {
  const made = element("button", "", text(label));
  made.dataset.act = label;
  made.addEventListener("click", act);
  return made;
}

/** @param {number | null} seconds */
export function when(seconds) {
  const date = new Date((seconds ?? NaN) * 1000);
  return seconds ? date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "";
}

/** @param {unknown} error */
export function complain(error) {
  part("problem").textContent = inWords(error);
}

/** Say in the view's line for problems why `work` fails, or that it is slow. */
export async function attempt(/** @type {() => Promise<unknown>} */ work) {
  const line = part("problem");
  const slow = setTimeout(() => (line.textContent = text("hostSlow")), SLOW_MS);
  try {
    await work();
    if (line.textContent === text("hostSlow")) line.textContent = "";
  } catch (error) {
    complain(error);
  } finally {
    clearTimeout(slow);
  }
}

document.documentElement.lang = messenger.i18n.getUILanguage();
for (const labelled of document.querySelectorAll("[data-text]")) {
  labelled.textContent = text(labelled.getAttribute("data-text") ?? "");
}
