import pytest

from junkd.models.world import brands, is_shared
from junkd.models.world.reputation import DATA, DomainKind, link_kind, randomness, sender_kind
from junkd.models.world.table import ALPHABET, Table, write_table

UNKNOWN, POPULAR, WELL_KNOWN, FREE_MAIL, SHARED_HOST, SHORTENER, SERVICE, DOCUMENT_HOST = DomainKind


@pytest.mark.parametrize(
    ("host", "as_sender", "as_link", "shared"),
    [
        ("mail.paypal.com", WELL_KNOWN, WELL_KNOWN, False),
        ("paypal.com.thief.example", UNKNOWN, UNKNOWN, False),
        ("notpaypal.com", UNKNOWN, UNKNOWN, False),
        ("yahoo.com", FREE_MAIL, WELL_KNOWN, True),
        ("dropbox.com", WELL_KNOWN, DOCUMENT_HOST, True),
        ("www.weebly.com", WELL_KNOWN, WELL_KNOWN, True),
        ("ann.weebly.com", SHARED_HOST, SHARED_HOST, True),
        ("ann.pages.dev", SHARED_HOST, SHARED_HOST, True),
        ("bit.ly", WELL_KNOWN, SHORTENER, True),
        ("shop.zendesk.com", SERVICE, SERVICE, True),
        ("post.santanderconsumer.dk", POPULAR, POPULAR, False),
        ("facebook.com", WELL_KNOWN, WELL_KNOWN, False),
        ("home.ddns.net", SHARED_HOST, SHARED_HOST, True),
        ("ann-the-joiner.uk.com", UNKNOWN, UNKNOWN, False),
        ("example.com", UNKNOWN, UNKNOWN, False),
        ("", UNKNOWN, UNKNOWN, False),
    ],
)
def test_what_a_host_is_taken_for(host, as_sender, as_link, shared):
    assert (sender_kind(host), link_kind(host), is_shared(host)) == (as_sender, as_link, shared)


def test_a_table_gives_back_each_listing_and_no_other(tmp_path):
    # Enough names to leave some buckets empty and to put several in others.
    listings = {f"site{number}.test": 1 + number % 255 for number in range(50_000)}
    costs = bytes(index % 80 for index in range(len(ALPHABET) ** 3))
    write_table(tmp_path / "table", listings, costs)
    table = Table(tmp_path / "table")
    assert table.letter_costs == costs
    assert {name: table.listing(name) for name in listings} == listings
    assert not any(table.listing(f"other{number}.test") for number in range(20_000))


@pytest.mark.parametrize("name", ["krzyzewski", "llwyngwril", "xiaozhuqiu", "mhlw", "xn--q9jyb4c"])
def test_names_in_any_language_are_not_random(name):
    assert randomness(name) == 0


@pytest.mark.parametrize(
    ("host", "imitates"),
    [
        ("rnicrosoft.com", True),
        ("dhl-parcel.com", True),
        ("apple-support.net", True),
        ("xn--pypal-4ve.com", True),
        ("paypal.top", True),
        ("paypal.com.be", False),
        ("apple-orchard.com", False),
        ("lowestoft.org", False),
        ("amazonia-tours.com", False),
    ],
)
def test_look_alike_domains(host, imitates):
    assert brands.imitates_brand(host) == imitates


def test_the_data_is_small():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 5_000_000
