"""What the user's verdicts say about later mail, with a model that thinks nothing of them."""

import pytest

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.standing import rules_from_moves
from tests.support.post import Post


@pytest.fixture
def post(engine, maildir):
    engine.start(maildir)
    return Post(engine, maildir)


@pytest.fixture
def blocked(post):
    for _ in range(2):
        issue = post.issue()
        assert not post.filed(issue)
        post.move(issue, "Junk")


def test_two_junked_issues_block_a_newsletter_and_teach_the_model_nothing(post, engine, blocked):
    assert post.filed(post.issue())
    assert not post.filed(post.issue("news@other.example"))
    assert not post.filed(post("news@shop.example")), "the shop's receipts"
    engine.settle(after=10 * DAY)
    assert engine.store.examples.counts() == (0, 0)
    assert [(r.name, r.allow) for r in rules_from_moves(engine.store.verdicts)] == [
        ("news@shop.example", False)
    ]


def test_one_rescue_lifts_the_block(post, engine, blocked):
    post.move(post.issue(), "INBOX")
    assert not post.filed(post.issue())
    assert [rule.allow for rule in rules_from_moves(engine.store.verdicts)] == [True]


def test_a_command_lifts_the_block(post, engine, blocked):
    engine.store.senders.remove("shop.example", allow=False)
    assert not post.filed(post.issue())
    assert not rules_from_moves(engine.store.verdicts)


def test_a_list_id_holds_where_the_address_changes(post):
    for number in range(2):
        post.move(post(f"n{number}@shop.example", List_Id="<weekly.shop.example>"), "Junk")
    assert post.filed(post("n3@shop.example", List_Id="Weekly <weekly.shop.example>"))


def test_spam_through_a_discussion_list_does_not_block_it(post):
    def posted(name):
        sender = f"{name} via Choir <choir@lists.example>"
        return post(sender, None, List_Id="<choir.lists.example>", List_Post="<mailto:c@l.example>")

    for name in ("Prize desk", "Prize desk", "Pills"):
        post.move(posted(name), "Junk")
    assert not post.filed(posted("Treasurer"))


@pytest.mark.parametrize("check", ["fail", None])
def test_junked_forgeries_do_not_block_the_real_sender(post, check):
    for _ in range(3):
        post.move(post.issue(check=check), "Junk")
    assert not post.filed(post.issue())


def test_scams_through_a_service_leave_its_other_mail_alone(post):
    scams = [post("invoices@pay.example") for _ in range(3)]
    for scam in scams:
        post.move(scam, "Junk")
    assert not post.filed(post("invoices@pay.example"))
    assert post.filed(post.again(scams[0]))
    assert not post.filed(post.again(scams[0] + b"And one more line.\n"))


def test_a_repeat_is_not_filed_if_the_same_text_was_also_good(post, engine):
    statement = post("statements@bank.example")
    post.move(statement, "Archive")
    post.move(post.again(statement), "Junk")
    assert not post.filed(post.again(statement))


def test_a_rescue_shields_the_sender_until_the_user_junks_their_mail(post):
    post.move(post("offers@pills.test"), "INBOX")
    later = post("offers@pills.test")
    assert not post.filed(later)
    assert all(post.filed(post("offers@pills.test", check)) for check in ("fail", None))
    post.move(later, "Junk")
    assert post.filed(post("offers@pills.test"))


@pytest.mark.parametrize("header", ["To", "Delivered_To"])
def test_a_rescued_forgery_of_the_users_address_shields_nothing(post, header):
    def forged():
        return post("offers@pills.test", None, **{header: "Me <Offers@pills.test>"})

    post.move(forged(), "INBOX")
    assert post.filed(forged())


def test_the_latest_act_counts_whichever_message_came_first(post):
    first, second = post("offers@pills.test"), post("offers@pills.test")
    post.move(second, "INBOX")
    post.move(second, "Junk")
    post.move(first, "INBOX")
    assert not post.filed(post("offers@pills.test"))


def test_a_rule_holds_at_once(post, engine):
    engine.store.senders.set("shop.example", False, engine.now)
    assert post.filed(post("desk@mail.shop.example"))
    engine.store.senders.set("desk@mail.shop.example", True, engine.now)
    assert not post.filed(post("desk@mail.shop.example"))


@pytest.mark.parametrize("by", ["rescue", "allow"])
def test_a_proven_senders_mail_comes_back_from_the_providers_junk(post, engine, maildir, by):
    engine.start(maildir, account={"return_good_mail": True})
    first, second = (post("offers@pills.test", folder="Junk") for _ in range(2))
    unproven = post("offers@pills.test", None, folder="Junk")
    if by == "rescue":
        post.move(first, "INBOX")
    else:
        engine.store.senders.set("pills.test", True, engine.now)
    later = post("offers@pills.test", folder="Junk")
    assert [post.filed(raw) for raw in (first, second, later, unproven)] == [False] * 3 + [True]


def test_a_rule_is_lifted_for_the_senders_that_it_covers_and_no_others(post, engine):
    for sender in ("ann@shop.example", "mary.ann@shop.example", "bob@mail.club.example"):
        post.move(post(sender, kind="spam", folder="Junk"), "INBOX")
    senders = engine.store.senders
    senders.remove("ann@shop.example", allow=True)
    senders.remove("club.example", allow=True)
    assert [rule.name for rule in rules_from_moves(engine.store.verdicts)] == [
        "mary.ann@shop.example"
    ]
