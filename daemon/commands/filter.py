"""`junkd filter`: without a daemon a child process judges, so that a crash costs no mail."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from junkd.daemon.commands.common import config_option
from junkd.daemon.commands.given_mail import parse_files
from junkd.daemon.config import Config, load_config
from junkd.daemon.delivery import deliver, header_value
from junkd.daemon.errors import JunkdError
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.store.store import Store
from junkd.daemon.system import how_it_ended
from junkd.daemon.text import printable

if TYPE_CHECKING:
    from junkd.models.filter import SpamFilter


COMMAND = (sys.executable, "-P", "-m", __name__)
PATIENCE_SECONDS = 60.0

_REFUSED = 3
"""The child's exit status when it has printed a cause and a next step."""


MOST_TO_BUILD = 300

_LEARNING_SECONDS = 1.0


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def filter() -> None:
    """Add a verdict header to a message, for procmail or maildrop.

    It copies standard input to standard output, with X-Junkd as the first header. On any
    failure the message passes unchanged, and the exit status is still 0. A running junkd does
    the judging, which is much faster.

    \b
    Example:
      junkd filter < message.eml
    """
    deliver(config_option(), *click.get_current_context().args[:1])


def ask_child(raw: bytes, truncated: bool, config_file: str | os.PathLike[str] | None) -> bytes:
    """Judge in a child process, and return the value of the verdict header."""
    try:
        child = subprocess.run(
            [*COMMAND, *([config_file] if config_file else [])],
            input=bytes([truncated]) + raw,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise JunkdError("Judging took too long", "Try `junkd score` on the message.") from error
    answer = child.stdout.splitlines()
    if child.returncode == 0 and len(answer) == 1:
        return answer[0]
    if child.returncode == _REFUSED and len(answer) == 2:
        raise JunkdError(*(line.decode(errors="replace") for line in answer))
    # Its stderr is not passed on: a library's error may quote the message.
    raise JunkdError(
        f"Judging {how_it_ended(child.returncode)}", "Try `junkd score` on the message."
    )


def _judge(request: bytes, config_file: Path | None) -> str:
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import to_mail

    config = load_config(config_file)
    file = MessageFile("-", request[1:], bool(request[0]))
    with Store.open(config.state_dir) as store:
        ((_, message),) = parse_files(store, iter([file]))
        spam_filter = model_at_hand(store, config)
        decision = Decider(config, store).decide(spam_filter, message.fingerprint, to_mail(message))
    return header_value(decision.verdict, decision.score, decision.reason)


def _main(config_file: str | None = None) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(_judge(sys.stdin.buffer.read(), Path(config_file) if config_file else None))
    except JunkdError as error:
        print(printable(error.cause), printable(error.next_step), sep="\n")
        sys.exit(_REFUSED)


def model_at_hand(store: Store, config: Config) -> "SpamFilter":
    """The saved model, with a second's worth of new lessons: a delivery cannot wait for more."""
    from junkd.daemon.model import model_file
    from junkd.daemon.model.building import wanted_settings
    from junkd.daemon.model.history import held_examples
    from junkd.models.filter import SpamFilter

    model = model_file.load(store)
    if model is None:
        if sum(store.examples.counts()) > MOST_TO_BUILD:
            raise JunkdError("The model has to be built again", "Run `junkd retrain`.")
        # Only in memory, since saving would wait for any rebuild that is under way.
        return SpamFilter.build(lambda: held_examples(store), wanted_settings(store, config))
    deadline = time.monotonic() + _LEARNING_SECONDS
    while model.learn_next(store):
        if time.monotonic() > deadline:
            model_file.save_progress(store, model)  # the next delivery goes on from here
            break
    return model.filter


if __name__ == "__main__":
    _main(*sys.argv[1:])
