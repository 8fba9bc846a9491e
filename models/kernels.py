"""Kernels, and Mercer's test of whether a function is one.

A kernel is any callable that takes matrices A (m × d) and B (n × d) and returns the m × n matrix
of K(aᵢ, bⱼ).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from junkd.models.errors import InvalidInputError, NotMercerError
from junkd.models.inputs import Floats, Matrix, as_rows, require_positive

__all__ = ["DotProductKernel", "Gaussian", "Kernel", "Linear", "Polynomial", "check_mercer"]

Kernel: TypeAlias = Callable[[Any, Any], Any]


class DotProductKernel(ABC):
    """A kernel that needs only xᵀz, ‖x‖² and ‖z‖², which an index by feature gives quickly."""

    @abstractmethod
    def from_products(self, products: Floats, left: Floats, right: Floats) -> Floats:
        """Return K elementwise from xᵀz and the squared norms, which broadcast against it."""

    def __call__(self, A: Matrix, B: Matrix) -> Floats:
        left = as_rows(A)
        right = as_rows(B, left.width)
        products = (left.to_scipy() @ right.to_scipy().T).toarray()
        return self.from_products(products, left.squared_norms()[:, None], right.squared_norms())


@dataclass(frozen=True)
class Linear(DotProductKernel):
    """K(x, z) = xᵀz."""

    def from_products(self, products: Floats, left: Floats, right: Floats) -> Floats:
        return products


@dataclass(frozen=True)
class Polynomial(DotProductKernel):
    """K(x, z) = (ζ + γ xᵀz)^Q, with ζ ≥ 0, γ > 0 and a whole degree Q ≥ 1."""

    zeta: float = 1.0
    gamma: float = 1.0
    degree: int = 2

    def __post_init__(self) -> None:
        require_positive("gamma", self.gamma)
        if not 0 <= self.zeta < np.inf:
            raise InvalidInputError(f"zeta must be a finite number, 0 or more, not {self.zeta}")
        if not (self.degree >= 1 and float(self.degree).is_integer()):
            raise InvalidInputError(f"degree must be a whole number, 1 or more, not {self.degree}")

    def from_products(self, products: Floats, left: Floats, right: Floats) -> Floats:
        return (float(self.zeta) + float(self.gamma) * products) ** int(self.degree)


@dataclass(frozen=True)
class Gaussian(DotProductKernel):
    """K(x, z) = exp(−γ ‖x − z‖²), with γ > 0."""

    gamma: float = 1.0

    def __post_init__(self) -> None:
        require_positive("gamma", self.gamma)

    def from_products(self, products: Floats, left: Floats, right: Floats) -> Floats:
        # Rounding can make the distance between equal points slightly negative.
        distances: Floats = products * -2
        distances += left + right
        np.maximum(distances, 0, out=distances)
        distances *= -float(self.gamma)
        return np.exp(distances, out=distances)


def check_mercer(gram: ArrayLike, tolerance: float = 1e-5) -> None:
    """Raise NotMercerError unless a Gram matrix is symmetric and positive semi-definite.

    `tolerance` is the rounding allowed, as a share of the largest entry or eigenvalue. Passing
    clears the kernel on these points only: Mercer's condition speaks of every finite set.
    """
    matrix = np.asarray(gram, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InvalidInputError(f"a Gram matrix is square, not of shape {matrix.shape}")
    if not matrix.size:
        return
    if not np.isfinite(matrix).all():
        raise NotMercerError("the Gram matrix holds NaN or infinity")
    if np.abs(matrix - matrix.T).max() > tolerance * np.abs(matrix).max():
        raise NotMercerError("the Gram matrix is not symmetric")
    eigenvalues = np.linalg.eigvalsh(matrix)
    if eigenvalues[0] < -tolerance * np.abs(eigenvalues).max():
        raise NotMercerError(
            f"the Gram matrix is not positive semi-definite: it has eigenvalue {eigenvalues[0]:.3g}"
        )


def require_kernel(kernel: object) -> None:
    if not callable(kernel) or isinstance(kernel, type):
        raise InvalidInputError("kernel must be a function, or an object such as Gaussian(0.5)")
