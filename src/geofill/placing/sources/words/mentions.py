"""The gazetteer's places that a text may mean, each with the chance that it does."""

import numpy as np
import polars as pl

from geofill.core.geo import EARTH_RADIUS_M
from geofill.gazetteer.load import Gazetteer
from geofill.placing.sources.words.captions import TAGS
from geofill.placing.sources.words.cues import cue_factors
from geofill.placing.sources.words.senses import senses_of
from geofill.placing.sources.words.tokens import Corpus

_FAINT = 0.02
_DOUBTFUL_FAINT = 0.15

# By how much another name in the same text multiplies the odds of the places that agree with it.
_IN_NAMED = {"region": 300.0, "country": 30.0}
_SHARES = {"region": 30.0, "country": 5.0}
_NEXT_TO_IT = 300.0  # "Paris, Texas"
_OUTSIDE_NAMED = 0.1
_NEAR_NAMED = 100.0
_SURE_CONTEXT = 0.3
_DAY_TRIP_M, _WIDEST_CONTEXT_M = 40_000, 400_000

fame, kind, odds = pl.col("fame"), pl.col("kind"), pl.col("odds")


def mentions(corpus: Corpus, gazetteer: Gazetteer) -> pl.DataFrame:
    """`row`, `run` (in the corpus), `chance`, `agreement`, `narrowed` and the place's columns, likeliest first."""
    runs = corpus.runs
    senses = senses_of(gazetteer, runs["word"].unique().sort())
    found = _names_in(corpus, senses)
    found = found.with_columns(wording=cue_factors(corpus, found)).filter(~pl.col("code") | pl.col("may_be_code"))
    # "York" says nothing inside "New York".
    likely = found.filter(pl.col("tail") > pl.col("head"), pl.col("total") * pl.col("wording") > 0.3 * pl.col("rival"))
    covered = likely.select(head=pl.int_ranges("head", pl.col("tail") + 1), span=pl.col("tail") - pl.col("head"))
    covered = covered.explode("head").group_by("head").agg(pl.col("span").max())
    found = found.join(covered, on="head", how="left")
    found = found.filter(pl.col("span").fill_null(0) <= pl.col("tail") - pl.col("head"))
    pairs = found.select("row", "run", "word", "head", "tail", "wording", "may_be_code", "doubtful").join(
        senses.with_row_index("sense").select(
            "word", "sense", "kind", "odds", "alone", "region", "country", "radius_m", "x", "y", "z"
        ),
        on="word",
    )
    pairs = pairs.filter((odds * pl.col("wording") > 1e-7) | ((odds == 0) & pl.col("may_be_code")))
    pairs = pairs.with_columns(agreement=_agreement(pairs) * _proximity(pairs))
    pairs = pairs.with_columns(odds=odds * pl.col("wording") * pl.col("agreement"))
    chances = pairs.with_columns(chance=odds / (1 + odds.sum().over("run"))).filter(
        pl.col("chance") > pl.when("doubtful").then(_DOUBTFUL_FAINT).otherwise(_FAINT)
    )
    chances = chances.sort("row", "chance", "run", "sense", descending=[False, True, False, False])
    chances = chances.unique(["row", "sense"], keep="first", maintain_order=True)
    places = senses.select("kind", "fame", "lat", "lon", "spread_m", "radius_m", "seat_lat", "seat_lon")
    return chances.select("row", "run", "chance", "agreement", narrowed=_narrowed(chances)).hstack(
        places[chances["sense"]]
    )


def _with_others(places: pl.DataFrame, others: pl.DataFrame, strength: str) -> pl.LazyFrame:
    """Each place, as `index`, beside the `others` that its item names in other words, and the `metres` between."""
    shared = ["row", "word", "head", "tail", "radius_m", "x", "y", "z"]
    both = places.lazy().select(shared).with_row_index().join(others.lazy().select(*shared, strength), on="row")
    apart = (pl.col("head") > pl.col("tail_right")) | (pl.col("tail") < pl.col("head_right"))
    chord = pl.sum_horizontal((pl.col(axis) - pl.col(f"{axis}_right")) ** 2 for axis in "xyz").sqrt()
    return both.filter(apart, pl.col("word") != pl.col("word_right")).with_columns(metres=chord * EARTH_RADIUS_M)


def _greatest(pairs: pl.LazyFrame, column: str, count: int) -> pl.Series:
    found = pairs.group_by("index").agg(pl.col(column).max().cast(pl.Float64)).collect()
    return pl.repeat(0.0, count, eager=True).scatter(found["index"], found[column])


def _proximity(pairs: pl.DataFrame) -> pl.Series:
    """What a landmark or a town does to the odds of the places in or near it: "Cornwall, St Ives"."""
    context = pairs.with_columns(pl.col("alone") * pl.col("wording").clip(0.1, 1))
    context = context.filter(pl.col("alone") > _SURE_CONTEXT, ~kind.is_in(["country", "region"]), odds > 0)
    reach = pl.max_horizontal("radius_m", "radius_m_right") + _DAY_TRIP_M
    near = _with_others(pairs, context, "alone").filter(pl.col("metres") < reach, reach < _WIDEST_CONTEXT_M)
    return 1 + _NEAR_NAMED * _greatest(near, "alone", len(pairs))


def _narrowed(chances: pl.DataFrame) -> pl.Expr:
    """For each place: the chance of the likeliest smaller place inside it that the item also names."""
    chance, extent = pl.col("chance"), pl.col("radius_m")
    inside = _with_others(chances, chances, "chance").filter(
        pl.col("radius_m_right") < extent / 1.5, pl.col("metres") < 1.5 * extent
    )
    within = pl.lit(_greatest(inside, "chance", len(chances)))
    in_country = (chance * (kind != "country")).max().over("row", "country")
    in_region = (chance * ~kind.is_in(["country", "region"])).max().over("row", "region")
    return pl.when(kind == "country").then(in_country).when(kind == "region").then(in_region).otherwise(within)


def _names_in(corpus: Corpus, senses: pl.DataFrame) -> pl.DataFrame:
    """The runs of words that are a name, written in no more words than the name has: not "to Ledo" for Toledo."""
    names = senses.group_by("word").agg(
        pl.col("parts", "ordinary", "given", "doubtful", "total", "rival").max(),
        phrase=pl.col("rarest").is_not_null().any(),
        code=(fame == 0).all(),
        area=kind.sort_by(fame).last().is_in(["country", "region"]) & ~(pl.col("given") | pl.col("family")).any(),
    )
    found = corpus.runs.with_row_index("run").join(names, on="word")
    found = found.filter(pl.col("tail") - pl.col("head") < pl.col("parts"))
    words, head, tail = corpus.words, found["head"].to_numpy(), found["tail"].to_numpy()
    letters = words.last[tail] - words.first[head]
    shortest = np.where(words.syllable[head], 2, 3)
    is_tag = corpus.texts["field"].to_numpy()[words.text[head]] == TAGS
    return found.with_columns(
        may_be_code=(words.shouted[head] | is_tag) & (letters <= 3),
        code=pl.col("code") | ((pl.col("total") < 1e7) & pl.Series(letters < shortest)),
    ).filter(letters > 1)


def _agreement(pairs: pl.DataFrame) -> pl.Series:
    """For each place that a name may mean, what the item's other names do to its odds."""
    alone = pl.col("alone")
    # Doubtful wording weakens a witness, but "Antalya Turkey" must still be counted.
    context = pairs.with_columns(alone=alone * pl.col("wording").clip(0.1, 1)).filter(alone > 0.03)
    factor = pl.repeat(1.0, len(pairs), eager=True)
    for level in ("region", "country"):
        named = kind == level
        said = context.filter((odds > 0) | named).with_columns(
            support=alone * pl.when(named).then(_IN_NAMED[level]).otherwise(_SHARES[level])
        )
        by_word = said.group_by("row", level, "word").agg(own=pl.col("support").max())
        by_area = by_word.group_by("row", level).agg(every=pl.col("own").sum())
        areas = said.filter(named)
        next_to = areas.group_by("row", level, tail=pl.col("head") - 1).agg(next_to=alone.max())
        sure = areas.filter(odds > 0, pl.col("wording") >= 1).group_by("row").agg(sure=alone.max())
        joined = pairs.lazy().select("row", "word", "tail", "kind", level)
        for table, keys in (
            (by_word, ["row", level, "word"]),
            (by_area, ["row", level]),
            (next_to, ["row", "tail", level]),
            (sure, ["row"]),
        ):
            joined = joined.join(table.lazy(), on=keys, how="left", maintain_order="left")
        others = pl.col("every") - pl.col("own")
        outside = (pl.col("every") < 1) & kind.is_in(["district", "town", "landmark"])
        agreed = (
            (1 + others) * (1 + _NEXT_TO_IT * pl.col("next_to")) * (1 - outside * pl.col("sure") * (1 - _OUTSIDE_NAMED))
        )
        factor *= (
            joined.with_columns(pl.col("every", "own", "next_to", "sure").fill_null(0))
            .select(agreed)
            .collect()
            .to_series()
        )
    return factor
