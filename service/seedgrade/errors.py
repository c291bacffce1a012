"""The base class of errors caused by user input."""


class UserError(Exception):
    """An error whose message is a complete sentence that is safe to show to the user.

    `cli_hint` is a further sentence that only the command line shows, such as an option's name.
    """

    cli_hint = ""
