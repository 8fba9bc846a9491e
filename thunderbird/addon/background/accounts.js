// Which of Thunderbird's accounts junkd filters through the add-on.

import { ask } from "./host.js";
import { foldersOf, hasUse, isInbox, rawOf } from "./mail.js";
import { Mailbox, rootOf } from "./mailbox.js";

const NOT_MAIL = ["nntp", "rss"];
const LOCAL = ["local", "pop3"];
const SAMPLE_SIZE = 5;
const SAMPLE_MS = 600_000;
const FETCH_PAUSE_MS = 1_500;
const FETCH_LOOKS = 40;
const EMPTY_LOOKS = 6;

/** @type {Map<string, Mailbox>} */
const mailboxes = new Map();
/** @type {Map<string, {at: number, headers: string[]}>} */
const samples = new Map();

/** @type {Promise<{profile: string, switchedOn: string[]}>} */
const settings = messenger.storage.local
  .get({ profile: crypto.randomUUID(), switchedOn: [] })
  .then(({ profile, switchedOn }) => ({ profile, switchedOn }));

/** Account ids alone are the same in every profile. @param {string} key */
const idIn = (key) => key.split(":")[1];

/** @returns {Promise<Offer[]>} */
export async function offerAccounts({ alsoOff = false } = {}) {
  const { profile, switchedOn } = await settings;
  const accounts = [];
  for (const { id, name, type, identities } of await messenger.accounts.list(false)) {
    const key = `${profile}:${id}`;
    const isOn = switchedOn.includes(key);
    if (NOT_MAIL.includes(type) || !(isOn || alsoOff)) continue;
    // Local Folders may hold copies from any account, and be given any account's address.
    const isApart = type === "local";
    const addresses = isApart ? [] : identities.map(({ email }) => email ?? "");
    const offer = { key, name: name.slice(0, 200), isLocal: LOCAL.includes(type), isOn, addresses };
    accounts.push({ offer, headers: isApart ? [] : await sampleOf(id) });
  }
  const watched = await ask("accounts", { accounts: accounts.map((a) => [a.offer, a.headers]) });
  return accounts.map(({ offer }) => ({ ...offer, isWatched: watched.includes(offer.key) }));
}

/** By these junkd knows an account that it watches under another login. @param {string} id */
async function sampleOf(id) {
  const known = samples.get(id);
  if (known?.headers.length && Date.now() - known.at < SAMPLE_MS) return known.headers;
  /** @type {string[]} */
  const headers = [];
  const folders = await foldersOf(id);
  const others = folders.filter((each) => hasUse(each, "sent") || hasUse(each, "archives"));
  for (const folder of [...folders.filter(isInbox), ...others]) {
    if (headers.length === SAMPLE_SIZE) break;
    const page = await messenger.messages.list(folder.id, {
      sortType: "date",
      sortOrder: "descending",
    });
    if (page.id) await messenger.messages.abortList(page.id);
    for (const message of page.messages.slice(0, SAMPLE_SIZE - headers.length)) {
      await rawOf(message.id, true).then(
        (raw) => headers.push(raw),
        () => {},
      );
    }
  }
  samples.set(id, { at: Date.now(), headers });
  return headers;
}

/** @type {(key: string, on: boolean) => Promise<void>} */
export async function switchAccount(key, on) {
  const account = await messenger.accounts.get(idIn(key), false);
  if (on) await (LOCAL.includes(account?.type ?? "") ? makeMissingFolders : fetchJunk)(idIn(key));
  const saved = await settings;
  saved.switchedOn = [...saved.switchedOn.filter((each) => each !== key), ...(on ? [key] : [])];
  await messenger.storage.local.set(saved);
}

/**
 * junkd is about to learn from Junk, which Thunderbird fetches only when it is shown. So show it
 * in the mail tab behind the page. Nothing tells when that is done, but the count stops changing.
 * @param {string} id
 */
async function fetchJunk(id) {
  const junk = (await foldersOf(id)).find((folder) => hasUse(folder, "junk"));
  const [tab] = await messenger.mailTabs.query({});
  if (!junk || !tab) return;
  await messenger.mailTabs.update(tab.tabId, { displayedFolderId: junk.id });
  for (let look = 0, before = NaN; look < FETCH_LOOKS; look++) {
    await new Promise((resolve) => setTimeout(resolve, FETCH_PAUSE_MS));
    const count = (await messenger.folders.getFolderInfo(junk.id)).totalMessageCount ?? 0;
    if (count === before && (count || look >= EMPTY_LOOKS)) break;
    before = count;
  }
  await messenger.mailTabs.update(tab.tabId, { displayedFolderId: tab.displayedFolder?.id });
}

/** A POP account starts without Junk, and Local Folders without an inbox. @param {string} id */
async function makeMissingFolders(id) {
  const folders = await foldersOf(id);
  if (!folders.some(isInbox)) await messenger.folders.create(await rootOf(id), "Inbox");
  if (!folders.some((folder) => hasUse(folder, "junk") || folder.path === "/Junk")) {
    await messenger.folders.create(await rootOf(id), "Junk");
  }
}

/** @type {(key: string, call: string, given: unknown[]) => Promise<unknown>} */
export async function callAccount(key, call, given) {
  if (!(await settings).switchedOn.includes(key)) throw new Error("the account is switched off");
  const mailbox = mailboxes.get(key) ?? new Mailbox(idIn(key));
  mailboxes.set(key, mailbox);
  return mailbox.call(call, given);
}
