// The calls of daemon/mailboxes/thunderbird.py on an account that the user has switched on.

import { Listing, stemIn } from "./listing.js";
import { foldersOf, isInbox, MOST_BYTES, rawOf } from "./mail.js";

const SETTLE_MS = 1_000;

/** By folder id, for those that junkd has asked about. @type {Map<string, Listing>} */
export const listings = new Map();

export class Mailbox {
  /** By the name that junkd knows. @type {Map<string, Folder>} */
  #folders = new Map();
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #accountId;

  /** @param {string} accountId */
  constructor(accountId) {
    this.#accountId = accountId;
  }

  /**
   * One at a time, so that a junkd which has restarted sees the end of a move that it began.
   * @param {string} name
   * @param {unknown[]} given
   */
  call(name, given) {
    const answer = this.#last.then(() => this.#calls[name](...given));
    this.#last = answer.catch(() => {});
    return answer;
  }

  /** @type {Record<string, (...given: any[]) => Promise<unknown>>} */
  #calls = {
    folders: () => this.#listFolders(),

    create: async (name) => {
      if (!messenger.folders.create) throw new Error(`make the folder ${name} yourself`);
      await messenger.folders.create(await rootOf(this.#accountId), name);
      return name;
    },

    changes: async (folder, known) => {
      const { cursor, entries } = await this.#current(folder);
      return [cursor, cursor === known ? null : flagsOf([...entries])];
    },

    newest: async (folder, count) => {
      const entries = [...(await this.#current(folder)).entries];
      return flagsOf(entries.sort(([, a], [, b]) => b.date - a.date).slice(0, count));
    },

    read: async (folder, uids, headersOnly) => {
      const listing = await this.#current(folder);
      const answers = [];
      let [bytes, hasWaited] = [0, false];
      for (const uid of uids) {
        let raw = await rawIn(listing, uid, headersOnly);
        if (!raw && !hasWaited) {
          hasWaited = true; // Thunderbird may be in the middle of moving it here
          await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
          raw = await rawIn(await this.#current(folder), uid, headersOnly);
        }
        answers.push([uid, raw, (listing.entries.get(uid)?.date ?? 0) / 1000]);
        if ((bytes += raw?.length ?? 0) > MOST_BYTES) break;
      }
      return answers;
    },

    twins: async (folder, uids) => {
      const stems = new Set(uids.map(stemIn));
      const { entries } = await this.#current(folder);
      return [...entries.keys()].filter((uid) => stems.has(stemIn(uid)));
    },

    move: async (source, uids, target) => {
      const listing = await this.#current(source);
      const found = new Map();
      for (const uid of uids) {
        const message = await listing.find(uid);
        if (message) found.set(uid, message.id);
      }
      const { id } = await this.#folder(target);
      if (found.size) await messenger.messages.move([...found.values()], id);
      return [...found.keys()];
    },
  };

  async #listFolders() {
    const folders = await foldersOf(this.#accountId);
    const names = new Map(folders.map((f) => [f.path, isInbox(f) ? "INBOX" : (f.name ?? "")]));
    this.#folders.clear();
    return folders.map((folder) => {
      const levels = (folder.path ?? "").split("/");
      const path = levels.slice(1).map((level, depth) => {
        return names.get(levels.slice(0, depth + 2).join("/")) ?? level;
      });
      this.#folders.set(path.join("/"), folder);
      return [path, folder.specialUse ?? []];
    });
  }

  /** @param {string} name */
  async #folder(name) {
    if (!this.#folders.has(name)) await this.#listFolders();
    const folder = this.#folders.get(name);
    if (!folder) throw new Error(`there is no folder ${name}`);
    return folder;
  }

  /** @param {string} name */
  async #current(name) {
    const { id } = await this.#folder(name);
    const listing = listings.get(id) ?? new Listing(id);
    listings.set(id, listing);
    await listing.catchUp();
    return listing;
  }
}

/** @param {string} accountId */
export async function rootOf(accountId) {
  return (await messenger.accounts.get(accountId, false))?.rootFolder?.id ?? "";
}

/** @type {(listing: Listing, uid: string, headersOnly: boolean) => Promise<string | null>} */
async function rawIn(listing, uid, headersOnly) {
  const message = await listing.find(uid);
  return message && rawOf(message.id, headersOnly).catch(() => null);
}

/** @param {[string, {flags: number}][]} entries */
function flagsOf(entries) {
  return Object.fromEntries(entries.map(([uid, { flags }]) => [uid, flags]));
}
