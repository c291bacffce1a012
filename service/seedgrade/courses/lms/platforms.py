"""Platform registration, and the allow-list of origins that may be requested for a platform."""

import ipaddress
import re
from dataclasses import replace
from urllib.parse import urlsplit

from seedgrade.courses.access import Principal, require_admin
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.validation import MAX_NAME_LENGTH, clean_line, is_valid_name
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms import platforms
from seedgrade.store.lms.platforms import Platform as Platform

# Restrictive, so that different URL parsers cannot disagree about the host.
_URL_PATTERN = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9.-]+|\[[0-9a-f:]+\])(:(?P<port>[0-9]{1,5}))?"
    r"([/?][!-~]{0,2000})?",
    re.IGNORECASE | re.ASCII,
)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(url: str) -> bool:
    """Return whether the host of `url` is `localhost` or a loopback address."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_origin(url: str) -> str:
    """Return the normalized origin of `url`: its scheme, host and non-default port.

    Raises `InvalidValueError` unless `url` is an absolute HTTPS URL, or an HTTP URL on loopback.
    """
    match = _URL_PATTERN.fullmatch(url)
    try:
        port = urlsplit(url).port
    except ValueError:
        match = None
    if match is None:
        raise InvalidValueError(
            f"{url[:100]!r} is not an absolute URL, such as https://lms.example.edu."
        )
    scheme = match["scheme"].lower()
    if scheme == "http" and not is_loopback(url):
        raise InvalidValueError(
            f"{url[:100]} must use HTTPS. Plain HTTP is allowed only on loopback."
        )
    origin = f"{scheme}://{match['host'].lower()}"
    return origin if port in (None, _DEFAULT_PORTS[scheme]) else f"{origin}:{port}"


def get_allowed_origins(platform: Platform) -> list[str]:
    """Return the origins of the platform's URLs and its additional origins, without duplicates."""
    urls = (platform.auth_url, platform.token_url, platform.keys_url, *platform.origins)
    return list(dict.fromkeys(map(parse_origin, urls)))


class PlatformService:
    """Registers and looks up platforms."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_platforms(self) -> list[Platform]:
        """Return all platforms, including inactive ones."""
        with self._context.database.read() as connection:
            return platforms.list_platforms(connection)

    def get_platform(self, platform_id: int) -> Platform:
        """Return the platform with `platform_id`, or raise `NotFoundError`."""
        for platform in self.list_platforms():
            if platform.id == platform_id:
                return platform
        raise NotFoundError(
            f"There is no LMS number {platform_id}. `seedgrade lti list` shows them."
        )

    def get_by_issuer(self, issuer: str, client_id: str | None) -> Platform:
        """Return the active platform with `issuer` and `client_id`.

        A login may omit `client_id` if the issuer has only one platform. Raises `InvalidValueError`
        if several platforms match, and `NotFoundError` if none does.
        """
        matches = [
            platform
            for platform in self.list_platforms()
            if platform.active
            and platform.issuer == issuer
            and client_id in (None, platform.client_id)
        ]
        if len(matches) > 1:
            raise InvalidValueError(
                "Several LMSs have this issuer, so the login needs a client_id."
            )
        if not matches:
            client_clause = f" with the client id {client_id[:100]!r}" if client_id else ""
            raise NotFoundError(
                f"The LMS {issuer[:200]!r}{client_clause} is not registered here. "
                "The admin can compare that with `seedgrade lti list`."
            )
        return matches[0]

    def list_course_ids(self, principal: Principal, platform: Platform) -> list[str]:
        """Return the ids of the platform's courses. Requires the admin."""
        require_admin(principal)
        with self._context.database.read() as connection:
            return [
                lms_course.course
                for lms_course in lms_courses.find_lms_courses(connection, platform=platform.id)
            ]

    def save_platform(
        self, principal: Principal, platform: Platform, overwrite: bool = True
    ) -> Platform:
        """Validate and store `platform`, and return it with its id. Requires the admin.

        A platform with the same issuer and client id is replaced and keeps its courses. If
        `overwrite` is false, that raises `ConflictError` instead.
        """
        require_admin(principal)
        for field_name, value in (("issuer", platform.issuer), ("client id", platform.client_id)):
            if not is_valid_name(value):
                raise InvalidValueError(
                    f"The {field_name} must be 1 to {MAX_NAME_LENGTH} visible characters."
                )
        get_allowed_origins(platform)  # Validates every URL.
        platform = replace(
            platform,
            name=clean_line("The name", platform.name),
            origins=list(dict.fromkeys(map(parse_origin, platform.origins))),
        )
        key = (platform.issuer, platform.client_id)
        with self._context.database.write("lti platforms") as connection:
            existing_ids = {
                (existing.issuer, existing.client_id): existing.id
                for existing in platforms.list_platforms(connection)
            }
            if key in existing_ids and not overwrite:
                raise ConflictError("An LMS with this issuer and client id is already registered.")
            platform_id = platforms.save_platform(
                connection, replace(platform, id=existing_ids.get(key, 0))
            )
        return replace(platform, id=platform_id)
