import click

from junkd.daemon.commands.common import current_config
from junkd.daemon.errors import JunkdError


@click.command()
def download_embeddings() -> None:
    """Fetch the optional sentence model from huggingface.co.

    It is used once the config says `embeddings = true`.

    \b
    Example:
      junkd download-embeddings
    """
    config = current_config()

    from junkd.daemon.store.database import make_private_directory
    from junkd.models.errors import ModelError
    from junkd.models.filter.embeddings import download

    make_private_directory(config.state_dir)
    try:
        download(config.embedding_dir)
    except ModelError as error:
        raise JunkdError("Cannot fetch the sentence model", str(error)) from error
    click.echo("Done. Set `embeddings = true` in the config to use it.")
