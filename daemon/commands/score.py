"""`junkd score`: judge message files."""

import click

from junkd.daemon.commands.common import (
    current_config,
    json_option,
    print_json,
)
from junkd.daemon.commands.given_mail import GivenMail, mail_argument
from junkd.daemon.store.store import Store
from junkd.daemon.text import printable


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

    from junkd.daemon.model.building import current_model
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import to_mail

    with Store.open(config.state_dir) as store:
        spam_filter, decider = current_model(store, config).filter, Decider(config, store)
        if not spam_filter.ready:
            click.echo("junkd: There are too few examples yet; see `junkd status`.", err=True)
        for path, message in given.read(config, store):
            decision = decider.decide(spam_filter, message.fingerprint, to_mail(message))
            if as_json:
                print_json(
                    {
                        "path": path,
                        "verdict": decision.verdict,
                        "probability": decision.probability,
                        "score": decision.score,
                    }
                )
            else:
                figures = f"{decision.probability:.4f} {decision.score:+7.2f}"
                click.echo(f"{decision.verdict:<8} {figures}  {printable(path, 4096)}")
    given.finish()
