"""Services for courses that are linked to an LMS. The LTI protocol is in `seedgrade.lti`."""

from seedgrade.courses.access import Principal, require_member
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.lms.deliveries import DeliveryService
from seedgrade.courses.lms.launches import LaunchService
from seedgrade.courses.lms.one_time_tokens import OneTimeTokenService
from seedgrade.courses.lms.platforms import PlatformService
from seedgrade.courses.lms.signing_keys import SigningKeyService
from seedgrade.courses.lms.sync_status import SyncStatusService
from seedgrade.courses.lms.users import LmsUserService
from seedgrade.courses.offerings.publishing import OfferingService
from seedgrade.courses.queries import get_course
from seedgrade.store.lms import courses as lms_courses


class LmsServices:
    """The LMS services, which share one service context."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self.platforms = PlatformService(context)
        self.signing_keys = SigningKeyService(context)
        self.one_time_tokens = OneTimeTokenService(context)
        self.users = LmsUserService(context)
        self.launches = LaunchService(context, self.users, OfferingService(context))
        self.deliveries = DeliveryService(context)
        self.sync_status = SyncStatusService(context)

    def is_linked(self, principal: Principal, course_id: str) -> bool:
        """Return whether the course was created by an LMS launch."""
        require_member(principal, course_id)
        with self._context.database.read() as connection:
            get_course(connection, course_id)
            return bool(lms_courses.find_lms_courses(connection, course=course_id))
