from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import jaxphyto

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture(scope="session")
def real_fields(shared):
    return jaxphyto.read(shared / "ocean/surface_monthly.nc").load()


@pytest.fixture(scope="session")
def ocean():
    return jaxphyto.synthetic.ocean()


@pytest.fixture(scope="session")
def small_ocean(ocean):
    return ocean.isel(month=slice(0, 12, 4), lat=slice(0, None, 3), lon=slice(0, None, 4))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cultures(rng):
    """Two synthetic strains, with half-saturations of 2 and 8."""
    nitrate = np.tile(np.geomspace(0.25, 64, 9).round(3), 4)
    strain = np.repeat(["a", "b"], 18)
    mu = 1.5 * nitrate / (nitrate + np.where(strain == "a", 2, 8)) + rng.normal(0, 0.02, 36)
    return pd.DataFrame({"strain": strain, "nitrate": nitrate, "mu": mu.round(4)})


@pytest.fixture(scope="session")
def eq1():
    """The paper's Eq. 1, written independently of the package."""

    def biomass(data, scale, k_po4, k_fe, k_light, combine=np.minimum):
        po4, fe, light = data["po4"], data["fe"], data["irr_mix"]
        nutrients = combine(po4 / (k_po4 + po4), fe / (k_fe + fe))
        return scale * nutrients * (1 - np.exp(-light / k_light))

    return biomass
