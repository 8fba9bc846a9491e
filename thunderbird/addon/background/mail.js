// Reading messages and folders, which never marks anything as read.

import { text } from "../text.js";

/** Of one message, and roughly of one request. The host takes four times as much. */
export const MOST_BYTES = 32 * 1024 * 1024;

/**
 * @param {messenger.messages.MessageList} page
 * @returns {Promise<Header[]>}
 */
export async function everyMessage(page) {
  const messages = [...page.messages];
  while (page.id) {
    page = await messenger.messages.continueList(page.id);
    messages.push(...page.messages);
  }
  return messages;
}

/** In base64. @param {number} id */
export async function rawOf(id, headersOnly = false) {
  const raw = String(await messenger.messages.getRaw(id, { data_format: "BinaryString" }));
  // It comes back empty, with no error, while a move over IMAP is under way.
  if (!raw) throw new Error(text("notReadable"));
  const end = headersOnly ? raw.search(/\n\r?\n/) + 1 : 0;
  return btoa(raw.slice(0, Math.min(end || raw.length, MOST_BYTES)));
}

/** @param {string} accountId */
export async function foldersOf(accountId) {
  const query = { accountId, isVirtual: false, isRoot: false };
  return /** @type {Folder[]} */ (await messenger.folders.query(query));
}

/** @type {(folder: {specialUse?: string[]}, use: string) => boolean} */
export const hasUse = (folder, use) => folder.specialUse?.includes(use) ?? false;

/** Local Folders has no inbox of its own, so one that was made by name counts. */
export const isInbox = (/** @type {Folder} */ folder) =>
  hasUse(folder, "inbox") || folder.path?.toLowerCase() === "/inbox";
