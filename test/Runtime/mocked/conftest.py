import gc

import pytest
from mock_driver import MockDriver
from tile_mlir import Device
from waiting import eventually


@pytest.fixture
def driver():
    """The mock with an empty log. A test fails if it leaks a driver object."""
    mock = MockDriver()
    Device(0).set_current()
    alive = mock.count_alive()
    mock.take_log()
    yield mock
    if mock.count_alive() != alive:
        gc.collect()
    assert eventually(lambda: mock.count_alive() == alive)


@pytest.fixture
def stream(driver):
    return Device(0).create_stream(0x5000)
