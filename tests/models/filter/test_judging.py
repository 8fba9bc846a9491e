import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.models import world
from junkd.models.evidence import MIN_NOT_JUNK, Evidence
from junkd.models.filter import Example, Mail, Settings, SpamFilter
from junkd.models.mail.reading.message import extract
from junkd.models.metrics import ranking_error
from tests.models.mail.hostile import HOSTILE
from tests.models.synthetic_mail import SCRIPTS, Language, files, mail

PHISH = mail(
    "Dear customer, your account is suspended. Verify your account now: http://192.0.2.7/login",
    "Unusual sign-in",
    "PayPal <service@kqxzvbw.top>",
)


@pytest.fixture(scope="module")
def any_filter():
    return SpamFilter.build(Language().examples(40, Evidence.VERDICT).copy)


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_script_is_filtered(script):
    language = Language(script)
    spam_filter = SpamFilter.build(language.examples(160).copy)
    junk, good = ([spam_filter.score(language.mail(j)) for _ in range(40)] for j in (True, False))
    assert ranking_error(junk + good, [True] * 40 + [False] * 40) < 0.5
    assert sum(score > spam_filter.threshold() for score in junk) > 20
    assert max(good) < spam_filter.threshold()


@pytest.mark.parametrize(
    "chosen",
    [
        *(Settings(kernel, members=("svm",)) for kernel in ("linear", "polynomial", "gaussian")),
        *(Settings(members=(name,)) for name in ("bayes", "multinomial", "bernoulli")),
    ],
)
def test_each_model_ranks_on_its_own(language, chosen):
    spam_filter = SpamFilter.build(language.examples(100).copy, chosen)
    later = language.examples(40)
    scores = [spam_filter.score(example.mail) for example in later]
    assert ranking_error(scores, [example.junk for example in later]) < 3


def test_good_mail_alone_is_enough_to_file_the_plainest_spam(language):
    spam_filter = SpamFilter()
    for _ in range(MIN_NOT_JUNK):
        assert not files(spam_filter, PHISH)
        spam_filter.learn(language.example(False))
    spam_filter = SpamFilter.build([language.example(False) for _ in range(MIN_NOT_JUNK)].copy)
    assert files(spam_filter, PHISH)
    assert spam_filter.score(mail("Shall we meet on Monday?", sender="bob@private.example")) < 0


def test_the_users_examples_outweigh_the_prior(language):
    def notice(number):
        body = f"Your account is suspended. Verify your account: http://192.0.2.7/{number}"
        return mail(body, f"Notice {number}", "PayPal <pay@kqxzvbw.top>")

    examples = language.examples(120)
    assert SpamFilter.build(examples.copy).score(notice(9)) > 0
    examples += [Example(f"n{n}", notice(n), False, Evidence.VERDICT) for n in range(3)]
    assert SpamFilter.build(examples.copy).score(notice(9)) < 0


def test_less_tolerance_raises_the_threshold(trained):
    assert trained.threshold(0.0001) > trained.threshold(0.001) > trained.threshold(0.01) >= 0


@pytest.mark.parametrize("layout", ["{pitch} {padding}", "{padding} {pitch}"])
def test_padding_does_not_carry_junk_through(trained, language, layout):
    pitch, padding = language.text(True, 80, leaning=0.4), language.text(False, 400)
    padded = language.mail(True, body=layout.format(pitch=pitch, padding=padding))
    assert trained.threshold() < trained.score(padded) < trained.threshold(1e-9)


def test_junk_quoted_in_a_long_reply_stays(trained, language):
    body = f"{language.text(False, 400)} {language.text(True, 80, leaning=0.4)}"
    assert trained.score(language.mail(False, body=body, subject="Re: odd")) < 0


def test_hidden_text_does_not_carry_junk_through(trained, language):
    page = f'<p style="display:none">{language.text(False, 200)}</p>{language.text(True, 80)}'
    assert files(trained, language.mail(True, body=page, kind="html"))


def test_authentication_results_are_learned(language):
    def checked(junk):
        result = f"Authentication-Results: mx.example.net; dmarc={'fail' if junk else 'pass'}"
        return language.mail(
            junk, body=language.text(junk, leaning=0), subject="", headers=[result]
        )

    examples = [Example(str(n), checked(n % 2), n % 2 == 1, Evidence.FOUND) for n in range(60)]
    spam_filter = SpamFilter.build(examples.copy)
    assert spam_filter.score(checked(True)) > 0 > spam_filter.score(checked(False))


def test_the_parts_of_an_explanation_add_up_to_the_score(trained, language):
    corrected = language.mail(False)
    trained.learn(Example("corrected", corrected, True, Evidence.VERDICT))
    padded = language.mail(True, body=f"{language.text(True, 80, 0.4)} {language.text(False, 400)}")
    for message in (language.mail(True), language.mail(False), corrected, padded):
        parts = trained.explain(message).parts
        assert sum(parts.values()) == pytest.approx(trained.score(message))


def test_an_explanation_names_the_telling_word_and_the_nearest_example(language):
    examples = language.examples(60)
    examples += [language.example(True, body=f"jackpot {language.text(True)}") for _ in range(15)]
    spam_filter = SpamFilter.build(examples.copy)
    neutral = language.mail(True, body=f"{language.text(True, leaning=0)} jackpot")
    assert spam_filter.explain(neutral).for_junk[0][0] == "jackpot"
    key, junk, _ = spam_filter.explain(neutral).neighbours[0]
    again = next(example for example in examples if example.key == key)
    assert spam_filter.explain(again.mail).neighbours[0][:2] == (key, junk)


def test_reasons_are_what_carried_the_score(trained, language):
    cold = SpamFilter.build([language.example(False) for _ in range(60)].copy)
    reasons = cold.explain(PHISH).reasons
    assert len(reasons) == 3
    assert not any("your junk" in reason for reason in reasons)
    assert world.describe("brand_as_name") in reasons
    for junk, likeness in ((True, "like your junk"), (False, "like your good mail")):
        assert f"wording is {likeness}" in trained.explain(language.mail(junk)).reasons[0]


def test_reasons_quote_no_mark_and_no_part_of_the_users_address(language):
    def lure():
        return f"| © me@example.net example jackpot {language.text(True, 10, leaning=0)}"

    examples = language.examples(60) + [language.example(True, body=lure()) for _ in range(15)]
    said = " ".join(SpamFilter.build(examples.copy).explain(mail(lure())).reasons)
    assert '"jackpot"' in said
    assert not any(noise in said for noise in ("|", "©", "example"))


def test_a_repeated_word_counts_more_in_the_multinomial(language):
    examples = language.examples(60)
    examples += [language.example(True, body=f"jackpot {language.text(True)}") for _ in range(15)]
    model = SpamFilter.build(examples.copy, Settings(members=("multinomial",)))
    text = language.text(True, leaning=0)
    twice, often = (model.score(mail(f"{text} {'jackpot ' * times}")) for times in (2, 9))
    assert often > twice


@pytest.mark.parametrize("name", [*HOSTILE, "empty"])
def test_hostile_mail_gets_a_score(any_filter, name):
    message = Mail(extract(HOSTILE[name][0]() if name in HOSTILE else b""))
    assert math.isfinite(any_filter.score(message))


FRAGMENTS = st.sampled_from(
    [
        *(b"\n", b"\n\n", b"\r", b" ", b"\0", b"\xff", b"\xe4\xb8", "あ".encode(), b"word " * 300),
        *(b"\nFrom: ", b"\nSubject: ", b"\nReceived: ", b"\nAuthentication-Results: ", b"a@b.c"),
        *(b"\nContent-Type: text/html", b"\nContent-Type: message/rfc822", b"; charset=utf-7"),
        *(b"\nContent-Type: multipart/mixed; boundary=b", b"\n--b\n", b"\n--b--\n", b"+2AA-"),
        *(b"\nContent-Transfer-Encoding: base64", b"=?utf-16?b?2AA=?=", b"=", b'"', b"http://"),
        *(b"<a href=", b"<p hidden>", b"<img src>", b"<font color>", b">", b"&#xD800;", b"<svg>"),
    ]
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(FRAGMENTS | st.binary(max_size=8), max_size=30).map(b"".join))
def test_any_bytes_get_a_score_and_an_explanation(any_filter, raw):
    message = Mail(extract(raw))
    score = any_filter.score(message)
    assert math.isfinite(score)
    assert any_filter.explain(message).score == pytest.approx(score)
