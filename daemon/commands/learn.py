"""`junkd learn`: teach from message files."""

import time
from itertools import islice

import click

from junkd.daemon.commands.common import MessageFiles, current_config, parse_files, paths_argument
from junkd.daemon.errors import UsageError
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.service import control
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, printable

_BATCH = 200


@click.command()
@click.option("--junk", is_flag=True, help="These messages are junk.")
@click.option("--not-junk", is_flag=True, help="These messages are good.")
@paths_argument
def learn(junk: bool, not_junk: bool, paths: tuple[str, ...]) -> None:
    """Teach junkd from messages, as moving them would.

    A path is a message file, a folder of them, a maildir (without its subfolders),
    an mbox file, or - for standard input.

    \b
    Example:
      junkd learn --junk ~/old-spam.mbox
    """
    if junk == not_junk:
        raise UsageError("Say what these messages are", "Give either --junk or --not-junk.")
    config, files = current_config(), MessageFiles(paths)

    from junkd.daemon.model.building import current_model
    from junkd.daemon.model.model_file import save_progress

    label, read, learned = Label(junk, STRONG), 0, 0
    with Store.open(config.state_dir) as store:
        with progress_bar("reading") as bar:
            messages = parse_files(store, filter(_is_mail, files), as_new=False)
            while batch := list(islice(messages, _BATCH)):
                with store.transaction(durable=True):
                    for _, message in batch:
                        now = time.time()
                        store.messages.save(message, None, now)
                        learned += store.examples.teach(
                            message.fingerprint, label, Cause.LEARN, None, now
                        )
                read += len(batch)
                bar.update(len(batch))
        if learned and not control.poke(config.state_dir):
            with progress_bar("learning", unit="steps") as bar:
                save_progress(store, current_model(store, config, ticks(bar)))
    known = f" ({read - learned:,} known already)" if read > learned else ""
    click.echo(f"Learned {counted(learned, 'message')} as {'junk' if junk else 'not junk'}{known}.")
    files.finish()


def _is_mail(file: MessageFile) -> bool:
    """A picture or an index that lies among the messages must not become an example."""
    if file.raw.strip() and b"\0" not in file.raw[:64]:
        return True
    click.echo(printable(f"junkd: Skipped {file.path}, which holds no message."), err=True)
    return False
