import pytest

from tests.support.app import started_app


@pytest.fixture
def app_for():
    apps = []

    def build(deployment):
        apps.append(started_app(deployment))
        return apps[-1]

    yield build
    for app in apps:
        app.monitor.stop()
