"""Groups of participants: bands, spellings, the reference, and keeping small groups hidden."""

from wearaudit.groups._bands import CUSTOMARY_CUTS, Span, band_labels, default_cuts, parse_band, parse_bands
from wearaudit.groups._compare import Contrast, Wording, gap_row, group_rows
from wearaudit.groups._disclosure import STANDING_OUT, standing_out, withhold_exposing
from wearaudit.groups._exposure import exposed_participants
from wearaudit.groups._grouping import Grouping
from wearaudit.groups._labels import (
    POOLED,
    POSSIBLE,
    UNKNOWN,
    as_labels,
    called,
    groups_of,
    in_display_order,
    usable_cuts,
)
from wearaudit.groups._paper import SPLITS, paper_groups
from wearaudit.groups._spellings import (
    OTHER,
    SEXES,
    canonical_values,
    census_ethnicity,
    denies_hispanic,
    is_answer,
    mentions_hispanic,
    named_group,
    usual_attribute,
    usual_label,
)
from wearaudit.groups._standardise import ADJUSTED, Standardisation, rake, reweighted

__all__ = [
    "ADJUSTED",
    "CUSTOMARY_CUTS",
    "OTHER",
    "POOLED",
    "POSSIBLE",
    "SEXES",
    "SPLITS",
    "STANDING_OUT",
    "UNKNOWN",
    "Contrast",
    "Grouping",
    "Span",
    "Standardisation",
    "Wording",
    "as_labels",
    "band_labels",
    "called",
    "canonical_values",
    "census_ethnicity",
    "default_cuts",
    "denies_hispanic",
    "exposed_participants",
    "gap_row",
    "group_rows",
    "groups_of",
    "in_display_order",
    "is_answer",
    "mentions_hispanic",
    "named_group",
    "paper_groups",
    "parse_band",
    "parse_bands",
    "rake",
    "reweighted",
    "standing_out",
    "usable_cuts",
    "usual_attribute",
    "usual_label",
    "withhold_exposing",
]
