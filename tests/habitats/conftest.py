import pytest

from jaxphyto import HabitatModel, synthetic


@pytest.fixture(scope="session")
def tow():
    return synthetic.transect(5)


@pytest.fixture(scope="session")
def sensors():
    return ["temperature", "salinity", "oxygen", "chlorophyll"]


@pytest.fixture(scope="session")
def fitted(tow, sensors):
    return HabitatModel().fit(tow, sensors, "depth_m", "distance_km")
