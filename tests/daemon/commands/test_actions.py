"""What an account's settings make junkd do, on a maildir and on Dovecot."""

from junkd.daemon.app.synthetic_mail import HOME, PRIZES, WORK, Topic
from tests.support.clients import ImapClient
from tests.support.commands import id_of, with_header


def has_junk_flag(client, raw):
    key = client._find(raw, "INBOX")
    if isinstance(client, ImapClient):
        return b"$Junk" in client.imap.get_flags([key])[key]
    return "a" in client.flags(raw, "INBOX")


def take_junk_flag_off(client, raw):
    client.set_flags(raw, "INBOX", "")


def test_watch_only_changes_nothing_and_still_learns(run, client, writer):
    account = {"action": "watch", "mark_read": True, "return_good_mail": True}
    run.settle_in(client, writer, account=account)
    spam, good = client.deliver(writer.spam()), client.deliver(writer.good(), "Junk")
    run.catch_up()
    assert (client.flags(spam, "INBOX"), client.flags(good, "Junk")) == ("", "")
    assert not has_junk_flag(client, spam)
    assert run.decision(spam) == ("junk", "model", "watched")
    client.move(spam, "INBOX", "Junk")
    run.catch_up()
    assert run.label(spam) == ("junk", "verdict")


def test_flagging_leaves_mail_in_place_and_can_be_taken_back(run, client, writer):
    if not isinstance(client, ImapClient):
        (client.root / "dovecot-keywords").write_text("0 $Junk\n")
    run.settle_in(client, writer, account={"action": "flag"})
    by_hand, by_id, by_time = spam = [client.deliver(writer.spam()) for _ in range(3)]
    good = client.deliver(writer.good())
    run.catch_up()
    assert [has_junk_flag(client, raw) for raw in (*spam, good)] == [True, True, True, False]
    assert run.decision(by_id) == ("junk", "model", "flagged")

    take_junk_flag_off(client, by_hand)
    assert "Took the flag off" in run("undo", id_of(by_id)).stdout
    outcomes = {each["id"]: each["outcome"] for each in run.json("undo", "--since", "1h")}
    assert outcomes == {id_of(by_hand): "already-back", id_of(by_time): "unflagged"}
    run.catch_up()
    assert not any(has_junk_flag(client, raw) for raw in spam)
    assert [run.label(raw) for raw in spam] == [("good", "verdict"), ("good", "verdict"), None]


def test_a_maildir_that_cannot_hold_the_flag_is_only_watched(run, maildir, writer):
    run.settle_in(maildir, writer, account={"action": "flag"})
    spam = maildir.deliver(writer.spam())
    assert "cannot hold the flag" in run.catch_up().stderr
    assert maildir.flags(spam, "INBOX") == ""
    assert run.decision(spam) == ("junk", "model", "watched")


def test_a_move_out_of_the_unsure_folder_teaches_in_either_direction(run, client, writer):
    # A low tolerance widens the band of scores that is unsure.
    config = {"account": {"folders": {"unsure": "Unsure"}}, "tolerance": 1e-5, "settle_days": 0}
    run.settle_in(client, writer, **config)
    to_junk, to_inbox, undone, left = unsure = [
        client.deliver(raw) for raw in unsure_mail(run, writer, 4)
    ]
    run.catch_up()
    assert sorted(client.messages("Unsure")) == sorted(unsure)
    assert run.decision(left) == ("unsure", "model", "set-aside")

    client.move(to_junk, "Unsure", "Junk")
    client.move(to_inbox, "Unsure", "INBOX")
    run("undo", id_of(undone))
    assert client.messages("Unsure") == [left]
    labels = [run.label(raw) for raw in unsure]
    assert labels == [("junk", "verdict"), ("good", "verdict"), ("good", "verdict"), None]


def unsure_mail(run, writer, count):
    """Blends of spam and good mail, of which the model picks those that it is unsure of."""
    blend = Topic(
        WORK.senders + PRIZES.senders,
        HOME.subjects + PRIZES.subjects,
        HOME.sentences + PRIZES.sentences,
    )
    blends = [writer.write(blend) for _ in range(200)]
    (folder := run.junkd.home / "blends").mkdir()
    for number, raw in enumerate(blends):
        (folder / f"{number:03}").write_bytes(raw)
    scored = zip(blends, run.json("score", folder), strict=True)
    return [raw for raw, line in scored if line["verdict"] == "unsure"][:count]


def test_filed_spam_is_marked_as_read_and_undo_makes_it_unread_again(run, client, writer):
    run.settle_in(client, writer, account={"mark_read": True})
    spam, good = client.deliver(writer.spam()), client.deliver(writer.good())
    providers = client.deliver(writer.spam(), "Junk")
    run.catch_up()
    assert client.flags(spam, "Junk") == "S"
    assert client.flags(good, "INBOX") == client.flags(providers, "Junk") == ""
    run("undo")
    assert client.flags(spam, "INBOX") == ""


def test_allow_and_block_lists(run, client, writer):
    lists = {"allow": ["Friend.example", "boss@pest.example"], "block": ["pest.example"]}
    run.settle_in(client, writer, **lists)

    def deliver(raw, sender, authentication="dmarc=pass"):
        raw = with_header(raw, "From", sender)
        header = ("Authentication-Results", f"mx.home.example; {authentication}")
        return client.deliver(with_header(raw, *header))

    expected = {
        deliver(writer.spam(), "Ann <ANN@mail.friend.example>"): ("INBOX", "allow"),
        deliver(writer.spam(), "boss@pest.example"): ("INBOX", "allow"),
        deliver(writer.good(), "bob@pest.example"): ("Junk", "block"),
        deliver(writer.good(), "bob@tempest.example"): ("INBOX", "model"),
        deliver(writer.spam(), "ann@friend.example", "dmarc=fail"): ("Junk", "model"),
        deliver(writer.spam(), "ann@friend.example", "spf=fail; dkim=none"): ("Junk", "model"),
        deliver(writer.spam(), '"ann@friend.example" <x@pills.test>'): ("Junk", "model"),
        deliver(writer.spam(), "ann@friend.example.pills.test"): ("Junk", "model"),
    }
    run.catch_up()
    found = [(*client.where(raw), run.decision(raw)[1]) for raw in expected]
    assert found == list(expected.values())


def test_a_second_opinion_on_mail_that_arrives_in_junk(run, client, writer):
    run.settle_in(client, writer, settle_days=0)
    good, spam = client.deliver(writer.good(), "Junk"), client.deliver(writer.spam(), "Junk")
    run.catch_up()
    assert client.where(good) == ["Junk"]
    assert run.decision(good) == ("not-junk", "model", "left")
    assert (run.label(good), run.label(spam)) == (None, ("junk", "provider"))

    run.junkd.configure(client, account={"return_good_mail": True})
    good, spam = client.deliver(writer.good(), "Junk"), client.deliver(writer.spam(), "Junk")
    run.catch_up()
    assert (client.flags(good, "INBOX"), client.where(spam)) == ("", ["Junk"])
    assert run.decision(good) == ("not-junk", "model", "returned")
    assert run.json("undo", "--since", "1h") == []

    client.move(good, "INBOX", "Junk")
    run.catch_up()
    assert (client.where(good), run.label(good)) == (["Junk"], ("junk", "verdict"))
