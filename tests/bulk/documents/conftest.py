import pytest

from seedgrade.bulk.documents import DocumentReader


@pytest.fixture(scope="session")
def reader(hw1):
    return DocumentReader(hw1)
