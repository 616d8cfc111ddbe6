import numpy as np
import pandas as pd
import pytest

from jaxphyto.habitats.grid import gradient, gridded, resolution
from jaxphyto.habitats.track import along_track, profiles


def casts(places, floors):
    distance = np.repeat(places, floors).astype(float)
    return distance, np.concatenate([np.arange(1.0, floor + 1) for floor in floors])


def test_distance_along_a_bent_track_and_over_the_date_line():
    north = np.r_[np.zeros(100), np.linspace(0, 1, 101)]
    east = (np.r_[np.linspace(179.5, 180.5, 101), np.full(100, 180.5)] + 180) % 360 - 180
    assert along_track(north, east, True)[-1] == pytest.approx(2 * 111.195, rel=1e-3)


def test_jitter_on_station_adds_no_distance(rng):
    north = np.repeat([0, 0.1, 0.2], 2000) + rng.normal(0, 5e-5, 6000)
    assert along_track(north, np.zeros(6000), True)[-1] == pytest.approx(22.24, rel=0.005)


def test_distance_matches_a_real_tows(shared):
    tow = pd.read_csv(shared / "sections/socal_isiis_towyo.csv")
    found = along_track(tow.latitude.to_numpy(), tow.longitude.to_numpy(), False)
    assert np.abs(found - tow.distance_km).max() < 0.05


def test_a_plane_is_gridded_exactly_between_profiles(tow):
    distance, depth = tow.distance_km.to_numpy(), tow.depth_m.to_numpy()
    assert resolution(distance, depth, True) == (0.025, 1)
    assert len(profiles(distance, depth)[1]) == 18
    grid = gridded(distance, depth, (3 * distance + 0.1 * depth)[:, None], (0.025, 1))
    errors = grid.fields[..., 0] - (3 * grid.distance + 0.1 * grid.depth[:, None])
    assert np.nanmedian(np.abs(errors)) < 0.02
    assert np.isfinite(grid.fields[grid.cells]).all()
    assert np.isfinite(errors).mean() > 0.85


def test_nothing_is_filled_under_a_short_cast_or_across_a_long_gap():
    distance, depth = casts([0, 1, 2, 3, 4, 5, 20], [50, 50, 20, 50, 50, 50, 50])
    grid = gridded(distance, depth, depth[:, None], (0.25, 1))
    filled = pd.DataFrame(np.isfinite(grid.fields[..., 0]), grid.depth, grid.distance)
    assert filled.loc[:20, :5].all(axis=None)
    assert not filled.loc[21:, 1.25:2.75].any(axis=None)
    assert filled.loc[21:, [0, 0.5, 1, 3, 20]].all(axis=None)
    assert not filled.loc[:, 5.25:19.75].any(axis=None)


def test_sparse_sampling_gets_coarser_cells():
    distance, depth = np.repeat(np.arange(0, 200, 20.0), 40), np.tile(np.arange(0, 400, 10.0), 10)
    assert resolution(distance, depth, True) == (5, 10)


def test_the_order_of_rows_does_not_matter(tow, rng):
    columns = tow[["distance_km", "depth_m", "temperature"]].to_numpy()
    grids = [
        gridded(*c[:, :2].T, c[:, 2:], (0.025, 1)) for c in (columns, rng.permutation(columns))
    ]
    np.testing.assert_array_equal(grids[0].fields, grids[1].fields)


def test_a_gradient_is_the_change_from_the_cell_before():
    field = np.array([[1.0, 2, 4, np.nan, 7]])
    np.testing.assert_array_equal(gradient(field, 1, 0.5), [[2, 2, 4, np.nan, 0]])


def test_shallow_casts_that_drift_stay_apart_beside_deep_ones():
    distance, depth = casts(np.arange(0, 80, 10), [20, 30, 40, 60, 80, 500, 1000, 1000])
    assert profiles(distance + depth / 2e4, depth)[1] == pytest.approx(
        np.arange(0, 80, 10), abs=0.05
    )


def test_one_far_station_neither_coarsens_the_grid_nor_is_joined():
    distance, depth = casts([*range(8), 100], [30] * 9)
    steps = resolution(distance, depth, True)
    grid = gridded(distance, depth, depth[:, None], steps)
    assert steps == (0.2, 1)
    assert np.isnan(grid.fields[:, (grid.distance > 7.1) & (grid.distance < 99.9)]).all()


def test_rows_sorted_by_depth_are_placed_on_the_line():
    north = np.tile(np.linspace(1, 0, 20), 40)
    assert along_track(north, 0 * north, False) == pytest.approx(111.195 * (1 - north), abs=0.01)
