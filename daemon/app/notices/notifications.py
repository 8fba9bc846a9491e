"""Reach the user outside their mailbox: by `notify_command`, and by a push to `notify_url`."""

import logging

from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.system import COMMAND_SECONDS, run_command

DESKTOP_COMMAND = 'notify-send -- junkd "$JUNKD_MESSAGE"'


def is_set_up(config: Config) -> bool:
    return bool(config.notify_command or config.notify_url)


def send(config: Config, account: str, state: str, message: str) -> list[JunkdError]:
    """Try each way that the config names, and return the failures."""
    message = f"{account}: {message}" if account else message
    failures = []
    if config.notify_command:
        # In the environment and never in the command, so that no shell reads a server's words.
        environment = {"JUNKD_ACCOUNT": account, "JUNKD_STATE": state, "JUNKD_MESSAGE": message}
        try:
            run_command(config.notify_command, environment)
        except OSError as error:
            failures.append(JunkdError(f"The notify_command {error}", "Run it by hand to see why."))
    if config.notify_url and (failure := _push(config.notify_url, message)):
        failures.append(JunkdError(f"The push to notify_url {failure}", "Check the address."))
    return failures


def send_or_log(config: Config, account: str, state: str, message: str) -> bool:
    """Returns whether at least one way worked."""
    failures = send(config, account, state, message)
    for failure in failures:
        logging.getLogger(__name__).error("%s", failure)
    return len(failures) < bool(config.notify_command) + bool(config.notify_url)


def send_test(config: Config) -> None:
    if not is_set_up(config):
        raise JunkdError("No notification is set up", "Set `notify_command` or `notify_url`.")
    for failure in send(config, "", "test", "This is a test. junkd tells you here of trouble."):
        raise failure


def _push(url: str, message: str) -> str | None:
    """How it failed, if it did."""
    from junkd.daemon.base import https  # 2 MB that an idle daemon need not hold

    body = message.encode(errors="replace")
    headers = {"Content-Type": "text/plain; charset=utf-8", "Title": "junkd"}
    try:
        status, _ = https.fetch(url, body, headers, seconds=COMMAND_SECONDS, allow_plain_http=True)
    except OSError as error:
        return f"failed: {error}"
    return None if 200 <= status < 300 else f"got status {status}"
