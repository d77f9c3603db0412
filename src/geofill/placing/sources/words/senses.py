"""What a name can mean, before its setting is read."""

import polars as pl

from geofill.core.geo import points_of
from geofill.gazetteer.load import Gazetteer
from geofill.gazetteer.names import UNLIKELY, unlikely_meaning
from geofill.gazetteer.vocabulary import usage

fame, kind, usual = pl.col("fame"), pl.col("kind"), pl.col("usual")
_TOTAL = fame.sum().over("word")


def senses_of(gazetteer: Gazetteer, words: pl.Series) -> pl.DataFrame:
    """The places of each name, with their `odds` against its `rival`: the fame of whatever else the word can mean.

    `alone` is a place's chance with no setting. A `doubtful` name is also an `ordinary` word or a `given` name.
    """
    found = gazetteer.look_up(words.to_numpy())
    # A word that is written far more often than its places explain is an ordinary word of some language.
    ordinary = pl.col("plain") | (pl.col("most") > 10 + _TOTAL / 4000)
    odds = pl.col("odds")
    return (
        found.hstack(usage(found["word"].to_numpy()))
        .hstack(pl.DataFrame(points_of(found), ["x", "y", "z"], orient="row"))
        .with_columns(pl.col("rarest", "parts").max().over("word"), ordinary=ordinary)
        .with_columns(doubtful=pl.col("ordinary") | pl.col("given"))
        .with_columns(fame=pl.when(unlikely_meaning() | _coincidence()).then(fame * UNLIKELY).otherwise(fame))
        .with_columns(total=_TOTAL)
        .with_columns(rival=_rival())
        .with_columns(odds=fame / pl.col("rival"))
        .with_columns(
            alone=pl.when(fame > 0).then(odds / (1 + pl.col("total") / pl.col("rival"))).otherwise(0.9),
            region=pl.col("region_code").rank("dense"),
            country=pl.col("country_code").rank("dense"),
        )
    )


def _coincidence() -> pl.Expr:
    """Iceland for "island", or a province for "coast"."""
    main, part_of_country = pl.col("main"), kind.is_in(["region", "district"])
    plain = pl.col("plain")
    return (~main & (plain | (pl.col("doubtful") & (fame < 3e6)))) | (part_of_country & plain)


def _rival() -> pl.Expr:
    total = pl.col("total")
    unexplained = pl.max_horizontal(usual - total / 1e6, usual / 10)
    as_a_phrase = (8e4 + 4e3 * pl.col("rarest")).fill_null(0) / pl.col("parts").cast(pl.Float32) ** 2
    # However famous the place, wording must be able to outweigh it.
    return (
        pl.when("ordinary")
        .then(pl.max_horizontal(2e6 + 3e4 * usual.clip(0, 150), total / 3))
        .when("given")
        .then(pl.max_horizontal(1e6 + 3e5 * unexplained, total / 20))
        .otherwise(pl.max_horizontal(5e3 + 3e5 * pl.col("family") + 4e4 * unexplained + as_a_phrase, total / 50))
    )
