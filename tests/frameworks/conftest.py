"""These tests use the package, and start programs, as those of tests/python do."""

from tests.python.conftest import host_by_default, python  # noqa: F401
