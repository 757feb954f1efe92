"""What all the estimators do alike."""

import os
from typing import Any

from joblib import effective_n_jobs
from scipy.sparse import issparse


def refuse_sparse(estimator: Any, rows: Any) -> None:
    if issparse(rows):
        raise TypeError(
            f"Trigon's {type(estimator).__name__} takes no sparse input; "
            "convert it with X.toarray(), or use scikit-learn's own"
        )


def pick_threads(n_jobs: int | None = None) -> int | None:
    """By default every core, or the share that joblib gives to one of its workers."""
    if n_jobs is not None:
        return int(effective_n_jobs(n_jobs))
    share = os.environ.get("OMP_NUM_THREADS", "")
    return (int(share) or None) if share.isdecimal() else None
