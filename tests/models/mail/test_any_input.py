import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.models.mail.reading.message import extract
from tests.models.mail.mutants import check, mutant
from tests.models.synthetic_mail import compose

seeded = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_damaged_mail_is_read_and_stored(first):
    for seed in range(first, first + 100):
        check(mutant(seed))


@seeded
@given(st.binary(max_size=200))
def test_any_bytes_are_read_and_stored(noise):
    check(noise)
    check(b"Subject: %s\nFrom: %s\n\n%s" % (noise, noise, noise))


@seeded
@given(st.text(st.characters(codec="utf-8", exclude_characters='<"'), max_size=60))
def test_no_style_loses_text(style):
    page = f'<style>p{{{style}}}</style><p style="{style}">words</p>'
    message = extract(compose(page, kind="html"))
    assert message.html_text + message.hidden_text == "words"
