"""`junkd score`: judge message files."""

from collections.abc import Iterator
from itertools import chain

import click

from junkd.daemon.base.config import Config
from junkd.daemon.base.socket_client import Answer, RemoteJudge
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import config_option, current_config, json_option, print_json
from junkd.daemon.commands.given_mail import GivenMail, mail_argument
from junkd.daemon.store.store import Store

MOST_TO_ASK = 500
"""A running daemon judges this many. The rest would only hold up its filing."""


@click.command()
@json_option
@mail_argument
def score(as_json: bool, paths: tuple[str, ...]) -> None:
    """Judge messages, without moving or learning anything.

    Paths and ids are as for `learn`. Each line gives the verdict, the probability of junk, the
    score (its log-odds) and the path.

    \b
    Example:
      junkd score --json ~/Maildir/new
    """
    config, given = current_config(), GivenMail(paths)
    for number, (path, answer) in enumerate(_judge(config, given)):
        verdict, log_odds, probability, _, ready = answer
        if not ready and not number:
            click.echo("junkd: There are too few examples yet; see `junkd status`.", err=True)
        if as_json:
            figures = {"verdict": verdict, "probability": probability, "score": log_odds}
            print_json({"path": path, **figures})
        else:
            click.echo(f"{verdict:<8} {probability:.4f} {log_odds:+7.2f}  {printable(path, 4096)}")
    given.finish()


def _judge(config: Config, given: GivenMail) -> Iterator[tuple[str, Answer]]:
    """A running daemon judges the files for as long as it can, which spares loading the model."""
    daemon, files = RemoteJudge(config_option()), given.files()
    if not given.ids:
        for number, file in enumerate(files):
            if number >= MOST_TO_ASK or not (answer := daemon.judge(file.raw, file.truncated)):
                files = chain([file], files)
                break
            yield file.path, answer
        else:
            return

    from junkd.daemon.app.judging import judge
    from junkd.daemon.engine.model.building import current_model

    with Store.open(config.state_dir) as store:
        spam_filter = current_model(store, config).filter
        for path, message in given.read(config, store, lambda _: files):
            yield path, judge(config, store, spam_filter, message)
