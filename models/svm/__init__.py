"""Support vector machines: `soft_margin` is the one that junkd uses, `hard_margin` the textbook's.

`dual` is the state of a soft-margin machine, and `snapshot` saves it. `training` chooses the
examples that it holds, and `solver` optimises them, calling cvxopt through `qp`. Kernel values
come from `gram`, which multiplies by way of `index` and `columns`.
"""

from junkd.models.svm.diagnostics import Diagnostics, PointKind
from junkd.models.svm.hard_margin import HardMarginDual, HardMarginPrimal
from junkd.models.svm.soft_margin import SVM

__all__ = ["SVM", "Diagnostics", "HardMarginDual", "HardMarginPrimal", "PointKind"]
