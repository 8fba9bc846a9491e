"""The add-on in real Thunderbird, against a real junkd and Dovecot.

Thunderbird is slow to start, so each test is a user's whole day, told in steps.
"""

import json
import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest

from junkd.daemon.app import running
from junkd.daemon.app.synthetic_mail import HOME, PILLS, PRIZES, WORK
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.store import Store
from tests.support.junkd import fill
from tests.support.thunderbird import Thunderbird, View
from tests.support.waiting import wait_until

MARKUP = '<img src="http://127.0.0.1:1/x"><a href="http://127.0.0.1:1/">win</a>'
OLD_HOST = r"""#!/bin/sh
printf '\016\0\0\0{"protocol":0}'
sleep 2
"""


@pytest.fixture
def thunderbird(junkd):
    with Thunderbird(junkd) as thunderbird:
        assert "switch junkd on" in junkd("addon", "install").out
        thunderbird.start()
        yield thunderbird


def said(junkd, raw):
    """The user's verdicts on a message, as the log has them."""
    query = "SELECT junk, cause FROM lessons WHERE fingerprint = ? AND evidence = 'verdict'"
    with Store.read(junkd.state_dir) as store:
        return store.sql.execute(query, [identify(raw).fingerprint]).fetchall()


def rules(junkd):
    listed = map(json.loads, junkd("senders", "--json").out.splitlines())
    return {rule["sender"]: rule["rule"] for rule in listed if rule["source"] == "command"}


def lies_in(imap, folder, *mail):
    wait_until(lambda: all(imap.where(raw) == [folder] for raw in mail), f"mail in {folder}")


def popup_of(thunderbird, folder, raw, label="junkd: "):
    thunderbird.call("read", folder, raw)
    wait_until(lambda: label in thunderbird.call("headerLabel"), "a verdict on the button")
    return View(thunderbird, "popup")


def review_page(thunderbird):
    thunderbird.call("openReview")
    return View(thunderbird, "review")


def host_of(junkd):
    """The process that this test's Thunderbird has started."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_host = b"\0addon\0host\0" in (process / "cmdline").read_bytes()
            if is_host and f"HOME={junkd.home}\0".encode() in (process / "environ").read_bytes():
                return int(process.name)
        except OSError:
            continue
    return None


def test_beside_a_daemon_that_watches_the_account(junkd, thunderbird, imap, writer):
    fill(imap, writer)
    junkd.configure(imap, block=["rich.test"])
    thunderbird.add_account(imap)
    assert not thunderbird.call("enableAddon")
    wait_until(lambda: "not running" in thunderbird.call("trouble"), "the badge")

    with junkd.running():
        wait_until(lambda: not thunderbird.call("trouble"), "the badge to go")
        verdicts_and_buttons(junkd, thunderbird, imap, writer)
        the_menu_takes_many(junkd, thunderbird, imap, writer)
        the_address_book_counts(junkd, thunderbird, imap, writer)
        thunderbird.quit()
        assert "is on, and its host answers" in junkd("doctor").out
        thunderbird.start()
        assert thunderbird.call("enableAddon")
    with junkd.running():
        doubt_is_tagged_and_settled(junkd, thunderbird, imap, writer)
        the_page_undoes_and_keeps_text_as_text(junkd, thunderbird, imap, writer)
    trouble_is_one_line(junkd, thunderbird, imap)


def verdicts_and_buttons(junkd, thunderbird, imap, writer):
    spam, good = imap.deliver(writer.spam()), imap.deliver(writer.good())
    lies_in(imap, "Junk", spam)
    popup = popup_of(thunderbird, "Junk", spam, "junkd: junk")
    popup.shows("Junk: the chance that it is spam is", "#headline")
    assert len(popup.shows(".", "#reasons").splitlines()) <= 3
    popup.shows("Nothing proves", "#sender")
    popup.shows("Filed in Junk", "#history")
    popup.click("[data-act=undo]")
    lies_in(imap, "INBOX", spam)

    popup_of(thunderbird, "INBOX", good).click("[data-act=junk]")
    lies_in(imap, "Junk", good)
    junkd.wait_for_daemon()
    popup = popup_of(thunderbird, "Junk", good)
    popup.shows("Learned as junk (you said so)", "#history")
    popup.click("[data-act=notJunk]")
    lies_in(imap, "INBOX", good)
    junkd.wait_for_daemon()
    assert said(junkd, good) == [(True, "button"), (False, "button")]
    assert junkd.status()["moves"] == {"junk": 1, "not_junk": 1}


def the_menu_takes_many(junkd, thunderbird, imap, writer):
    senders = ["one@club.example", "two@club.example"]
    mail = [imap.deliver(writer.write(replace(HOME, senders=(each,)))) for each in senders]
    for label, source, target, rule in (
        ("Block", "INBOX", "Junk", "block"),
        ("Always allow", "Junk", "INBOX", "allow"),
    ):
        junkd.wait_for_daemon()
        thunderbird.call("select", source, *mail)
        thunderbird.call("chooseFromMenu", label)
        lies_in(imap, target, *mail)
        assert rules(junkd) == dict.fromkeys(senders, rule)
    junkd.wait_for_daemon()
    assert [said(junkd, raw) for raw in mail] == [[(True, "button"), (False, "button")]] * 2


def the_address_book_counts(junkd, thunderbird, imap, writer):
    def is_known(address):
        with Store.read(junkd.state_dir) as store:
            return store.messages.is_correspondent(address, 1)

    for address in ("Ann@Friends.example", "you@home.example"):
        thunderbird.call("addContact", address)
    page = review_page(thunderbird)
    page.shows("watches this one itself", "#accounts")
    assert not is_known("ann@friends.example")
    page.click("#contacts input")
    wait_until(lambda: is_known("ann@friends.example"), "the address book")
    thunderbird.call("addContact", "bob@friends.example")
    wait_until(lambda: is_known("bob@friends.example"), "a new contact")
    assert not is_known("you@home.example")

    raw = imap.deliver(writer.write(replace(WORK, senders=("ann@friends.example",))))
    junkd.wait_for_daemon()
    with Store.read(junkd.state_dir) as store:
        assert store.messages.get(identify(raw).fingerprint).known_sender
    page.click("#contacts input:checked")
    wait_until(lambda: not is_known("ann@friends.example"), "the contacts to be forgotten")


def doubt_is_tagged_and_settled(junkd, thunderbird, imap, writer):
    """junkd never files what has been read, so spam that a phone has opened stays in doubt."""
    senders = ("first@pills.test", "second@pills.test")
    mail = [writer.write(replace(PILLS, senders=(each,))) for each in senders]
    first, second = (imap.deliver(raw, "INBOX", "S") for raw in mail)
    good = imap.deliver(writer.good())
    thunderbird.call("select", "INBOX", good)
    for raw in mail:
        wait_until(lambda raw=raw: thunderbird.tags(raw) == ["Maybe spam"], "the tag")
        assert not thunderbird.takes_for_spam(raw)
    assert thunderbird.tags(good) == []
    no_id = writer.write(replace(PRIZES, senders=("third@new.test",), subjects=("No id",)))
    imap.deliver(no_id.replace(b"Message-ID", b"X-ID"), "INBOX", "S")
    made_up = thunderbird.call("idOfSubject", "INBOX", "No id")
    wait_until(lambda: thunderbird.tags(made_up) == ["Maybe spam"], "the tag without an id")

    page = review_page(thunderbird)
    page.click("#mayBeSpam [data-act=junk]", beside=senders[0])
    lies_in(imap, "Junk", first)
    page.click("#mayBeSpam [data-act=notJunk]", beside=senders[1])
    wait_until(lambda: thunderbird.tags(second) == [], "the tag to go")
    thunderbird.call("select", "Junk", first)
    wait_until(lambda: thunderbird.tags(first, "Junk") == [], "the tag to go in Junk")
    junkd.wait_for_daemon()
    assert [said(junkd, raw) for raw in mail] == [[(True, "button")], [(False, "button")]]


def the_page_undoes_and_keeps_text_as_text(junkd, thunderbird, imap, writer):
    misfiled = imap.deliver(writer.write(WORK), "Junk")
    hostile = imap.deliver(
        writer.write(replace(PILLS, senders=("a@rich.test",), subjects=(MARKUP,)))
    )
    page = review_page(thunderbird)
    page.shows(MARKUP, "#filed")
    assert page.run("return [document.querySelectorAll('img, a').length]") == [0]
    page.click("#filed [data-act=undo]", beside="a@rich.test")
    page.click("#mayBeGood [data-act=notJunk]", beside="@office.example")
    lies_in(imap, "INBOX", hostile, misfiled)
    page.click("#rules [data-act=remove]", beside="one@club.example")
    wait_until(lambda: "one@club.example" not in page.text("#rules"), "the rule to go")
    assert rules(junkd) == {"two@club.example": "allow"}


def trouble_is_one_line(junkd, thunderbird, imap):
    page = review_page(thunderbird)
    page.shows("junkd is not running", "#trouble")
    host = host_of(junkd)
    os.kill(host, signal.SIGSTOP)
    try:
        thunderbird.call("read", "INBOX", imap.messages("INBOX")[0])
        View(thunderbird, "popup").shows("slow to answer", "#problem")
        thunderbird.call("closePopup")
        launcher = junkd.home / ".mozilla/native-messaging-hosts/junkd.sh"
        launcher.write_text(OLD_HOST)
    finally:
        os.kill(host, signal.SIGKILL)
    wait_until(lambda: "too old for this" in thunderbird.call("trouble"), "the badge")
    junkd("addon", "uninstall")
    wait_until(lambda: "junkd is missing" in thunderbird.call("trouble"), "the badge")


def switch_account_on(junkd, thunderbird):
    def is_ready():
        status = junkd.status()
        return status["ready"] and [a["state"] for a in status["accounts"]] == ["connected"]

    thunderbird.call("enableAddon")
    page = review_page(thunderbird)
    page.shows("filters no account yet", "#trouble")
    page.click("#accounts input", beside="you@home.example")
    wait_until(is_ready, "the first run")


def test_a_rescue_on_a_phone_stands(junkd, thunderbird, imap, writer):
    def prize(sender, at=None):
        return writer.write(replace(PRIZES, senders=(sender,)), at)

    fill(imap, writer)
    thunderbird.add_account(imap)
    switch_account_on(junkd, thunderbird)
    by_junkd = imap.deliver(prize("one@new.test", time.time() - 900))
    thunderbird.get_mail(by_junkd, "Junk")
    lies_in(imap, "Junk", by_junkd)
    junkd.wait_for_daemon()  # a move and its reverse between two looks teach nothing
    thunderbird.quit()
    wait_until(lambda: not running.is_running(junkd.state_dir), "the daemon to end")

    by_provider = imap.deliver(prize("two@new.test", time.time() - 600), "Junk")
    before = imap.deliver(prize("three@new.test", time.time() - 300))
    for raw in (by_junkd, by_provider):
        imap.move(raw, "Junk", "INBOX")
    after = imap.deliver(prize("four@new.test"))
    thunderbird.start()
    thunderbird.get_mail(after, "Junk")
    lies_in(imap, "Junk", before, after)
    wait_until(lambda: said(junkd, by_junkd) == [(False, "move")], "the rescue")
    junkd.wait_for_daemon()
    assert junkd.status()["filed"] == 3
    assert imap.where(by_junkd) == imap.where(by_provider) == ["INBOX"]


@pytest.mark.parametrize("kind", ["pop3", "imap"])
def test_with_nothing_but_thunderbird(junkd, thunderbird, imap, writer, maildir, kind):
    def arrives(raw, folder):
        imap.deliver(raw)
        thunderbird.get_mail(raw, folder)
        wait_until(lambda: not thunderbird.holds({"Junk": "INBOX"}.get(folder, "Junk"), raw))
        return raw

    def is_rescued(raw):
        thunderbird.call("sync", "INBOX")  # until then it may not be able to read what it moved
        return said(junkd, raw) == [(False, "move")]

    good = [imap.deliver(writer.good()) for _ in range(30)]
    old_spam = [imap.deliver(writer.spam()) for _ in range(21)]
    in_unopened_junk = [imap.deliver(writer.spam(), "Junk") for _ in range(3 * (kind == "imap"))]
    thunderbird.add_account(imap, kind)
    thunderbird.get_mail(old_spam[-1])
    thunderbird.call("markRead", "INBOX", *good)
    switch_account_on(junkd, thunderbird)
    thunderbird.call("drag", "INBOX", "Junk", *old_spam[1:])
    learned = {"junk": 20 + len(in_unopened_junk), "not_junk": 30}
    wait_until(lambda: junkd.status()["learned"] == learned, "the lessons")

    spam, wanted = arrives(writer.spam(), "Junk"), arrives(writer.good(), "INBOX")
    junkd.wait_for_daemon()
    thunderbird.quit()
    wait_until(lambda: not running.is_running(junkd.state_dir), "the daemon to end")
    assert "while Thunderbird is open" in (told := junkd("status").out) and "failing" not in told

    thunderbird.start()
    later = arrives(writer.spam(), "Junk")
    junkd.wait_for_daemon()
    os.kill(host_of(junkd), signal.SIGKILL)
    last = arrives(writer.spam(), "Junk")
    thunderbird.call("drag", "Junk", "INBOX", spam)
    wait_until(lambda: is_rescued(spam), "the rescue")
    assert "Put back" in junkd("undo").out
    thunderbird.get_mail(last)

    assert not junkd.config_file.exists() and "0 problems" in junkd("doctor").out

    junkd.configure(maildir)
    wait_until(lambda: not running.is_running(junkd.state_dir), "the lock to be given up")
    with junkd.running():
        by_own_daemon = arrives(writer.write(replace(PRIZES, senders=("a@new.test",))), "Junk")
        junkd.wait_for_daemon()
        kept = [*good, old_spam[0], wanted, spam, last]
        wait_until(lambda: thunderbird.has_exactly("INBOX", kept), "the inbox")
        junk = [*old_spam[1:], *in_unopened_junk, later, by_own_daemon]
        wait_until(lambda: thunderbird.has_exactly("Junk", junk), "Junk")
        thunderbird.kill()
        wait_until(
            lambda: list(running.wait_for_daemon(junkd.state_dir)) == ["home"], "one account"
        )
    status = junkd.status()
    assert (status["filed"], status["moves"]) == (4, {"junk": 20, "not_junk": 1})
