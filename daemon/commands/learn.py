"""`junkd learn`: teach from message files, or from messages that junkd has seen."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import click

from junkd.daemon.commands.common import current_config
from junkd.daemon.commands.given_mail import GivenMail, mail_argument
from junkd.daemon.config import Config
from junkd.daemon.errors import UsageError
from junkd.daemon.mailboxes.files import Mark, MessageFile
from junkd.daemon.notices.seal import is_notice
from junkd.daemon.policy.verdicts import probability
from junkd.daemon.service import control
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.overview import mail_in_junk
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, printable

_BATCH = 200
# A lesson is remarked on if the model was this sure of the opposite, for this much of it.
_SURE = 0.9
_MANY, _LARGE_SHARE = 5, 0.1


class BulkLesson:
    """Teaches one label for many messages, and counts what was learned, skipped and surprising."""

    def __init__(self, config: Config, store: Store, junk: bool) -> None:
        self._config, self._store, self._junk = config, store, junk
        self.read = self.learned = self.contradicted = 0
        self.skipped: Counter[Mark] = Counter()

    def not_from_junkd(self, files: Iterator[MessageFile]) -> Iterator[MessageFile]:
        for file in files:
            if is_notice(self._store, file.raw):
                _remark(f"Skipped {file.path}, which junkd wrote itself.")
            else:
                yield file

    def not_marked_otherwise(self, files: Iterator[MessageFile]) -> Iterator[MessageFile]:
        """A single message is the user's verdict on that very message, whatever marks it has."""
        first = list(islice(files, 2))
        unwanted = (Mark.DELETED, Mark.GOOD if self._junk else Mark.JUNK) if first[1:] else ()
        for file in chain(first, files):
            if (mark := file.mark) and mark in unwanted:
                self.skipped[mark] += 1
            else:
                yield file

    def teach(self, messages: Iterator[tuple[str, StoredMessage]], named: set[str]) -> None:
        from junkd.daemon.model.building import current_model
        from junkd.daemon.model.history import teach_by_command, to_mail
        from junkd.daemon.model.parser import UNREADABLE

        config, store = self._config, self._store
        before, unreadable = None, UNREADABLE.to_bytes()
        with progress_bar("reading") as bar:
            while batch := list(islice(messages, _BATCH)):
                readable = [message for _, message in batch if message.extract != unreadable]
                for path in (path for path, message in batch if message.extract == unreadable):
                    _remark(f"Skipped {path}, which the mail parser could not read.")
                if before is None and len(batch) >= _MANY:
                    before = current_model(store, config).filter
                if before is not None and before.ready:
                    # An id corrects a lesson, and the model that learned it is bound to disagree.
                    for message in (m for m in readable if m.fingerprint not in named):
                        chance = probability(before.score(to_mail(message)))
                        self.contradicted += (1 - chance if self._junk else chance) > _SURE
                with store.transaction(durable=True):
                    self.learned += teach_by_command(store, readable, self._junk, time.time())
                self.read += len(readable)
                bar.update(len(batch))


@click.command()
@click.option("--junk", is_flag=True, help="These messages are junk.")
@click.option("--not-junk", is_flag=True, help="These messages are good.")
@click.option("--ignore-labels", is_flag=True, help="Also learn what is labelled the other way.")
@mail_argument
def learn(junk: bool, not_junk: bool, ignore_labels: bool, paths: tuple[str, ...]) -> None:
    """Teach junkd from messages, as moving them would.

    Give ids from `junkd log`, message files, folders of them, maildirs (without their
    subfolders), mbox files, or - for standard input. Of several messages, it skips those
    that are labelled the other way, such as the Spam in a Google Takeout. It moves nothing.

    \b
    Example:
      junkd learn --junk ~/old-spam.mbox
    """
    if junk == not_junk:
        raise UsageError("Say what these messages are", "Give either --junk or --not-junk.")
    config, given = current_config(), GivenMail(paths)

    from junkd.daemon.model.building import current_model
    from junkd.daemon.model.model_file import save_progress

    with Store.open(config.state_dir) as store:
        lesson = BulkLesson(config, store, junk)
        choose = iter if ignore_labels else lesson.not_marked_otherwise
        named = set(map(store.messages.resolve, given.ids))
        mail = given.read(config, store, lambda f: choose(lesson.not_from_junkd(f)), as_new=False)
        lesson.teach(mail, named)
        if lesson.learned and not control.poke(config.state_dir):
            with progress_bar("learning", unit="steps") as bar:
                save_progress(store, current_model(store, config, ticks(bar)))
        _summarise(lesson, junk)
        if named and not junk:
            for place in mail_in_junk(store.sql):
                if place.fingerprint in named:
                    name = message_id(place.fingerprint)
                    _remark(f"{name} is still in {place.folder}. Move it in your mail client.")
    given.finish()


def _summarise(lesson: BulkLesson, junk: bool) -> None:
    taught, other = ("junk", "good mail") if junk else ("not junk", "junk")
    known = lesson.read - lesson.learned
    already = f" ({known:,} known already)" if known else ""
    click.echo(f"Learned {counted(lesson.learned, 'message')} as {taught}{already}.")
    for mark, count in lesson.skipped.items():
        what = {Mark.JUNK: "spam", Mark.GOOD: "good mail", Mark.DELETED: "moved or deleted"}[mark]
        click.echo(f"Skipped {counted(count, 'message')} that the export marks as {what}.")
    if lesson.skipped:
        click.echo("To learn those too, add --ignore-labels.")
    if lesson.contradicted >= max(_MANY, _LARGE_SHARE * lesson.read):
        _remark(
            f"{lesson.contradicted:,} of {lesson.read:,} contradict what junkd had learned: they "
            f"look like {other}. If that is a slip, `junkd lessons --doubtful` lists them."
        )


def _remark(text: str) -> None:
    click.echo(printable(f"junkd: {text}", 1000), err=True)
