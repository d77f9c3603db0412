"""Whether the words around a name suggest that it means a place: "in Nice", but not "Nice view" or "Jack London"."""

from functools import cache

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.gazetteer.spelling import Words
from geofill.gazetteer.vocabulary import numbered
from geofill.placing.sources.words.captions import FOLDER, TAGS
from geofill.placing.sources.words.tokens import Corpus

_CLASSES = {
    "leads_to_place": """in at near to from around across over outside visiting visit leaving downtown central of lake
        nach bei aus um über en à a vers près di da em de desde cerca w we z v ve na naar i till til fra från в из""",
    "travel": """trip trips travel travels holiday holidays vacation tour journey weekend visit city town skyline
        harbour harbor airport photos pictures pics day days week summer winter spring autumn easter
        ski skiing hike hiking walk trek climb diving cruise safari camping honeymoon roadtrip
        urlaub reise ferien vacances voyage vacanze viaggio vacaciones viaje ferias viagem vakantie wakacje""",
    "month": """january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec""",
    "leads_to_person": """with baby aunt auntie uncle grandma grandpa granny oma opa tante onkel
        cousin little mr mrs ms miss dr mit avec con""",
    "possessive": "s",
    "follows_person": "and at in on with is was und mit et avec con",
    "person_does": """playing sleeping eating smiling laughing dancing swimming riding opening turns
        soccer football ballet gymnastics school puppy kitten""",
    "occasion": """birthday bday wedding portrait portraits cat dog
        graduation baby newborn christening recital geburtstag hochzeit
        prom party reunion baptism communion taufe anniversaire mariage compleanno cumpleaños""",
    # What is named after a place is seldom in it.
    "namesake": """street road rd avenue ave drive lane boulevard blvd restaurant cafe style terrier retriever beans
        sprouts cheese sausage sauce duck goose geese cake roll wings con""",
    "leads_to_namesake": "rue via calle avenida rua ulica hotel restaurant cafe uss hms ms",
}


def cue_factors(corpus: Corpus, found: pl.DataFrame) -> pl.Series:
    """By how much its setting multiplies the odds that each run of words, `head` to `tail`, means a place.

    `found` also says what else the name is: `ordinary` (a common word), `phrase` (several such) or `given`.
    """
    words, usage = corpus.words, corpus.usage
    head, tail = found["head"].to_numpy(), found["tail"].to_numpy()
    text = words.text[head]
    is_a = {name: np.isin(corpus.singles, members) for name, members in _classes().items()}
    fields = corpus.texts["field"].to_numpy()
    is_tag = fields[words.text] == TAGS
    touches = words.joined & (words.start - np.roll(words.end, 1) <= 1) & ~is_tag

    def before(quality: Mask) -> Mask:
        return np.asarray(touches[head] & quality[head - 1])

    def after(quality: Mask) -> Mask:
        following = (tail + 1) % len(touches)
        return np.asarray(touches[following] & quality[following])

    def count(quality: Mask) -> Rows:
        return np.asarray(np.bincount(words.text[quality], minlength=len(corpus.texts))[text])

    tag, capital = is_tag[head], words.capital[head]
    led = before(is_a["leads_to_place"])
    small = ~capital & (count(words.capital) > 0) & ~tag & ~words.syllable[head]
    plain, given, family = (usage[column].to_numpy() for column in ("plain", "given", "family"))
    other = ~is_a["travel"] & ~is_a["month"] & (words.last - words.first > 1)
    after_first_name = before(given & words.capital & other & (~plain | (usage["usual"].to_numpy() < 60)))
    after_first_name &= capital & ~(found["area"] | found["may_be_code"]).to_numpy()
    namesake = after(is_a["namesake"]) | before(is_a["leads_to_namesake"])
    any_name = _times(
        (led & ~small, 5),
        (small, 0.15),
        (is_a["occasion"][head] & ~led, 0.01),
        (after_first_name, 0.0003),
        (namesake, 0.0003),
    )

    # A long rare word is seldom a name by coincidence.
    letters = words.last[tail] - words.first[head]
    coined = ~(found["doubtful"] | found["phrase"]).to_numpy() & (letters > 2) & ~words.syllable[head]
    any_name *= _times((coined, (1.6 ** (letters.clip(max=20) - 6.0)).clip(0.4, 4)))

    in_a_sentence = (before(other) & ~led) | (after(other) & ~(led & capital))
    in_a_list = (fields[text] != FOLDER) & ~led & (count(other) > tail - head + 1) & (count(is_a["travel"]) == 0)
    ordinary = _times(
        (in_a_sentence, 0.001),
        (in_a_list & ~in_a_sentence, 0.04),
        (after(is_a["travel"]) & ~led & (fields[text] != FOLDER), 0.1),  # "Nice day", "Turkey trip"
        (small, 0.02),
        (led & capital & ~before(words.capital), 3),
    )
    phrase = _times((~tag & (fields[text] != FOLDER) & ~words.capital[tail] & (count(words.capital) > 0), 0.0005))
    surely_person = before(is_a["leads_to_person"]) | (after((family | given) & words.capital & other & ~plain) & ~led)
    person = _times(
        (surely_person | after(is_a["person_does"]), 0.005),
        (after(is_a["follows_person"]) & ~led, 0.06),
        (after(is_a["possessive"]) & ~led, 0.005),
        ((count(is_a["occasion"]) > 0) & ~led, 0.003),
    )
    kinds = (
        (found[kind].to_numpy(), factor)
        for kind, factor in (("ordinary", ordinary), ("phrase", phrase), ("given", person))
    )
    return pl.Series(any_name * _times(*kinds))


def _times(*rules: tuple[Mask, float | Floats]) -> Floats:
    return np.asarray(np.prod([np.where(applies, factor, 1.0) for applies, factor in rules], axis=0))


@cache
def _classes() -> dict[str, Words]:
    return {name: numbered(members) for name, members in _CLASSES.items()}
