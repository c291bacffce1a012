import pytest

from seedgrade.courses import ConflictError
from tests.courses.course_fixture import ADMIN


def test_next_key_is_published_before_it_signs(lms_course):
    signing_keys = lms_course.lms.signing_keys

    def get_published_ids():
        return {key.id for key in signing_keys.get_published_keys().values()}

    initial_ids, old_id = get_published_ids(), signing_keys.get_current_key().id
    signing_keys.rotate_keys(ADMIN)
    assert signing_keys.get_current_key().id in initial_ids - {old_id}
    assert initial_ids < get_published_ids()
    with pytest.raises(ConflictError, match="less than an hour"):
        signing_keys.rotate_keys(ADMIN)
    leaked_ids = get_published_ids()
    signing_keys.replace_all_keys(ADMIN)
    assert not leaked_ids & get_published_ids()
