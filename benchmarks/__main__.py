"""One command line for all benchmarks: `python -m benchmarks --help`, from the checkout.

A new benchmark is a click command, a line in the table below, and one in tests/test_benchmarks.py.
"""

import click

from benchmarks.accuracy import (
    choices,
    embeddings,
    evasion,
    figures,
    fuzz,
    hostile,
    left_in_junk,
    planted,
    prior,
    slips,
    transfer,
)
from benchmarks.cost import (
    against_peers,
    big_mailbox,
    busy_daemon,
    delivery,
    live_user,
    memory,
    popup,
)

main = click.Group(
    help="Measure junkd. An INDEX is a corpus's folder or index, as `junkd evaluate` takes it.",
    context_settings={"show_default": True, "max_content_width": 100},
    commands={
        "big-mailbox": big_mailbox.main,
        "busy-daemon": busy_daemon.main,
        "choices": choices.main,
        "delivery": delivery.main,
        "embeddings": embeddings.main,
        "evasion": evasion.main,
        "figures": figures.main,
        "flood": left_in_junk.flood,
        "fuzz": fuzz.main,
        "hostile": hostile.main,
        "lesson": against_peers.lesson,
        "live-user": live_user.main,
        "memory": memory.main,
        "misfiled": left_in_junk.misfiled,
        "planted": planted.main,
        "popup": popup.main,
        "prior": prior.main,
        "retrain": against_peers.retrain,
        "scoring": against_peers.scoring,
        "slips": slips.main,
        "transfer": transfer.main,
    },
)

if __name__ == "__main__":
    main()
