// Junk, Not junk, Always allow, Block and Undo.
//
// junkd hears the verdict before anything moves, so it knows the move for the same act.

import { text } from "../text.js";
import { ask } from "./host.js";
import { foldersOf, hasUse, isInbox, MOST_BYTES, rawOf } from "./mail.js";

const MOST_MESSAGES = 500;

/** @type {(button: Button, messages: Header[]) => Promise<void>} */
export async function press(button, messages) {
  const junk = button === "junk" || button === "block";
  const forSender = button === "allow" || button === "block";
  let undone = 0;
  for (const batch of batches(messages)) {
    const raws = [];
    for (const message of batch) raws.push(await rawOf(message.id));
    if (button === "undo") {
      undone += await ask("undo", { raws });
      continue;
    }
    const names = await ask("press", { raws, junk, forSender });
    for (const [accountId, some] of Map.groupBy(batch, (each) => each.folder?.accountId)) {
      if (accountId) await (junk ? toJunk : toInbox)(some, await foldersOf(accountId), names);
    }
  }
  if (button === "undo" && !undone) throw new Error(text("nothingToUndo"));
}

/** @param {Header[]} messages */
function* batches(messages) {
  /** @type {Header[]} */
  let batch = [];
  let bytes = 0;
  for (const message of messages) {
    if (batch.length === MOST_MESSAGES || bytes > MOST_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(message);
    bytes += message.size;
  }
  if (batch.length) yield batch;
}

/** @type {(messages: Header[], folders: Folder[], names: Answers["press"]) => Promise<void>} */
async function toJunk(messages, folders, names) {
  const target =
    folders.find((folder) => hasUse(folder, "junk")) ??
    folders.find((folder) => isNamed(folder, [...names.junk, "Junk"]));
  await move(messages, target, "noJunkFolder");
}

/** @type {typeof toJunk} */
async function toInbox(messages, folders, names) {
  for (const message of messages.filter((each) => each.junk)) {
    await messenger.messages.update(message.id, { junk: false });
  }
  const filedIn = [...names.junk, ...names.unsure, "Junk"];
  const filed = messages.filter(
    ({ folder }) => folder && (hasUse(folder, "junk") || isNamed(folder, filedIn)),
  );
  await move(filed, folders.find(isInbox), "noInbox");
}

/** @type {(folder: {name?: string}, names: string[]) => boolean} */
const isNamed = (folder, names) => names.includes(folder.name ?? "");

/** @type {(messages: Header[], target: Folder | undefined, complaint: string) => Promise<void>} */
async function move(messages, target, complaint) {
  if (!messages.length) return;
  if (!target) throw new Error(text(complaint));
  const ids = messages.map((message) => message.id);
  await messenger.messages.move(ids, target.id);
}
