// The popup of the button in a message's header.

import { text } from "../text.js";
import { attempt, button, element, part, want, when } from "./common.js";

async function fill() {
  const { verdict, id, trouble } = await want("verdict").finally(() => {
    part("headline").textContent = "";
  });
  part("problem").textContent = trouble;
  show(verdict);

  /** @type {Button[]} */
  const names = ["junk", "notJunk"];
  if (verdict.sender) names.push("allow", "block");
  if (verdict.canUndo) names.push("undo");
  part("buttons").replaceChildren(...names.map((name) => button(name, () => press(name, id))));
  performance.mark("filled");
}

/** @param {Verdict} verdict */
function show({ verdict, headline, reasons, sender, provenBy, looksForged, history }) {
  document.body.dataset.verdict = verdict;
  part("headline").textContent = headline;
  part("reasons").replaceChildren(...reasons.map((reason) => element("li", "", reason)));
  const proof = looksForged ? "senderForged" : provenBy ? "senderProven" : "senderUnproven";
  part("sender").replaceChildren(
    element("bdi", "address", sender || text("noSender")),
    element("span", proof, sender && text(proof, provenBy)),
  );
  const events = history.map((event) => `${when(event.at)}: ${happening(event)}`);
  const lines = events.length ? events : [text("noHistory")];
  part("history").replaceChildren(...lines.map((line) => element("li", "", line)));
}

/** @param {Verdict["history"][0]} event */
function happening({ event, what, cause, withheld }) {
  const key = (what ?? "").replaceAll("-", "_");
  if (event === "undo") return text("did_undo");
  if (event === "decision") {
    const cameInJunk = cause === "junk" && what === "left";
    return text(cameInJunk ? "did_find_in_junk" : `did_${key}`) || text("did_left");
  }
  const lesson = text(withheld ? "noted" : what ? `learned_${key}` : "unlearned");
  const why = text(`cause_${cause?.replaceAll("-", "_")}`);
  return why ? `${lesson} (${why})` : lesson;
}

/** @type {(name: Button, id: number) => Promise<void>} */
async function press(name, id) {
  part("buttons").inert = true;
  await attempt(() => want("press", name, id).then(() => window.close()));
  part("buttons").inert = false;
}

attempt(fill);
