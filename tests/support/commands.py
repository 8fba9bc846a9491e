"""junkd's commands inside the test's own process, which spares each the second of its start."""

import json
import logging

from click.testing import CliRunner

from junkd.daemon.commands.main import junkd as group
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store
from tests.support.junkd import fill


class Commands:
    def __init__(self, junkd):
        self.junkd = junkd

    def __call__(self, *arguments, status=0, stdin=None):
        logger = logging.getLogger("junkd")
        before = logger.handlers, logger.level, logger.propagate
        try:
            result = CliRunner().invoke(
                group,
                ["--config", str(self.junkd.config_file), *map(str, arguments)],
                input=stdin,
                catch_exceptions=False,
            )
        finally:
            logger.handlers, level, logger.propagate = before
            logger.setLevel(level)
        assert result.exit_code == status and "Unexpected" not in result.stderr, result.output
        return result

    def json(self, *arguments, **options):
        lines = self(*arguments, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def catch_up(self):
        return self("run", "--once")

    def settle_in(self, client, writer, **config):
        """A mailbox with a history, after junkd's first run."""
        fill(client, writer)
        self.junkd.configure(client, **config)
        self.catch_up()

    def label(self, raw):
        """What junkd holds this message to be, and on what evidence."""
        with Store.read(self.junkd.state_dir) as store:
            label = store.examples.label(identify(raw).fingerprint)
        return label and ("junk" if label.junk else "good", label.evidence.value)

    def decision(self, raw):
        """Verdict, reason and action of its last decision in the log."""
        entries = [e for e in self.json("log") if (e["id"], e["event"]) == (id_of(raw), "decision")]
        return entries[-1]["verdict"], entries[-1]["reason"], entries[-1]["action"]


def id_of(raw):
    return message_id(identify(raw).fingerprint)


def with_header(raw, name, value):
    """The message with this header in place of its own, or on top."""
    head, _, body = raw.partition(b"\n\n")
    kept = [line for line in head.split(b"\n") if not line.startswith(f"{name}:".encode())]
    return b"\n".join([f"{name}: {value}".encode(), *kept]) + b"\n\n" + body
