"""Replay a corpus, or the user's own examples."""

from pathlib import Path

from msgspec.structs import replace

from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Outcome, Sample, simulate
from junkd.daemon.app.replay.users import USERS
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.terminal import progress_bar
from junkd.daemon.engine.model.building import wanted_settings
from junkd.daemon.engine.model.stored_mail import held_examples
from junkd.daemon.store.store import Store
from junkd.models.errors import ModelError
from junkd.models.evidence import Evidence
from junkd.models.filter import Settings
from junkd.models.filter.settings import KernelName, MemberName


def replay(
    config: Config,
    index: Path | None,
    user: str,
    model: MemberName | None,
    kernel: KernelName | None,
    tolerance: float | None,
) -> tuple[list[Outcome], list[Outcome]]:
    """How each message fared; and apart from those, the ones whose label nobody has confirmed."""
    samples, settings, unconfirmed = _corpus(index, config) if index else _own_history(config)
    members = (model,) if model else settings.members
    settings = replace(settings, members=members, kernel=kernel or settings.kernel)
    outcomes: list[Outcome] = []
    apart: list[Outcome] = []
    try:
        with (
            simulate(settings, config, tolerance) as junkd,
            progress_bar("replaying", len(samples)) as bar,
        ):
            for outcome in USERS[user](samples, junkd):
                (apart if outcome.key in unconfirmed else outcomes).append(outcome)
                bar.update(len(junkd.held) - bar.n)
    except ModelError as error:
        raise JunkdError(f"The replay failed: {error}", "Run `junkd doctor`.") from error
    if not outcomes:
        raise JunkdError(
            f"The user {user} needs more mail of each class before anything is scored",
            "Try `--user teacher`.",
        )
    return outcomes, apart


def _corpus(index: Path, config: Config) -> tuple[list[Sample], Settings, set[str]]:
    entries, samples = read_index(index), []
    with progress_bar("reading", len(entries)) as bar:
        for sample in read_corpus(entries):
            samples.append(sample)
            bar.update()
    embedding_model = str(config.embedding_dir) if config.embeddings else None
    return samples, Settings(embedding_model=embedding_model), set()


def _own_history(config: Config) -> tuple[list[Sample], Settings, set[str]]:
    """Also returns the keys of the samples whose label is only a filter's own verdict."""
    with Store.read(config.state_dir) as store, store.frozen():
        examples, settings = list(held_examples(store)), wanted_settings(store, config)
    if not examples:
        raise JunkdError(
            "junkd has learned from no mail yet", "Run `junkd run --once`, or name a corpus index."
        )
    unconfirmed = {e.key for e in examples if e.evidence in (Evidence.FILED, Evidence.PROVIDER)}
    return [Sample(e.key, e.mail, e.junk) for e in examples], settings, unconfirmed
