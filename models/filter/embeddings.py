"""Sentence embeddings as a part of the kernel: an optional extra for small mailboxes."""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from junkd.models.errors import ModelError
from junkd.models.inputs import Floats
from junkd.models.mail.extract import Extract
from junkd.models.mail.headers import untagged_subject

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_NETWORK = "onnx/model.onnx"
_TOKENIZER = "tokenizer.json"


class EmbeddingError(ModelError):
    """The extra is not installed, or its model is missing or cannot be fetched."""


def download(folder: Path) -> None:
    """Fetch the model (90 MB) from Hugging Face. Nothing else here uses the network."""
    hub = _library("huggingface_hub")
    try:
        for name in (_NETWORK, _TOKENIZER):
            hub.hf_hub_download(REPOSITORY, name, local_dir=folder)
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise EmbeddingError(f"cannot download {REPOSITORY}: {error}") from error


class Embedder:
    """The sentence model, loaded from a folder."""

    def __init__(self, folder: Path) -> None:
        runtime, tokenizers = _library("onnxruntime"), _library("tokenizers")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
            self._network = runtime.InferenceSession(str(folder / _NETWORK), options)
        except Exception as error:  # Both libraries raise plain exceptions.
            raise EmbeddingError(f"{folder} holds no usable embedding model: {error}") from error
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()

    def embed(self, message: Extract) -> Floats:
        """A unit vector for the subject and the opening text: the mean over 128 word pieces."""
        text = f"{untagged_subject(message)}. {message.shown_text[:1500]}"
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {entry.name: given[entry.name] for entry in self._network.get_inputs()}
        mean = self._network.run(None, wanted)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def scaled(embedding: Floats, share: float) -> Floats:
    """Shorten a unit vector so that it makes up this share of a dot product."""
    return embedding * np.float32(np.sqrt(share))


@cache
def embedder(folder: str) -> Embedder:
    return Embedder(Path(folder).expanduser())


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise EmbeddingError("embeddings need the extra: install junkd[embeddings]") from error
