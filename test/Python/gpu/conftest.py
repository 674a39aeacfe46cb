import pytest
import tile_mlir


@pytest.fixture(autouse=True)
def device():
    try:
        return tile_mlir.Device(0)
    except tile_mlir.NoDeviceError as error:
        pytest.skip(str(error))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")
