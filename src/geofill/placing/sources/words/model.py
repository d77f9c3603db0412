"""The word model, from a collection's text to positions."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.geo import to_degrees
from geofill.placing.collection import Collection
from geofill.placing.sources.words.ballots import Wanted, as_own, collect_votes
from geofill.placing.sources.words.captions import root_folder
from geofill.placing.sources.words.clues import Clues, learned_clues, matches, named_clues, without_small_talk
from geofill.placing.sources.words.mentions import mentions
from geofill.placing.sources.words.network import Layers, shipped_networks
from geofill.placing.sources.words.peaks import Busyness, Terms
from geofill.placing.sources.words.threads import in_threads
from geofill.placing.sources.words.tokens import LONGEST_RUN, Passage, slices, tokenise
from geofill.placing.sources.words.votes import VOTES
from geofill.placing.sources.words.weighing import Weighed, blocks
from geofill.runtime.progress import progress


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
        in_folder = passage.in_folder(runs["run"].to_numpy())
        runs = runs.filter(~(pl.col("word").is_in(self._root_words.implode()) & in_folder))
        return matches(runs, self.terms, self._collection.users)

    def clues(self, passage: Passage, alone: Layers, *, folder_names: bool = True) -> Clues:
        """Sorted by row. Without `folder_names`, the places that folders name are left out."""
        found = self.matches(passage)
        mentioned = mentions(passage, self._collection.gazetteer)
        mentioned = mentioned.filter(~passage.in_folder(mentioned["run"].to_numpy()) | folder_names)
        named = named_clues(passage, mentioned, self.busyness)
        learned = learned_clues(passage, found, self.terms, self.busyness, alone)
        clues = named.beside(without_small_talk(learned, named))
        return clues[np.argsort(clues.row, kind="stable")]


def place_by_words(
    collection: Collection, answer: Callable[[Weighed], pl.DataFrame], *, folder_names: bool
) -> Iterator[pl.DataFrame]:
    """The tables that `answer` makes, with each `clue` spelled out as the columns of `CANDIDATES`."""
    knowledge, networks = Knowledge(collection), shipped_networks()

    def place(part: Rows) -> pl.DataFrame | None:
        passage = Passage(collection.items, part)
        clues = knowledge.clues(passage, networks["alone"], folder_names=folder_names)
        answers = [answer(Weighed.of(block, clues, networks["together"])) for block in blocks(clues)]
        return _spelled_out(pl.concat(answers), clues, passage) if answers else None

    with progress("Reading captions", len(knowledge.parts)) as advance:
        for found in in_threads(place, knowledge.parts):
            advance(1)
            if found is not None:
                yield found


def _spelled_out(answers: pl.DataFrame, clues: Clues, passage: Passage) -> pl.DataFrame:
    distinct, back = np.unique(answers["clue"].to_numpy(), return_inverse=True)
    lat, lon = to_degrees(clues.points[distinct].astype(np.float64))
    spelled = pl.DataFrame({"row": clues.row[distinct], "lat": lat, "lon": lon}).with_columns(
        anchor=pl.Series(clues.anchor[distinct], dtype=pl.Int64).replace([-1, -2], None),
        evidence=pl.when(passage.in_folder(clues.run[distinct])).then(pl.lit("folder")).otherwise(pl.lit("words")),
        why=passage.quotes(clues.run[distinct]),
    )
    return answers.drop("clue").hstack(spelled[back])
