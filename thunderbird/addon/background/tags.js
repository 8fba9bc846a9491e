// The tag on mail that junkd doubts. It is brought up to date in the folders that are on show.

import { text } from "../text.js";
import { everyMessage } from "./mail.js";

/** Thunderbird takes any key with "junk" in it for a spam mark. */
const KEY = "filter-unsure";
const COLOUR = "#C2710C";
const NO_ID = "subject:";

/** As junkd names it. Thunderbird makes up an id for mail that has none, as much spam has. */
const nameOf = (/** @type {Header} */ { headerMessageId, subject }) =>
  headerMessageId.startsWith("md5:") ? NO_ID + subject : headerMessageId;

/** What each folder was last brought in line with, since a search reads all its headers. */
const done = new Map();
/** @type {Promise<unknown> | undefined} */
let created;

/** @param {string[]} unsure */
export async function showDoubt(unsure) {
  for (const { displayedFolder } of await messenger.mailTabs.query({})) {
    const folderId = displayedFolder?.id;
    if (!folderId || displayedFolder.isRoot) continue;
    const { totalMessageCount } = await messenger.folders.getFolderInfo(folderId);
    const state = JSON.stringify([totalMessageCount, unsure]);
    if (done.get(folderId) === state) continue;
    await retag(folderId, new Set(unsure.filter(Boolean)));
    done.set(folderId, state);
  }
}

/** @type {(folderId: string, unsure: Set<string>) => Promise<void>} */
async function retag(folderId, unsure) {
  const tags = { mode: /** @type {const} */ ("all"), tags: { [KEY]: true } };
  // It fails if the tag is there already, perhaps with the user's own name and colour.
  await (created ??= messenger.messages.tags.create(KEY, text("tag"), COLOUR).catch(() => {}));
  const tagged = await find({ folderId, tags });
  for (const message of tagged) {
    if (!unsure.has(nameOf(message))) await setTag(message, false);
  }
  for (const name of unsure.difference(new Set(tagged.map((each) => each.headerMessageId)))) {
    const query = name.startsWith(NO_ID)
      ? { subject: name.slice(NO_ID.length) }
      : { headerMessageId: name };
    for (const message of await find({ folderId, ...query })) {
      if (nameOf(message) === name && !message.tags.includes(KEY)) await setTag(message, true);
    }
  }
}

/** @param {messenger.messages._QueryQueryInfo} query */
async function find(query) {
  const found = await messenger.messages.query(query);
  return everyMessage(/** @type {messenger.messages.MessageList} */ (found));
}

/** @type {(message: Header, on: boolean) => Promise<unknown>} */
function setTag({ id, tags }, on) {
  const others = tags.filter((tag) => tag !== KEY);
  return messenger.messages.update(id, { tags: on ? [...others, KEY] : others });
}
