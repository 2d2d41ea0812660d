"""Every test in this folder runs on SQLite and on PostgreSQL."""

import pytest


@pytest.fixture
def home(any_home):
    return any_home
