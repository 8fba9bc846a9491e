// Wires Thunderbird's events and the views' requests to the other modules.

import { inWords, text } from "../text.js";
import { callAccount, offerAccounts, switchAccount } from "./accounts.js";
import { press } from "./buttons.js";
import { forgetContacts, tellContacts } from "./contacts.js";
import { forgetVerdict, label, shownIn, showVerdict, verdictOn } from "./display.js";
import { checkHealth, health, missed } from "./health.js";
import { ask, hooks } from "./host.js";
import { everyMessage } from "./mail.js";
import { listings } from "./mailbox.js";
import { showDoubt } from "./tags.js";

/** @type {Button[]} */
const BUTTONS = ["junk", "notJunk", "allow", "block", "undo"];
const REVIEW = "views/review.html";
const GATHER_MS = 200;
const CHECK_MS = 60_000;

/** Calls that come in a burst, or while `work` runs, lead to one more run. */
function gathered(/** @type {() => Promise<unknown>} */ work) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let isDue = false;
  return () => {
    if (isDue) return last;
    isDue = true;
    return (last = last.then(async () => {
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
      isDue = false;
      await work().catch(console.warn);
    }));
  };
}

const retag = gathered(async () => health.status && showDoubt(health.status.unsure));
const reportChange = gathered(() => ask("changed"));
const refresh = gathered(async () => {
  await checkHealth(() => offerAccounts().then(() => tellContacts(onContactsChanged)));
  retag();
  forgetVerdict();
  for (const tab of await messenger.tabs.query({ active: true })) {
    if (tab.type === "mail" || tab.type === "messageDisplay") showVerdict(tab.id);
  }
  messenger.runtime.sendMessage({ news: true }).catch(() => {}); // no view may be open
});

function onContactsChanged() {
  forgetContacts();
  refresh();
}

/** What the popup and the page can ask for. */
const wants = {
  async verdict() {
    const [tab] = await messenger.tabs.query({ active: true, lastFocusedWindow: true });
    const [{ id }] = await shownIn(tab.id);
    try {
      return { verdict: await verdictOn(id), id, trouble: health.trouble };
    } catch (error) {
      throw health.trouble ? new Error(health.trouble) : error; // that names the next step
    }
  },
  /** @type {(button: Button, id: number) => Promise<void>} */
  async press(button, id) {
    await press(button, [await messenger.messages.get(id)]);
    forgetVerdict();
    refresh();
  },
  async health() {
    if (!health.status && !health.trouble) await refresh();
    const { problem } = missed;
    missed.problem = "";
    if (problem) refresh();
    return { ...health, problem };
  },
  accounts: () => offerAccounts({ alsoOff: true }),
  /** @type {(key: string, on: boolean) => Promise<unknown>} */
  switchAccount: (key, on) => switchAccount(key, on).then(refresh),
  review: () => ask("review"),
  /** @type {(copy: number, junk: boolean) => Promise<unknown>} */
  settle: (copy, junk) => ask("settle", { copy, junk }),
  /** @type {(sender: string, allowed: boolean) => Promise<unknown>} */
  removeRule: (sender, allowed) => ask("remove-rule", { sender, allowed }),
  resume: () => ask("resume").then(refresh),
};
/** @typedef {typeof wants} Wants */

messenger.runtime.onMessage.addListener(({ want, given }) => {
  if (!Object.hasOwn(wants, want)) return undefined;
  return /** @type {Function} */ (wants[/** @type {keyof Wants} */ (want)])(...given).then(
    (/** @type {unknown} */ result) => ({ result }),
    (/** @type {unknown} */ error) => ({ error: inWords(error) }),
  );
});

messenger.messageDisplay.onMessagesDisplayed.addListener(async (tab) => {
  await label(tab.id, null);
  await showVerdict(tab.id);
});

messenger.action.onClicked.addListener(async () => {
  const [open] = await messenger.runtime.getContexts({
    documentUrls: [messenger.runtime.getURL(REVIEW)],
  });
  if (open) await messenger.tabs.update(open.tabId, { active: true });
  else await messenger.tabs.create({ url: `/${REVIEW}` });
  refresh();
});

messenger.menus.removeAll().then(() => {
  for (const id of BUTTONS) {
    messenger.menus.create({ id, title: text(id), contexts: ["message_list"] });
  }
});
messenger.menus.onClicked.addListener(async ({ menuItemId, selectedMessages }) => {
  try {
    const messages = selectedMessages ? await everyMessage(selectedMessages) : [];
    await press(/** @type {Button} */ (menuItemId), messages);
    missed.problem = "";
  } catch (error) {
    missed.problem = inWords(error);
  }
  refresh();
});

/** @type {(list: messenger.messages.MessageList, isGone?: boolean) => Promise<void>} */
async function noteAll(list, isGone = false) {
  for (const message of await everyMessage(list)) note(message, isGone);
  retag();
}

function note(/** @type {Header} */ message, isGone = false, wasJunk = false) {
  const listing = listings.get(message.folder?.id ?? "");
  if (!listing) return;
  if (isGone) listing.drop(message.id);
  else listing.put(message, wasJunk);
  reportChange();
}

messenger.messages.onNewMailReceived.addListener((_, list) => noteAll(list), true);
messenger.messages.onCopied.addListener((_, copies) => noteAll(copies));
messenger.messages.onDeleted.addListener((list) => noteAll(list, true));
messenger.messages.onMoved.addListener((from, to) => noteAll(from, true).then(() => noteAll(to)));
/** @type {(message: Header, changed: object, before?: {junk?: boolean}) => void} */
const noteUpdate = (message, _, before) => note(message, false, before?.junk);
messenger.messages.onUpdated.addListener(noteUpdate);
messenger.mailTabs.onDisplayedFolderChanged.addListener(retag);
messenger.folders.onFolderInfoChanged.addListener(retag);
messenger.permissions.onAdded.addListener(onContactsChanged);
messenger.permissions.onRemoved.addListener(onContactsChanged);
// Without this listener, Thunderbird would not load the page when it starts.
messenger.runtime.onStartup.addListener(refresh);

hooks.onNews = refresh;
hooks.onCall = callAccount;
setInterval(refresh, CHECK_MS);
refresh();
