"""The index moves its entries in place, so it is checked against a plain matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from junkd.models.inputs import as_rows
from junkd.models.svm import columns
from junkd.models.svm.index import FeatureIndex


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("chunk", [37, 2**16])
def test_the_index_mirrors_a_dense_matrix(dtype, chunk, monkeypatch):
    monkeypatch.setattr(columns, "_CHUNK", chunk)
    random = np.random.default_rng(chunk)
    densities = random.choice([0, 0.02, 0.1, 0.9], 60)

    def draw(count):
        values = random.normal(size=(count, 60)) * (random.random((count, 60)) < densities)
        return (values * (random.random((count, 1)) < 0.9)).astype(dtype)

    index, mirror = FeatureIndex(60, dtype), draw(0)
    for _ in range(60):
        new = draw(random.choice([1, 5, 70]))
        index.append(as_rows(new))
        mirror = np.vstack([mirror, new])
        kept = random.random(len(mirror)) < random.choice([0, 0.5, 0.95, 1], p=[0.1, 0.2, 0.4, 0.3])
        index.keep(kept)
        mirror = mirror[kept]
        if random.random() < 0.2:
            index.repack()

        chosen = np.flatnonzero(random.random(len(mirror)) < 0.3)
        assert_array_equal(index.rows(chosen).to_dense(), mirror[chosen])
        queries = draw(random.choice([1, 3, 60]))
        assert_allclose(index.products(as_rows(queries)), queries @ mirror.T, atol=1e-4)
        weights, some = random.normal(size=len(mirror)), np.arange(0, 60, 2)
        assert_allclose(index.combination(weights)[some], weights @ mirror[:, some], atol=1e-4)
    assert len(index.frequent)


def test_row_numbers_widen_when_they_outgrow_two_bytes():
    mirror = np.arange(1.0, 70_001)[:, None] * [1, 0]
    index = FeatureIndex(2, np.float64)
    for half in np.split(mirror, 2):
        index.append(as_rows(half))
    assert_array_equal(index.row_products(np.array([0]), np.ones(1)), mirror[:, 0])
