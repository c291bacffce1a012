"""Limits on header size and transfer rate, which uvicorn's httptools protocol lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
READ_TIMEOUT_SECONDS = 30.0
MIN_BYTES_PER_TIMEOUT = 8 * 1024


class LimitedHttpProtocol(HttpToolsProtocol):
    """Closes a connection whose headers are too large or whose request arrives too slowly."""

    _buffered_bytes = 0  # Held by the parser; includes a chunked body's trailers.
    _received_bytes = 0  # Since the last transfer rate check.
    _was_waiting = True

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start the transfer rate timer."""
        super().connection_made(transport)
        self._timer = self.loop.call_later(READ_TIMEOUT_SECONDS, self._check_transfer_rate)

    def connection_lost(self, exc: Exception | None) -> None:
        """Cancel the transfer rate timer."""
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        """Parse `data`, and respond with 400 if the headers exceed MAX_HEAD_BYTES."""
        self._received_bytes += len(data)
        # One read may hold a complete oversized head, so parse only up to the limit at a time.
        while data and not self.transport.is_closing():
            allowance = MAX_HEAD_BYTES - self._buffered_bytes
            if not allowance:
                self.send_400_response(
                    f"The headers are over the limit of {MAX_HEAD_BYTES:,} bytes."
                )
                return
            chunk, data = data[:allowance], data[allowance:]
            self._buffered_bytes += len(chunk)
            super().data_received(chunk)

    def on_headers_complete(self) -> None:
        """Reset the counters for the request's body."""
        self._buffered_bytes = 0
        self._was_waiting = False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Reset the count of buffered bytes."""
        self._buffered_bytes = 0
        super().on_body(body)

    def _check_transfer_rate(self) -> None:
        is_waiting = self._is_waiting_for_client()
        if is_waiting and self._was_waiting and self._received_bytes < MIN_BYTES_PER_TIMEOUT:
            self.transport.close()
            return
        self._was_waiting, self._received_bytes = is_waiting, 0
        self._timer = self.loop.call_later(READ_TIMEOUT_SECONDS, self._check_transfer_rate)

    def _is_waiting_for_client(self) -> bool:
        """Return whether the connection is waiting for the client, not for the server."""
        cycle = self.cycle
        if cycle is None or cycle.response_complete:
            return self.timeout_keep_alive_task is None  # uvicorn ends an idle connection itself.
        return cycle.more_body and not (self.flow.read_paused or cycle.waiting_for_100_continue)
