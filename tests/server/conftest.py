import pytest
from processes import serving


@pytest.fixture(scope="session")
def url():
    with serving() as (_, address):
        yield address
