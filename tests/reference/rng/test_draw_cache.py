import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import Normal, Resample, Sample, Uniform
from reference.rng.draw_cache import DrawBlock, DrawCache, StreamPosition
from reference.rng.streams import GENERATORS

draws = st.sampled_from([Normal(1), Normal(5), Uniform(3), Resample(4, 5), Sample(2, 5)])
blocks = st.builds(DrawBlock, st.lists(draws, min_size=1, max_size=2).map(tuple), st.integers(1, 3))
runs = st.lists(st.lists(blocks, min_size=1, max_size=3), min_size=1, max_size=4)


@given(st.sampled_from(list(GENERATORS)), runs)
def test_shared_cache_matches_uncached_loops(generator, runs):
    draw_cache = DrawCache()
    for run in runs:
        position, stream = StreamPosition(generator, 4), GENERATORS[generator](4)
        for block in run:
            columns, position = draw_cache.read_block(position, block)
            for iteration in range(block.repetitions):
                for column, draw in zip(columns, block.distributions, strict=True):
                    assert np.array_equal(column[iteration], draw.generate_standard(stream))


@pytest.mark.parametrize("draw", [Normal(3), Uniform(3)])
def test_cached_draws_are_read_only(draw):
    (values,), _ = DrawCache().read_block(StreamPosition("r", 1), DrawBlock((draw,), 1))
    with pytest.raises(ValueError, match="read-only"):
        values += 1
