"""One run's inputs, and what several sources derive from them."""

from dataclasses import dataclass
from functools import cached_property

from geofill.placing.collection import Collection
from geofill.placing.density import Density
from geofill.placing.settings import Settings
from geofill.placing.sources.movement.captions import Sketches, no_captions, sketch_captions
from geofill.placing.sources.movement.timed import Timed
from geofill.placing.sources.movement.trails import Trails, build_trails
from geofill.placing.timeline.timeline import Timeline


@dataclass(frozen=True)
class Context:
    """Each derived part is computed once, on first use."""

    collection: Collection
    timeline: Timeline
    settings: Settings

    @cached_property
    def trails(self) -> Trails:
        return build_trails(self.collection.items[: self.collection.own], self.timeline)

    @cached_property
    def timed(self) -> Timed:
        """The asked items that have anchors before or after them."""
        asked = self.collection.asked
        return Timed.among(asked[:0] if "time" in self.settings.without else asked, self.timeline, self.trails)

    @cached_property
    def density(self) -> Density:
        return Density.of(self.collection, self.timeline.track_points)

    @cached_property
    def spots(self) -> Density | None:
        """The density, where the movement model may use it."""
        return self.density if "places" not in self.settings.without and len(self.density.points) else None

    @cached_property
    def sketches(self) -> Sketches:
        wanted = "words" not in self.settings.without and self.timeline.moments["seconds"].count() > 0
        return sketch_captions(self.collection) if wanted else no_captions(self.collection)
