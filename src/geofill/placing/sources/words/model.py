"""The word model, from a collection's text to positions."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.geo import to_degrees
from geofill.placing.collection import Collection
from geofill.placing.sources.words.ballots import Wanted, as_own, collect_votes
from geofill.placing.sources.words.captions import FIELDS, FOLDER, root_folder
from geofill.placing.sources.words.clues import Clues, learned_clues, matches, named_clues, without_small_talk
from geofill.placing.sources.words.mentions import mentions
from geofill.placing.sources.words.network import Layers, shipped_networks
from geofill.placing.sources.words.peaks import Busyness, Terms
from geofill.placing.sources.words.threads import in_threads
from geofill.placing.sources.words.tokens import LONGEST_RUN, Passage, slices, tokenise
from geofill.placing.sources.words.votes import VOTES
from geofill.placing.sources.words.weighing import Weighed, blocks
from geofill.runtime.progress import progress

_LONGEST_QUOTE = 60


class Knowledge:
    """What the located items teach about the words of the asked ones."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self.parts: list[Rows] = []
        wanted, said = Wanted(50 * len(collection.asked)), []
        for part, runs in in_threads(self._read, slices(collection.items, collection.asked)):
            if len(runs):
                self.parts.append(part)
                said.append(runs["word"].to_numpy())
                wanted.add(said[-1])
                wanted.add(as_own(said[-1], collection.users[runs["row"].to_numpy()]))
        if self.parts:
            stored = collection.stored_votes(np.concatenate(said)) if collection.stored_votes else VOTES.to_frame()
            votes = collect_votes(collection, wanted, stored)
            self.busyness, self.terms = Busyness(votes), Terms.of(votes)
            self._root_words = tokenise(root_folder(collection.items[: collection.own]), LONGEST_RUN)["word"]

    def _read(self, part: Rows) -> tuple[Rows, pl.DataFrame]:
        return part, Passage(self._collection.items, part).telling()

    def matches(self, passage: Passage) -> pl.DataFrame:
        """The folder that holds everything can name a place, but its use teaches nothing."""
        runs = passage.telling()
        in_folder = passage.texts["field"].gather(passage.words.text[runs["head"].to_numpy()]) == FOLDER
        runs = runs.filter(~(pl.col("word").is_in(self._root_words.implode()) & in_folder))
        return matches(runs, self.terms, self._collection.users)

    def clues(self, passage: Passage, alone: Layers) -> Clues:
        """Sorted by row."""
        found = self.matches(passage)
        named = named_clues(passage, mentions(passage, self._collection.gazetteer), self.busyness)
        learned = learned_clues(passage, found, self.terms, self.busyness, alone)
        clues = named.beside(without_small_talk(learned, named))
        return clues[np.argsort(clues.row, kind="stable")]


def place_by_words(collection: Collection, answer: Callable[[Weighed], pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The tables that `answer` makes, with each `clue` spelled out as `row`, `lat`, `lon`, `anchor` and `why`."""
    knowledge, networks = Knowledge(collection), shipped_networks()

    def place(part: Rows) -> pl.DataFrame | None:
        passage = Passage(collection.items, part)
        clues = knowledge.clues(passage, networks["alone"])
        answers = [answer(Weighed.of(block, clues, networks["together"])) for block in blocks(clues)]
        return _spelled_out(pl.concat(answers), clues, passage) if answers else None

    with progress("Reading captions", len(knowledge.parts)) as advance:
        for found in in_threads(place, knowledge.parts):
            advance(1)
            if found is not None:
                yield found


def _spelled_out(answers: pl.DataFrame, clues: Clues, passage: Passage) -> pl.DataFrame:
    distinct, back = np.unique(answers["clue"].to_numpy(), return_inverse=True)
    runs, words = passage.runs[clues.run[distinct]], passage.words
    head, tail = runs["head"].to_numpy(), runs["tail"].to_numpy()
    lat, lon = to_degrees(clues.points[distinct].astype(np.float64))
    length = (words.end[tail] - words.start[head]).clip(max=_LONGEST_QUOTE)
    anchor = pl.Series(clues.anchor[distinct], dtype=pl.Int64)
    spelled = passage.texts[words.text[head]].select(
        "row",
        lat=lat,
        lon=lon,
        anchor=pl.when(anchor >= 0).then(anchor),
        why=pl.format(
            "{} “{}”",
            pl.lit(pl.Series(list(FIELDS.values()))).gather(pl.col("field")),
            pl.col("text").str.slice(pl.Series(words.start[head]), pl.Series(length)),
        ),
    )
    return answers.drop("clue").hstack(spelled[back])
