"""`junkd allow`, `junkd block` and `junkd senders`: rules for senders."""

import click

from junkd.daemon.app.senders import change_rules, find_rules, verb
from junkd.daemon.base.text import iso_time, minute, printable
from junkd.daemon.commands.asking.prompts import say
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.policy.standing import SenderRule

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
    rules = find_rules(current_config())
    width = max((len(printable(rule.name, 60)) for rule in rules), default=0)
    for rule in rules:
        if as_json:
            facts = {"sender": rule.name, "rule": verb(rule.allow), "source": rule.source}
            print_json(facts | {"since": iso_time(rule.since or None)})
            continue
        when = f", {minute(rule.since)}" if rule.since else ""
        shown = printable(rule.name, 60).ljust(width)
        click.echo(f"{verb(rule.allow)}  {shown}  {_ORIGINS[rule.source]}{when}{_scope(rule)}")
    if not rules and not as_json:
        click.echo("There are no rules yet. `junkd allow` and `junkd block` make them.", err=True)


def _scope(rule: SenderRule) -> str:
    if rule.source == "moves" and not rule.allow:
        return " (its newsletter only)"
    return " (only from the same writer or device)" * rule.narrow


def _change_rules(given: tuple[str, ...], *, allowing: bool, remove: bool) -> None:
    for line in change_rules(current_config(), given, allowing=allowing, remove=remove):
        say(line)
