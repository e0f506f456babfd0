"""A whole audit with no data at hand."""

from wearaudit._folders import StrPath
from wearaudit.api._audit import audit
from wearaudit.config import load_config
from wearaudit.report import Result
from wearaudit.simulation import demo_studies

# The slow analyses are left out, so that a first report takes seconds.
_SETTINGS = {
    "repeats": 1,
    "bias": {"models": ["boosted"], "folds": 3, "mitigation": False},
    "transfer": {
        "models": ["boosted", "adaptive"],
        "variants": ["prediction"],
        "analyses": ["compare", "shift"],
    },
    "privacy": {"siamese": False, "probe_days": [1, 7], "release": {"max_people": 40}},
}


def demo(out: StrPath | None = None, *, seed: int = 0) -> Result:
    """Simulate three studies with planted effects, and audit them without the slowest analyses.

    Parameters
    ----------
    out
        A folder for the report, which is labelled as simulated. None writes nothing.
    seed
        Seed of the studies and of the audit.
    """
    settings = load_config(_SETTINGS, seed=seed)
    return audit(demo_studies(seed), out=out, config=settings, cache=False)
