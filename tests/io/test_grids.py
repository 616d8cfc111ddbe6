import numpy as np
import pytest
import xarray as xr

from jaxphyto import InputError, read, recover


@pytest.fixture
def files(tmp_path):
    def write(**parts):
        for name, data in parts.items():
            data.to_netcdf(tmp_path / f"{name}.nc")
        return read(*(tmp_path / f"{name}.nc" for name in parts))

    return write


def assert_recovers(data, names=("biomass", "po4", "fe", "irr_mix")):
    result = recover(data, names[0], names[1:3], names[3])
    np.testing.assert_allclose(result.constants.estimate, [1.9e-6, 1e-7, 2e-10, 34.3], rtol=1e-5)
    assert result.samples.positions is not None


def test_the_papers_layout(files, small_ocean):
    lat, lon = xr.broadcast(small_ocean.lat, small_ocean.lon)
    names = {"biomass": "B", "po4": "PO4", "fe": "FED", "irr_mix": "IRR_MIX"}
    data = small_ocean.rename(names).expand_dims(ZT=[5.0], axis=1).astype("f4")
    data = data.assign(GEOLAT_T=lat, GEOLON_T=lon).drop_vars(["lat", "lon"])
    assert_recovers(
        files(paper=data.rename(lat="YT", lon="XT", month="TIME")), list(names.values())
    )


def test_files_that_spell_one_grid_differently(files, small_ocean):
    other = small_ocean[["fe"]].assign_coords(
        lon=((small_ocean.lon + 180) % 360 - 180).astype("f4")
    )
    other = (
        other.sortby("lon").isel(lat=slice(None, None, -1)).rename(lat="latitude", lon="longitude")
    )
    assert_recovers(files(a=small_ocean.drop_vars("fe"), b=other))


def test_files_split_by_time(files, small_ocean):
    xr.testing.assert_equal(
        files(b=small_ocean.isel(month=[2]), a=small_ocean.isel(month=[0, 1])), small_ocean
    )


def test_a_series_in_two_units_is_refused(files, small_ocean):
    later = small_ocean.isel(month=[2]).assign(fe=lambda data: data.fe.assign_attrs(units="nM"))
    with pytest.raises(InputError, match="fe in different units"):
        files(a=small_ocean.isel(month=[0, 1]), b=later)


def test_grids_that_differ_are_never_cut_to_fit(files, small_ocean):
    shifted = small_ocean[["fe"]].assign_coords(lon=small_ocean.lon + 1)
    with pytest.raises(InputError, match="do not line up"):
        assert_recovers(files(a=small_ocean.drop_vars("fe"), b=shifted))


def test_a_name_in_two_files_must_be_chosen(files, small_ocean):
    data = files(a=small_ocean, b=2 * small_ocean[["fe"]])
    with pytest.raises(InputError, match="'a:fe' or 'b:fe'"):
        assert_recovers(data)
    assert_recovers(data, ["biomass", "po4", "a:fe", "irr_mix"])


def test_a_cut_file_is_a_clear_error(tmp_path, small_ocean):
    small_ocean.to_netcdf(path := tmp_path / "cut.nc")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"Cannot read .*cut\.nc"):
        read(path)
