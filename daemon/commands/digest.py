"""`junkd digest`: print the digest, or put it into the inbox now."""

import shutil
import time

import click

from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.app.notices.digest import digest_topic, write_digest
from junkd.daemon.app.notices.post import post
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import minute, printable
from junkd.daemon.commands.common import config_with_accounts
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.store.store import Store


@click.command()
@click.option("--send", is_flag=True, help="Put each account's digest into its inbox now.")
def digest(send: bool) -> None:
    """Show the mail in Junk that may be good, and what needs you.

    It covers the time since the last digest that was sent, and none is sent when there is
    nothing new. Set `digest` in the config to get one each week or day.

    \b
    Example:
      junkd digest --send
    """
    config, now = config_with_accounts(), time.time()

    with Store.open(config.state_dir) as store:
        with progress_bar("looking through Junk") as bar:
            spam_filter = current_model(store, config).filter
            ranking = rank_junk(config, store, spam_filter, ticks(bar))
        for number, account in enumerate(config.accounts):
            if len(config.accounts) > 1:
                click.echo("\n" * bool(number) + printable(f"{account.name}:"))
            notice = write_digest(config, store, account, ranking, now)
            if notice is None:
                last = store.notices.told_at(digest_topic(account.name), now)
                since = f"new since the digest of {minute(last)}" if last else "to say"
                click.echo(f"There is nothing {since}{', so no digest was sent' * send}.")
            elif not send:
                width = min(shutil.get_terminal_size().columns, 100)
                click.echo(f"{notice.letter.subject}\n\n{notice.letter.as_text(width)}", nl=False)
            elif post(store, account, notice):
                click.echo(printable(f"Put the digest into the inbox of {account.name}."))
            else:
                click.echo("junkd has sent one just now, so no other was sent.")
