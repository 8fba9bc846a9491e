// The address books, if the user has granted them.

import { ask } from "./host.js";

const EMAIL = /^(?:[\w-]+\.)?EMAIL[^:\n]*:(?:mailto:)?(\S{3,254})\s*$/gim;

let isTold = false;
let isListening = false;

export function forgetContacts() {
  isTold = false;
}

/** @param {() => void} onChange */
export async function tellContacts(onChange) {
  if (isTold) return;
  isTold = true;
  try {
    const granted = await messenger.permissions.contains({ permissions: ["addressBooks"] });
    if (granted) listen(onChange);
    await ask("contacts", { addresses: granted ? await addresses() : [] });
  } catch (error) {
    isTold = false;
    throw error;
  }
}

/** @param {() => void} onChange */
function listen(onChange) {
  if (isListening) return;
  isListening = true;
  const { contacts, onDeleted } = messenger.addressBooks;
  for (const event of [contacts.onCreated, contacts.onUpdated, contacts.onDeleted, onDeleted]) {
    event.addListener(onChange);
  }
}

async function addresses() {
  const found = new Set();
  // A remote book would be a request to its server.
  for (const book of (await messenger.addressBooks.list()).filter((each) => !each.remote)) {
    for (const { vCard } of await messenger.addressBooks.contacts.list(book.id)) {
      const unfolded = vCard.replace(/\r?\n[ \t]/g, "");
      for (const [, address] of unfolded.matchAll(EMAIL)) found.add(address.toLowerCase());
    }
  }
  // Spam likes to come "from" its own recipient.
  for (const { identities } of await messenger.accounts.list(false)) {
    identities.forEach(({ email }) => found.delete(email?.toLowerCase()));
  }
  return [...found];
}
