"""The seedgrade client for Python 3.8 and later. It needs only the standard library.

    from urllib.request import urlopen
    exec(urlopen("SERVER_ADDRESS/client.py").read())   # or save the file and import it

    check("hw1", d=mse, g=best.value_counts())    # practice: nothing is stored
    submit("hw1", d=mse, g=best.value_counts())   # for a grade, with the token in SEEDGRADE_TOKEN
    submit("hw1", d=mse, seeds={"train": 7, "test": 8, "replication": 9})   # if you choose them
    submit("hw1", b_plot=figure, a_code=f, h_code="simulate.py")   # plots, functions and files

Both print the feedback and return the report as a dict.
"""

from __future__ import annotations

import typing


# Run with exec, this file shares a notebook's variables, where `time` or `list` may be anything.
# So it keeps everything that it uses inside one function.
def _create_client(server: str) -> tuple[typing.Any, typing.Any, type[Exception]]:
    import inspect
    import io
    import json
    import math
    import numbers
    import os
    import re
    import textwrap
    import time
    import uuid
    from builtins import all, any, dict, float, int, len, list, max, min, range, set, str  # noqa: UP029
    from collections.abc import Iterable, Mapping
    from contextlib import suppress
    from decimal import Decimal
    from http.client import HTTPException
    from pathlib import Path
    from urllib.error import HTTPError
    from urllib.parse import quote
    from urllib.request import HTTPRedirectHandler, Request, build_opener

    retry_delays = (0.5, 1, 2, 4, 8)
    unconfirmed_message = (
        "\nNo submission was confirmed. Run it again: a repeated answer costs no attempt."
    )

    class SeedgradeError(Exception):
        """The answers could not be sent, or the server refused them."""

    class ServerUnavailableError(SeedgradeError):
        """The last attempt failed in a way that a retry may not."""

    class ClientReport(dict):  # type: ignore[type-arg]
        def _ipython_display_(self) -> None:
            """The feedback is already printed, so a notebook need not show the dict too."""

    class NoRedirectHandler(HTTPRedirectHandler):
        """A redirect would carry the token elsewhere, and drop the answers."""

        def redirect_request(self, *_: object) -> None:
            return None

    def format_label(key: object) -> str:
        if isinstance(key, float) and key.is_integer():
            return str(int(key))
        return (
            " ".join(format_label(level) for level in key) if isinstance(key, tuple) else str(key)
        )

    def convert_mapping(pairs: Iterable[tuple[object, object]]) -> dict[str, object]:
        result: dict[str, object] = {}
        for key, value in pairs:
            if format_label(key) in result:
                raise SeedgradeError(f"it has the label {format_label(key)!r} twice.")
            result[format_label(key)] = convert_value(value)
        return result

    def has_labels(index: typing.Any) -> bool:
        """Return whether a pandas index holds labels, not just row numbers."""
        return index.name is not None or list(index) != list(range(len(index)))

    def convert_frame(frame: typing.Any) -> list[object]:
        # Sorting or filtering leaves stray row numbers behind, which are no labels either.
        has_row_numbers = frame.index.name is None and frame.index.dtype.kind in "iu"
        if has_row_numbers and not has_labels(frame.columns):
            return [convert_value(row) for row in frame.itertuples(index=False, name=None)]
        if not has_row_numbers and not any(name in frame.columns for name in frame.index.names):
            frame = frame.rename_axis([name or "_row" for name in frame.index.names]).reset_index()
        cells = frame.itertuples(index=False, name=None)
        return [convert_mapping((frame.columns[i], v) for i, v in enumerate(row)) for row in cells]

    def read_source(function: typing.Any) -> str:
        try:
            return inspect.getsource(function)
        except OSError:
            raise SeedgradeError("its source can't be found. Send a file's path.") from None

    def convert_value(value: typing.Any) -> object:
        """Convert `value` to JSON types. NumPy and pandas are duck-typed, never imported."""
        if value is None or isinstance(value, (str, bool)):
            return value
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, (numbers.Real, Decimal)):
            # Widened, a float32's 9.29 would become 9.289999961853027.
            number = float(str(value) if hasattr(value, "dtype") else value)
            return number if math.isfinite(number) else str(number)
        if hasattr(value, "itertuples"):
            return convert_frame(value)
        if hasattr(value, "iloc"):
            cells = value.to_numpy()
            if not has_labels(value.index):
                return convert_value(cells)
            return convert_mapping((key, cells[i]) for i, key in enumerate(value.index))
        if isinstance(value, Mapping):
            return convert_mapping(value.items())
        if hasattr(value, "_asdict"):
            return convert_value(value._asdict())
        if hasattr(value, "__array__"):
            array = value.__array__()
            if array.ndim == 0:
                return convert_value(array.item())
            return convert_value(list(array) if array.ndim == 1 else array.tolist())
        if isinstance(value, Iterable) and not isinstance(value, (bytes, set, frozenset)):
            return [convert_value(item) for item in value]
        if str(value) == "<NA>":
            return "NA"
        raise SeedgradeError(f"it is a {value.__class__.__name__}, not numbers, text or a table.")

    def get_figure(value: typing.Any) -> typing.Any:
        """Return what can save `value` as an image, for a Matplotlib or seaborn plot, or None."""
        if callable(getattr(value, "savefig", None)):
            return value
        return value.get_figure() if callable(getattr(value, "get_figure", None)) else None

    def is_upload(value: typing.Any) -> bool:
        if isinstance(value, str):
            # Before Python 3.14, Path.is_file raises an error for long text.
            is_file_name = re.search(r"\.[A-Za-z]\w*$", value) is not None
            return is_file_name and os.path.isfile(value)  # noqa: PTH113
        if isinstance(value, (list, tuple)):
            return len(value) > 0 and all(is_upload(item) for item in value)
        is_plot = get_figure(value) is not None
        return is_plot or isinstance(value, os.PathLike) or inspect.isfunction(value)

    def read_uploads(part: str, value: typing.Any) -> list[tuple[str, bytes]]:
        """Return the name and the bytes of each plot or file in `value`."""
        if isinstance(value, (list, tuple)):
            return [upload for item in value for upload in read_uploads(part, item)]
        if isinstance(value, (str, os.PathLike)):
            try:
                return [(Path(value).name, Path(value).read_bytes())]
            except OSError as error:
                raise SeedgradeError(f"{value} can't be read: {error.strerror}.") from None
        if inspect.isfunction(value):
            return [(f"{part}.py", read_source(value).encode())]
        stream = io.BytesIO()
        get_figure(value).savefig(stream, format="png", dpi=150, bbox_inches="tight")
        return [(f"{part}.png", stream.getvalue())]

    def upload_file(
        path: str, name: str, data: bytes, headers: dict[str, str], delays: Iterable[float]
    ) -> object:
        boundary = uuid.uuid4().hex
        safe_name = re.sub(r'["\\\r\n]', "_", name)
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{safe_name}"'
        )
        body = f"{head}\r\n\r\n".encode() + data + f"\r\n--{boundary}--\r\n".encode()
        content_type = f"multipart/form-data; boundary={boundary}"
        return send_request(path, body, {**headers, "Content-Type": content_type}, delays)

    def convert_answers(
        answers: typing.Any, keyword_answers: dict[str, object]
    ) -> tuple[dict[str, object], dict[str, list[tuple[str, bytes]]]]:
        """Return the answers as JSON values, and the plots and files to upload, each by part."""
        if not (answers is None or isinstance(answers, Mapping)) or not (
            answers or keyword_answers
        ):
            raise SeedgradeError('Name each answer after its part, as in check("hw1", d=mse).')
        parts, uploads = {}, {}
        for part, value in [*(answers or {}).items(), *keyword_answers.items()]:
            if str(part) in parts or str(part) in uploads:
                raise SeedgradeError(f"Part {part} is given twice.")
            try:
                if is_upload(value):
                    uploads[str(part)] = read_uploads(str(part), value)
                else:
                    parts[str(part)] = convert_value(value)
            except SeedgradeError as error:
                raise SeedgradeError(f"Part {part} can't be sent: {error}") from None
        return parts, uploads

    def encode_submission(values: dict[str, object], seeds: object) -> bytes:
        members = {} if seeds is None else {"seeds": convert_value(seeds)}
        return json.dumps({"answers": values, **members}).encode()

    def read_error_detail(http_error: HTTPError) -> str:
        try:
            with http_error:
                return str(json.load(http_error)["detail"])
        except (ValueError, KeyError, TypeError, OSError, HTTPException):
            return f"{server} answered HTTP {http_error.code}."

    def send_request(
        path: str, body: bytes, headers: dict[str, str], delays: Iterable[float] = retry_delays
    ) -> typing.Any:
        headers = {"Content-Type": "application/json", "User-Agent": "seedgrade", **headers}
        message = Request(f"{server}/api/v1{path}", body, headers)
        for retry_delay in (*delays, None):
            retry_after = 0
            try:
                with build_opener(NoRedirectHandler).open(message, timeout=120) as response:
                    return json.load(response)
            except HTTPError as http_error:
                error_message = read_error_detail(http_error)
                if http_error.code not in (429, 502, 503, 504):
                    raise SeedgradeError(error_message) from None
                retry_after_header = http_error.headers.get("Retry-After", "")
                retry_after = (
                    min(int(retry_after_header), 30) if retry_after_header.isdecimal() else 0
                )
            except (OSError, HTTPException) as error:
                error_message = f"{server} did not answer: {error}"
            except ValueError:
                raise SeedgradeError(f"{server} did not answer with JSON.") from None
            if retry_delay is not None:
                time.sleep(max(retry_delay, retry_after))
            elif "Authorization" in headers:
                error_message += unconfirmed_message
        raise ServerUnavailableError(error_message)

    def print_wrapped(text: str, indent: str = "") -> None:
        print(textwrap.fill(text, 88, initial_indent=indent, subsequent_indent=indent))

    def format_points(scored: dict[str, float]) -> str:
        # The offset rounds a tie up, as the server's pages do.
        return f"{round(scored['score'] + 1e-9, 2):g} of {round(scored['max_score'] + 1e-9, 2):g}"

    def print_part(name: str, part: typing.Any, attempts_left: int | None) -> None:
        heading = [f"({name}) {part['status']}"]
        if part["max_score"]:
            heading.append(format_points(part))
        if attempts_left is not None:
            heading.append(
                f"{attempts_left} {'attempt' if attempts_left == 1 else 'attempts'} left"
            )
        print_wrapped(", ".join(heading))
        print_wrapped(part["feedback"], "    ")
        for cause in part["causes"]:
            prefix = "Cause" if cause["certainty"] == "confirmed" else "Possible cause"
            print_wrapped(f"{prefix}: {cause['message']}", "    ")

    def print_report(report: typing.Any) -> ClientReport:
        print_wrapped(f"{report['assignment']}: {format_points(report)} points")
        unanswered = [name for name, part in report["parts"].items() if part["status"] == "missing"]
        for name, part in report["parts"].items():
            if name not in unanswered:
                print_part(name, part, report.get("attempts_left", {}).get(name))
        if unanswered:
            print_wrapped(f"Not sent: {', '.join(unanswered)}")
        for note in report["notes"]:
            print_wrapped(f"Note: {note}")
        if "id" in report:
            current_grade = format_points({**report, "score": report["grade"] or 0})
            print_wrapped(
                f"Recorded as submission {report['number']}. Your grade: {current_grade}."
            )
        return ClientReport(report)

    def check(
        assignment: str,
        answers: Mapping[str, object] | None = None,
        /,
        *,
        seeds: object = None,
        **parts: object,
    ) -> ClientReport:
        """Print feedback on the parts given, such as `d=mse`. Nothing is stored."""
        values, uploads = convert_answers(answers, parts)
        for part in uploads:
            if inspect.isfunction({**(answers or {}), **parts}.get(part)):
                raise SeedgradeError(
                    f"Part {part} can't be sent: it is a function, which only submit() sends."
                )
            print_wrapped(f"Note: a person marks part {part}, so only submit() sends it.")
        body = encode_submission(values, seeds)
        return print_report(
            send_request(f"/assignments/{quote(assignment, safe='')}/check", body, {})
        )

    def submit(
        assignment: str,
        answers: Mapping[str, object] | None = None,
        /,
        *,
        course: str | None = None,
        seeds: object = None,
        **parts: object,
    ) -> ClientReport:
        """Send the parts for a grade, with the token in SEEDGRADE_TOKEN, and print feedback."""
        values, uploads = convert_answers(answers, parts)
        # A full sign-in link is accepted too.
        token = os.environ.get("SEEDGRADE_TOKEN", "").strip().rpartition("/signin#")[2]
        if not re.fullmatch("[!-~]+", token):
            raise SeedgradeError(
                "submit() needs your token in the environment variable SEEDGRADE_TOKEN. To keep "
                'it out of your notebook, run os.environ["SEEDGRADE_TOKEN"] = getpass.getpass().'
            )
        headers = {"Authorization": f"Bearer {token}"}
        # "-" is the token's course. A lookup would fail while the server's database is down.
        path = f"/courses/{quote(course or '-', safe='')}/assignments/{quote(assignment, safe='')}"

        def upload_parts(delays: Iterable[float]) -> dict[str, object]:
            return {
                part: [
                    upload_file(f"{path}/files?part={quote(part, safe='')}", *file, headers, delays)
                    for file in files
                ]
                for part, files in uploads.items()
            }

        def send_answers(raw_answers: dict[str, object], delays: Iterable[float]) -> typing.Any:
            # Every retry carries the same key, so it is stored once.
            keyed_headers = {**headers, "Idempotency-Key": str(uuid.uuid4())}
            body = encode_submission(raw_answers, seeds)
            return send_request(f"{path}/submissions", body, keyed_headers, delays)

        try:
            references = upload_parts(())
        except ServerUnavailableError:
            # The server can't keep a file, so the other answers go first, to be on time.
            if values:
                with suppress(SeedgradeError):
                    send_answers(values, ())
            references = upload_parts(retry_delays)
        return print_report(send_answers({**values, **references}, retry_delays))

    return check, submit, SeedgradeError


check, submit, SeedgradeError = _create_client("SERVER_ADDRESS")
