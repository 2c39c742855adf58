import pytest

from tests.ui.zoo import Zoo


@pytest.fixture
def zoo():
    return Zoo()
