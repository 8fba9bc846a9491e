// The review page.

import { text } from "../text.js";
import { attempt, button, complain, element, part, want, when } from "./common.js";

/** @type {messenger.permissions.Permissions} */
const CONTACTS = { permissions: ["addressBooks"] };
/** @type {messenger.permissions.Permissions} */
const FOLDERS = { permissions: ["accountsFolders"] };

/** What each list shows, so that news which leaves it alone moves neither it nor the focus. */
const shown = new Map();
/** They leave their list at once, although the daemon has yet to move them. */
const settled = new Set();
let isStale = true;
let isFilling = false;

/**
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} toRow
 */
function list(id, items, toRow) {
  if (shown.get(id) === JSON.stringify(items)) return;
  shown.set(id, JSON.stringify(items));
  const rows = part(id);
  const place = [...rows.children].findIndex((each) => each.contains(document.activeElement));
  rows.replaceChildren(...items.map(toRow));
  if (!items.length) rows.append(element("li", "quiet", text(`${id}Empty`)));
  if (place < 0) return;
  const next = rows.children[Math.min(place, rows.children.length - 1)];
  const target = next.querySelector("button, input") ?? rows.parentElement?.firstElementChild;
  /** @type {HTMLElement} */ (target).focus();
}

/** @type {(lines: (Node | string)[], ...buttons: HTMLElement[]) => HTMLElement} */
function row(lines, ...buttons) {
  const about = element("div", "about", ...lines);
  about.id = crypto.randomUUID();
  buttons.forEach((each) => each.setAttribute("aria-describedby", about.id));
  return element("li", "", about, element("div", "buttons", ...buttons));
}

/** @param {() => Promise<unknown>} work */
async function act(work) {
  part("problem").textContent = "";
  await attempt(work);
  await refill();
}

/** @type {(id: string, lines: Line[], choices: Record<string, boolean>) => void} */
function listMail(id, lines, choices) {
  const open = lines.filter(({ copy }) => !settled.has(copy));
  list(id, open, ({ copy, sender, subject, at, note }) => {
    const settle = (/** @type {boolean} */ junk) =>
      act(() => want("settle", copy, junk).then(() => settled.add(copy)));
    const from = element("bdi", "address", sender || text("noSender"));
    const lines = [
      element("bdi", "subject", subject.trim() || text("noSubject")),
      element("div", "quiet from", from, element("span", "", when(at))),
      element("div", "quiet", note),
    ];
    const buttons = Object.entries(choices).map(([name, junk]) => button(name, () => settle(junk)));
    return row(lines, ...buttons);
  });
}

/** @param {Status} status */
function listHealth({ accounts, advice, learned }) {
  const lines = [
    ...accounts.map(({ name, detail, state }) => ({ name, line: detail, state })),
    ...[text("examples", learned.junk, learned.good), ...advice].map((line) => {
      return { name: "", line, state: "" };
    }),
  ];
  list("health", lines, ({ name, line, state }) => {
    const resume = state === "paused" ? [button("resume", () => act(() => want("resume")))] : [];
    return row([element("bdi", "subject", name), line], ...resume);
  });
}

/** @type {(label: string, note: string, checked: boolean, change?: Function) => HTMLElement} */
function choice(label, note, checked, change) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked });
  box.disabled = !change;
  const remark = element("div", "quiet", note);
  // A permission can be asked for only in the click itself.
  box.addEventListener("click", async (event) => {
    event.preventDefault();
    if (remark.textContent) return;
    remark.textContent = text("oneMoment");
    part("problem").textContent = "";
    await change?.(!checked).catch(complain);
    await refill();
    remark.textContent = "";
  });
  const about = element("div", "about", element("bdi", "", label), remark);
  return element("li", "", element("label", "", box, about));
}

/** @param {Offer} account */
function accountRow({ key, name, isLocal, isOn, isWatched }) {
  if (isWatched) return choice(name, text("watched"), true);
  return choice(name, "", isOn, async (/** @type {boolean} */ on) => {
    if (on && isLocal && !(await messenger.permissions.request(FOLDERS))) return;
    await want("switchAccount", key, on);
  });
}

async function fill() {
  const { status, trouble, problem } = await want("health");
  part("trouble").textContent = trouble;
  if (problem) part("problem").textContent = problem;
  if (!status) {
    part("lists").hidden = part("side").hidden = true;
    return;
  }
  listHealth(status);
  list("accounts", await want("accounts"), accountRow);
  list("contacts", [await messenger.permissions.contains(CONTACTS)], (granted) =>
    choice(text("useAddressBook"), "", granted, (/** @type {boolean} */ on) =>
      on ? messenger.permissions.request(CONTACTS) : messenger.permissions.remove(CONTACTS),
    ),
  );
  part("side").hidden = false; // ranking Junk can take seconds
  const review = await want("review");
  listMail("mayBeGood", review.mayBeGood, { junk: true, notJunk: false });
  listMail("mayBeSpam", review.mayBeSpam, { junk: true, notJunk: false });
  listMail("filed", review.filed, { undo: false });
  list("rules", review.rules, ({ sender, allowed, origin }) => {
    const rule = text(`${allowed ? "allowed" : "blocked"}_${origin}`);
    const remove = button("remove", () => act(() => want("removeRule", sender, allowed)));
    const lines = [element("bdi", "address", sender), element("div", "quiet", rule)];
    return row(lines, ...(origin === "config" ? [] : [remove]));
  });
  part("lists").hidden = false;
}

/** Ranking Junk is work, so a page that nobody sees waits. */
async function refill() {
  isStale = true;
  if (isFilling) return;
  isFilling = true;
  while (isStale && !document.hidden) {
    isStale = false;
    await attempt(fill);
  }
  isFilling = false;
}

messenger.runtime.onMessage.addListener(({ news }) => void (news && refill()));
document.addEventListener("visibilitychange", refill);
refill();
