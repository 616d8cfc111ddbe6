"""Real files, against values that were read off them with a text editor or netCDF4."""

import netCDF4
import numpy as np
import pandas as pd
import pytest

from jaxphyto import InputError, inspect, read
from jaxphyto.core.variables import Variable
from jaxphyto.labelled.axes import find_time
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.samples import take_samples


@pytest.fixture
def opened(shared):
    def by_pattern(pattern):
        (path,) = (shared / "formats").glob(pattern)
        data = read(path)
        return data, inspect(data).coordinates, path

    return by_pattern


def axes(found):
    return [found[axis].split(",")[0] for axis in ("time", "latitude", "longitude", "depth")]


def test_toa5(opened):
    data, found, _ = opened("Catwalk*")
    assert data.sizes["row"] == 2155
    assert found["time"] == "TIMESTAMP, from 2021-06-28 14:00:00 to 2021-07-13 14:00:00"
    assert data.Chla_1.values[:2].tolist() == [4.57, -0.92]
    assert (data.Chla_1.isnull().sum(), (data.Chla_1 < 0).sum(), data.wtr_1.units) == (8, 2, "°C")


def test_pangaea(opened):
    data, found, _ = opened("*.tab")
    assert data.sizes["row"] == 1421
    assert axes(found) == ["Date/Time", "Latitude", "Longitude", "Depth water [m]"]
    assert inspect(data).variables.flagged.sum() == 400
    bottles = find(data, "sal (salinometer, inductive)")
    np.testing.assert_equal(bottles.values[:4], [31.5782, np.nan, np.nan, 34.5185])
    assert (bottles.units, find(data, "O2").units, data.Latitude[0]) == ("", "µmol/l", 59.9967)
    notes = take_samples(data, [Variable("O2")]).notes
    assert "Values of O2 that are flagged as bad were left out: 156." in notes


def test_sea_bird(opened, tmp_path):
    data, found, path = opened("*.cnv")
    assert (data.sizes["row"], data.t090C.count(), data.t090C.flagged) == (2072, 396, 1676)
    assert axes(found) == ["time", "latitude", "longitude", "depSM"]
    assert (data.latitude[0], data.longitude[0]) == (51 + 34.21 / 60, 2 + 15.46 / 60)
    assert (data.t090C.units, data.depSM.units) == ("deg C", "m")

    unmarked = path.read_text("latin-1").replace(" -9.990e-29\n", " 0.0000e+00\n")
    (tmp_path / "cast.cnv").write_text(unmarked.replace("flag = 0.0000e+00", "flag = -9.990e-29"))
    data = read(tmp_path / "cast.cnv")
    touching = data.isel(row=np.flatnonzero(data["c0uS/cm"] == -218.764914)[0])
    assert (touching.t090C, touching["obs3+"]) == (13.5181, 4.2759)
    assert (data.t090C.count(), data.sbeox0V.flagged) == (2072, 16)


def test_odv_profiles(opened):
    data, found, _ = opened("odv_save*")
    assert data.Station.values.tolist() == [135] * 5 + [136] * 7
    assert find(data, "latitude").values.tolist() == [-29.642] * 5 + [-30.017] * 7
    assert found["time"] == "date, from 1988-02-14 to 1988-02-15"
    np.testing.assert_equal(find(data, "oxygen").values[8:11], [247.3, np.nan, 230.7])
    assert (find(data, "oxygen").units, find(data, "temperature").units) == ("µmol/kg", "°C")


def test_odv_aggregated(opened):
    data, found, _ = opened("odv_sample*")
    assert find(data, "longitude").values.tolist() == [17.97383] * 12 + [17.18696] * 19
    assert axes(found)[::3] == ["date", "Depth [m]"]
    assert find(data, "water body nitrate plus nitrite")[1] == 4
    assert inspect(data).variables.flagged.sum() == 3
    assert np.isnan(find(data, "water body salinity")[15])  # 50.19, probably bad
    assert not any("QV" in name for name in data)


def test_a_forecast_submission(opened):
    data, found, _ = opened("vera*")
    assert (data.sizes["row"], data.prediction[0]) == (527, 18.6260274079685)
    assert found["time"] == "datetime, from 2024-07-28 to 2024-08-13"


@pytest.mark.parametrize(
    ("pattern", "name", "names", "time"),
    [
        ("nemo*", "tos", ["nav_lat", "nav_lon"], "2015-01-16, on the 360_day calendar"),
        ("tos*", "tos", ["latitude", "longitude"], "2015-01-16 13:00:00, on the noleap calendar"),
        ("O_po4*", "O_po4", ["latitude", "longitude"], "none found"),
        ("IMOS*", "PSAL", ["LATITUDE", "LONGITUDE"], "2018-05-05 02:55:56"),
    ],
)
def test_netcdf_against_the_netcdf_library(opened, pattern, name, names, time):
    data, found, path = opened(pattern)
    assert axes(found)[1:3] == names and found["time"].endswith(time)
    samples = take_samples(data, [Variable(name)])
    with netCDF4.Dataset(path) as file:
        values, north = file[name][:], file[names[0]][:]
    values = values[0] if values.ndim == 3 else values  # the top level, or the only month
    np.testing.assert_equal(samples.columns[name], values.compressed())
    north = np.ma.filled(north[:, None] if north.ndim < values.ndim else north, 0)
    np.testing.assert_equal(
        samples.positions[:, 0], np.broadcast_to(north, values.shape)[~values.mask]
    )


ODV = """//made up
Cruise;Station;Type;mon/day/yr;hh:mm;Lon (E);Lat (N);Bot. Depth [m];Depth [m];QF;Chl [mg/m~^3];QF;QV:ARGO:SAMPLE
A;1;B;03/04/2020;09:30;5;60;90;1;0;1.5;0;1
;;;;;;;;2;0;2.5;4;1
A;2;B;03/05/2020;10:00;6;61;;1;0;3.5;1;1
;;;;;;;;2;0;4.5;0;4
"""  # noqa: E501


def test_odvs_own_flags_and_dates(tmp_path):
    (path := tmp_path / "odv.txt").write_text(ODV)
    data = read(path)
    np.testing.assert_equal(find(data, "chl").values, [1.5, np.nan, 3.5, np.nan])
    np.testing.assert_equal(find(data, "bot. depth").values, [90, 90, np.nan, np.nan])
    assert find_time(data).values[1] == pd.Timestamp("2020-03-04 09:30")
    assert (find(data, "chl").flagged, find(data, "chl").units) == (2, "mg/m^3")
    path.write_text(ODV.replace("ARGO", "OURS"))
    with pytest.raises(InputError, match="OURS flags are not known"):
        read(path)


def test_appended_logger_downloads(tmp_path):
    header = '"TOA5","1"\n"TIMESTAMP","RECORD","Chl"\n"TS","RN","ug/L"\n"","","Avg"\n'
    rows = '"2021-06-28 14:00:00",7999,1.5\n', '"2021-06-28 14:10:00",8000,-7999\n'
    (tmp_path / "log.dat").write_text(header + rows[0] + header + rows[1])
    data = read(tmp_path / "log.dat")
    np.testing.assert_equal([data.RECORD.values, data.Chl.values], [[7999, 8000], [1.5, np.nan]])
    (tmp_path / "log.dat").write_text(header + rows[0] + header.replace("Chl", "T") + rows[1])
    with pytest.raises(InputError, match="columns change"):
        read(tmp_path / "log.dat")
