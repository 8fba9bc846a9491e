"""What can be chosen about the filter."""

from typing import Literal

import msgspec

from junkd.models.kernels import DotProductKernel, Gaussian, Linear, Polynomial

DEFAULT_TOLERANCE = 0.001
"""The share of good mail that may end up in Junk."""

KernelName = Literal["linear", "polynomial", "gaussian"]
MemberName = Literal["svm", "bayes", "witnesses", "world", "history", "multinomial", "bernoulli"]


class Settings(msgspec.Struct, frozen=True):
    """The members and the kernel. Tuned settings are stored, so no field is ever renamed."""

    kernel: KernelName = "linear"
    C: float = 10.0
    gamma: float = 0.25
    degree: int = 2
    members: tuple[MemberName, ...] = ("svm", "bayes", "witnesses", "world", "history")
    embedding_model: str | None = None
    """A folder with a sentence model, which then becomes one more member."""

    def build_kernel(self) -> DotProductKernel:
        if self.kernel == "linear":
            return Linear()
        if self.kernel == "gaussian":
            return Gaussian(self.gamma)
        return Polynomial(1.0, self.gamma, self.degree)

    def kernel_range(self) -> float:
        """K(x, x) − K(x, z) for unit vectors with nothing in common. It gives C one meaning."""
        gram = self.build_kernel()([[1.0, 0.0]], [[1.0, 0.0], [0.0, 1.0]])
        return float(gram[0, 0] - gram[0, 1])
