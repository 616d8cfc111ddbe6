import json

import netCDF4
import numpy as np
import pytest
import xarray as xr

from jaxphyto import InputError, predict, read, recover
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.daylight import calendar_of
from jaxphyto.labelled.samples import take_samples
from jaxphyto.labelled.tables import as_table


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


@pytest.mark.filterwarnings("ignore:Consolidated")
@pytest.mark.parametrize("version", [2, 3])
def test_zarr(tmp_path, small_ocean, version):
    small_ocean.to_zarr(tmp_path / "ocean.zarr", zarr_format=version)
    assert_recovers(read(tmp_path / "ocean.zarr"))


def test_a_store_of_pickles_is_never_opened(tmp_path, small_ocean):
    small_ocean.to_zarr(store := tmp_path / "ocean.zarr", zarr_format=2)
    about = json.loads((store / "lat/.zarray").read_text())
    (store / "lat/.zarray").write_text(json.dumps(about | {"filters": [{"id": "pickle"}]}))
    with pytest.raises(InputError, match="pickles"):
        read(store)


def test_a_damaged_chunk_is_a_clear_error(tmp_path, small_ocean):
    small_ocean.to_zarr(store := tmp_path / "ocean.zarr", zarr_format=2)
    (store / "fe/0.0.0").write_bytes(b"lost")
    with pytest.raises(InputError, match="values of fe cannot be read"):
        assert_recovers(read(store))


def test_a_cut_classic_file_is_not_read_as_zeros(tmp_path, small_ocean):
    small_ocean.to_netcdf(path := tmp_path / "cut.nc", format="NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def test_cmip6_files_in_other_units_predict_the_same(files, small_ocean):
    """One variable a file, packed, on a curvilinear grid with depths and a 360-day calendar."""
    model = recover(small_ocean, "biomass", ["po4", "fe"], "irr_mix", light_cycle="steady").model
    lat, lon = xr.broadcast(small_ocean.lat, small_ocean.lon)
    time = xr.date_range("2015-01-16", periods=3, freq="120D", calendar="360_day", use_cftime=True)
    grid = small_ocean.assign_coords(latitude=lat, longitude=lon).drop_vars(["lat", "lon"])
    grid = grid.rename(lat="j", lon="i", month="time").assign_coords(time=time)
    levels = xr.DataArray([2, 1], {"lev": ("lev", [50.0, 5.0], {"positive": "down"})})
    parts = {
        "po4": (grid.po4 * 1025e3 * levels).assign_attrs(units="micromoles_per_liter"),
        "fe": (grid.fe * 1025 * levels).assign_attrs(units="mol m-3"),
        "irr_mix": grid.irr_mix.copy(),
    }
    parts["irr_mix"].encoding = {"dtype": "i4", "scale_factor": 1e-6, "_FillValue": -1}
    data = files(**{name: array.to_dataset(name=name) for name, array in parts.items()})
    found = predict(model, data).biomass_predicted.transpose("time", "j", "i")
    np.testing.assert_allclose(found, small_ocean.biomass, rtol=1e-4, atol=1e-13)
    with pytest.raises(InputError, match="Cannot convert 'ug/L'"):
        predict(model, data.assign(fe=data.fe.assign_attrs(units="ug/L")))


def test_world_ocean_atlas_months(files):
    def month(number):
        time = ("time", [number - 0.5], {"units": "months since 1965-01-01 00:00:00"})
        values = np.full((1, 2, 1), number) * [[1.0], [10.0]]
        axes = {"time": time, "depth": [0.0, 5.0], "lat": [45.0]}
        return xr.Dataset({"p_an": (list(axes), values), "crs": 0}, axes)

    data = files(p02=month(2), p01=month(1))
    assert take_samples(data, [Variable("p_an")], level=5).columns["p_an"].tolist() == [10, 20]
    np.testing.assert_allclose(calendar_of(data).season, [0.5 / 12, 1.5 / 12])


@pytest.mark.parametrize("dims", [("time",), ("profile", "depth")])
def test_flags_and_valid_ranges_leave_values_out(files, dims):
    shape = (-1, *[1] * (len(dims) - 1))
    meanings = {"flag_values": [1, 2, 3, 4], "flag_meanings": "PASS NOT_EVALUATED SUSPECT FAIL"}
    about = {"ancillary_variables": "qartod", "valid_range": np.array([0, 500], "i2")}
    data = xr.Dataset(
        {
            "chl": (dims, np.reshape([1, 2, 3, 4, 5.01], shape), about),
            "qartod": (dims, np.reshape([1, 2, 3, 4, 1], shape), meanings),
        }
    )
    data.chl.encoding = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}
    for each in (data := files(glider=data), as_table(data)):
        samples = take_samples(each, [Variable("chl")])
        assert samples.columns["chl"].tolist() == [1, 2]
        assert "Values of chl that are flagged as bad were left out: 3." in samples.notes
    assert (
        take_samples(data.assign(chl=data.chl * 1000), [Variable("chl")]).columns["chl"][0] == 1000
    )


def test_a_huge_axis_is_refused_before_it_is_read(tmp_path):
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:
        file.createDimension("x", 10**11)
        file.createVariable("x", "f8", "x", chunksizes=[1000])
    with pytest.raises(InputError, match="Too many points along an axis"):
        read(tmp_path / "huge.nc")


def test_each_file_of_a_series_has_its_own_packing(files):
    def month(time, offset):
        about = {"valid_range": np.array([-1000, 1000], "i2")}
        data = xr.Dataset(
            {"sst": (("time", "x"), [[offset - 0.5, offset]], about)}, {"time": [time]}
        )
        data.sst.encoding = {
            "dtype": "i2",
            "scale_factor": 0.001,
            "add_offset": offset,
            "_FillValue": -9999,
        }
        return data

    samples = take_samples(files(jan=month(1, 5.0), jul=month(7, 20.0)), [Variable("sst")])
    assert samples.columns["sst"].tolist() == [4.5, 5, 19.5, 20]
