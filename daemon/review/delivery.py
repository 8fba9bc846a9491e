"""Judge one message for `junkd filter`, in a child process whose failure costs no mail."""

import resource
import subprocess
import sys
import time
from pathlib import Path

from junkd.daemon.errors import JunkdError
from junkd.daemon.text import printable

COMMAND = (sys.executable, "-P", "-m", __name__)
PATIENCE_SECONDS = 60.0

_REFUSED = 3
"""The child has printed a cause and a next step."""


def ask_child(raw: bytes, config_file: Path | None) -> bytes:
    """The value of the verdict header."""
    try:
        child = subprocess.run(
            [*COMMAND, *([config_file] if config_file else [])],
            input=raw,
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
    # Its stderr is not passed on: a library's last words may quote the message.
    raise JunkdError(
        f"Judging failed with status {child.returncode}", "Try `junkd score` on the message."
    )


def _judge(raw: bytes, config_file: Path | None) -> str:
    from junkd.daemon.config import load_config
    from junkd.daemon.mailboxes.base import MAX_MESSAGE_BYTES
    from junkd.daemon.mailboxes.files import MessageFile
    from junkd.daemon.mailboxes.identity import identify
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import read_mail
    from junkd.daemon.review.ready_model import model_at_hand
    from junkd.daemon.store.store import Store

    config = load_config(config_file)
    file = MessageFile("-", raw[:MAX_MESSAGE_BYTES], len(raw) > MAX_MESSAGE_BYTES)
    with Store.open(config.state_dir) as store:
        mail = read_mail(store, file, time.time())
        fingerprint = identify(file.raw).fingerprint or ""
        decision = Decider(config, store).decide(model_at_hand(store, config), fingerprint, mail)
    return f"{decision.verdict}; score={decision.score:.2f}; reason={decision.reason}"


def _main(config_file: str | None = None) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(_judge(sys.stdin.buffer.read(), Path(config_file) if config_file else None))
    except JunkdError as error:
        print(printable(error.cause), printable(error.next_step), sep="\n")
        sys.exit(_REFUSED)


if __name__ == "__main__":
    _main(*sys.argv[1:])
