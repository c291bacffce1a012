"""Worker tasks that move an assignment's sampled slip results between processes."""

from seedgrade.catalog import LoadedAssignment


def export_samples(loaded_assignment: LoadedAssignment) -> bytes:
    """Compute and serialize the samples, which takes seconds."""
    samples = loaded_assignment.grader.source.slip_samples
    return samples.export_samples() if samples else b""


def import_samples(loaded_assignment: LoadedAssignment, data: bytes) -> None:
    """Adopt the result of `export_samples`."""
    if samples := loaded_assignment.grader.source.slip_samples:
        samples.import_samples(data)
