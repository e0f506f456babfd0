"""Questions that no data can answer. They are shown, and never scored."""

from collections.abc import Iterator

from wearaudit.config import Config
from wearaudit.stats import Estimate

_ASKED = {
    "bias.historical": ("recruitment", "own_device", "known_gaps"),
    "bias.deployment": ("intended_use", "costlier_error", "oversight", "monitoring"),
}


def questions(config: Config) -> Iterator[Estimate]:
    """Yield each question with the study team's answer, or as open."""
    answers = config.bias.answers
    for section, keys in _ASKED.items():
        for key in keys:
            question = type(answers).model_fields[key].description
            if answer := (getattr(answers, key) or "").strip():
                metric, reply = "answered_question", f"Answer: {answer}"
            else:
                metric, reply = "open_question", f"To answer, set `bias.answers.{key}` in the configuration."
            yield Estimate(section, metric, condition=key, note=f"{question} {reply}")
