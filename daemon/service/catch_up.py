"""Bring everything up to date once, through the running daemon or else in its place."""

import logging
import time

from junkd.daemon.app.running import AlreadyRunningError, wait_for_daemon
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.socket_client import PATIENCE_SECONDS
from junkd.daemon.service.supervisor import serve


def catch_up(config: Config, *, judge_new_mail: bool = True) -> bool:
    """Failures are logged, and make it return False."""
    refusals = 0
    while (problems := wait_for_daemon(config.state_dir)) is None:
        try:
            return serve(config, once=True, judge_new_mail=judge_new_mail)
        except AlreadyRunningError:  # a daemon is starting or ending, or a command holds the lock
            if (refusals := refusals + 1) > 10 * PATIENCE_SECONDS:
                raise
            time.sleep(0.1)
    unknown = JunkdError("The running junkd does not know this account", "Reload or restart it.")
    failures = {a.name: found for a in config.accounts if (found := problems.get(a.name, unknown))}
    for name, problem in failures.items():
        logging.getLogger("junkd.account").getChild(name).error("%s", problem)
    return not failures


def do_as_asked(config: Config) -> bool:
    """For `undo` and `sweep`, which must not file what has arrived meanwhile."""
    return catch_up(config, judge_new_mail=False)
