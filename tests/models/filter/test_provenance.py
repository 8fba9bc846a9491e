from dataclasses import replace

import pytest

from junkd.models.evidence import Evidence
from junkd.models.filter import Example, SpamFilter
from junkd.models.filter.provenance import HISTORY, History
from junkd.models.mail.provider_score import provider_score
from tests.models.synthetic_mail import mail
from tests.support.routes import DOOR


def checked(sender, result="pass", body="Hello", headers=()):
    header = f"Authentication-Results: mx.example.net; dmarc={result}"
    return mail(body, sender=sender, headers=[header, *headers])


def history_of(message, *seen):
    history = History()
    for earlier, junk in seen:
        history.add(earlier.features.provenance, junk, 1.0)
    return dict(zip(HISTORY, history.of(message.features.provenance), strict=True))


def test_a_stranger_has_no_history():
    known = checked("ann@shop.example"), False
    assert not any(history_of(checked("bob@other.example"), known).values())


def test_a_domain_a_list_and_a_link_are_remembered():
    def posted(sender):
        return checked(sender, body="https://a.prize.example/x", headers=["List-Id: A <a.example>"])

    values = history_of(posted("bob@mail.shop.example"), (posted("ann@shop.example"), True))
    assert values["address"] == 0
    assert min(values["domain"], values["list"], values["links"]) > 0.5


def test_free_mail_has_no_domain_history():
    values = history_of(checked("bob@gmail.com"), (checked("ann@gmail.com"), True))
    assert values["domain"] == 0


def test_a_forger_inherits_no_good_name():
    known = checked("ann@shop.example"), False
    assert history_of(known[0], known)["address"] < -0.5
    forged = replace(checked("ann@shop.example", "fail"), known_sender=True)
    assert not any(history_of(forged, known).values())


def test_an_unproven_sender_is_believed_less_in_its_favour_only():
    bare, proven = mail(sender="ann@shop.example"), checked("ann@shop.example")
    assert history_of(bare, (bare, True)) == history_of(proven, (proven, True))
    doubted, believed = (history_of(each, (each, False))["address"] for each in (bare, proven))
    assert believed < 2 * doubted < 0


def test_an_example_is_no_history_for_itself(language):
    only = Example("only", checked("ann@shop.example"), True, Evidence.VERDICT)
    examples = language.examples(40)
    without, built = (SpamFilter.build(each.copy) for each in (examples, [*examples, only]))
    assert built.explain(only.mail).parts["history"] > 0
    assert built.held_out_score("only") == pytest.approx(without.score(only.mail), abs=1)


@pytest.mark.parametrize(
    ("fact", "reason"),
    [
        ("known_sender", "You have written to this sender."),
        ("answers_user", "It answers a message of yours."),
    ],
)
def test_correspondence_speaks_for_a_message(trained, fact, reason):
    stranger = checked("ann@shop.example")
    friend = replace(stranger, **{fact: True})
    assert trained.score(friend) < trained.score(stranger) - 2
    assert trained.explain(friend).reasons[0] == reason


@pytest.mark.parametrize(
    ("clean", "suspect"),
    [
        ("X-Spam-Status: No, score=-0.1 required=5.0 tests=A_9", "X-Spam-Status: Yes, hits=7.2"),
        ("X-Spamd-Result: default: False [0.90 / 15.00]", "X-Spamd-Result: a: False [7.00 / 15]"),
        ("X-MS-Exchange-Organization-SCL: -1", "X-MS-Exchange-Organization-SCL: 5"),
    ],
)
def test_each_filters_score_is_read(clean, suspect):
    low, high = (provider_score(mail(headers=[each, DOOR]).extract) for each in (clean, suspect))
    assert low < 0 < high


def test_the_providers_score_is_worth_what_it_has_shown(language):
    def scored(junk, score):
        body = language.text(junk, leaning=0.02)
        headers = [f"X-Spam-Score: {score}", DOOR]
        return language.example(junk, body=body, subject="Hello", headers=headers)

    def worth(score_of):
        spam_filter = SpamFilter.build([scored(n % 2, score_of(n)) for n in range(200)].copy)
        low, high = (mail(headers=[f"X-Spam-Score: {score}", DOOR]) for score in (0, 9))
        return spam_filter.score(high) - spam_filter.score(low)

    telling, idle = worth(lambda n: 9 * (n % 2)), worth(lambda n: 9 * (n // 2 % 2))
    assert telling > 3 and abs(idle) < 1
