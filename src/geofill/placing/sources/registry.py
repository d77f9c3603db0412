"""The sources of evidence, in the order in which they are asked."""

from geofill.placing.sources import prior
from geofill.placing.sources.base import Role, Source
from geofill.placing.sources.movement import source as movement
from geofill.placing.sources.pictures import source as pictures
from geofill.placing.sources.scenery import source as scenery
from geofill.placing.sources.words import folders
from geofill.placing.sources.words import source as words

SOURCES = (
    Source("time", Role.PRIOR, movement.propose),
    Source("words", Role.LIKELIHOOD, words.propose),
    Source("words", Role.LIKELIHOOD, folders.propose),
    Source("pictures", Role.LIKELIHOOD, pictures.propose),
    Source("scenery", Role.REFINEMENT, scenery.propose),
    Source("prior", Role.FALLBACK, prior.propose),
)
