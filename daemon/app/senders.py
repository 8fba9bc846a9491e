"""Rules for senders: list them, add one, and take one away."""

import re
import time
from collections.abc import Iterable

from junkd.daemon.app import running
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.text import counted
from junkd.daemon.policy.standing import SenderRule, rules_from_moves
from junkd.daemon.policy.verdicts import SenderLists
from junkd.daemon.store.overview import mail_in_junk
from junkd.daemon.store.store import Store
from junkd.models.mail.domains import canonical_address
from junkd.models.world import is_shared

_NAME = re.compile(r"(?:[^\s@<>,;*]+@)?[\w-]+(?:\.[\w-]+)*")


def find_rules(config: Config) -> list[SenderRule]:
    """Those that are in force, allowed first."""
    with Store.read(config.state_dir) as store:
        typed, made = store.senders.typed(), rules_from_moves(store.verdicts)
        listed = store.senders.lists(config.allow, config.block).find
    overruled = {rule.name for rule in typed}
    written = [SenderRule(*rule) for rule in _in_config(config).items() if rule[0] not in overruled]
    made = [rule for rule in made if listed(rule.name) is None]
    return sorted(typed + made + written, key=lambda rule: (not rule.allow, rule.name))


def change_rules(
    config: Config, given: Iterable[str], *, allowing: bool, remove: bool
) -> list[str]:
    """Returns a sentence on each. A sender is given as an address, a domain or a message id."""
    with Store.open(config.state_dir) as store:
        names = dict.fromkeys(_sender_named(store, typed) for typed in given)
        with store.transaction(durable=True):
            said = [
                _remove(config, store, name, allowing) if remove else _add(store, name, allowing)
                for name in names
            ]
    running.poke(config.state_dir)
    return said


def _add(store: Store, name: str, allowing: bool) -> str:
    store.senders.set(name, allowing, time.time())
    whom = name if "@" in name else f"{name} and its subdomains"
    effect = "stays in the inbox, unless it is forged" if allowing else "counts as junk"
    said = f"{verb(allowing).title()}ed: new mail from {whom} {effect}."
    if "@" not in name and is_shared(name):
        said += f" Many people share {name}; to name one, give the whole address."
    if allowing and (count := _count_in_junk(store, name)):
        said += f" Junk holds {counted(count, 'such message')}, which you can move to your inbox."
    return said


def _count_in_junk(store: Store, name: str) -> int:
    covers = SenderLists([name], []).find
    messages = (store.messages.get(place.fingerprint) for place in mail_in_junk(store.sql))
    return sum(bool(message and covers(message.sender)) for message in messages)


def _remove(config: Config, store: Store, name: str, allowing: bool) -> str:
    covers, made = SenderLists([name], []).find, rules_from_moves(store.verdicts)
    by_moves = any(rule.allow == allowing and covers(rule.name) for rule in made)
    removed = store.senders.remove(name, allowing) or by_moves
    if _in_config(config).get(name) is allowing:
        raise JunkdError(f"The config has {name} under `{verb(allowing)}`", "Take it out there.")
    if not removed:
        raise JunkdError(f"No rule {verb(allowing)}s {name}", "`junkd senders` lists the rules.")
    return f"No longer {verb(allowing)}ed: {name}"


def _sender_named(store: Store, typed: str) -> str:
    """Takes a sender as it is copied from a mail client, too."""
    text = typed.strip().rstrip(",;").strip("'\"")
    if re.fullmatch(r"[0-9a-fA-F]{4,}", text):
        message = store.messages.get(store.messages.resolve(text))
        if message is None or "@" not in message.sender:
            raise JunkdError(f"Message {text} has no From address", "Move it to teach junkd.")
        return canonical_address(message.sender)
    if text.endswith(">") and text.count("<") == 1:
        text = text[:-1].partition("<")[2].strip()
    text = re.sub(r"(?i)^mailto:|^\*(?=[@.])", "", text)
    name = canonical_address(text.removeprefix("@"))
    # A bare word is a slip more often than a whole top-level domain, which takes a leading dot.
    if not _NAME.fullmatch(name) or ("." not in text and "@" not in name):
        raise UsageError(
            f"{typed!r} is not an address, a domain or a message id",
            "Write it like ann@example.org or example.org.",
        )
    return name


def _in_config(config: Config) -> dict[str, bool]:
    lists = ((config.block, False), (config.allow, True))
    return {
        canonical_address(entry.removeprefix("@")): allowed
        for entries, allowed in lists
        for entry in entries
    }


def verb(allowing: bool) -> str:
    return "allow" if allowing else "block"
