"""Example data with known truth. None of it was measured."""

from jaxphyto.synthetic.fields import smooth_field
from jaxphyto.synthetic.surface_ocean import PAPER_CONSTANTS, ocean, paper_law, scenario1

__all__ = ["PAPER_CONSTANTS", "ocean", "paper_law", "scenario1", "smooth_field"]
