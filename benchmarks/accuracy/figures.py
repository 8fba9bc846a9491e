"""Simulated users on several corpora, through the real engine."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean, mean

import click
import msgspec
import numpy as np

from benchmarks.accuracy.constants import set_option
from benchmarks.corpora import corpus_name, indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.figures import Figures
from junkd.daemon.app.replay.simulation import simulate
from junkd.daemon.app.replay.users import USERS
from junkd.daemon.policy.verdicts import SURELY_GOOD
from junkd.models.filter import Mail, Settings
from junkd.models.filter.memory import DENSE
from junkd.models.kernels import Gaussian
from junkd.models.mail.tokens import GROUPS, groups_of
from junkd.models.metrics import log_loss, reliability

SMALL_CORPUS = 1_000
FIRST_SPAMS = 15
PROBABILITY_EDGES = (0.01, 0.1, 0.3, 0.7, 0.85, 0.95, 0.99)


@dataclass(frozen=True)
class Ablated(Mail):
    """Mail without the tokens of some kinds or fields."""

    without: tuple[str, ...] = ()

    @cached_property
    def features(self):
        whole = super().features
        names = [{kind.name.lower(), field.name.lower()} for kind, field in GROUPS]
        kept = np.array([each.isdisjoint(self.without) for each in names])[groups_of(whole.tokens)]
        places = (kept.cumsum() - 1)[whole.long_text[kept[whole.long_text]]]
        return msgspec.structs.replace(
            whole,
            token_bytes=whole.tokens[kept].tobytes(),
            repeat_bytes=whole.repeats[kept].tobytes(),
            long_text_bytes=places.astype("<u2").tobytes(),
        )


class SplitKernel(Settings):
    """A linear kernel over the tokens, plus a Gaussian one over the dense values."""

    def build_kernel(self):
        def kernel(A, B):
            tokens, dense = np.s_[:, : -len(DENSE)], np.s_[:, -len(DENSE) :]
            return (A[tokens] @ B[tokens].T).toarray() + Gaussian(1.5)(A[dense], B[dense]) / 2

        return kernel

    def kernel_range(self):
        return 1.0


@click.command()
@indexes_argument
@click.option("--user", "users", multiple=True, default=["diligent"], type=click.Choice(USERS))
@click.option("--shuffles", default=5, help="Of a small corpus. A large one keeps its order.")
@click.option("--messages", default=":", metavar="FROM:TO", help="A part of each large corpus.")
@click.option("--tolerance", "tolerances", multiple=True, default=[0.001])
@click.option("--kernel", default=Settings().kernel, help="Or `split`: Gaussian on dense values.")
@click.option("--without", multiple=True, help="A member, a field, `pair` or `gram`.")
@set_option
@click.option("--plot", type=Path, help="Draw the last user's curves.")
def main(indexes, users, shuffles, messages, tolerances, kernel, without, plot):
    """Accuracy for simulated users, through the real engine."""
    members = tuple(name for name in Settings().members if name not in without)
    settings = (SplitKernel if kernel == "split" else Settings)(kernel=kernel, members=members)
    results = {(user, tolerance): {} for user in users for tolerance in tolerances}
    for index in indexes:
        orders = read_orders(index, shuffles, messages, without)
        corpus = corpus_name(index)
        for (user, tolerance), by_corpus in results.items():
            runs = [
                replay(user, each, seed, settings, tolerance) for seed, each in enumerate(orders)
            ]
            by_corpus[corpus] = runs
            click.echo(f"{user} {tolerance} {corpus}: {summary([runs])}")
    for (user, tolerance), by_corpus in results.items():
        click.echo(f"{user} {tolerance} together: {summary(by_corpus.values())}")
        outcomes = {name: [o for run in runs for o in run] for name, runs in by_corpus.items()}
        describe_scores([outcome for each in outcomes.values() for outcome in each])
    if plot:
        from junkd.daemon.app.replay.plots import draw

        draw(outcomes, plot)


def read_orders(index, shuffles, messages, without):
    lines = read_index(index)
    small = len(lines) < SMALL_CORPUS
    part = slice(None) if small else slice(*(int(at) if at else None for at in messages.split(":")))
    samples = list(read_corpus(lines[part]))
    if without:
        samples = [replace(s, mail=Ablated(s.mail.extract, without=without)) for s in samples]
    if not small:
        return [samples]
    return [random.Random(seed).sample(samples, len(samples)) for seed in range(shuffles)]


def replay(user, samples, seed, settings, tolerance):
    with simulate(settings, tolerance=tolerance) as junkd:
        return list(USERS[user](samples, junkd, seed))


def summary(corpora):
    """Counts are summed. Ranking errors are averaged over runs, and geometrically over corpora."""
    runs = [run for each in corpora for run in each]
    outcomes = [outcome for run in runs for outcome in run]
    total = Figures.of(outcomes)
    error = geometric_mean(mean(Figures.of(r).ranking_error for r in c) or 1e-4 for c in corpora)
    first = mean(mean([o.filed for o in run if o.junk][:FIRST_SPAMS]) for run in runs)
    loss = log_loss([o.score for o in outcomes], [o.junk for o in outcomes])
    return (
        f"good filed {total.good_filed}/{total.good} ({total.good_filed / total.good:.2%}), "
        f"spam missed {total.spam_missed}/{total.spam} ({total.spam_missed / total.spam:.1%}), "
        f"first spams filed {first:.0%}, 1-ROCA% {error:.4f}, log loss {loss:.4f}"
    )


def describe_scores(outcomes):
    for junk, name in ((False, "good mail"), (True, "spam")):
        own = [outcome for outcome in outcomes if outcome.junk == junk]
        unsure = sum(o.score > 0 and not o.filed for o in own) / len(own)
        surely_good = sum(o.score < SURELY_GOOD for o in own) / len(own)
        click.echo(f"  {name}: unsure {unsure:.2%}, surely good {surely_good:.2%}")
    given, junk = [o.probability for o in outcomes], [o.junk for o in outcomes]
    for claimed, found, size in zip(*reliability(given, junk, PROBABILITY_EDGES), strict=True):
        click.echo(f"  given {claimed:.3f}: {found:.3f} of {size} were spam")
