"""The gradebook columns of a link: finding, creating and reading them."""

import math
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode, urlsplit

from seedgrade.courses.lms import LmsServices
from seedgrade.courses.lms.platforms import Platform
from seedgrade.lti.constants import LINE_ITEM_READ_SCOPE, LINE_ITEM_SCOPE, RESULT_READ_SCOPE
from seedgrade.lti.messages import LineItem, LineItemResult, LtiMessage, parse_message
from seedgrade.lti.outbound.http_client import RESPONSE_LABEL, LmsResponse, PermanentLmsError
from seedgrade.lti.outbound.score_messages import has_teacher_feedback
from seedgrade.lti.outbound.service_client import LtiServiceClient
from seedgrade.store.lms.courses import Link

LINE_ITEM_MEDIA_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
LINE_ITEM_LIST_MEDIA_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
RESULT_LIST_MEDIA_TYPE = "application/vnd.ims.lis.v2.resultcontainer+json"
# An LMS may round a score to two decimals.
_SCORE_TOLERANCE = 0.0051


class _LineItemList(LtiMessage):
    items: list[LineItem]


class _ResultList(LtiMessage):
    items: list[LineItemResult]


def build_line_item(
    assignment_id: str, label: str, max_score: float, family: str
) -> dict[str, Any]:
    """Return the JSON for a new line item in an LMS of `family`."""
    return {
        "label": label,
        # Moodle keeps only an integer maximum, and scales each score to it.
        "scoreMaximum": math.ceil(max_score) if family == "moodle" else max_score,
        "resourceId": assignment_id,
    }


def build_subresource_url(line_item_url: str, subresource: str, **parameters: str) -> str:
    """Append `subresource` to the URL's path, keeping the query string that Moodle's URLs have."""
    base_url, _, query = line_item_url.partition("?")
    query = "&".join(filter(None, [query, urlencode(parameters)]))
    url = f"{base_url.rstrip('/')}/{subresource}"
    return f"{url}?{query}" if query else url


def is_own_score(result: LineItemResult, sent_fractions: Iterable[float]) -> bool:
    """Return whether `result` has a score that equals one of `sent_fractions` of its maximum.

    An LMS may cap a score at the maximum.
    """
    return result.score is not None and any(
        abs(result.score - stored_fraction * result.maximum) <= _SCORE_TOLERANCE
        for fraction in sent_fractions
        for stored_fraction in (fraction, min(fraction, 1))
    )


class LineItemClient:
    """Reads and changes the line items of one platform."""

    def __init__(self, client: LtiServiceClient, platform: Platform) -> None:
        self._client = client
        self._platform = platform

    def list_results(self, line_item_url: str, **filters: str) -> list[LineItemResult]:
        """Return the grades in a line item. `filters` may have a `user_id`."""
        url = build_subresource_url(line_item_url, "results", **filters)
        pages = self._client.iter_pages(
            self._platform, RESULT_READ_SCOPE, url, RESULT_LIST_MEDIA_TYPE
        )
        return [item for page in pages for item in _parse_items(page, _ResultList).items]

    def list_line_items(self, link: Link) -> list[LineItem] | None:
        """Return the course's line items, or None if the tool may not list them."""
        scopes = [
            scope for scope in (LINE_ITEM_SCOPE, LINE_ITEM_READ_SCOPE) if scope in link.scopes
        ]
        if not (link.line_items and scopes):
            return None
        pages = self._client.iter_pages(
            self._platform, scopes[0], link.line_items, LINE_ITEM_LIST_MEDIA_TYPE
        )
        return [item for page in pages for item in _parse_items(page, _LineItemList).items]

    def find_maximum(self, link: Link, line_item_url: str) -> float | None:
        """Return the line item's current maximum, or None if the LMS does not list it."""
        for item in self.list_line_items(link) or []:
            if _is_same_line_item(item.id, line_item_url):
                return item.maximum
        return None

    def is_deleted(self, link: Link, line_item_url: str) -> bool:
        """Check the line item list, because Canvas also returns 404 for an unpublished item."""
        try:
            line_items = self.list_line_items(link)
        except PermanentLmsError:
            return False
        if line_items is None:
            return False
        return not any(_is_same_line_item(item.id, line_item_url) for item in line_items)

    def find_or_create(self, link: Link, family: str, max_score: float) -> str:
        """Return the URL of the link's line item, which is created if it has none."""
        assignment_id = link.assignment or ""
        line_items = self.list_line_items(link) or []
        tag = _build_tag(assignment_id)
        matches = [item for item in line_items if item.resource_link_id == link.id]
        matches.sort(key=lambda item: bool(item.tag))  # Prefer the activity's own line item.
        matches += [item for item in line_items if item.tag == tag and not item.resource_link_id]
        if matches:
            return matches[0].id
        if not link.line_items or LINE_ITEM_SCOPE not in link.scopes:
            raise PermanentLmsError(
                "This link has no column in the LMS's gradebook, and the tool may not add one. "
                "Give the activity a grade there, or add it again if it was deleted, and open it."
            )
        line_item = build_line_item(assignment_id, link.title or assignment_id, max_score, family)
        # Only a line item created here has the tag, which tells it from an activity's own.
        line_item["tag"] = tag
        # Canvas accepts `resourceLinkId` only for a link that already has a line item.
        if family != "canvas":
            line_item["resourceLinkId"] = link.id
        response = self._client.post(
            self._platform, LINE_ITEM_SCOPE, link.line_items, LINE_ITEM_MEDIA_TYPE, line_item
        )
        return response.raise_for_status().parse_model(LineItem).id

    def adopt_activity_line_item(self, lms: LmsServices, link: Link) -> None:
        """Move a link's grades from the column that this tool added to the activity's own.

        A teacher can give an activity a column after the tool has added one. Moodle then names
        neither in a launch. The tool's column would count twice towards the course total, so it is
        deleted, unless it has a teacher's grade or feedback.
        """
        added_url = link.found_item
        line_items = self.list_line_items(link) or []
        added_items = [item for item in line_items if _is_same_line_item(item.id, added_url or "")]
        activity_items = [
            item for item in line_items if item.resource_link_id == link.id and not item.tag
        ]
        if not (added_url and added_items and added_items[0].tag and activity_items):
            return
        sent_fractions = lms.deliveries.get_sent_fractions(link)
        is_disposable = {RESULT_READ_SCOPE, LINE_ITEM_SCOPE} <= set(link.scopes) and all(
            is_own_score(result, sent_fractions.get(result.user_id, ()))
            and not has_teacher_feedback(result.comment)
            for result in self.list_results(added_url)
            if result.score is not None
        )
        superseded_url = None if is_disposable else added_url
        lms.deliveries.replace_line_item(link, activity_items[0].id, superseded_url)
        if is_disposable:
            self._client.delete(self._platform, LINE_ITEM_SCOPE, added_url)


def _parse_items[M: LtiMessage](response: LmsResponse, model: type[M]) -> M:
    """Parse a response that is a JSON array into the `items` field of `model`."""
    return parse_message(model, {"items": response.parse_json()}, RESPONSE_LABEL)


def _build_tag(assignment_id: str) -> str:
    return f"seedgrade:{assignment_id}"


def _is_same_line_item(first_url: str, second_url: str) -> bool:
    return urlsplit(first_url).path == urlsplit(second_url).path
