"""The attacks on any release, given its original."""

from wearaudit.catalogue import Metric, Section

_ADVICE = "Do not share this release openly. Make one with stronger protection, or use controlled access."

SECTIONS = (
    Section(
        "privacy.singling_out",
        "Records that single someone out",
        "A released record singles out a participant when its means, spreads and daily profile are far "
        "closer to theirs than to anyone else's. A stranger's record does so now and then by chance.",
        advice=_ADVICE,
    ),
    Section(
        "privacy.linkage",
        "Real days in the release",
        "An attacker who holds a participant's true daily values seeks them in every released record, "
        "whatever its identifier and dates, allowing for noise.",
        advice=_ADVICE,
    ),
    Section(
        "privacy.disclosure",
        "What the release tells about a participant",
        "An attacker who holds a participant's signals reads their attributes and labels off the released "
        "record that matches best. What similar people have in common does not count.",
        advice=_ADVICE,
    ),
)

METRICS = (
    Metric(
        "singled_out_share",
        "share singled out beyond chance",
        "The share of participants whom a released record singles out, less the share that as many "
        "strangers' records would.",
        "data",
        percent=True,
        harm=0.95,
        above="Released records describe single participants.",
    ),
    Metric(
        "linked_share",
        "share linked beyond chance",
        "The share of participants whose days the attacker expects to find, less the share that it claims "
        "among strangers.",
        "data",
        percent=True,
        harm=1,
        above="Participants' real days can be found in the release.",
    ),
    Metric(
        "copied_share",
        "share of days copied beyond chance",
        "Among a participant's days whose values nobody else has, the share that the release repeats "
        "exactly, beyond what chance would.",
        "data",
        percent=True,
        harm=0.9,
        above="The release repeats participants' days exactly.",
    ),
    Metric(
        "copied_participants",
        "number of participants copied",
        "The participants of whom the release repeats several days in a row exactly, which chance would not.",
        "data",
        harm=1,
        above="The release holds some participants' records as they are.",
    ),
    Metric(
        "recorded_risk",
        "share found when the release was made",
        "The share recognised at the first guess by the attacks of wearaudit protect, which knew whose each "
        "record is.",
        "data",
        percent=True,
        harm=1,
        above="When the release was made, attacks found more people than is usually accepted.",
    ),
    Metric(
        "disclosed_share",
        "share of right guesses owed to the release",
        "The share of participants whose attribute is guessed rightly from the release, less the share "
        "guessed rightly from the most similar other participant (the control).",
        "data",
        percent=True,
        harm=0.9,
        above="The release discloses participants' {attribute}.",
    ),
)
