"""Joins what a run is told with what its library remembers, and turns that into rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from geofill.api.loading.inputs import Loaded
from geofill.api.statements import remembering
from geofill.api.statements.named_tracks import track_rules, with_remembered_tracks
from geofill.api.statements.outdated import outdated_by
from geofill.api.statements.rules import read_rules
from geofill.placing.rules import Rules
from geofill.storing.statements import Statement


class Resolved(NamedTuple):
    loaded: Loaded
    """With the remembered tracks too."""
    rules: Rules
    stored: tuple[Statement, ...]
    """The statements about these folders, as they are stored now."""
    statements: tuple[Statement, ...]
    """What is to be stored in their place."""
    outdated: pl.DataFrame
    """`OUTDATED`: the stored estimates that rest on something that this run changes."""
    lost_tracks: tuple[Statement, ...]
    """Those whose file cannot be read."""


def resolve(
    stored: Sequence[Statement],
    typed: tuple[Statement, ...],
    loaded: Loaded,
    prefixes: tuple[str, ...],
    album: str | None,
    *,
    forget: bool,
) -> Resolved:
    """What is `typed`, and `forget`, are about the items with these id `prefixes`, or about the `album`."""
    recalled = remembering.recall(stored, loaded)
    before = tuple(recalled.values())
    kept = remembering.forget(before, prefixes, album) if forget else before
    loaded, lost = with_remembered_tracks(loaded, remembering.not_typed_anew(kept, typed))
    after = remembering.remember(kept, [replace(one, album=album) for one in typed], loaded, prefixes)
    # The rows of a table remember nothing, so for them what was typed counts as it stands.
    counting = after + (typed if loaded.has_tables or not loaded.prefixes else ())
    rules = replace(read_rules(counting, loaded.items, loaded.tracks), tracks=track_rules(counting, loaded))
    return Resolved(loaded, rules, tuple(recalled), after, outdated_by(before, after, loaded), lost)
