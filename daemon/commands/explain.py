import os
import re
import time
from collections.abc import Iterator

import click

from junkd.daemon.commands.common import MessageFiles, current_config, json_option, print_json
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks


@click.command()
@json_option
@click.argument("message", metavar="ID|FILE", type=click.Path(allow_dash=True, readable=False))
def explain(as_json: bool, message: str) -> None:
    """Say why a message gets its verdict.

    Give an id from `junkd log`, a message file, or - for standard input. The parts that it
    shows add up to the score that `junkd score` gives.

    \b
    Example:
      junkd explain 3fa94c01be
    """
    config = current_config()
    is_file = message == "-" or os.path.lexists(message)
    if not is_file and not re.fullmatch(r"\s*[0-9a-fA-F]+\s*", message):
        raise UsageError(
            f"{message!r} is neither a file nor a message id", "`junkd log` shows the ids."
        )

    from junkd.daemon.model.building import current_model
    from junkd.daemon.review.explaining import case_json, describe, examine

    with Store.open(config.state_dir) as store:
        messages = _read(store, message) if is_file else [_look_up(store, message)]
        with progress_bar("learning", unit="steps") as bar:
            spam_filter = current_model(store, config, ticks(bar)).filter
        for number, each in enumerate(messages):
            case = examine(config, store, spam_filter, each)
            if as_json:
                print_json(case_json(case))
            else:
                click.echo("\n" * bool(number) + "\n".join(describe(case)))


def _look_up(store: Store, typed_id: str) -> StoredMessage:
    from junkd.daemon.review.explaining import describe_history, history_of

    message = store.messages.get(store.messages.resolve(typed_id))
    assert message is not None
    if message.extract is None:
        click.echo("\n".join(describe_history(history_of(store, message))), err=True)
        raise JunkdError(
            f"junkd no longer keeps the text of {message_id(message.fingerprint)}",
            "Save the message from your mail client, and give that file.",
        )
    return message


def _read(store: Store, path: str) -> Iterator[StoredMessage]:
    from junkd.daemon.model.history import to_stored
    from junkd.models.mail.extract import extract

    files = MessageFiles([path])
    for file in files:
        if not file.raw.strip():
            raise UsageError(f"There is no message in {file.path}", "Give a file that holds one.")
        text = extract(file.raw, truncated=file.truncated)
        yield to_stored(store, identify(file.raw).fingerprint or "", text, time.time())
    files.finish()
