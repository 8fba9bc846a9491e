// What junkd's host answers, and what the views get. daemon/app/addon/requests.py has the requests.

type Header = messenger.messages.MessageHeader;
type Folder = messenger.folders.MailFolder & { id: string; accountId: string };
type Button = "junk" | "notJunk" | "allow" | "block" | "undo";

/** A reply, a call on an account that is switched on, or word that there may be news. */
interface Frame {
  protocol: number;
  id: number;
  result?: unknown;
  error?: string;
  call?: string;
  account: string;
  given: unknown[];
  news?: true;
}

interface Status {
  running: boolean;
  accounts: { name: string; state: string; detail: string; isInConfig: boolean }[];
  advice: string[];
  learned: { junk: number; good: number };
  /** The Message-ID, or else `subject:…`, of what junkd doubts and the user has not decided. */
  unsure: string[];
}

interface Verdict {
  verdict: "junk" | "unsure" | "not-junk";
  headline: string;
  reasons: string[];
  sender: string;
  provenBy: string;
  looksForged: boolean;
  canUndo: boolean;
  history: { at: number; event: string; what: string | null; cause: string; withheld: boolean }[];
}

interface Line {
  copy: number;
  sender: string;
  subject: string;
  at: number | null;
  note: string;
}

interface Review {
  mayBeGood: Line[];
  mayBeSpam: Line[];
  filed: Line[];
  rules: { sender: string; allowed: boolean; origin: string }[];
}

interface Answers {
  status: Status;
  verdict: Verdict;
  review: Review;
  /** The names of the folders that junkd knows in these roles. */
  press: { junk: string[]; unsure: string[] };
  /** How many of the messages junkd had filed. */
  undo: number;
  /** The keys of those that the daemon watches. */
  accounts: string[];
  settle: null;
  "remove-rule": null;
  resume: null;
  contacts: null;
  changed: boolean;
}

interface Health {
  status: Status | null;
  /** One line with the next step, or empty. */
  trouble: string;
}

interface Offer {
  key: string;
  name: string;
  isLocal: boolean;
  isOn: boolean;
  isWatched: boolean;
}

// Manifest V3 calls that the published types lack.
declare namespace messenger.messages {
  function list(
    folderId: string,
    options: { sortType: "date"; sortOrder: "descending" },
  ): Promise<MessageList>;
}
declare namespace messenger.mailTabs {
  interface MailTab {
    tabId: number;
  }
  function update(tabId: number, changes: { displayedFolderId?: string }): Promise<unknown>;
}
declare namespace messenger.runtime {
  function getContexts(filter: { documentUrls: string[] }): Promise<{ tabId: number }[]>;
}
declare namespace messenger.addressBooks.contacts {
  function list(bookId: string): Promise<{ vCard: string }[]>;
  const onCreated: WebExtEvent<() => void>;
  const onUpdated: WebExtEvent<() => void>;
  const onDeleted: WebExtEvent<() => void>;
}
