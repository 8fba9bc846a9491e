"""Judge a delivery without a daemon. That happens in a child process, so a crash costs no mail."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from junkd.daemon.base.config import Config, load_config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.socket_client import Answer
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.store.store import Store

if TYPE_CHECKING:
    from junkd.models.filter import SpamFilter

COMMAND = (sys.executable, "-P", "-m", __name__)
PATIENCE_SECONDS = 60.0
MOST_TO_BUILD = 300

_LEARNING_SECONDS = 1.0
_REFUSED = 3
"""The child's exit status when it has printed a cause and a next step."""


def ask_child(raw: bytes, truncated: bool, config_file: str | os.PathLike[str] | None) -> Answer:
    advice = "Try `junkd score` on the message."
    try:
        child = subprocess.run(
            [*COMMAND, *([config_file] if config_file else [])],
            input=bytes([truncated]) + raw,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        if child.returncode == _REFUSED:
            raise JunkdError(*msgspec.json.decode(child.stdout, type=tuple[str, str]))
        child.check_returncode()
        return msgspec.json.decode(child.stdout, type=Answer)
    except subprocess.TimeoutExpired:
        raise JunkdError("Judging took too long", advice) from None
    except (subprocess.CalledProcessError, msgspec.DecodeError):
        # Its stderr is not passed on: a library's error may quote the message.
        raise JunkdError(f"Judging failed with status {child.returncode}", advice) from None


def model_at_hand(store: Store, config: Config) -> "SpamFilter":
    """The saved model, with a second's worth of new lessons: a delivery cannot wait for more."""
    # Only the child loads the numeric libraries.
    from junkd.daemon.engine.model import building, model_file, stored_mail
    from junkd.models.filter import SpamFilter

    if model := model_file.load_caught_up(store, _LEARNING_SECONDS):
        return model.filter
    if sum(store.examples.counts()) > MOST_TO_BUILD:
        raise JunkdError("The model has to be built again", "Run `junkd retrain`.")
    # Only in memory, since saving would wait for any rebuild that is under way.
    settings = building.wanted_settings(store, config)
    return SpamFilter.build(lambda: stored_mail.held_examples(store), settings)


def _main(config_file: str | None = None) -> None:
    from junkd.daemon.app.judging import judge, parse_files

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    request = sys.stdin.buffer.read()
    try:
        config = load_config(Path(config_file) if config_file else None)
        with Store.open(config.state_dir) as store:
            ((_, message),) = parse_files(store, [MessageFile("-", request[1:], bool(request[0]))])
            answer = judge(config, store, model_at_hand(store, config), message)
    except JunkdError as error:
        print(json.dumps((error.cause, error.next_step)))
        sys.exit(_REFUSED)
    print(json.dumps(answer))


if __name__ == "__main__":
    _main(*sys.argv[1:])
