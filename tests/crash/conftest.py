"""These tests start real processes, and end only those."""

import pytest

from tests.home import Home


@pytest.fixture(autouse=True)
def no_process_outlives_its_test(monkeypatch):
    started = []
    start = Home.start

    def remembered(*args, **options):
        started.append(start(*args, **options))
        return started[-1]

    monkeypatch.setattr(Home, "start", remembered)
    yield
    for process in started:
        if process.poll() is None:
            process.kill()
            process.communicate()
