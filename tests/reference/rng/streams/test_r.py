import numpy as np
import pytest

from reference.rng.streams import RStream
from reference.rng.streams.r import MAX_SEED

SEEDS = [0, 1, -1, 611, MAX_SEED, -MAX_SEED]
SEEDS += np.random.default_rng(0).integers(-MAX_SEED, MAX_SEED, 94).tolist()
R_SEEDS = f"c({', '.join(map(str, SEEDS))})"


def test_uniforms_match_r_exactly(rscript):
    # Hexadecimal floats are exact; 700 draws cross the twister's refill at 624.
    output = rscript(f"for (s in {R_SEEDS}) {{set.seed(s); cat(sprintf('%a', runif(700)), '\\n')}}")
    for seed, line in zip(SEEDS, output.splitlines(), strict=True):
        assert RStream(seed).uniform(700).tolist() == [float.fromhex(u) for u in line.split()]


def test_normals_match_r(r_json):
    expected = r_json(f"lapply({R_SEEDS}, function(s) {{set.seed(s); rnorm(1000)}})")
    actual = [RStream(seed).normal(1000) for seed in SEEDS]
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12)


def test_extreme_normals_match_r(r_json):
    expected = r_json("set.seed(5); range(rnorm(2e6))")
    normals = RStream(5).normal(2_000_000)
    np.testing.assert_allclose([normals.min(), normals.max()], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("replace", [False, True])
def test_samples_and_stream_position_match_r(r_json, kind, replace):
    cases = [(1, 1), (2, 2), (10, 3), (64, 64), (65, 65), (200, 100), (2**15, 9), (2**15 + 4, 30)]
    cases += [(2**16, 9), (2**16 + 3, 30), (10**6, 50)]
    calls = ", ".join(f"one({rows}, {size})" for rows, size in cases)
    expected = r_json(f"""
        suppressWarnings(RNGkind(sample.kind = '{kind}'))
        one <- function(n, k) c(sample.int(n, k, {str(replace).upper()}) - 1, runif(1))
        lapply(1:5, function(s) {{set.seed(s); list({calls})}})""")
    for seed, results in enumerate(expected, 1):
        stream = RStream(seed)
        sample = stream.sample if kind == "Rejection" else stream.sample_by_rounding
        for (rows, size), result in zip(cases, results, strict=True):
            assert sample(rows, size, replace=replace).tolist() == result[:-1]
            assert stream.uniform(1)[0] == pytest.approx(result[-1], abs=1e-14)


def test_consecutive_calls_equal_one_combined_call():
    stream = RStream(3)
    chunks = [stream.normal(size) for size in (1, 400, 7)]
    assert np.array_equal(np.concatenate(chunks), RStream(3).normal(408))


@pytest.mark.parametrize("seed", [MAX_SEED + 1, -MAX_SEED - 1])
def test_out_of_range_seed_is_rejected(seed):
    with pytest.raises(ValueError, match="seed must be from"):
        RStream(seed)


def test_oversized_population_is_rejected():
    with pytest.raises(ValueError, match="rows must be <= 10,000,000"):
        RStream(1).sample(10**7 + 1, 2, replace=False)
