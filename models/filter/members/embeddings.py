"""Sentence embeddings, an optional member for small mailboxes. Nothing else knows of them."""

from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from junkd.models.errors import ModelError
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.members.member import Member, Training, Worth
from junkd.models.filter.memory import Labelled, Row
from junkd.models.inputs import Floats

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_NETWORK = "onnx/model.onnx"
_TOKENIZER = "tokenizer.json"
# Each embedding takes tens of milliseconds at every build, and words alone do as well by then.
_MOST_EXAMPLES = 500


class EmbeddingError(ModelError):
    """The extra is not installed, or its model is missing or cannot be fetched."""


class EmbeddingMember(Member):
    """How much nearer the text's meaning is to its nearest junk than to its nearest good mail."""

    TITLE = "sentence embeddings"
    WORTH = (Worth(6.0, 4.0, hearsay=True, centred=True),)

    def start(self, training: Training) -> None:
        self._held: dict[str, Floats] = {}
        """Each example's label, followed by its embedding. Too many examples leave it empty."""
        for example in training.examples if len(training.examples) <= _MOST_EXAMPLES else ():
            if example.weight:
                self._hold(example)

    def learn(self, example: Labelled, row: Row) -> None:
        if self._held:
            self._hold(example)

    def unlearn(self, example: Labelled, row: Row) -> None:
        self._held.pop(example.key, None)

    def scores(self, row: Row) -> list[float]:
        others = [each for key, each in self._held.items() if not row.own or key != row.own.key]
        if len({each[0] for each in others}) < 2 or not row.features.opening:
            return [0.0]
        held = np.array(others)
        cosines = held[:, 1:] @ self._embed(row.features.opening)
        junk, good = (np.sort(cosines[held[:, 0] == label])[-3:].mean() for label in (1, -1))
        return [float(junk - good)]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"keys": np.array(list(self._held)), "held": np.array(list(self._held.values()))}

    def load(self, arrays: Arrays) -> None:
        self._held = dict(zip(arrays["keys"].tolist(), arrays["held"], strict=True))

    def _hold(self, example: Labelled) -> None:
        if text := example.features.opening:
            self._held[example.key] = np.concatenate([[example.label], self._embed(text)])

    def _embed(self, text: str) -> Floats:
        return embed(self._settings.embedding_model or "", text)


def download(folder: Path) -> None:
    """Fetch the model (90 MB) from Hugging Face. Nothing else here uses the network."""
    hub = _library("huggingface_hub")
    try:
        for name in (_NETWORK, _TOKENIZER):
            hub.hf_hub_download(REPOSITORY, name, local_dir=folder)
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise EmbeddingError(f"cannot download {REPOSITORY}: {error}") from error


@lru_cache(_MOST_EXAMPLES)
def embed(folder: str, text: str) -> Floats:
    """A unit vector: the mean over the text's word pieces."""
    tokenizer, network = _model(Path(folder).expanduser())
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    wanted = {entry.name: given[entry.name] for entry in network.get_inputs()}
    mean = network.run(None, wanted)[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@cache
def _model(folder: Path) -> tuple[Any, Any]:
    runtime, tokenizers = _library("onnxruntime"), _library("tokenizers")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
        network = runtime.InferenceSession(str(folder / _NETWORK), options)
    except Exception as error:  # Both libraries raise plain exceptions.
        raise EmbeddingError(f"{folder} holds no usable embedding model: {error}") from error
    tokenizer.padding = None
    return tokenizer.compile(), network


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise EmbeddingError("embeddings need the extra: install junkd[embeddings]") from error
