import pytest

from serving import save_model, serving, short_folder


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "m.npz")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so its model must stay as it is."""
    with serving(save_model(tmp_path_factory.mktemp("serve") / "m.npz")) as running:
        yield running


@pytest.fixture
def path():
    with short_folder() as folder:
        yield folder / "socket"
