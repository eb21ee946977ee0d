import pytest

from tests.support import read_with


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and return its path."""

    def save(content, name="cities.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Read an instance from a file with the given content."""
    return lambda content, **options: read_with(saved(content), **options)
