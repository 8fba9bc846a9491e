// What tests do inside Thunderbird's main window. Messages are named by their Message-ID.

const { MailServices } = ChromeUtils.importESModule("resource:///modules/MailServices.sys.mjs");
const main = Services.wm.getMostRecentWindow("mail:3pane");
const tabs = () => main.document.getElementById("tabmail");
const pane = () => tabs().tabInfo[0]?.chromeBrowser?.contentWindow;
const server = () => MailServices.accounts.allServers.find((each) => each.type !== "none");
const accountOf = (incoming) => MailServices.accounts.findAccountForServer(incoming);

async function until(condition, pauseMs = 50) {
  const deadline = Date.now() + 80000;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
    await new Promise((resolve) => main.setTimeout(resolve, pauseMs));
  }
}

async function addAccount(type, user, password, port) {
  const login = Cc["@mozilla.org/login-manager/loginInfo;1"].createInstance(Ci.nsILoginInfo);
  const origin = `${type === "imap" ? "imap" : "mailbox"}://127.0.0.1`;
  login.init(origin, null, origin, user, password, "", "");
  await Services.logins.addLoginAsync(login);
  const incoming = MailServices.accounts.createIncomingServer(user, "127.0.0.1", type);
  Object.assign(incoming, { port, prettyName: "you@home.example", loginAtStartUp: true });
  const identity = MailServices.accounts.createIdentity();
  identity.email = "you@home.example";
  const account = MailServices.accounts.createAccount();
  account.addIdentity(identity);
  account.incomingServer = incoming;
  if (type === "imap") incoming.performExpand(null);
  await open("INBOX");
  Services.prefs.savePrefFile(null);
}

async function removeAccount() {
  await open("Local Folders/Trash");
  MailServices.accounts.removeAccount(accountOf(server()), false);
  Services.prefs.clearUserPref("mail.spam.manualMark");
}

function folderNamed(name) {
  const local = name.startsWith("Local Folders/");
  const root = (local ? MailServices.accounts.localFoldersServer : server()).rootFolder;
  const wanted = name.split("/").pop().toLowerCase();
  const isWanted = (each) => each.URI.toLowerCase().endsWith(`/${wanted}`);
  return until(() => root.descendants.find(isWanted));
}

async function open(name) {
  const folder = await folderNamed(name);
  tabs().switchToTab(0);
  await until(() => {
    if (pane().gFolder !== folder) pane().displayFolder(folder.URI);
    return pane().gFolder === folder && pane().gDBView;
  });
  return folder;
}

function getMail(folder) {
  const inbox = folder.rootFolder.getFolderWithFlags(Ci.nsMsgFolderFlags.Inbox);
  if (folder.server.type === "imap") new Set([inbox, folder]).forEach((f) => f.updateFolder(null));
  else if (folder.server.type === "pop3" && !folder.server.serverBusy) {
    folder.server.getNewMessages(inbox, null, null);
  }
}

async function sync(name) {
  getMail(await folderNamed(name));
}

/** Presses Get Messages every second, until the condition holds. */
function untilSynced(folder, condition) {
  let tries = 0;
  return until(() => {
    const result = condition();
    if (!result && tries++ % 20 === 0) getMail(folder);
    return result;
  });
}

async function header(name, id) {
  const folder = await folderNamed(name);
  return untilSynced(folder, () => folder.msgDatabase.getMsgHdrForMessageID(id));
}

async function idOfSubject(name, subject) {
  const folder = await folderNamed(name);
  const isWanted = (each) => each.subject === subject;
  return untilSynced(folder, () => [...folder.messages].find(isWanted)?.messageId);
}

async function junkScore(name, id) {
  const found = await header(name, id);
  getMail(found.folder);
  return found.getStringProperty("junkscore");
}

async function select(name, ...ids) {
  await open(name);
  pane().paneLayout.messagePaneVisible = false; // or it would be read
  // The list may still be changing.
  await until(async () => {
    const headers = [];
    for (const id of ids) headers.push(await header(name, id));
    const view = pane().gDBView;
    const rows = headers.map((each) => view.findIndexOfMsgHdr(each, true));
    if (rows.some((row) => row >= view.rowCount)) return false;
    pane().threadTree.selectedIndices = rows;
    const selected = view.getSelectedMsgHdrs().map((each) => each.messageId);
    return String(selected.sort()) === String(ids.toSorted());
  });
}

function press(command) {
  main.goDoCommand(command);
}

/** Its filter reads what was marked some time after the marks show. */
async function untilTrained(count) {
  const corpus = MailServices.junk.QueryInterface(Ci.nsIMsgCorpus);
  const [good, junk] = [{}, {}];
  await until(() => {
    corpus.corpusCounts(Ci.nsIJunkMailPlugin.GOOD_TRAIT, good);
    corpus.corpusCounts(Ci.nsIJunkMailPlugin.JUNK_TRAIT, junk);
    return good.value + junk.value === count;
  });
}

/** What the account's spam settings offer: move what its filter finds, and what the user marks. */
async function moveSpam() {
  server().setBoolValue("moveOnSpam", true);
  server().setIntValue("moveTargetMode", Ci.nsISpamSettings.MOVE_TARGET_MODE_FOLDER);
  server().setStringValue("spamActionTargetFolder", (await folderNamed("Junk")).URI);
  server().spamSettings.initialize(server());
  Services.prefs.setBoolPref("mail.spam.manualMark", true);
}

async function addFilter(sender, target) {
  const filters = server().getFilterList(null);
  const filter = filters.createFilter(sender);
  const term = filter.createTerm();
  term.attrib = Ci.nsMsgSearchAttrib.Sender;
  term.op = Ci.nsMsgSearchOp.Contains;
  term.value = Object.assign(term.value, { attrib: term.attrib, str: sender });
  filter.appendTerm(term);
  const action = filter.createAction();
  action.type = Ci.nsMsgFilterAction.MoveToFolder;
  action.targetFolderUri = (await folderNamed(target)).URI;
  filter.appendAction(action);
  filter.enabled = true;
  filters.insertFilterAt(0, filter);
}

// The add-on.

const ADDON_ID = "addon@junkd.invalid";
const isOurs = (node) => node.id?.startsWith("addon_junkd_invalid");
const messagePane = () => tabs().currentAboutMessage?.document;
const headerButton = () => [...messagePane().querySelectorAll("toolbarbutton")].find(isOurs);
const toolbarButton = () => main.document.querySelector(`button[extension="${ADDON_ID}"]`);

/** Returns whether it was on already. */
async function enableAddon() {
  const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
  const addon = await until(() => AddonManager.getAddonByID(ADDON_ID));
  const wasOn = addon.isActive;
  await addon.enable();
  await until(toolbarButton);
  return wasOn;
}

function browserOf(view) {
  const browsers = [main.document, messagePane()].flatMap((each) => [
    ...(each?.querySelectorAll("browser") ?? []),
  ]);
  return browsers.find((each) => each.currentURI?.spec.endsWith(`/views/${view}.html`));
}

/** Runs the body of a function in the popup or the review page, until it returns something. */
function inView(view, script, ...args) {
  let tries = 0;
  return until(async () => {
    // A popup closes whenever Thunderbird draws the message anew.
    if (view === "popup" && !browserOf(view) && tries++ % 40 === 0) headerButton()?.click();
    const page = browserOf(view)?.browsingContext?.currentWindowGlobal;
    const options = { sandboxName: "system", newSandbox: true };
    const actor = page?.getActor("MarionetteCommands");
    return actor?.executeScript(script, args, options).catch((error) => {
      if (!["AbortError", "InactiveActor"].includes(error.name)) throw error;
    });
  });
}

async function read(name, id) {
  await closePopup();
  await select(name, id);
  pane().paneLayout.messagePaneVisible = true;
  pane().threadTree.dispatchEvent(new (pane().CustomEvent)("select"));
  await until(() => tabs().currentAboutMessage?.gMessage?.messageId === id && headerButton());
}

/** The button is gone for a moment whenever Thunderbird draws the message anew. */
function headerLabel() {
  return headerButton()?.getAttribute("label") ?? "";
}

async function closePopup() {
  browserOf("popup")?.closest("panel")?.hidePopup();
  await until(() => !browserOf("popup"));
}

async function openReview() {
  (await until(toolbarButton)).click();
}

/** What the toolbar button says of trouble, if its badge shows. */
async function trouble() {
  const button = await until(toolbarButton);
  return button.getAttribute("badge") ? button.title : "";
}

async function chooseFromMenu(label) {
  const tree = pane().threadTree;
  const row = await until(() => tree.getRowAtIndex(tree.selectedIndex));
  const menu = pane().document.getElementById("mailContext");
  const event = { bubbles: true, cancelable: true, button: 2 };
  const isWanted = (item) => isOurs(item) && item.label === label;
  const item = await until(() => {
    if (menu.state === "closed") row.dispatchEvent(new (pane().MouseEvent)("contextmenu", event));
    return [...menu.querySelectorAll("menuitem")].find(isWanted);
  });
  item.doCommand();
  menu.hidePopup();
}

async function tagsOf(name, id) {
  const keys = (await header(name, id)).getStringProperty("keywords").split(" ");
  return keys.filter(MailServices.tags.isValidKey).map(MailServices.tags.getTagForKey);
}

async function messageIds(name) {
  const folder = await folderNamed(name);
  return [...folder.messages].map((each) => each.messageId);
}

/** As a drag does. */
async function drag(source, target, ...ids) {
  await select(source, ...ids);
  pane().commandController.doCommand("cmd_moveMessage", await folderNamed(target));
}

async function markRead(name, ...ids) {
  await select(name, ...ids);
  press("cmd_markAsRead");
}

function addContact(address) {
  const card = Cc["@mozilla.org/addressbook/cardproperty;1"].createInstance(Ci.nsIAbCard);
  card.primaryEmail = address;
  MailServices.ab.getDirectory("jsaddrbook://abook.sqlite").addCard(card);
}
