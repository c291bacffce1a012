"""Roster sync through Names and Role Provisioning Services."""

import html
from dataclasses import replace
from datetime import UTC, datetime

from seedgrade.courses import ConflictError, Principal
from seedgrade.courses.lms import LmsServices
from seedgrade.courses.lms.users import LmsUserProfile, RosterSyncResult
from seedgrade.lti.constants import MEMBERSHIP_READ_SCOPE
from seedgrade.lti.messages import NrpsPage
from seedgrade.lti.outbound.service_client import LtiServiceClient

MEMBERSHIP_MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


def sync_roster(
    lms: LmsServices, client: LtiServiceClient, principal: Principal, course_id: str
) -> RosterSyncResult:
    """Fetch the course's roster from its LMS and apply it. Nothing changes if any page fails."""
    lms_course, roster_url = lms.users.get_roster_source(principal, course_id)
    platform = lms.platforms.get_platform(lms_course.platform)
    if not platform.active:
        raise ConflictError(f"The admin has turned off {platform.name}.")
    requested_at = datetime.now(UTC)
    profiles = [
        member.profile
        for page in client.iter_pages(
            platform, MEMBERSHIP_READ_SCOPE, roster_url, MEMBERSHIP_MEDIA_TYPE
        )
        for member in page.parse_model(NrpsPage).members
    ]
    if lms_course.family == "moodle":
        profiles = list(map(_unescape_profile, profiles))
    return lms.users.sync_roster(principal, course_id, profiles, requested_at)


def _unescape_profile(profile: LmsUserProfile) -> LmsUserProfile:
    """Undo the HTML escaping that Moodle applies in a roster, but not in a launch."""
    return replace(profile, name=html.unescape(profile.name), email=html.unescape(profile.email))
