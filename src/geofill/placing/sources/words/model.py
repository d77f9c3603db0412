"""The word model, from a collection's text to positions."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from geofill.core.arrays import Rows
from geofill.core.geo import to_degrees
from geofill.placing.candidates import Kind
from geofill.placing.collection import Collection
from geofill.placing.network import Layers, shipped_networks
from geofill.placing.sources.words.captions import root_folder
from geofill.placing.sources.words.counting import WordFilter, as_own, count_words
from geofill.placing.sources.words.counts import WORD_COUNTS
from geofill.placing.sources.words.hypotheses import (
    Hypotheses,
    learned_hypotheses,
    matches,
    named_hypotheses,
    without_stop_words,
)
from geofill.placing.sources.words.mentions import mentions
from geofill.placing.sources.words.mixture_network import Mixtures, blocks
from geofill.placing.sources.words.modes import Background, Terms
from geofill.placing.sources.words.tokens import LONGEST_RUN, Corpus, slices, tokenise
from geofill.runtime.progress import progress
from geofill.runtime.threads import in_threads

_LEARNED_FOLDER = ", as is that of located pictures"  # the name itself may be no place


class WordModel:
    """What the located items teach about the words of the asked ones."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self.parts: list[Rows] = []
        wanted, said = WordFilter(50 * len(collection.asked)), []
        for part, runs in in_threads(self._read, slices(collection.items, collection.asked)):
            if len(runs):
                self.parts.append(part)
                said.append(runs["word"].to_numpy())
                wanted.add(said[-1])
                wanted.add(as_own(said[-1], collection.users[runs["row"].to_numpy()]))
        if self.parts:
            stored = (
                collection.stored_counts(np.concatenate(said)) if collection.stored_counts else WORD_COUNTS.to_frame()
            )
            counts = count_words(collection, wanted, stored)
            self.background, self.terms = Background(counts), Terms.of(counts)
            self._root_words = tokenise(root_folder(collection.items[: collection.own]), LONGEST_RUN)["word"]

    def _read(self, part: Rows) -> tuple[Rows, pl.DataFrame]:
        return part, Corpus(self._collection.items, part).informative()

    def matches(self, corpus: Corpus) -> pl.DataFrame:
        """The folder that holds everything can name a place, but its use teaches nothing."""
        runs = corpus.informative()
        in_folder = corpus.in_folder(runs["run"].to_numpy())
        runs = runs.filter(~(pl.col("word").is_in(self._root_words.implode()) & in_folder))
        return matches(runs, self.terms, self._collection.users)

    def hypotheses(self, corpus: Corpus, network: Layers, *, folder_names: bool = True) -> Hypotheses:
        """Sorted by row. Without `folder_names`, the places that folders name are left out."""
        found = self.matches(corpus)
        mentioned = mentions(corpus, self._collection.gazetteer)
        mentioned = mentioned.filter(~corpus.in_folder(mentioned["run"].to_numpy()) | folder_names)
        named = named_hypotheses(corpus, mentioned, self.background)
        learned = learned_hypotheses(corpus, found, self.terms, self.background, network)
        hypotheses = named.beside(without_stop_words(learned, named))
        return hypotheses[np.argsort(hypotheses.row, kind="stable")]


def place_by_words(
    collection: Collection, answer: Callable[[Mixtures], pl.DataFrame], *, folder_names: bool
) -> Iterator[pl.DataFrame]:
    """The tables that `answer` makes, with each `hypothesis` spelled out as the columns of `CANDIDATES`."""
    model, networks = WordModel(collection), shipped_networks(__package__)

    def place(part: Rows) -> pl.DataFrame | None:
        corpus = Corpus(collection.items, part)
        hypotheses = model.hypotheses(corpus, networks["mode"], folder_names=folder_names)
        answers = [answer(Mixtures.of(block, hypotheses, networks["mixture"])) for block in blocks(hypotheses)]
        return _spelled_out(pl.concat(answers), hypotheses, corpus) if answers else None

    with progress("Reading captions", len(model.parts)) as advance:
        for found in in_threads(place, model.parts):
            advance(1)
            if found is not None:
                yield found


def _spelled_out(answers: pl.DataFrame, hypotheses: Hypotheses, corpus: Corpus) -> pl.DataFrame:
    distinct, back = np.unique(answers["hypothesis"].to_numpy(), return_inverse=True)
    lat, lon = to_degrees(hypotheses.points[distinct].astype(np.float64))
    in_folder, quotes = corpus.in_folder(hypotheses.run[distinct]), corpus.quotes(hypotheses.run[distinct])
    spelled = pl.DataFrame({"row": hypotheses.row[distinct], "lat": lat, "lon": lon}).with_columns(
        anchor=pl.Series(hypotheses.anchor[distinct], dtype=pl.Int64).replace(-1, None),
        evidence=pl.when(in_folder).then(pl.lit(Kind.FOLDER.value)).otherwise(pl.lit(Kind.WORDS.value)),
        why=pl.when(in_folder & pl.Series(~hypotheses.named[distinct]))
        .then(quotes + _LEARNED_FOLDER)
        .otherwise(quotes),
    )
    return answers.drop("hypothesis").hstack(spelled[back])
