"""The simplest baseline."""

from typing import Any, Self

import numpy as np

from jaxphyto.fitting.scaling import Scaler


class Linear:
    """Multiple linear regression on data in raw units."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self._inputs = Scaler.standard(x)
        design = self._design(x)
        inverse = np.linalg.pinv(design.T @ design, rtol=1e-12, hermitian=True)
        self._coefficients = inverse @ (design.T @ y)
        errors = design @ self._coefficients - y
        self._covariance = inverse * (errors @ errors) / max(len(y) - design.shape[1], 1)
        return self

    def predict(self, x: np.ndarray, return_std: bool = False) -> Any:
        """The fitted plane and, if asked for, its standard error."""
        design = self._design(x)
        mean = design @ self._coefficients
        if not return_std:
            return mean
        return mean, np.sqrt(np.abs(np.sum(design @ self._covariance * design, axis=1)))

    def _design(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(x)), self._inputs.apply(x)])
