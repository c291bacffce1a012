"""The definition of a kind of background job."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from seedgrade.courses.access import Principal
lazy from seedgrade.courses.services import CourseServices

_JSON_CONFIG = ConfigDict(
    ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants"
)


class JobInterruptedError(Exception):
    """The process is stopping, or another process has taken over the job."""


@dataclass(eq=False)
class JobRun:
    """One run of a job, as its handler sees it."""

    services: CourseServices
    principal: Principal
    course_id: str
    assignment_id: str
    progress: tuple[int, int] = (0, 0)
    is_interrupted: bool = False

    def report_progress(self, done: int, total: int) -> None:
        """Record that `done` of `total` steps are finished, or raise JobInterruptedError."""
        if self.is_interrupted:
            raise JobInterruptedError
        self.progress = done, total


class JsonCodec[Value]:
    """Converts values of one type to JSON and back."""

    def __init__(self, value_type: Any) -> None:
        # Pydantic accepts a configuration for a tuple, but not for a bare dataclass.
        self._adapter = TypeAdapter(tuple[value_type], config=_JSON_CONFIG)

    def dump(self, value: Value) -> str:
        """Serialize `value`."""
        return self._adapter.dump_json((value,)).decode()

    def load(self, text: str) -> Value:
        """Parse the result of `dump`."""
        value: Value = self._adapter.validate_json(text)[0]
        return value


@dataclass(frozen=True)
class JobType[Arguments, Result]:
    """A kind of job. `kind` is stored in the database, and `title` is shown to staff."""

    kind: str
    title: str
    handler: Callable[[JobRun, Arguments], Result]

    @cached_property
    def arguments_codec(self) -> JsonCodec[Arguments]:
        """The codec for the handler's parameter `arguments`."""
        return JsonCodec(get_type_hints(self.handler)["arguments"])

    @cached_property
    def result_codec(self) -> JsonCodec[Result]:
        """The codec for the handler's return value."""
        return JsonCodec(get_type_hints(self.handler)["return"])


# A process runs only the kinds whose modules it has imported.
JOB_TYPES: dict[str, JobType[Any, Any]] = {}


@dataclass(frozen=True)
class _Registration:
    kind: str
    title: str

    def __call__[Arguments, Result](
        self, handler: Callable[[JobRun, Arguments], Result]
    ) -> JobType[Arguments, Result]:
        JOB_TYPES[self.kind] = job_type = JobType(self.kind, self.title, handler)
        return job_type


def define_job(kind: str, title: str) -> _Registration:
    """Return a decorator that registers a handler. After a crash it runs again from the start."""
    return _Registration(kind, title)
