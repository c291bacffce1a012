"""Commands that register an LMS and manage this tool's signing keys."""

import sys
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from seedgrade.cli.context import AsJson, open_services, print_json, print_lines, print_table
from seedgrade.errors import UserError
lazy from seedgrade.courses import Principal
lazy from seedgrade.courses.lms.platforms import Platform, parse_origin
lazy from seedgrade.courses.services import CourseServices, has_database
lazy from seedgrade.lti.configuration import (
    build_canvas_configuration,
    get_blackboard_endpoints,
    get_brightspace_endpoints,
    get_canvas_endpoints,
    get_moodle_endpoints,
)
lazy from seedgrade.lti.endpoints.registration import create_invitation_url
lazy from seedgrade.lti.signing import build_key_set, export_public_pem
lazy from seedgrade.settings import LOCAL_URL, Settings

commands = typer.Typer()

_CUSTOM_ENDPOINTS_PANEL = "Any other LMS, or to replace one of the URLs above"


def _create_option(metavar: str, help: str, panel: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


DeploymentsOption = Annotated[
    list[str] | None,
    _create_option("ID", "Accept only this deployment. Repeatable; any by default."),
]
OriginsOption = Annotated[
    list[str] | None,
    _create_option("URL", "Another host of this LMS that may be called. Repeatable."),
]


def _get_tool_url() -> str:
    url = Settings.from_environment().public_url
    if url is None:
        print(f"SEEDGRADE_PUBLIC_URL is not set, so this assumes {LOCAL_URL}.", file=sys.stderr)
    return url or LOCAL_URL


def _open_or_create_database() -> AbstractContextManager[tuple[CourseServices, Principal]]:
    """Open the services, creating the database if the service has not been started yet."""
    if not has_database(settings := Settings.from_environment()):
        data_directory = settings.data_dir.resolve()
        print(
            f"Starting a new database in {data_directory}. The service must use it too.",
            file=sys.stderr,
        )
    return open_services(create=True)


@commands.command("setup")
def print_setup() -> None:
    """Print the URLs and the public key to enter in the LMS."""
    with _open_or_create_database() as (services, _):
        pem = export_public_pem(services.lms.signing_keys.get_current_key())
    url = _get_tool_url()
    print_lines(
        f"Tool URL, redirection URI and content selection URL:  {url}/lti/launch",
        f"Initiate login URL:                                   {url}/lti/login",
        f"Public keyset URL:                                    {url}/lti/jwks",
        f"JSON configuration URL, for Canvas:                   {url}/lti/canvas.json",
        "Public key, for an LMS that can't fetch the keyset:",
        "",
        *pem.splitlines(),
    )


@commands.command("key")
def print_public_key(
    jwks: Annotated[bool, typer.Option("--jwks", help="Print every key, as a key set.")] = False,
    is_next: Annotated[
        bool, typer.Option("--next", help="Print the key that will sign after `rotate`.")
    ] = False,
) -> None:
    """Print the public key as PEM."""
    with _open_or_create_database() as (services, _):
        keys = services.lms.signing_keys.get_published_keys()
    if jwks:
        return print_json(build_key_set(keys.values()))
    return print_lines(*export_public_pem(keys["next" if is_next else "current"]).splitlines())


@commands.command("canvas-json")
def print_canvas_json() -> None:
    """Print the JSON configuration for a Canvas developer key."""
    print_json(build_canvas_configuration(_get_tool_url()))


@commands.command("add")
def add_platform(
    client_id: Annotated[str, _create_option("ID", "The client id that the LMS gave this tool.")],
    moodle: Annotated[str | None, _create_option("URL", "Moodle's URL: its Platform ID.")] = None,
    canvas: Annotated[str | None, _create_option("URL", "Your school's Canvas URL.")] = None,
    self_hosted: Annotated[
        bool, typer.Option("--self-hosted", help="That Canvas is not hosted by Instructure.")
    ] = False,
    brightspace: Annotated[
        str | None, _create_option("URL", "Your school's Brightspace URL.")
    ] = None,
    blackboard: Annotated[
        str | None, _create_option("URL", "Your school's Blackboard URL. Needs --deployment.")
    ] = None,
    name: Annotated[
        str, _create_option("TEXT", "The name that staff see. Default: the host.")
    ] = "",
    deployment: DeploymentsOption = None,
    origin: OriginsOption = None,
    issuer: Annotated[
        str | None, _create_option("ISS", "The issuer, or platform id.", _CUSTOM_ENDPOINTS_PANEL)
    ] = None,
    auth_url: Annotated[
        str | None, _create_option("URL", "The authorization endpoint.", _CUSTOM_ENDPOINTS_PANEL)
    ] = None,
    token_url: Annotated[
        str | None, _create_option("URL", "The access token endpoint.", _CUSTOM_ENDPOINTS_PANEL)
    ] = None,
    keys_url: Annotated[
        str | None, _create_option("URL", "The public keyset URL.", _CUSTOM_ENDPOINTS_PANEL)
    ] = None,
    audience: Annotated[
        str | None,
        _create_option(
            "AUD", "The token audience. Default: the token URL.", _CUSTOM_ENDPOINTS_PANEL
        ),
    ] = None,
) -> None:
    """Register an LMS manually. Adding it again replaces its settings, and keeps its courses."""
    site_urls = [url for url in (moodle, canvas, brightspace, blackboard) if url]
    if len(site_urls) > 1:
        raise UserError("Give only one of --moodle, --canvas, --brightspace and --blackboard.")
    if blackboard and not deployment:
        raise UserError(
            "Any Blackboard school can install your client id, so give your own --deployment."
        )
    site_url = site_urls[0].strip() if site_urls else ""
    origins = [parse_origin(url) for url in (site_url, *(origin or ())) if url]
    endpoints: dict[str, str] = {}
    if moodle:
        endpoints = get_moodle_endpoints(site_url)
    elif canvas:
        endpoints = get_canvas_endpoints(site_url, is_self_hosted=self_hosted or bool(issuer))
    elif brightspace:
        endpoints = get_brightspace_endpoints(site_url)
    elif blackboard:
        endpoints = get_blackboard_endpoints(client_id.strip())
    overrides = {
        "issuer": issuer,
        "auth_url": auth_url,
        "token_url": token_url,
        "keys_url": keys_url,
    }
    endpoints |= {field: value.strip() for field, value in overrides.items() if value}
    if missing := [f"--{field.replace('_', '-')}" for field in overrides if field not in endpoints]:
        raise UserError(f"Give the LMS's URL, as in --moodle URL, or else {', '.join(missing)}.")
    platform = Platform(
        name=name or urlsplit(parse_origin(site_url or endpoints["auth_url"])).netloc,
        issuer=endpoints["issuer"],
        client_id=client_id.strip(),
        auth_url=endpoints["auth_url"],
        token_url=endpoints["token_url"],
        keys_url=endpoints["keys_url"],
        audience=audience or endpoints.get("audience"),
        origins=origins,
        deployments=[deployment_id.strip() for deployment_id in deployment or ()],
    )
    with _open_or_create_database() as (services, principal):
        saved_platform = services.lms.platforms.save_platform(principal, platform)
    _print_platforms([saved_platform], {})


@commands.command("invite")
def create_invitation(
    lms: Annotated[
        str | None, _create_option("URL", "Let only the LMS at this URL use it.")
    ] = None,
    name: Annotated[
        str, _create_option("TEXT", "The name that staff see. Default: the host.")
    ] = "",
) -> None:
    """Print a URL with which one LMS can register itself, once, within a week."""
    with _open_or_create_database() as (services, principal):
        print_lines(create_invitation_url(services.lms, principal, _get_tool_url(), name, lms))


@commands.command("list")
def list_platforms(as_json: AsJson = False) -> None:
    """List the registered LMSs, with their courses."""
    with open_services() as (services, principal):
        platforms = services.lms.platforms.list_platforms()
        courses = {
            platform.id: services.lms.platforms.list_course_ids(principal, platform)
            for platform in platforms
        }
    if as_json:
        return print_json(
            [vars(platform) | {"courses": courses[platform.id]} for platform in platforms]
        )
    return _print_platforms(platforms, courses)


@commands.command("change")
def change_platform(
    platform_id: Annotated[int, typer.Argument(metavar="LMS", help="Its number in `list`.")],
    is_active: Annotated[
        bool | None, typer.Option("--on/--off", help="Off stops its launches and its grades.")
    ] = None,
    deployment: DeploymentsOption = None,
    origin: OriginsOption = None,
) -> None:
    """Turn an LMS off or on, or add to its deployments or hosts."""
    with open_services() as (services, principal):
        platform = services.lms.platforms.get_platform(platform_id)
        updated = replace(
            platform,
            active=platform.active if is_active is None else is_active,
            deployments=list(dict.fromkeys([*platform.deployments, *(deployment or ())])),
            origins=[*platform.origins, *(origin or ())],
        )
        saved_platform = services.lms.platforms.save_platform(principal, updated)
    _print_platforms([saved_platform], {})


@commands.command("rotate")
def rotate_keys(
    leaked: Annotated[
        bool, typer.Option("--leaked", help="Withdraw every key at once, and make new ones.")
    ] = False,
) -> None:
    """Start signing with the next key, which is already published."""
    with open_services() as (services, principal):
        if leaked:
            services.lms.signing_keys.replace_all_keys(principal)
        else:
            services.lms.signing_keys.rotate_keys(principal)
        current = services.lms.signing_keys.get_current_key()
    print_lines(
        f"Now signing with the key {current.id}.",
        "An LMS that was given a PEM needs the new one, from `seedgrade lti key`. "
        "Its grades wait until then.",
    )


def _print_platforms(platforms: list[Platform], courses: dict[int, list[str]]) -> None:
    print_table(
        ["number", "name", "state", "issuer", "client id", "deployments"],
        [
            (
                platform.id,
                platform.name,
                "on" if platform.active else "off",
                platform.issuer,
                platform.client_id,
                ", ".join(platform.deployments) or "any",
            )
            for platform in platforms
        ],
        "No LMS is registered.",
    )
    print_lines(
        *(
            f"Courses of {number}: {', '.join(course_ids)}"
            for number, course_ids in courses.items()
            if course_ids
        )
    )
