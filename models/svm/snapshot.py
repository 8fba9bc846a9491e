"""A dual and its kernel as plain arrays, and back."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from junkd.models.kernels import Gaussian, Kernel, Linear, Polynomial
from junkd.models.svm.dual import Dual
from junkd.models.svm.gram import Vectors

_KERNELS = {kind.__name__: kind for kind in (Linear, Polynomial, Gaussian)}
_PER_EXAMPLE = ("labels", "bounds", "coef", "gradient", "diagonal")


def pack_json(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value, default=np.generic.item).encode(), dtype=np.uint8)


def unpack_json(array: NDArray[Any]) -> Any:
    return json.loads(array.tobytes())


def describe_kernel(kernel: Any) -> dict[str, Any] | None:
    if type(kernel) not in _KERNELS.values():
        return None
    return {"name": type(kernel).__name__, "parameters": asdict(kernel)}


def build_kernel(description: dict[str, Any] | None) -> Kernel:
    if description is None:
        raise ValueError("it has a kernel of the caller's own, which must be passed as `kernel`")
    kernel: Kernel = _KERNELS[description["name"]](**description["parameters"])
    return kernel


def dual_to_arrays(dual: Dual) -> dict[str, NDArray[Any]]:
    dual.compact()
    return {
        **{name: getattr(dual, name).copy() for name in _PER_EXAMPLE},
        "keys": pack_json(dual.keys),
        "dense": np.array(dual.vectors.dense),
        "norms": dual.vectors.norms.copy(),
        **dual.vectors.index.to_arrays(),
        # Without its cached rows, a restored machine would stall on its first lessons.
        "cached_vectors": dual.cache.positions.copy(),
        "cached_rows": dual.cache.table.copy(),
    }


def dual_from_arrays(arrays: Mapping[str, NDArray[Any]], kernel: Kernel, n_features: int) -> Dual:
    keys = unpack_json(arrays["keys"])
    norms = np.array(arrays["norms"]).reshape(len(keys))
    vectors = Vectors(kernel, n_features, norms.dtype, bool(arrays["dense"]))
    vectors.index.load(arrays, len(keys))
    vectors.norms = norms
    dual = Dual(vectors)
    dual.keys, dual.position_of = keys, {key: at for at, key in enumerate(keys)}
    for name in _PER_EXAMPLE:
        setattr(dual, name, np.array(arrays[name], dtype=np.float64).reshape(len(keys)))
    dual.cache.extend(np.zeros((len(keys), 0)))
    dual.cache.store(arrays["cached_vectors"], arrays["cached_rows"])
    dual.update_intercept()
    return dual
