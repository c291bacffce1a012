from datetime import datetime, timedelta

import pytest

from seedgrade.courses import (
    InvalidValueError,
)
from tests.courses.course_fixture import parse_naive


def test_invalid_policy_error_names_the_cause(course):
    day = parse_naive("2027-01-01")
    for policy, message in [
        ({"max_attempts": 0}, "attempts"),
        ({"late_penalty": 10, "due": day}, "from 0 to 1"),
        ({"late_penalty": 0.1}, "needs a due time"),
        ({"due": day, "opens": day + timedelta(1)}, "in order"),
        ({"points": {"z": 1}}, "no part 'z'"),
        ({"points": {"d": float("nan")}}, "points for part d"),
        ({"parts": ()}, "at least one"),
        ({"due": datetime.max}, "year"),
        ({"seeds": "mine"}, "shared"),
    ]:
        with pytest.raises(InvalidValueError, match=message):
            course.publish(**policy)
