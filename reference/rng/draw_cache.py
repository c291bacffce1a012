"""A cache of random draws, so that hundreds of reruns of a solution generate each draw once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reference.data import Array
from reference.rng.distributions import Distribution, Normal, Uniform
from reference.rng.streams import GENERATORS, Stream
from reference.rng.streams.base import ContinuousDraw


class DrawBlock(NamedTuple):
    """A loop of `repetitions` iterations, each making the standard draws `distributions`."""

    distributions: tuple[Distribution, ...]
    repetitions: int

    @property
    def size(self) -> int:
        """The total number of values drawn."""
        return self.repetitions * sum([draw.size for draw in self.distributions])

    @property
    def all_normal(self) -> bool:
        """Whether every draw is normal."""
        return set(map(type, self.distributions)) == {Normal}

    @property
    def is_vectorizable(self) -> bool:
        """Whether one call to the stream gives the same values as the loop."""
        if len(self.distributions) == 1:
            return self.distributions[0].elementwise
        return self.all_normal

    def generate_values(self, stream: Stream) -> list[Array]:
        """Generate one array for each draw, with one row for each iteration."""
        if self.is_vectorizable:
            return self.split_values(
                replace(self.distributions[0], size=self.size).generate_standard(stream)
            )
        if all(type(draw) in (Normal, Uniform) for draw in self.distributions):
            draws: list[ContinuousDraw] = [
                ("normal" if type(draw) is Normal else "uniform", draw.size)
                for draw in self.distributions
            ]
            return stream.interleave(draws, self.repetitions)
        iterations = [
            [draw.generate_standard(stream) for draw in self.distributions]
            for _ in range(self.repetitions)
        ]
        return [np.array(column) for column in zip(*iterations, strict=True)]

    def split_values(self, values: Array) -> list[Array]:
        """Split `values`, in stream order, into one array for each draw."""
        rows = values.reshape(self.repetitions, -1)
        columns, start = [], 0
        for draw in self.distributions:
            columns.append(rows[:, start : start + draw.size])
            start += draw.size
        return columns


class StreamPosition(NamedTuple):
    """A position in a stream. It has a constant size, and is valid in one `DrawCache`.

    Attributes:
        generator: The name of the generator.
        seed: The seed.
        normal_count: The number of normal values drawn before any other kind of value.
        block_id: The cache's id of the last block drawn after those, or 0 if there is none.
    """

    generator: str
    seed: int
    normal_count: int = 0
    block_id: int = 0


class DrawCache:
    """Generates blocks of standard draws, and caches them by stream position.

    Streams that have drawn only normal values share one growing array for each seed, so that blocks
    of any shape are slices of it.
    """

    def __init__(self) -> None:
        self._blocks: dict[
            tuple[StreamPosition, DrawBlock], tuple[list[Array], StreamPosition]
        ] = {}
        self._predecessors: dict[StreamPosition, tuple[StreamPosition, DrawBlock]] = {}
        self._normals: dict[tuple[str, int], tuple[Stream, Array]] = {}
        self._streams_by_position: dict[StreamPosition, Stream] = {}

    def read_block(
        self, position: StreamPosition, block: DrawBlock
    ) -> tuple[list[Array], StreamPosition]:
        """Return a read-only array for each draw of `block`, and the position after it."""
        generator, seed, start, block_id = position
        if not block_id and block.all_normal:
            stop = start + block.size
            normals = self._read_normals(generator, seed, stop)
            return block.split_values(normals[start:stop]), StreamPosition(generator, seed, stop)
        cache_key = position, block
        if cached := self._blocks.get(cache_key):
            return cached
        stream = self._streams_by_position.pop(position, None) or self._replay_stream(position)
        columns = [_make_read_only(column) for column in block.generate_values(stream)]
        end = StreamPosition(generator, seed, start, len(self._predecessors) + 1)
        self._predecessors[end] = cache_key
        self._streams_by_position[end] = stream
        self._blocks[cache_key] = columns, end
        return columns, end

    def _read_normals(self, generator: str, seed: int, min_count: int) -> Array:
        """Return at least the first `min_count` normal values of a stream."""
        origin = generator, seed
        stream, normals = self._normals.get(origin) or (GENERATORS[generator](seed), np.empty(0))
        if len(normals) < min_count:
            # Geometric growth keeps a loop of small draws linear. The entry is absent meanwhile,
            # so that an interruption can't leave the stream ahead of the array.
            self._normals.pop(origin, None)
            added = stream.normal(max(min_count - len(normals), len(normals) // 8))
            normals = _make_read_only(np.concatenate([normals, added]) if len(normals) else added)
            self._normals[origin] = stream, normals
        return normals

    def _replay_stream(self, position: StreamPosition) -> Stream:
        blocks = []
        while position.block_id:
            position, block = self._predecessors[position]
            blocks.append(block)
        stream = GENERATORS[position.generator](position.seed)
        if position.normal_count:
            stream.normal(position.normal_count)
        for block in reversed(blocks):
            block.generate_values(stream)
        return stream


def _make_read_only(values: Array) -> Array:
    """Protect cached values, since an in-place edit would corrupt every later run."""
    values.flags.writeable = False
    return values
