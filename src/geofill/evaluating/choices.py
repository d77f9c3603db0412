"""How positions are hidden. The command line reads this too, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal, get_args

from geofill.core.errors import InputError

Hide = Literal["random", "one", "outage", "device", "users"]


@dataclass(frozen=True)
class Hiding:
    hide: Hide = "random"
    share: float = 0.2
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        if self.hide not in get_args(Hide):
            raise InputError(f"hide must be one of {', '.join(get_args(Hide))}, not {self.hide!r}")
        if not (0 < self.share < 1 or (self.share == 1 and self.hide == "users")):
            raise InputError(f"share must lie between 0 and 1, such as 0.2 for 20%, not {self.share:g}")
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")
        if self.device is not None and self.hide != "device":
            raise InputError(f"a device was named, but hide is {self.hide!r}; use --hide device")

    def __str__(self) -> str:
        seed = f"(seed {self.seed})"
        return {
            "random": f"a random {self.share:.0%} {seed}",
            "one": "one burst at a time",
            "outage": f"an outage of {self.share:.0%} of each session {seed}",
            "device": f"the device {self.device}" if self.device else "each user's second device",
            "users": "every user in turn" if self.share == 1 else f"{self.share:.0%} of the users {seed}",
        }[self.hide]
