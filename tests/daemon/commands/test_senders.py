import pytest

from junkd.daemon.app.synthetic_mail import PRIZES, SEMINARS
from tests.support.commands import id_of, with_header
from tests.support.junkd import fill
from tests.support.waiting import wait_until


def rules(run):
    return [(each["rule"], each["sender"], each["source"]) for each in run.json("senders")]


def test_rules_take_effect_at_once_in_a_running_daemon(run, maildir, writer):
    def fate(raw, sender):
        raw = maildir.deliver(with_header(raw, "From", sender))
        run.catch_up()
        return maildir.where(raw)

    fill(maildir, writer)
    run.junkd.configure(maildir)
    with run.junkd.running():
        wait_until(lambda: "Watching for new mail" in run.junkd.log)
        run("block", "pest.example")
        run("allow", "ann@pest.example")
        assert fate(writer.good(), "bob@mail.pest.example") == ["Junk"]
        assert fate(writer.write(PRIZES), "ann@pest.example") == ["INBOX"]
        run("block", "--remove", "pest.example")
        run("allow", "--remove", "ann@pest.example")
        assert fate(writer.good(), "bob@mail.pest.example") == ["INBOX"]
        assert fate(writer.write(PRIZES), "ann@pest.example") == ["Junk"]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" Ann@Example.ORG ", "ann@example.org"),
        ('"Lee, Ann" <ann@example.org>,', "ann@example.org"),
        ("mailto:ann@example.org", "ann@example.org"),
        ("@example.org", "example.org"),
        ("*@example.org", "example.org"),
        ("*.example.org.", "example.org"),
        ("bücher.example", "xn--bcher-kva.example"),
        (".test", "test"),
    ],
)
def test_a_sender_is_taken_as_people_type_it(run, typed, name):
    run.junkd.configure()
    run("allow", typed)
    run("block", typed)
    assert rules(run) == [("block", name, "command")]
    run("block", "--remove", typed)
    assert rules(run) == []


@pytest.mark.parametrize(
    "typed", ["", ".", "@", "ann", "ann@", "a@b.example c@d.example", "https://example.org/"]
)
def test_what_names_no_sender_changes_nothing(run, typed):
    run.junkd.configure()
    assert "ann@example.org" in run("block", "fine.example", typed, status=2).stderr
    assert rules(run) == []


def test_senders_lists_the_config_the_commands_and_the_moves(run, maildir, writer):
    run.settle_in(maildir, writer, allow=["Friend.example"])
    pest = maildir.deliver(with_header(writer.write(SEMINARS), "From", "Bob <bob@pest.example>"))
    wanted = maildir.deliver(with_header(writer.good(), "From", "ann@shop.example"), "Junk")
    run.catch_up()
    maildir.move(wanted, "Junk", "INBOX")
    run.catch_up()
    run("block", id_of(pest))
    assert rules(run) == [
        ("allow", "ann@shop.example", "moves"),
        ("allow", "friend.example", "config"),
        ("block", "bob@pest.example", "command"),
    ]

    run("allow", "--remove", id_of(wanted))
    assert "ann@" not in run("senders").stdout
    assert "config" in run("allow", "--remove", "friend.example", status=1).stderr
    run("block", "friend.example")
    assert [rule for rule, name, _ in rules(run) if name == "friend.example"] == ["block"]
    assert "No rule allows" in run("allow", "--remove", id_of(pest), status=1).stderr
    maildir.deliver(with_header(writer.good(), "From", "office@school.example"), "Junk")
    run.catch_up()
    assert "Junk holds 1 such message," in run("allow", "school.example").stdout
    assert "Many people share" in run("block", "gmail.com").stdout


@pytest.mark.parametrize("blocked", ["ann@shop.example", "shop.example"])
def test_senders_leaves_out_a_rescue_that_a_block_overrules(run, maildir, writer, blocked):
    run.settle_in(maildir, writer)
    run("block", blocked)
    wanted = maildir.deliver(with_header(writer.good(), "From", "ann@shop.example"))
    run.catch_up()
    maildir.move(wanted, "Junk", "INBOX")
    run.catch_up()
    assert rules(run) == [("block", blocked, "command")]
    run("block", "--remove", blocked)
    assert rules(run) == [("allow", "ann@shop.example", "moves")]
    run("allow", "ann@shop.example")
    assert rules(run) == [("allow", "ann@shop.example", "command")]
