"""The `seedgrade lti` command group."""

import typer

from seedgrade.cli.commands.lti import courses, registration

commands = typer.Typer()
group = typer.Typer(
    help="Connect to Canvas or Moodle with LTI 1.3.\n\n"
    "To register manually, give the LMS what `setup` prints, then run `add` with the client id "
    "that the LMS shows. Or let the LMS register itself with `invite`. Run these with the same "
    "SEEDGRADE_DATA_DIR and SEEDGRADE_PUBLIC_URL as the service, which needs no restart.",
    no_args_is_help=True,
)
group.add_typer(registration.commands)
group.add_typer(courses.commands)
commands.add_typer(group, name="lti")
