"""`junkd retrain` and `junkd download-embeddings`: upkeep of the model."""

import click

from junkd.daemon.app import running
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.commands.common import current_config
from junkd.daemon.engine.model import building
from junkd.daemon.engine.model.stored_mail import held_examples
from junkd.daemon.store.database import make_private_directory
from junkd.daemon.store.store import Store
from junkd.models import filter as filters
from junkd.models.errors import ModelError
from junkd.models.filter import Tuning
from junkd.models.filter.members.embeddings import download


@click.command()
@click.option("--tune", is_flag=True, help="First choose the kernel, C and γ on your own mail.")
def retrain(tune: bool) -> None:
    """Rebuild the model from the stored examples.

    It is safe beside a running junkd, which takes the new model up.

    \b
    Example:
      junkd retrain --tune
    """
    config = current_config()

    with Store.open(config.state_dir) as store:
        settings = building.wanted_settings(store, config)
        if tune:
            with progress_bar("tuning", unit="steps") as bar, store.frozen():
                tuning = filters.tune(lambda: held_examples(store), settings, ticks(bar))
            _print_grid(tuning)
            if tuning.adopted != settings:
                settings = tuning.adopted
                building.keep_tuned(store, settings)
        with progress_bar("retraining", unit="steps") as bar:
            model = building.rebuild(store, settings, ticks(bar))
        junk, not_junk = store.examples.counts()
    running.poke(config.state_dir)
    click.echo(
        f"Retrained on {junk:,} junk and {not_junk:,} good examples; "
        f"{model.filter.support_vectors:,} are support vectors."
    )


def _print_grid(tuning: Tuning) -> None:
    if not tuning.rows:
        click.echo("There are too few examples to tune on, so the settings stay as they are.")
        return
    click.echo(f"{'kernel':<11}{'C':>6}{'gamma':>7}{'errors':>8}{'1-ROCA%':>9}  support vectors")
    for row in tuning.rows:
        settings = row.settings
        gamma = "-" if settings.kernel == "linear" else f"{settings.gamma:g}"
        note = "  current" * (row is tuning.rows[0]) or "  adopted" * (settings == tuning.adopted)
        click.echo(
            f"{settings.kernel:<11}{settings.C:>6g}{gamma:>7}{row.errors:>8}"
            f"{row.ranking_error:>9.4f}{row.support_vectors:>17,}{note}"
        )
    if tuning.adopted == tuning.rows[0].settings:
        click.echo("No setting was clearly better, so the current one stays.")


@click.command()
def download_embeddings() -> None:
    """Fetch the optional sentence model from huggingface.co.

    It is used once the config says `embeddings = true`.

    \b
    Example:
      junkd download-embeddings
    """
    config = current_config()

    make_private_directory(config.state_dir)
    try:
        download(config.embedding_dir)
    except ModelError as error:
        raise JunkdError("Cannot fetch the sentence model", str(error)) from error
    click.echo("Done. Set `embeddings = true` in the config to use it.")
