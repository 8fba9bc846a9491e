"""The CPU time from bytes to score for messages made to exhaust a parser."""

import time

import click

from junkd.models.filter import Mail, SpamFilter
from junkd.models.mail.reading.message import extract
from tests.models.mail.hostile import HOSTILE
from tests.models.synthetic_mail import Language


@click.command()
@click.option("--only", default="", help="Those whose name holds this text.")
def main(only: str) -> None:
    """CPU time for messages made to exhaust a parser."""
    spam_filter = SpamFilter.build(Language().examples(40).copy)
    for name, (make, _) in HOSTILE.items():
        if only not in name:
            continue
        raw = make()
        start = time.process_time()
        spam_filter.score(Mail(extract(raw)))
        print(f"{name:<36}{1000 * (time.process_time() - start):5.0f} ms")
