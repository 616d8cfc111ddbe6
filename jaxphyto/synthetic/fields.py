"""Random fields on a latitude-longitude grid."""

import numpy as np
from scipy.ndimage import gaussian_filter


def smooth_field(shape: tuple[int, ...], cells: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance, smoothed over about `cells` cells along the last two axes."""
    margin = int(4 * cells) + 1  # smoothing a taller grid keeps the variance even to the poles
    white = rng.normal(size=(*shape[:-2], shape[-2] + 2 * margin, shape[-1]))
    field = gaussian_filter(white, cells, mode="wrap", axes=(-2, -1))[..., margin:-margin, :]
    return field / np.sqrt(np.mean(field**2))
