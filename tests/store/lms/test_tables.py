import pytest
from pydantic import ValidationError
from sqlalchemy import select, text
from sqlalchemy.exc import StatementError

from seedgrade.store.lms.tables import platforms


def test_json_array_rejects_other_types_on_write_and_on_read(lms_course):
    database = lms_course.services.database
    with pytest.raises(StatementError, match="valid string"), database.write("test") as connection:
        connection.execute(platforms.update().values(deployments=[1]))
    with database.write("test") as connection:
        connection.execute(text("""UPDATE lti_platforms SET deployments = '{"id": "1"}'"""))
    with pytest.raises(ValidationError, match="valid list"), database.read() as connection:
        connection.scalar(select(platforms.c.deployments))
