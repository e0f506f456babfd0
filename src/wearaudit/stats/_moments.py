"""The mean and spread of columns with gaps, by which every model scales its inputs."""

import numpy as np

from wearaudit._arrays import Numbers


def mean_and_spread(columns: Numbers) -> tuple[Numbers, Numbers]:
    """Return each column's mean and standard deviation over its finite values, or 0 without any.

    Examples
    --------
    >>> mean, spread = mean_and_spread(np.array([[1.0, np.nan], [np.nan, np.nan], [5.0, np.nan]]))
    >>> mean.tolist(), spread.tolist()
    ([3.0, 0.0], [2.0, 0.0])
    """
    known, kind = np.isfinite(columns), np.result_type(columns, np.float32)
    whole = known.all()
    filled = columns if whole else np.where(known, columns, 0)
    count = np.maximum(len(columns) if whole else np.einsum("ij->j", known, dtype=np.intp), 1)
    mean = (np.einsum("ij->j", filled, dtype=np.float64) / count).astype(kind)
    residual = filled - mean
    if not whole:
        residual *= known
    return mean, np.sqrt(np.einsum("ij,ij->j", residual, residual, dtype=np.float64) / count).astype(kind)
