import pytest

from geofill.describing.model import NoModelError, graph_file


@pytest.fixture
def model(own_folders):
    """The real model, downloaded once into the tests' cache folder."""
    try:
        return graph_file("embedding", None)
    except NoModelError as error:
        pytest.skip(str(error))
