"""`junkd evaluate`: measure the filter by a replay."""

from dataclasses import asdict
from pathlib import Path

import click

from junkd.daemon.app.replay.evaluation import replay
from junkd.daemon.app.replay.figures import Figures
from junkd.daemon.app.replay.simulation import Outcome
from junkd.daemon.app.replay.users import USERS
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.models.filter.settings import KernelName, MemberName

_OUTPUT_FILE = click.Path(dir_okay=False, readable=False, writable=True, path_type=Path)


@click.command()
@click.argument("index", required=False, type=click.Path(readable=False, path_type=Path))
@click.option(
    "--user",
    type=click.Choice(list(USERS)),
    default="teacher",
    show_default=True,
    help="Who is at the mailbox.",
)
@click.option(
    "--model",
    type=click.Choice(["svm", "bayes", "multinomial", "bernoulli"]),
    help="Run this model alone.",
)
@click.option(
    "--kernel", type=click.Choice(["linear", "polynomial", "gaussian"]), help="The SVM's kernel."
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="The share of good mail that may be filed, in place of the config's.",
)
@click.option(
    "--results",
    type=_OUTPUT_FILE,
    help="Write a line for each message scored: the truth, the score, where it was filed.",
)
@click.option(
    "--plot", type=_OUTPUT_FILE, help="Draw the ROC, learning and reliability curves (.png, .svg)."
)
@json_option
def evaluate(
    index: Path | None,
    user: str,
    model: MemberName | None,
    kernel: KernelName | None,
    tolerance: float | None,
    results: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure the filter by replaying mail in order of arrival. Your state is not changed.

    INDEX has a line for each message: `spam` or `ham`, a space, and a path relative to the index.
    Without it, your own stored examples are replayed, and only what you confirmed is counted.

    \b
    The users:
      teacher          starts empty, and labels every message
      diligent         starts with 50 of each class, and moves every mistake
      lazy             moves only some mistakes, and late
      clumsy           archives some spam, and junks some list mail
      newcomer         starts with 60 good messages and an empty Junk
      untidy           starts with an empty Junk and spam among the read mail
      behind-provider  gets only the spam that another filter let through
      two-filters      has a client that marks spam too, and presses its Spam button
      absent           never opens Junk, where a provider puts 2% of good mail

    \b
    The models (the filter joins the first two with its other members):
      svm          the soft-margin SVM, over tokens, the prior's signals and history
      bayes        Naive Bayes, over subject, text and envelope
      multinomial  textbook multinomial Naive Bayes, for comparison
      bernoulli    textbook Bernoulli Naive Bayes, for comparison

    \b
    Example:
      junkd evaluate corpus/index --user diligent --plot curves.png
    """
    config = current_config()
    _check_outputs(results, plot)

    outcomes, apart = replay(config, index, user, model, kernel, tolerance)
    figures, again = Figures.of(outcomes), sum(outcome.filed for outcome in apart)
    if as_json:
        extra = {"unconfirmed": len(apart), "unconfirmed_filed": again}
        print_json({"user": user, **asdict(figures), **extra})
    else:
        click.echo(figures)
        if apart:
            click.echo(
                f"Not counted: {len(apart):,} that a filter put in Junk and you never confirmed. "
                f"The replay filed {again:,} of them.\nThe spam that you moved is the hardest, "
                "so junkd misses less of all your spam than this shows."
            )
    if results:
        results.write_text("".join(map(_result_line, outcomes)))
    if plot:
        from junkd.daemon.app.replay.plots import draw

        draw({user: outcomes}, plot)


def _check_outputs(results: Path | None, plot: Path | None) -> None:
    """Now, and not after minutes of replay."""
    for path in (results, plot):
        if path and not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}", "Check the path.")
    if plot:
        try:
            from junkd.daemon.app.replay.plots import FORMATS
        except ModuleNotFoundError as error:
            raise JunkdError(
                "--plot needs matplotlib, which is in the extra junkd[plots]",
                "Run `./install plots` in junkd's folder.",
            ) from error
        if plot.suffix[1:].lower() not in FORMATS:
            raise UsageError(f"Cannot tell the format of {plot}", "End it in .png, .svg or .pdf.")


def _result_line(outcome: Outcome) -> str:
    truth, filed = ("spam" if junk else "ham" for junk in (outcome.junk, outcome.filed))
    return f"{truth} {outcome.score!r} {filed}\n"
