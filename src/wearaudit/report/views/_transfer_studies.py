"""How the comparison of studies is shown."""

from wearaudit.report.views import ANY, Chart, Metric, View
from wearaudit.report.views._common import GROUPS

METRICS = {
    "study_share": Metric("share of the study", percent=True),
    "population_share": Metric("share of the population", percent=True),
    "population_distance": Metric("share of people who would have to change group", percent=True),
    "intercept": Metric("intercept, bpm"),
    "coefficient": Metric("difference in resting heart rate, bpm"),
    "age_coefficient": Metric("resting heart rate per year of age, bpm"),
    "daily_mean": Metric("daily mean"),
    "weekly_mean": Metric("daily mean in that week"),
    "weekend_difference": Metric("weekend less weekday"),
    "time_of_day_mean": Metric("mean at that time"),
    "missing_rate": Metric("missing rate", percent=True, harm=0.4),
    "excluded_day_rate": Metric("days excluded", percent=True),
}

VIEWS = (
    View(
        "transfer.demographics",
        "Who is in each study",
        "Age, sex and ethnicity beside reference populations of the same ages. People who gave no answer "
        "are left out of the shares.",
        (
            Chart(
                "bars",
                "Shares against the populations",
                "A bar shorter than the population's marks a group that the study has too few of.",
                metrics=("study_share", "population_share"),
                where={"condition": None},
                rows=GROUPS,
                series=("metric", "reference"),
                x_title="Share of people",
            ),
            Chart(
                "pyramid",
                "Age by sex",
                "Each bar is a share of the whole study or population. Cells of too few people have no bar.",
                metrics=("study_share", "population_share"),
                where={"condition": ANY},
                rows=("group",),
                series=("condition",),
            ),
        ),
    ),
    View(
        "transfer.regression",
        "Resting heart rate",
        "Each person's mean resting heart rate, explained by their attributes in each study and in all "
        "together. A study's term holds its device, its season and whatever else sets its people apart.",
        (
            Chart(
                "intervals",
                "Differences between groups and studies",
                "Each against its reference, with the other terms held equal.",
                metrics=("coefficient",),
                rows=("attribute", "group", "reference"),
                series=("study", "condition"),
                guide=0,
            ),
            Chart(
                "intervals",
                "The slope on age",
                "Studies on opposite sides of 0 would lead to opposite conclusions.",
                metrics=("age_coefficient",),
                rows=("study", "condition"),
                guide=0,
            ),
        ),
    ),
    View(
        "transfer.profiles",
        "Season, weekend and time of day",
        "Means of people's own means. Different weeks may hold different people, so a trend can reflect who "
        "joined or left.",
        (
            Chart(
                "curve",
                "Through the year",
                "A gap between lines in the same weeks is a difference of people or devices, not of season.",
                metrics=("weekly_mean",),
                where={"attribute": None},
                series=("study",),
                x_title="Week of the year",
            ),
            Chart(
                "curve",
                "Through the year, by group",
                "Weeks with too few people of a group are left out.",
                metrics=("weekly_mean",),
                where={"attribute": ANY},
                series=("group",),
                split=("signal", "attribute"),
                x_title="Week of the year",
            ),
            Chart(
                "intervals",
                "Weekend less weekday",
                "Each person is compared with themselves. A night counts for the morning on which it ends.",
                metrics=("weekend_difference",),
                rows=GROUPS,
                series=("study",),
                split=("signal",),
                guide=0,
            ),
            Chart(
                "curve",
                "Through the day",
                "Local clock time, on worn days. Steps are per minute.",
                metrics=("time_of_day_mean",),
                where={"attribute": None},
                series=("study",),
                x_title="Hour of the day",
            ),
            Chart(
                "curve",
                "Through the day, by group",
                "Local clock time, on worn days. Steps are per minute.",
                metrics=("time_of_day_mean",),
                where={"attribute": ANY},
                series=("group",),
                split=("signal", "attribute"),
                x_title="Hour of the day",
            ),
        ),
    ),
    View(
        "transfer.coverage",
        "Missing and excluded days",
        "How often each signal is absent from a recorded day, and how many days the limits on resting heart "
        "rate and sleep exclude.",
        (
            Chart(
                "intervals",
                "Recorded days without the signal",
                "A model that leans on a signal loses it wherever this is high.",
                metrics=("missing_rate",),
                rows=("signal",),
                series=("study",),
            ),
        ),
        advice="Check why the named signal is recorded less in one study before relying on it.",
    ),
)
