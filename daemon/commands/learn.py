"""`junkd learn`: teach from message files, or from messages that junkd has seen."""

import click

from junkd.daemon.app import running
from junkd.daemon.app.learning import BulkLesson
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import counted, printable
from junkd.daemon.commands.common import current_config
from junkd.daemon.commands.given_mail import GivenMail, mail_argument
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.engine.model.model_file import save_progress
from junkd.daemon.mailboxes.files import Mark
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.overview import mail_in_junk
from junkd.daemon.store.store import Store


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

    with Store.open(config.state_dir) as store:
        lesson = BulkLesson(config, store, junk, _remark)
        choose = iter if ignore_labels else lesson.not_marked_otherwise
        named = set(map(store.messages.resolve, given.ids))
        mail = given.read(config, store, lambda f: choose(lesson.not_from_junkd(f)), as_new=False)
        lesson.teach(mail, named)
        if lesson.learned and not running.poke(config.state_dir):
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
    if lesson.looks_like_a_slip:
        _remark(
            f"{lesson.contradicted:,} of {lesson.read:,} contradict what junkd had learned: they "
            f"look like {other}. If that is a slip, `junkd lessons --doubtful` lists them."
        )


def _remark(text: str) -> None:
    click.echo(printable(f"junkd: {text}", 1000), err=True)
