import random

import pytest

from junkd.models.filter import Mail
from junkd.models.mail.normalise import mixes_scripts, plain
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import armour
from tests.models.synthetic_mail import compose

INVISIBLE = "\u00ad\u034f\u200b\u2060\u3164\ufe0f\uffa0\U0001d173\U000e0061\U000e0100\x01\x7f"
MARKS = "\u0301\u0336\u0489\u0e49\u1ab0\u1dc0\u20db\ufe20"
NOISE = random.Random(0).randbytes(500)
NOTE = "Thanks, it works."


@pytest.mark.parametrize("mark", INVISIBLE + MARKS, ids=ascii)
@pytest.mark.parametrize(
    "text", ["claim your prize", "забери приз", "νεο βραβειο", "特价手表", "할인"]
)
def test_what_is_put_between_letters_is_taken_out(text, mark):
    assert plain(mark.join(text)) == text


@pytest.mark.parametrize("text", ["किताब", "ที่นี่", "தமிழ்", "كِتَاب", "שָׁלוֹם", "がぎぱ", "မြန်မာ"])
def test_scripts_that_need_their_marks_keep_them(text):
    assert plain(text) == plain("\U000e0061\u20db".join(text)) == text


@pytest.mark.parametrize(
    ("disguised", "text"),
    [
        ("СLАІМ уоur саѕh", "claim your cash"),
        ("ᏟᏞᎪIᎷ yօսr ꓚꓮꓢꓧ", "claim your cash"),
        ("ᴄʟᴀɪᴍ yοur ϲαsh", "claim your cash"),
        ("claim \u202eruoy\u202c\u2800cash", "claim your cash"),
        ("Дeшeвыe чacы для вас", "дешевые часы для вас"),
        ("Новый счет от РayРal", "новыи счет от paypal"),
    ],
)
def test_look_alikes_are_respelled_in_the_script_of_their_word(disguised, text):
    assert plain(disguised) == text


@pytest.mark.parametrize(
    "text", ["Все на море, а мы нет", "Καλημερα σας φιλοι", "iPhoneを買う", "Il1 O0 rn m ß"]
)
def test_honest_text_is_not_respelled(text):
    assert plain(text) == text.lower()
    assert not mixes_scripts(text)


@pytest.mark.parametrize("text", ["Pаypal", "P\u200bа\u200bypal", "Gօօgle", "чaсы"])
def test_mixed_scripts_are_noticed(text):
    assert mixes_scripts(text)


@pytest.mark.parametrize(
    "body",
    [
        f"{NOTE}\n{armour(NOISE)}",
        f"{NOTE}\n" + armour(NOISE, "PGP PUBLIC KEY BLOCK", "Version: 2\nComment: A key\n"),
        f"{NOTE}\n{armour(NOISE[:499], 'CERTIFICATE')}",
        f"{NOTE}\n" + "\n".join(f"> > {line}" for line in armour(NOISE).splitlines()),
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{NOTE}\n"
        + armour(NOISE, "PGP SIGNATURE"),
    ],
    ids=["message", "key", "certificate", "quoted", "signed"],
)
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_armour_changes_no_word(body, kind):
    message = extract(compose(body.replace("\n", "<br>\n") if kind == "html" else body, kind=kind))
    assert message.shown_text == NOTE


def test_armour_changes_no_token():
    with_armour, without = (Mail(extract(compose(b))) for b in (f"{NOTE}\n{armour(NOISE)}", NOTE))
    assert with_armour.tokens.tolist() == without.tokens.tolist()


@pytest.mark.parametrize(
    "prose", ["Claim your prize\nToday", "Comment: Claim your prize", "请领取奖金"]
)
def test_prose_between_false_armour_lines_is_read(prose):
    body = f"-----BEGIN PGP MESSAGE-----\n\n{prose}\n-----END PGP MESSAGE-----"
    assert extract(compose(body)).text == prose
