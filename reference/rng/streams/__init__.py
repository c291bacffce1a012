"""Random streams that reproduce R's and NumPy's output for a given seed."""

from reference.rng.streams.base import Stream
from reference.rng.streams.numpy import DefaultRngStream, LegacyStream
from reference.rng.streams.r import RStream

GENERATORS: dict[str, type[Stream]] = {
    "r": RStream,
    "numpy": DefaultRngStream,
    "numpy-legacy": LegacyStream,
}

__all__ = ["GENERATORS", "DefaultRngStream", "LegacyStream", "RStream", "Stream"]
