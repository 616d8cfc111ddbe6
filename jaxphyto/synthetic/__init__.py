"""Example data with known truth. None of it was measured."""

from jaxphyto.synthetic.fields import smooth_field
from jaxphyto.synthetic.lake import reservoir, weather_forecasts
from jaxphyto.synthetic.meadows import seagrass
from jaxphyto.synthetic.scenarios import Year, daily_year, scenario2, scenario2_rows, scenario3
from jaxphyto.synthetic.surface_ocean import (
    PAPER_CONSTANTS,
    ocean,
    paper_drivers,
    paper_law,
    scenario1,
)
from jaxphyto.synthetic.transects import transect

__all__ = [
    "PAPER_CONSTANTS",
    "Year",
    "daily_year",
    "ocean",
    "paper_drivers",
    "paper_law",
    "reservoir",
    "scenario1",
    "scenario2",
    "scenario2_rows",
    "scenario3",
    "seagrass",
    "smooth_field",
    "transect",
    "weather_forecasts",
]
