"""People, answers, and addresses that carry many people's mail. All the mail is synthetic."""

import pytest

from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.proof import fill_in_journeys
from junkd.daemon.engine.observer import Depth
from junkd.daemon.policy.verdicts import Reason
from tests.support.commands import Commands
from tests.support.engine import StandIn, fingerprint
from tests.support.post import Post, sent_by

FRIEND = "aunt@family.example"
SENT_ID = "<ask-7@home.example>"
ORIGINAL = f"From: you@home.example\nSubject: Tickets\nMessage-Id:\n {SENT_ID}\n"


@pytest.fixture
def post(engine, maildir, monkeypatch):
    """To this model all mail is spam, with the score that a header gives or else 9."""
    monkeypatch.setattr(StandIn, "score", lambda _, mail: float(mail.extract.header("score") or 9))
    engine.start(maildir)
    return Post(engine, maildir)


def write_to(post, address):
    raw = f"From: you@home.example\nTo: {address}\nMessage-ID: {SENT_ID}\n\nHello.\n"
    post.maildir.deliver(raw.encode(), "Sent", "S", post.engine.now)


def reason(post, raw):
    query = "SELECT reason FROM arrivals WHERE fingerprint = ?"
    return post.engine.store.sql.execute(query, [fingerprint(raw)]).fetchone()[0]


def test_a_proven_correspondent_is_spared_until_the_user_junks_their_mail(post):
    write_to(post, FRIEND)
    scam = post(FRIEND)
    assert not post.filed(scam) and reason(post, scam) == Reason.CORRESPONDENT
    assert all(post.filed(post(FRIEND, check)) for check in ("fail", None))
    assert post.filed(post("cousin@family.example"))
    post.move(post(FRIEND, "fail", Score="1"), "Junk")
    assert not post.filed(post(FRIEND)), "a junked forgery says nothing of them"
    post.move(scam, "Junk")
    assert post.filed(post(FRIEND))
    post.move(scam, "INBOX")
    assert not post.filed(post(FRIEND))


def test_a_scam_that_a_friend_passed_on_is_not_learned_as_good(post, engine, maildir):
    write_to(post, FRIEND)
    scam, note = post(FRIEND), post(FRIEND, Score="-4")
    for raw in (scam, note):
        maildir.set_flags(raw, "INBOX", "S")
    engine.settle()
    engine.settle(after=4 * DAY)
    assert [engine.label(raw) for raw in (scam, note)] == [None, (False, "kept")]


def test_an_answer_stays_although_the_senders_newsletter_is_blocked(post):
    for _ in range(2):
        post.move(post.issue(Score="1"), "Junk")
    write_to(post, "desk@shop.example")
    answer = post.issue(In_Reply_To=SENT_ID)
    assert not post.filed(answer) and reason(post, answer) == Reason.ANSWER
    assert post.filed(post.issue(Score="1"))
    assert post.filed(post.issue(In_Reply_To="<other@home.example>"))
    assert post.filed(post.issue(check="fail", In_Reply_To=SENT_ID))


def test_a_message_id_that_spam_has_answered_shields_nothing_more(post):
    write_to(post, "list@club.example")
    post.move(post("one@spam.test", References=SENT_ID), "Junk")
    assert post.filed(post("two@other.test", References=f"<a@b> {SENT_ID} <c@d>"))


def bounce(form, original):
    head = "From: MAILER-DAEMON@mx.far.example\nSubject: Unzustellbar\n"
    if form == "in the text":
        return f"{head}\nNo such user. A copy follows.\n\n{original}\nHello.\n".encode()
    return (
        f"{head}Content-Type: multipart/report; boundary=b\n\n--b\n\nNo such user.\n"
        f"--b\nContent-Type: {form}\n\n{original}\n--b--\n"
    ).encode()


@pytest.mark.parametrize("form", ["message/rfc822", "text/rfc822-headers", "in the text"])
def test_a_bounce_stays_only_if_it_is_of_the_users_own_message(post, engine, maildir, form):
    backscatter = post.again(bounce(form, ORIGINAL.replace("ask-7", "forged")))
    assert post.filed(backscatter)
    post.move(backscatter, "INBOX")
    post.move(backscatter, "Junk")
    write_to(post, "typo@far.example")
    real = maildir.deliver(bounce(form, ORIGINAL), at=engine.now)
    engine.settle(Depth.QUICK)  # as when it comes a second after the message was sent
    assert not post.filed(real) and reason(post, real) == Reason.ANSWER


def test_a_bounce_of_the_users_message_needs_no_proof(post):
    write_to(post, "typo@far.example")
    raw = sent_by(bounce("message/rfc822", ORIGINAL), "mailer-daemon@mx.far.example", "fail")
    assert not post.filed(post.again(b"Return-Path: <>\n" + raw))


def test_rescuing_the_router_does_not_teach_that_the_users_own_address_is_good(post, engine):
    def own(name):
        me = "you@home.example"
        hop = "from dsl.isp.example by mx.home.example"
        return post(me, "none", From=f"{name} <{me}>", To=me, Received=hop)

    post.move(own("Router"), "INBOX")
    later = own("Router")
    post.maildir.set_flags(later, "INBOX", "S")
    assert not post.filed(later) and post.filed(own("You"))
    engine.settle()
    engine.settle(after=4 * DAY)
    assert engine.store.examples.counts() == (1, 0)


CARRIERS = {
    "a forwarder": lambda who: {"From": "Shop <all@relay.example>", "Reply_To": f"hi@{who}.test"},
    "a form": lambda who: {"From": "Form <all@relay.example>", "Reply_To": f"{who}@gmail.com"},
    "an alias": lambda who: {
        "From": f'"hi@{who}.test [Relay]" <all@relay.example>',
        "Reply_To": "replies@relay.example",
    },
    "a group": lambda who: {"From": f"{who} via Parents <all@relay.example>"},
    "a list": lambda who: {"From": f"{who} <all@relay.example>", "List_Post": "<mailto:a@b.c>"},
    "a header": lambda who: {"X_Original_From": f"hi@{who}.test"},
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_rescue_shields_the_author_and_not_the_address_that_carried_it(post, carrier):
    def carried(who):
        return post("all@relay.example", **CARRIERS[carrier](who))

    write_to(post, "all@relay.example")
    post.move(carried("ann"), "INBOX")
    spam = carried("prizes")
    assert post.filed(spam)
    post.move(spam, "INBOX")
    post.move(spam, "Junk")
    assert not post.filed(carried("ann"))


@pytest.mark.parametrize(
    "headers",
    [*(carry("ann") for carry in CARRIERS.values()), {"check": "fail"}],
    ids=[*CARRIERS, "a device"],
)
def test_senders_says_when_a_shield_is_not_for_the_whole_address(post, junkd, headers):
    post.move(post("all@relay.example", **headers), "INBOX")
    post.move(post("news@shop.example"), "INBOX")
    post.move(post("tom@unproven.example", None), "INBOX")
    lines = Commands(junkd)("senders").stdout.splitlines()
    assert ["only from the same writer" in line for line in lines] == [True, False, False]


def test_an_upgrade_renews_the_traits_and_keeps_the_rules(post, engine):
    def forwarded(who):
        return post("all@relay.example", Reply_To=f"hi@{who}.test")

    shop, undecided = post("news@shop.example"), bill(post, "10442")
    for raw in (shop, forwarded("ann")):
        post.move(raw, "INBOX")
    engine.store.sql.execute("DELETE FROM journeys")  # no earlier release has them
    engine.store.sql.execute("UPDATE traits SET sender = 1, text = 2")
    fill_in_journeys(engine.store)
    post.move(undecided, "Junk")
    later = post("news@shop.example"), forwarded("ann"), forwarded("prizes"), bill(post, "88213")
    assert list(map(post.filed, later)) == [False, False, True, True]


def test_a_form_that_names_the_visitor_only_in_its_text(post):
    def form(visitor):
        raw = f"X-Mailer: PHPMailer 6\nSubject: Kontakt\n\nE-Mail: {visitor}\nGuten Tag\n".encode()
        return post.again(sent_by(raw, "www@host.example"))

    post.move(form("ann@garden.test"), "INBOX")
    assert [post.filed(form(who)) for who in ("seo@rank.test", "ann@garden.test")] == [True, False]


def test_a_firm_is_one_sender_under_any_name_and_reply_address_of_its_own(post):
    def appeal(name):
        sender = "info@party.example"
        return post(sender, From=f"{name} <{sender}>", Reply_To=f"{name}@reply.party.example")

    post.move(appeal("Ann"), "INBOX")
    assert not post.filed(appeal("Bob"))


def bill(post, reference, amount="499.00", subject="Order"):
    text = (
        f"Score: -4\nSubject: {subject} {reference}\n\nWe will charge {amount} for {reference}. To "
        f"cancel, call us today or see https://pay.example/{reference.lower()}/view at once.\n"
    )
    return post.again(sent_by(text.encode(), "bills@pay.example"))


@pytest.mark.parametrize("reference", ["88213", "INV-7Q2K-XW", "2026/114"])
def test_a_junked_scam_is_filed_when_it_comes_with_another_reference(post, reference):
    post.move(bill(post, "10442"), "Junk")
    again = bill(post, reference)
    assert post.filed(again) and reason(post, again) == Reason.REPEAT
    assert not post.filed(bill(post, reference, amount="12.50"))


def test_one_junked_sign_in_code_does_not_file_the_next(post):
    post.move(bill(post, "104421", subject="Your code is"), "Junk")
    assert not post.filed(bill(post, "882130", subject="Your code is"))


def test_junk_is_ordered_by_what_a_mistake_would_cost(post, engine):
    write_to(post, FRIEND)
    for _ in range(2):
        post("news@regular.test", Score="6")
    post("close@call.test", None, Score="5.1")
    post("booking@hotel.test", Score="7")
    post("sure@spam.test", Score="20")
    post(FRIEND, "fail", Score="15")
    post(FRIEND, None, Score="15")
    post("desk@shop.test", folder="Junk", Score="15", In_Reply_To=SENT_ID)
    suspects = rank_junk(engine.junkd.config, engine.store, StandIn()).suspects
    assert [(each.sender, each.is_likely) for each in suspects[:5]] == [
        ("desk@shop.test", True),
        (FRIEND, True),
        ("booking@hotel.test", False),
        ("close@call.test", False),
        ("news@regular.test", False),
    ]
    assert "first mail" in suspects[2].reason
