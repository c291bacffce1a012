"""Renders pages in the shared layout, under a strict content security policy."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from seedgrade.http.filters import FILTERS
from seedgrade.http.sessions import extract_origins, get_frame_ancestors


@dataclass
class TemplateRenderer:
    """Renders the templates in a package's `templates` directory, which extend `base.html`."""

    package: str
    filters: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def render_page(
        self,
        request: Request,
        template: str,
        context: Mapping[str, Any] | None = None,
        *,
        status: int = 200,
        headers: Mapping[str, str] | None = None,
        form_action: Iterable[str] = (),
        frame_ancestors: Iterable[str] = (),
    ) -> HTMLResponse:
        """Render `template` as an HTML response with security headers.

        Templates also receive `request`, `session` (or None), and `nonce` for an inline
        script. `form_action` and `frame_ancestors` are URLs whose origins the content security
        policy also allows; "*" in `frame_ancestors` allows any origin.
        """
        nonce = secrets.token_urlsafe(16)
        base_context = {
            "request": request,
            "session": getattr(request.state, "browser_session", None),
        }
        html = self._environment.get_template(template).render(
            base_context, nonce=nonce, **(context or {})
        )
        extra_ancestors = [*frame_ancestors]
        allowed_ancestors = (
            ("*",)
            if "*" in extra_ancestors
            else extract_origins([*get_frame_ancestors(request), *extra_ancestors])
        )
        policy = [
            "default-src 'none'",
            f"script-src 'self' 'nonce-{nonce}'",
            "style-src 'self'",
            "img-src 'self' data:",
            "connect-src 'self'",
            "base-uri 'none'",
            " ".join(["form-action 'self'", *extract_origins(form_action)]),
            "frame-ancestors " + (" ".join(allowed_ancestors) or "'none'"),
        ]
        security_headers = {
            "Content-Security-Policy": "; ".join(policy),
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
        return HTMLResponse(
            html.encode(errors="replace"), status, {**security_headers, **(headers or {})}
        )

    @cached_property
    def _environment(self) -> Environment:
        environment = Environment(
            loader=ChoiceLoader([PackageLoader(self.package), PackageLoader("seedgrade.http")]),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {**FILTERS, **self.filters}
        return environment
