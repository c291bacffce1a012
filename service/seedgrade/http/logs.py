"""Logging configuration: one JSON object a line, on standard error."""

from typing import Any

from pydantic_core import to_json
from pythonjsonlogger.core import BaseJsonFormatter, LogData


class LogFormatter(BaseJsonFormatter):
    """Formats a record and its `extra` fields as JSON, with a lower-case level."""

    def jsonify_log_record(self, log_data: LogData) -> str:
        """Serialize one record."""
        log_data["level"] = log_data["level"].lower()
        return to_json(log_data, fallback=str).decode()


def build_log_config() -> dict[str, Any]:
    """Return the configuration for `logging.config.dictConfig`.

    Libraries log only warnings, because httpx logs full URLs at the INFO level.
    """
    formatter = {
        "()": LogFormatter,
        "fmt": ["levelname", "name", "message"],
        "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "exception"},
        "timestamp": "time",
    }
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": "WARNING", "handlers": ["stderr"]},
        "loggers": {"service": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
    }
