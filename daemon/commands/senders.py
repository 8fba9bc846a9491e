"""`junkd allow`, `junkd block` and `junkd senders`: rules for senders."""

import re
import time

import click

from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.policy.standing import rules_from_moves
from junkd.daemon.policy.verdicts import SenderLists
from junkd.daemon.service import control
from junkd.daemon.store.overview import mail_in_junk
from junkd.daemon.store.store import Store
from junkd.daemon.text import counted, iso_time, minute, printable
from junkd.models.mail.domains import canonical_address

_NAME = re.compile(r"(?:[^\s@<>,;*]+@)?[\w-]+(?:\.[\w-]+)*")
_ORIGINS = {"config": "in the config", "command": "by command", "moves": "by your moves"}

_remove_option = click.option("--remove", is_flag=True, help="Take the rule away.")
_senders_argument = click.argument("given", nargs=-1, required=True, metavar="ADDRESS|DOMAIN|ID...")


@click.command()
@_remove_option
@_senders_argument
def allow(remove: bool, given: tuple[str, ...]) -> None:
    """Never file mail from a sender, unless it is forged.

    A domain covers its subdomains, and a message's id stands for its From address. A running
    junkd follows the rule at once.

    \b
    Example:
      junkd allow school.example
    """
    _change_rules(given, allowing=True, remove=remove)


@click.command()
@_remove_option
@_senders_argument
def block(remove: bool, given: tuple[str, ...]) -> None:
    """File all new mail from a sender.

    A domain covers its subdomains, and a message's id stands for its From address. A running
    junkd follows the rule at once.

    \b
    Example:
      junkd block offers@shop.example
    """
    _change_rules(given, allowing=False, remove=remove)


@click.command()
@json_option
def senders(as_json: bool) -> None:
    """List the senders that are allowed or blocked.

    The rules come from the config, from `allow` and `block`, and from your moves: a rescue
    allows its sender, and two junked issues block a newsletter.

    \b
    Example:
      junkd senders
    """
    config = current_config()
    with Store.read(config.state_dir) as store:
        stored = store.senders.typed() + rules_from_moves(store.verdicts)
    rules: list[tuple[str, bool, str, float | None]] = [
        (rule.name, rule.allow, "moves" if rule.by_moves else "command", rule.since)
        for rule in stored
    ]
    overruled = {rule.name for rule in stored if not rule.by_moves}
    rules += [
        (*rule, "config", None) for rule in _in_config(config).items() if rule[0] not in overruled
    ]
    rules.sort(key=lambda rule: (not rule[1], rule[0]))

    width = max((len(printable(name, 60)) for name, *_ in rules), default=0)
    for name, allowed, origin, since in rules:
        if as_json:
            facts = {"sender": name, "rule": _verb(allowed), "source": origin}
            print_json(facts | {"since": iso_time(since)})
            continue
        when = f", {minute(since)}" if since else ""
        scope = " (its newsletter only)" * (origin == "moves" and not allowed)
        shown = printable(name, 60).ljust(width)
        click.echo(f"{_verb(allowed)}  {shown}  {_ORIGINS[origin]}{when}{scope}")
    if not rules and not as_json:
        click.echo("There are no rules yet. `junkd allow` and `junkd block` make them.", err=True)


def _change_rules(given: tuple[str, ...], *, allowing: bool, remove: bool) -> None:
    config = current_config()
    with Store.open(config.state_dir) as store:
        names = dict.fromkeys(_sender_named(store, typed) for typed in given)
        with store.transaction(durable=True):
            said = [
                _remove(config, store, name, allowing) if remove else _add(store, name, allowing)
                for name in names
            ]
    control.poke(config.state_dir)
    for line in said:
        click.echo(printable(line, 1000))


def _add(store: Store, name: str, allowing: bool) -> str:
    from junkd.models.world import is_shared

    store.senders.set(name, allowing, time.time())
    whom = name if "@" in name else f"{name} and its subdomains"
    effect = "stays in the inbox, unless it is forged" if allowing else "counts as junk"
    said = f"{_verb(allowing).title()}ed: new mail from {whom} {effect}."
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
    verb, removed = _verb(allowing), store.senders.remove(name, allowing) or by_moves
    if _in_config(config).get(name) is allowing:
        raise JunkdError(f"The config has {name} under `{verb}`", "Take it out there.")
    if not removed:
        raise JunkdError(f"No rule {verb}s {name}", "`junkd senders` lists the rules.")
    return f"No longer {verb}ed: {name}"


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


def _verb(allowing: bool) -> str:
    return "allow" if allowing else "block"
