import os
from pathlib import Path

import pytest

from junkd.models.filter import Settings, SpamFilter
from junkd.models.filter.members.embeddings import EmbeddingError, download, embed

FOLDER = os.environ.get("JUNKD_TEST_EMBEDDINGS", "")
needs_model = pytest.mark.skipif(
    not FOLDER, reason="set JUNKD_TEST_EMBEDDINGS to a folder, and the model is downloaded into it"
)


@pytest.fixture(scope="module")
def folder():
    try:
        download(Path(FOLDER))
    except EmbeddingError as error:
        pytest.skip(str(error))
    return FOLDER


def test_a_missing_model_or_extra_is_a_clear_error(language, tmp_path):
    with pytest.raises(EmbeddingError, match=r"no usable embedding model|need the extra"):
        SpamFilter.build(language.examples(2).copy, Settings(embedding_model=str(tmp_path)))


@needs_model
def test_embeddings_know_meaning_without_shared_words(folder):
    pills, medicine, meeting = (
        embed(folder, text)
        for text in ("Cheap pills online", "Discount medication website", "Agenda for Monday")
    )
    assert pills @ medicine > pills @ meeting + 0.2


@needs_model
def test_a_filter_with_embeddings_learns_and_explains(folder, language):
    model = SpamFilter.build(language.examples(40).copy, Settings(embedding_model=folder))
    model.learn(language.example(True))
    junk, good = (language.mail(junk, body=language.text(junk, 80, 0.5)) for junk in (True, False))
    assert model.score(junk) > 0 > model.score(good)
    assert model.explain(junk).score == pytest.approx(model.score(junk))
