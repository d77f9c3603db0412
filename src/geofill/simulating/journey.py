"""A simulated traveller: where they were at every moment, and when they took pictures."""

from dataclasses import dataclass, field

import numpy as np

from geofill.core.arrays import Floats
from geofill.core.geo import EARTH_RADIUS_M, to_degrees, to_points
from geofill.text.times import DAY_S


@dataclass
class Journey:
    """Starts at `home` at midnight. Moves are appended one after another."""

    home: tuple[float, float]
    random: np.random.Generator
    seconds: list[float] = field(default_factory=lambda: [0.0])
    metres: list[complex] = field(default_factory=lambda: [0j])
    """East and north of home, as the real and the imaginary part."""
    stops: list[tuple[float, float]] = field(default_factory=list)
    """When each sight was reached and left."""

    def stay(self, seconds: float, *, sight: bool = False) -> None:
        if sight:
            self.stops.append((self.seconds[-1], self.seconds[-1] + seconds))
        self.seconds.append(self.seconds[-1] + seconds)
        self.metres.append(self.metres[-1])

    def go(self, to: complex, speed: float, *, winding: float = 0.15) -> None:
        """Along a way that strays from the straight line at every scale, as streets and paths do."""
        way = np.array([self.metres[-1], to])
        while len(way) < 200 and abs(way[1] - way[0]) > 25 * speed:
            middles = (way[:-1] + way[1:]) / 2 + np.diff(way) * 1j * self.random.normal(0, winding, len(way) - 1)
            way = np.insert(way, np.arange(1, len(way)), middles)
        durations = np.abs(np.diff(way)) / (speed * self.random.lognormal(0, 0.25, len(way) - 1))
        self.seconds.extend(self.seconds[-1] + np.cumsum(durations))
        self.metres.extend(way[1:])

    def somewhere(self, metres: float) -> complex:
        """A place about this far from here."""
        return complex(
            self.metres[-1] + metres * self.random.lognormal(0, 0.6) * np.exp(2j * np.pi * self.random.random())
        )

    def wait_for_morning(self) -> None:
        self.stay((self.random.normal(9, 0.7) * 3600 - self.seconds[-1]) % DAY_S)

    def positions(self, seconds: Floats, noise_m: float = 0) -> tuple[Floats, Floats]:
        """Latitude and longitude at these moments, as a receiver with this much noise would give them."""
        noise = self.random.normal(0, noise_m, (2, len(seconds)))
        offset = np.interp(seconds, self.seconds, self.metres) + noise[0] + 1j * noise[1]
        up, east = to_points(*self.home), to_points(0, self.home[1] + 90)
        flat = np.outer(offset.real, east) + np.outer(offset.imag, np.cross(up, east))
        return to_degrees(up + flat / EARTH_RADIUS_M)

    def picture_times(self, per_stop: float, on_the_way: float = 0.3) -> Floats:
        """Most pictures are taken at sights, some between them."""
        starts, ends = np.array(self.stops).T
        at = np.repeat(np.arange(len(starts)), self.random.poisson(per_stop, len(starts)))
        passing = np.flatnonzero(self.random.random(len(starts)) < on_the_way)
        times = self.random.uniform(starts[at], ends[at]), starts[passing] - self.random.exponential(300, len(passing))
        return np.sort(np.concatenate(times)).round()


def holiday(home: tuple[float, float], days: int, random: np.random.Generator) -> Journey:
    """Days on foot, by bicycle and by car from a bed that sometimes changes, now and then by air."""
    journey, bed = Journey(home, random), 0j
    for _ in range(days):
        journey.wait_for_morning()
        kind = random.random()
        if kind < 0.08:
            journey.stay(random.uniform(600, 5000), sight=True)
            bed = journey.somewhere(900_000)
            journey.go(bed, 200, winding=0.01)
        elif kind < 0.5:
            journey.go(journey.somewhere(15_000), 15)
        leg_m, speed = [(150, 1.1), (400, 1.2), (1500, 4.5), (8000, 17)][random.choice(4, p=[0.35, 0.4, 0.1, 0.15])]
        for _ in range(random.integers(4, 20)):
            journey.go(journey.somewhere(leg_m), speed)
            journey.stay(random.lognormal(5.3, 1.2), sight=True)
        if random.random() < 0.25:
            bed = journey.somewhere(5000)
        journey.go(bed, 15 if abs(bed - journey.metres[-1]) > 1500 else 1.3)
        journey.stay(random.uniform(1800, 4 * 3600), sight=True)
    return journey


def tour(home: tuple[float, float], days: int, random: np.random.Generator) -> Journey:
    """A hike or a ride that keeps its heading and its pace, with short stops."""
    journey, heading = Journey(home, random), np.exp(2j * np.pi * random.random())
    speed, winding = float(random.choice([0.8, 1.2, 4.0])), random.uniform(0.03, 0.25)
    for _ in range(days):
        journey.wait_for_morning()
        evening = journey.seconds[-1] + random.uniform(3, 9) * 3600
        while journey.seconds[-1] < evening:
            heading *= np.exp(1j * random.normal(0, 3 * winding))
            journey.go(journey.metres[-1] + heading * speed * random.lognormal(6.5, 1), speed, winding=winding)
            journey.stay(random.lognormal(3.3, 1.4), sight=True)
    return journey


def survey(home: tuple[float, float], days: int, random: np.random.Generator) -> Journey:
    """Someone who drives from site to site, and stands or potters at each for long: a naturalist, or an inspector."""
    journey = Journey(home, random)
    reach_m, potter_m = random.lognormal(7.3, 0.9), random.lognormal(3, 0.9)
    for _ in range(days):
        journey.wait_for_morning()
        for _ in range(random.integers(2, 7)):
            site = journey.somewhere(reach_m)
            journey.go(site, 12 if abs(site - journey.metres[-1]) > 700 else 1.1)
            for _ in range(random.geometric(0.25)):
                journey.go(journey.somewhere(potter_m), 0.5)
                journey.stay(random.lognormal(5.5, 1), sight=True)
        journey.go(0j, 12)
    return journey
