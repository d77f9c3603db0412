"""Recognises tracks of no real journey: rides on an indoor trainer, and planned routes with made-up times."""

import re

import polars as pl

from geofill.core.errors import InputError
from geofill.core.geo import metres_between, points_of

_TRAINERS = (
    r"zwift|rouvy|bkool|fulgaz|mywhoosh|trainer ?road|rgt|wahoo (rgt|systm)|(the )?sufferfest|tacx|indievelo"
    r"|trainingpeaks virtual|virtual ?training|ictrainer|virtupro"
)
_TRAINER = re.compile(rf"\b({_TRAINERS})", re.IGNORECASE)
_TITLE = re.compile(rf"\s*({_TRAINERS})( run| ride)?\s*([-–:|]|$)", re.IGNORECASE)
_VIRTUAL_TYPE = re.compile(r"virtual|indoor|treadmill", re.IGNORECASE)
_STRAVA_VIRTUAL_TYPES = ("17", "53")
_ON_WATOPIA = pl.col("lat").is_between(-11.76, -11.62) & pl.col("lon").is_between(166.87, 167.03)
"""Zwift's own world borrows the coordinates of a remote island, which shows even after a conversion."""

_LEAST_STEPS = 20
_SHORTEST_STEP_S = 10  # in shorter ones, times in whole seconds hide any change of speed


class NoJourney(InputError):
    """The file is sound, but nobody was where it says. A run goes on without it."""

    @classmethod
    def virtual(cls, file: object) -> NoJourney:
        return cls(f"{file}: an indoor or virtual activity, whose positions are not where anyone was")

    @classmethod
    def planned(cls, file: object) -> NoJourney:
        return cls(f"{file}: a planned route, whose times are made up")


def names_a_trainer(text: str, *, whole: bool = False) -> bool:
    """A title must begin as those programs' titles do. In the `whole` name of a program, any mention counts."""
    return bool(_TRAINER.search(text) if whole else _TITLE.match(text))


def is_virtual_type(activity: str, creator: str) -> bool:
    return bool(_VIRTUAL_TYPE.search(activity)) or (creator.startswith("Strava") and activity in _STRAVA_VIRTUAL_TYPES)


def virtual_files(points: pl.DataFrame) -> list[int]:
    return points.group_by("file").agg(virtual=_ON_WATOPIA.all()).filter("virtual")["file"].to_list()


def planned_files(points: pl.DataFrame) -> list[int]:
    """Planners put a point at every bend, and time them all at one speed. `points` are in order of file and time."""
    seconds = pl.when(pl.col("file") == pl.col("file").shift()).then(
        pl.col("time").diff().dt.total_milliseconds() / 1e3
    )
    steps = points.select(
        "file", "lat", "lon", seconds=seconds, from_lat=pl.col("lat").shift(), from_lon=pl.col("lon").shift()
    )
    steps = steps.filter(pl.col("seconds") >= _SHORTEST_STEP_S)
    uneven = pl.col("seconds").quantile(0.75) > 1.3 * pl.col("seconds").quantile(0.25)
    steps = steps.filter(((pl.len() >= _LEAST_STEPS) & uneven).over("file"))
    if steps.is_empty():
        return []
    metres = metres_between(points_of(steps), points_of(steps.select(lat="from_lat", lon="from_lon")))
    pace = (pl.col("seconds") / pl.col("metres")).median()
    on_time = (pl.col("metres") * pace - pl.col("seconds")).abs() <= 1 + 0.01 * pl.col("seconds")
    shares = steps.with_columns(metres=metres).group_by("file").agg(share=on_time.fill_null(False).mean())
    return shares.filter(pl.col("share") >= 0.95)["file"].to_list()
