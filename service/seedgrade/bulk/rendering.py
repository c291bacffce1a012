"""The Jinja templates of the self-contained HTML files: the class report and feedback pages."""

from functools import cache

lazy import jinja2

from seedgrade.formatting import format_count, format_points


@cache
def load_template(name: str) -> jinja2.Template:
    """Return the template `name`, which escapes its values as HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seedgrade.bulk"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"format_points": format_points, "format_count": format_count}
    return environment.get_template(name)
