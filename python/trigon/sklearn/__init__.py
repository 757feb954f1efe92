"""scikit-learn's neighbour estimators and KMeans, with Trigon's kernels inside.

Each derives from the class of its name, whose parameters, attributes and messages it keeps.
"""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("trigon.sklearn needs scikit-learn: pip install 'trigon[sklearn]'") from error

from ._kmeans import KMeans
from ._neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsTransformer,
    NearestNeighbors,
)

__all__ = [
    "KMeans",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "NearestNeighbors",
]
