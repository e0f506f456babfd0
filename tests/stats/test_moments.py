import numpy as np
import pytest

from wearaudit.stats import mean_and_spread


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_means_and_spreads_agree_with_numpy_far_from_zero(kind, missing):
    rng = np.random.default_rng(0)
    columns = rng.normal([0, 1e4, -5], [1, 0.5, 100], (50_000, 3)).astype(kind)
    columns[rng.random(columns.shape) < missing] = np.nan
    mean, spread = mean_and_spread(columns)
    np.testing.assert_allclose(mean, np.nanmean(columns, axis=0, dtype=np.float64), rtol=1e-6)
    np.testing.assert_allclose(spread, np.nanstd(columns.astype(np.float64), axis=0), rtol=1e-5)
