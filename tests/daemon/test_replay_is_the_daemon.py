"""The accuracy that the replay measures is the daemon's."""

import random

from junkd.daemon.app.replay.simulation import Sample, simulate
from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.policy.facts import Flag
from junkd.daemon.store.store import Store
from junkd.models.filter import Mail
from junkd.models.mail.reading.message import extract

ARRIVALS = "SELECT verdict, reason, action FROM arrivals ORDER BY id"
LESSONS = "SELECT junk, evidence, cause FROM lessons WHERE cause != 'first-run' ORDER BY number"


def story(writer):
    """Each message, and whether the user wants it in Junk. A wave of spam trips the brake."""
    chance = random.Random(1)
    kinds = [(writer.good, False)] * 6 + [(writer.spam, True)] * 2
    kinds += [(lambda: writer.write(SEMINARS), True)]
    drawn = [chance.choice(kinds) for _ in range(230)]
    drawn[90:90] = [(writer.spam, True)] * 45
    drawn[20] = (writer.spam, False)
    return [(write(), junk) for write, junk in drawn]


def test_the_same_mail_and_acts_get_the_same_verdicts(junkd, maildir, writer):
    found = [(writer.good(), False) for _ in range(30)] + [(writer.spam(), True) for _ in range(15)]
    arrivals = story(writer)
    junkd.configure(
        maildir, settle_days=0, allow=["promo@rx-outlet.test"], block=["build@office.example"]
    )
    for number, (raw, junk) in enumerate(found):
        maildir.deliver(raw, "Junk" if junk else "INBOX", "S", 1e9 + number)
    junkd.catch_up()
    junkd("retrain")

    def sample(raw, junk):
        return Sample(raw.hex(), Mail(extract(raw)), junk)

    with junkd.running(), simulate(config=junkd.config) as replay:
        replay.first_run((sample(raw, junk), junk) for raw, junk in found)
        replay.retrain()
        for raw, junk in arrivals:
            maildir.deliver(raw)
            junkd.wait_for_daemon()
            filed = replay.deliver(sample(raw, junk)).filed
            folder, wanted = "Junk" if filed else "INBOX", "Junk" if junk else "INBOX"
            assert raw in maildir.messages(folder)
            if folder != wanted:
                maildir.move(raw, folder, wanted)
                replay.move(sample(raw, junk), wanted)
            elif not junk:
                maildir.set_flags(raw, folder, "S")
                replay.mark(sample(raw, junk), Flag.SEEN)
            junkd.wait_for_daemon()
        replay.settle()
        with Store.read(junkd.state_dir) as store:
            for query in (LESSONS, ARRIVALS):
                rows = store.sql.execute(query).fetchall()
                assert rows == replay.store.sql.execute(query).fetchall()
    assert {"model", "allow", "block"} <= {reason for _, reason, _ in rows}
    assert {"filed", "left", "held"} <= {action for _, _, action in rows}
