"""`junkd doctor`: run every check and show the findings."""

from collections.abc import Iterator
from dataclasses import asdict

import click

from junkd.daemon.app.addon import installing
from junkd.daemon.app.addon.accounts import with_addon_accounts
from junkd.daemon.app.setup.checks import Finding
from junkd.daemon.app.setup.checks.machine import check_state
from junkd.daemon.app.setup.doctor import examine
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.text import counted
from junkd.daemon.commands.asking.prompts import say
from junkd.daemon.commands.common import (
    config_path,
    config_with_accounts,
    current_config,
    json_option,
    print_json,
    with_served_maildirs,
)


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the whole set-up, and say how to fix what is wrong.

    It does what the daemon does with each account, short of moving mail, and checks the config,
    permissions, the disk, the database, the model and the service. Secret commands run as in the
    service: without a terminal or your shell's variables. It exits with 1 on a problem, and with
    2 if the config cannot be used; a warning does not count.

    \b
    Example:
      junkd doctor --json
    """
    findings: list[Finding] = []
    for finding in _examine():
        # The running daemon may report what a check just found, or one fault for every account.
        if finding.check == "service" and any(seen.message == finding.message for seen in findings):
            continue
        findings.append(finding)
        if not as_json:
            _show(finding)
    problems = [finding for finding in findings if finding.status == "problem"]
    if as_json:
        print_json({"ok": not problems, "findings": [asdict(finding) for finding in findings]})
    else:
        warnings = sum(finding.status == "warning" for finding in findings)
        click.echo(f"\n{counted(len(problems), 'problem')}, {counted(warnings, 'warning')}.")
    if problems:
        raise click.exceptions.Exit(UsageError.exit_status if problems == findings else 1)


def _examine() -> Iterator[Finding]:
    file = config_path()
    try:
        if installing.is_installed() and not with_served_maildirs(current_config()).accounts:
            yield Finding("config", "ok", "There is no account but those of the add-on.")
            yield from check_state(with_addon_accounts(current_config()))
            yield from installing.check()
            return
        config = config_with_accounts()
    except UsageError as error:
        yield Finding.from_error("config", error)
        return
    if current_config().accounts:
        yield Finding("config", "ok", f"{file} has {counted(len(config.accounts), 'account')}.")
    else:
        yield Finding("config", "ok", "There is no account but those of `junkd run --maildir`.")

    yield from examine(file, config)
    yield from installing.check()


def _show(finding: Finding) -> None:
    account = f"{finding.account}: " if finding.account else ""
    say(f"{finding.status:<8} {finding.check:<12}{account}{finding.message}")
    if finding.fix:
        say(f"{'':<9}{'fix':<12}{finding.fix}")
