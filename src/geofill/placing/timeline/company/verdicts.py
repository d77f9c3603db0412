"""Judges each link: were the two devices together then, and on what grounds?"""

from enum import IntEnum

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.placing.settings import Settings
from geofill.placing.timeline.company.links import describe_around, with_looks
from geofill.placing.timeline.company.smoothing import chance_together
from geofill.placing.timeline.probes import OUTING_GAP_S
from geofill.placing.timeline.signs.habits import HABIT_COSTS, HABITS, IN_STEP, USUAL, Looks, weigh_both, weigh_rhythm
from geofill.placing.timeline.signs.likeness import Pictures
from geofill.placing.timeline.stamps import DAY_S, HOUR_S


class Grounds(IntEnum):
    """From the weakest."""

    NONE = 0
    GIVEN_CLOCK = 1
    NAMED_TRACK = 2
    EVIDENCE = 3
    STATED = 4


_PROVEN, _RULED_OUT = 0.95, 0.02
_PRIOR_IF_TOLD, _PRIOR_IN_A_STRETCH, _PRIOR_WITH_A_CLOCK, _PRIOR_FOR_A_PHONE, _PRIOR_WITHOUT = (
    0.97,
    0.7,
    0.3,
    0.1,
    0.001,
)
# A camera tends to stay with one person for a trip. A device with fixes is probably someone else's phone.
_CAMERA_STAYS_S, _PHONE_STAYS_S, _IS_PHONE = 10 * DAY_S, 8 * HOUR_S, pl.col("share") >= 0.2
_FAR_OFF = (pl.col("wall") - pl.col("seconds")).abs() > 2 * DAY_S
_APART_ODDS = -3
_OUTING_AGAINST = -0.7  # the days around it do not vouch for an outing whose own evidence is this bad
_FITS_WITHIN_S = 1800
_PICTURES_AN_OUTING = (3, 10)
_OWN_FIX_S = 600


def read_statements(devices: pl.DataFrame, settings: Settings) -> pl.Expr:
    """True for the links that the user says were together, false for those apart, else null."""
    said = pl.lit(None, pl.Boolean)
    for rule in settings.rules.companions:
        named = devices.filter(pl.col("name").is_in(rule.devices))["device"].implode()
        both = pl.col("device").is_in(named) & pl.col("companion").is_in(named)
        within = rule.scope.holds_at(pl.col("wall")) | rule.scope.holds_at(pl.col("true_local"))
        said = pl.when(both & within & rule.scope.holds_for(pl.col("id"))).then(rule.together).otherwise(said)
    return said


def judge(links: pl.DataFrame, anchors: pl.DataFrame, pictures: Pictures, said: pl.Expr) -> pl.DataFrame:
    """Adds the `chance` that the evidence gives, the `grounds`, what the user `said`, and whether fixes `clash`."""
    first = ((pl.col("device").diff() != 0) | (pl.col("companion").diff() != 0)).fill_null(True)
    outing = (first | (pl.col("seconds").diff() > OUTING_GAP_S)).cum_sum()
    # After a reset, the dates on the pictures are far from the true ones, and the user may give either.
    links = links.with_columns(first=first, outing=outing, true_local=pl.when(_FAR_OFF).then("seconds"))
    lasting_s = pl.when(_IS_PHONE).then(_PHONE_STAYS_S).otherwise(_CAMERA_STAYS_S)
    links = links.with_columns(said=said, lasting_s=lasting_s, nearest=pl.col("gap").min().over("outing"))
    links = links.with_columns(clash=_chance(links, pl.col("fix"), pl.lit(_PRIOR_IF_TOLD), pl.col("fix") != 0) < 0.5)
    links = _weighed(links, anchors, pictures)
    for count in _PICTURES_AN_OUTING:
        undecided = links.filter(
            (pl.col("grounds") == Grounds.NONE)
            & pl.col("said").is_null()
            & (pl.col("chance") > _RULED_OUT)
            & (pl.col("gap") < _FITS_WITHIN_S)
            & (pl.col("own_gap").fill_null(np.inf) > _OWN_FIX_S)
            & pl.col("lane").is_null()
            & ~pl.col("casual")
        )
        if len(undecided):
            undecided = undecided.filter(pictures.possible[undecided["row"].to_numpy()])
        if describe_around(undecided.filter(pl.col("gap").rank("ordinal").over("outing") <= count), anchors, pictures):
            links = _weighed(links, anchors, pictures)
    return links


def _weighed(links: pl.DataFrame, anchors: pl.DataFrame, pictures: Pictures) -> pl.DataFrame:
    links = with_looks(links, anchors, pictures)
    closeness, looks = links["closeness"].to_numpy(), Looks(*(links[name].to_numpy() for name in Looks._fields))
    by_habit = np.array([weigh_both(closeness, looks, habit) for habit in HABITS])
    fix, given = pl.col("fix"), pl.col("given")
    prior = (
        pl.when("proven")
        .then(_PRIOR_IN_A_STRETCH)
        .when("sure")
        .then(_PRIOR_WITH_A_CLOCK)
        .when(_IS_PHONE)
        .then(_PRIOR_FOR_A_PHONE)
        .otherwise(_PRIOR_WITHOUT)
    )
    habit = _habits(links, by_habit)
    signs = pl.Series(by_habit[habit, np.arange(len(links))]) + pl.col("stops")
    # Two devices that are used in step give evidence every day, so a day without any is not taken on trust.
    brisk = links.with_columns(
        lasting_s=pl.when(pl.Series(habit == IN_STEP)).then(pl.col("lasting_s").clip(0, DAY_S)).otherwise("lasting_s")
    )
    chance = _chance(brisk, fix + signs, prior, pl.lit(True))
    # Against the user's word, a lack of shared rhythm does not count.
    against = pl.Series(by_habit[USUAL] - np.minimum(weigh_rhythm(closeness, HABITS[USUAL]), 0))
    plausible = _chance(links, fix + against, pl.lit(_PRIOR_IF_TOLD), given) > 0.5
    fits = pl.col("nearest") <= _FITS_WITHIN_S
    grounds = (
        pl.when(pl.col("clash") | pl.col("said").eq_missing(False))
        .then(Grounds.NONE)
        .when(pl.col("said") & (pl.col("nearest") <= DAY_S))
        .then(Grounds.STATED)
        .when((chance > _PROVEN) & (pl.col("evidence").sum().over("outing") > _OUTING_AGAINST))
        .then(Grounds.EVIDENCE)
        .when(pl.col("named") & fits)
        .then(Grounds.NAMED_TRACK)
        .when(given & fits & plausible)
        .then(Grounds.GIVEN_CLOCK)
        .otherwise(Grounds.NONE)
    )
    return links.with_columns(evidence=fix + signs).with_columns(chance=chance, grounds=grounds)


def _habits(links: pl.DataFrame, by_habit: Floats) -> Rows:
    """The habit that fits each link's two devices best, on the outings that they may have shared."""
    outing, chain = links["outing"].to_numpy(), links["first"].cum_sum().to_numpy()
    fits = [
        np.logaddexp(np.bincount(outing, weights), _APART_ODDS)[outing] / np.bincount(outing)[outing]
        for weights in by_habit
    ]
    return np.asarray(
        (np.array([np.bincount(chain, fit) for fit in fits]) - HABIT_COSTS[:, None]).argmax(axis=0)[chain]
    )


def _chance(links: pl.DataFrame, evidence: pl.Expr, prior: pl.Expr, wanted: pl.Expr) -> pl.Series:
    """The chance of being together, in the chains that have a `wanted` link; 1 in the others."""
    chains = links.select("first", "seconds", evidence=evidence, prior=prior, lasting_s="lasting_s", wanted=wanted)
    kept = chains.select(pl.col("wanted").any().over(pl.col("first").cum_sum())).to_series().to_numpy()
    chance = np.ones(len(links))
    chance[kept] = chance_together(*(column.to_numpy() for column in chains.drop("wanted").filter(kept)))
    return pl.Series(chance)
