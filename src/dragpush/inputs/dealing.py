"""Dealing documents into shards that are each a fair sample, even of a file sorted by label."""

import numpy as np

from dragpush.runtime.arrays import Integers

_RUNS_PER_SHARD = 256  # of neighbouring documents, which one read from a disk can fetch
_FEWEST_SHARDS = 4


def deal(sizes: Integers, shard_bytes: int, teams: int, seed: int) -> list[list[Integers]]:
    """For each team, the rows of each of its shards, ascending. None is empty."""
    ends = np.cumsum(sizes + 1)
    wanted = max(-(-int(ends[-1]) // shard_bytes), _FEWEST_SHARDS)
    count = -(-wanted // teams) * teams
    cuts = np.searchsorted(ends, np.linspace(0, ends[-1], count * _RUNS_PER_SHARD, endpoint=False))
    bounds = np.append(np.unique(cuts), len(sizes))
    runs = len(bounds) - 1
    count = min(count, runs)
    # Each round of the deal has its own order, so that no rhythm in the file can matter.
    rounds = np.tile(np.arange(count), (-(-runs // count), 1))
    owners = np.random.default_rng(seed).permuted(rounds, axis=1).ravel()[:runs]
    order = np.argsort(owners, kind="stable")
    shards = [
        np.concatenate([np.arange(bounds[run], bounds[run + 1]) for run in own])
        for own in np.split(order, np.cumsum(np.bincount(owners))[:-1])
    ]
    return [shards[team::teams] for team in range(min(teams, count))]
