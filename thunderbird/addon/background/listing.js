// A folder's messages by UID, kept current from Thunderbird's events.

import { everyMessage } from "./mail.js";

/** As in daemon/policy/facts.py. */
const [SEEN, FLAGGED, JUNK, NOT_JUNK] = [1, 4, 16, 32];
const TRUSTED_MS = 3_600_000;

/**
 * The same in every folder and session. Twins are told apart by a number after it.
 * @param {Header} message
 */
function stemOf({ headerMessageId, date, author, subject }) {
  const headers = [headerMessageId, new Date(date).getTime(), author, subject].join("\n");
  let [low, high] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < headers.length; at++) {
    low = Math.imul(low ^ headers.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ (low >>> 15), 0x01000193);
  }
  return `${(high >>> 0).toString(36)}-${(low >>> 0).toString(36)}`;
}

/** @param {string} uid */
export const stemIn = (uid) => uid.split(".")[0];

export class Listing {
  /** In the order they came. @type {Map<string, {id: number, flags: number, date: number}>} */
  entries = new Map();
  /** Changes whenever the entries do. */
  cursor = crypto.randomUUID();
  /** @type {Map<number, string>} */
  #uids = new Map();
  #listedAt = 0;
  #unlisted = 0;
  #folderId;

  /** @param {string} folderId */
  constructor(folderId) {
    this.#folderId = folderId;
  }

  /** Not every change has an event, so the count is checked too. */
  async catchUp() {
    const total = (await messenger.folders.getFolderInfo(this.#folderId)).totalMessageCount ?? 0;
    const isFresh = Date.now() - this.#listedAt < TRUSTED_MS;
    if (isFresh && total - this.entries.size === this.#unlisted) return;
    const gone = new Set(this.#uids.keys());
    const messages = await everyMessage(await messenger.messages.list(this.#folderId));
    messages.forEach(({ id }) => gone.delete(id));
    gone.forEach((id) => this.drop(id));
    messages.forEach((message) => this.put(message));
    [this.#listedAt, this.#unlisted] = [Date.now(), total - this.entries.size];
  }

  /** Thunderbird shows no "not spam" mark, only that a spam mark is taken off. */
  put(/** @type {Header} */ message, wasJunk = false) {
    if (message.headersOnly) return;
    const uid = this.#uids.get(message.id) ?? this.#freeUid(stemOf(message));
    const before = this.entries.get(uid)?.flags;
    const mark = message.junk ? JUNK : wasJunk ? NOT_JUNK : (before ?? 0) & NOT_JUNK;
    const flags = (message.read ? SEEN : 0) | (message.flagged ? FLAGGED : 0) | mark;
    if (flags === before) return;
    this.#uids.set(message.id, uid);
    this.entries.set(uid, { id: message.id, flags, date: new Date(message.date).getTime() || 0 });
    this.cursor = crypto.randomUUID();
  }

  /** @param {number} id */
  drop(id) {
    if (this.entries.delete(this.#uids.get(id) ?? "")) this.cursor = crypto.randomUUID();
    this.#uids.delete(id);
  }

  /** The message of that UID, if it is surely still here. @param {string} uid */
  async find(uid) {
    const entry = this.entries.get(uid);
    if (!entry) return null;
    const message = await messenger.messages.get(entry.id).catch(() => null);
    if (message?.folder?.id === this.#folderId && stemOf(message) === stemIn(uid)) return message;
    this.drop(entry.id);
    this.#listedAt = 0;
    return null;
  }

  /** @param {string} stem */
  #freeUid(stem) {
    let twin = 0;
    while (this.entries.has(`${stem}.${twin}`)) twin++;
    return `${stem}.${twin}`;
  }
}
