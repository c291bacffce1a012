"""The template renderer, notice page and request fields that the LTI endpoints share."""

from typing import Annotated

from fastapi import Depends, Request, Response

from seedgrade.http.rendering import TemplateRenderer

templates = TemplateRenderer("seedgrade.lti")


def render_notice(
    request: Request,
    heading: str,
    text: str,
    status_code: int = 200,
    *,
    new_tab_url: str | None = None,
    close_frame: bool = False,
) -> Response:
    """Render a short message page. Any site may embed it, as it has no secrets or side effects.

    `new_tab_url` adds a button that opens that URL in a new tab. `close_frame` asks the LMS to
    close the window or iframe that contains the page.
    """
    context = {
        "heading": heading,
        "text": text,
        "new_tab_url": new_tab_url,
        "close_frame": close_frame,
    }
    return templates.render_page(
        request, "notice.html", context, status=status_code, frame_ancestors=["*"]
    )


async def _read_request_fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {**request.query_params, **{name: str(value) for name, value in form.items()}}


RequestFieldsDep = Annotated[dict[str, str], Depends(_read_request_fields)]
