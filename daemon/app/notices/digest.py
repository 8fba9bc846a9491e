"""What the digest has to say, in words for someone who only has their mail client."""

from collections import Counter
from collections.abc import Iterator

from junkd.daemon.app.mistakes import Ranking, Suspect
from junkd.daemon.app.notices.letter import Item, Letter, Passage, inert
from junkd.daemon.app.notices.post import Notice
from junkd.daemon.app.notices.trouble import find_trouble
from junkd.daemon.app.status import unwatched_advice
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.text import counted, day, printable
from junkd.daemon.policy import telling
from junkd.daemon.policy.standing import rules_from_moves
from junkd.daemon.policy.weighing import Withheld
from junkd.daemon.store.overview import arrivals_since, totals
from junkd.daemon.store.store import Store

MOST_LISTED = 8
FEWEST_LISTED = 3
"""junkd is fairly sure of all that it files, its mistakes too, so its closest calls are listed."""


def digest_topic(account: str) -> str:
    return f"digest {account}"


def considered_key(account: str) -> str:
    """Under it is stored when the account's first period began, or the last had nothing to say."""
    return f"digest_considered_at:{account}"


def write_digest(
    config: Config, store: Store, account: Account, ranking: Ranking, now: float
) -> Notice | None:
    """Of one account since its last digest. None if there is nothing new to say."""
    name = account.name
    follows, last = store.notices.latest(), store.notices.told_at(digest_topic(name), now)
    began_at = store.meta.number(considered_key(name)) or now
    since = last or min(began_at, now - telling.PERIODS.get(config.digest, 7 * DAY))
    suspects = [each for each in ranking.suspects if each.place.account == name]
    untold = [each for each in suspects if store.notices.told_at(_topic(each), now) is None]
    recent = [each for each in untold if each.place.dated_at > since]
    older = [each for each in untold if each.place.dated_at <= since]
    likely = [each for each in recent + older if each.is_likely]
    closest = [s for s in recent if not s.is_likely][: max(FEWEST_LISTED - len(likely), 0)]
    states = [state for a in config.accounts if (state := store.accounts.find(a.name))]
    here = [each for each in find_trouble(store, states, now) if each.may_go_to(name)]
    lasting = [each for each in here if each.has_lasted(now) or not each.is_news(store, now)]
    new = [each for each in lasting if each.is_news(store, now)]
    events = [*_misread_moves(store, name, since), *_new_blocks(store, name, since)]
    unwatched = list(unwatched_advice(config, store, name, since))
    # What did not fit into the last digest waits for the next, and is no cause for one.
    if not (recent or new or events or unwatched or (likely and not last)):
        return None

    passages = list(_in_junk(account, likely, closest))
    if lasting or events or unwatched:
        heading = "What needs you" if lasting or unwatched else "What junkd made of your moves"
        passages.append(
            Passage(heading, (*(each.text_for(name) for each in lasting), *unwatched, *events))
        )
    passages += (passage for each in new for passage in each.details(store))
    if likely:
        subject = f"{counted(len(likely), 'message')} in Junk may be good"
    elif lasting:
        subject = lasting[0].headline
    elif unwatched:
        subject = "spam in a folder that junkd does not watch"
    else:
        subject = "what went to Junk" if closest else "what it made of your moves"
    about = 'To get no digest, set `digest = "off"` in its config.' * (config.digest != "off")
    letter = Letter(f"junkd digest: {subject}", tuple(passages), _counts(store, name, since), about)
    listed = map(_topic, likely[:MOST_LISTED] + closest)
    topics = (digest_topic(name), *listed, *(each.topic for each in new))
    return Notice(letter, topics, now, follows)


def _in_junk(account: Account, likely: list[Suspect], closest: list[Suspect]) -> Iterator[Passage]:
    unmark = " or mark it as not junk" * (account.action == "flag")
    remedy = f"To keep one, move it to your inbox{unmark}. junkd learns from that."
    if likely:
        items = tuple(map(_item, likely[:MOST_LISTED]))
        rest = f"These are {len(items)} of {len(likely):,}, so look through Junk itself too. "
        lead = rest * (len(likely) > len(items)) + remedy
        yield Passage("In Junk, but maybe good", (lead,), items)
    if closest:
        items = tuple(map(_item, closest))
        leads = () if likely else (f"Nothing new in Junk looks good. {remedy}",)
        yield Passage("Probably spam: the closest calls", leads, items)


def _topic(suspect: Suspect) -> str:
    return f"listed {suspect.place.fingerprint}"


def _item(suspect: Suspect) -> Item:
    place = suspect.place
    return Item(
        subject=inert(suspect.subject, 100) or "(no subject)",
        sender=inert(suspect.sender, 100) or "(no sender)",
        when_and_where=f"{day(place.dated_at)}, in {printable(place.folder)}",
        reason=suspect.reason,
    )


def _misread_moves(store: Store, account: str, since: float) -> Iterator[str]:
    moved = store.filings.moved_by_user(account, since - DAY)
    withheld = Counter(
        why
        for fingerprint, why, at in store.verdicts.withheld_since(since)
        if at > since and fingerprint in moved
    )
    if count := withheld[Withheld.TIDYING]:
        yield (
            f"You moved {counted(count, 'message')} out of Junk that looked like spam. junkd took "
            "that for tidying, and does not count such mail as good. If you do want one, move it "
            "to your inbox."
        )
    if count := withheld[Withheld.CLEAR_OUT]:
        yield (
            f"You moved {counted(count, 'message')} into Junk at once that looked good. junkd took "
            "that for a clear-out, and does not count them as spam. If it was a slip, move them "
            "back before your provider empties Junk."
        )


def _new_blocks(store: Store, account: str, since: float) -> Iterator[str]:
    blocks = [r for r in rules_from_moves(store.verdicts) if not r.allow and r.since > since]
    moved = store.filings.moved_by_user(account, since - DAY)
    senders = {message.sender for message in map(store.messages.get, moved) if message}
    rules = [rule for rule in blocks if rule.name in senders]
    if rules:
        names = ", ".join(inert(rule.name, 100) for rule in rules[:MOST_LISTED])
        more = f" and {len(rules) - MOST_LISTED} more" * (len(rules) > MOST_LISTED)
        what, them, one = (
            ("newsletters", "them", "one") if rules[1:] else ("newsletter", "it", "it")
        )
        yield (
            f"You have junked the {what} of {names}{more}, so junkd now blocks {them}. "
            f"To get {one} again, move an issue from Junk to your inbox."
        )


def _counts(store: Store, account: str, since: float) -> str:
    total = totals(arrivals_since(store.sql, since, account))
    return (
        f"Since {day(since)}: {counted(total.arrivals + total.provider_filed, 'message')} came, "
        f"junkd filed {total.filed:,}, other filters filed {total.provider_filed:,}, and you "
        f"corrected {total.missed + total.rescued + total.provider_rescued:,}."
    )
