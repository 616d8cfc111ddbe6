"""The ensemble as a scikit-learn regressor."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, ClassVar, Self

import jax
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import require_within
from jaxphyto.core.model import State
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import Scaler
from jaxphyto.response.network import ACTIVATIONS, Network
from jaxphyto.response.recipes import RECIPES
from jaxphyto.response.step import member_outputs
from jaxphyto.response.training import train


class NeuralEnsemble(RegressorMixin, BaseEstimator):
    """Small networks trained together by Levenberg-Marquardt. Takes data in raw units.

    Args:
        members: The number of networks. Each has its own start and validation rows.
        width: Units in each hidden layer, or one number for each layer.
        depth: Hidden layers, when `width` is one number.
        activation: "tanh", "logistic", "inverse", "relu", "linear", "softmax" or "radial_basis".
        recipe: "default", or "paper" for that of Holder and Gnanadesikan (2021).
        max_steps: The most training steps, refused ones included.
        random_state: A seed, for the same result every time.

    Attributes:
        weights_: Each member's weights, on scaled data.
        validation_rmse_: Each member's error on its own validation rows, in the target's units.
        n_iter_: The steps taken.
    """

    kind: ClassVar[str] = "ensemble"

    def __init__(
        self,
        members: int = 10,
        width: int | Sequence[int] = 25,
        depth: int = 1,
        activation: str = "tanh",
        recipe: str = "default",
        max_steps: int = 2000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.members = members
        self.width = width
        self.depth = depth
        self.activation = activation
        self.recipe = recipe
        self.max_steps = max_steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        name = getattr(y, "name", None)
        x, target = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        self.check_settings(x.shape[1])
        target = target.astype(float)
        recipe = RECIPES[self.recipe]
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(x.shape[1])])
        units = getattr(X, "attrs", {}).get("units", {})

        def described(name: object) -> Variable:
            return Variable(str(name), units.get(name, ""))

        inputs = [described(each).spanning(column) for each, column in zip(names, x.T, strict=True)]
        self.describe(inputs, described("y" if name is None else name))
        self.network_ = Network(x.shape[1], self._hidden, self.activation)
        x = np.asfortranarray(x)  # column statistics are several times faster in this order
        self.input_scaler_ = recipe.scale_inputs(x)
        self.target_scaler_ = recipe.scale_target(target[:, None])
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        with jax.enable_x64(recipe.dtype is np.float64):
            self.weights_, error, self.n_iter_ = train(
                self.network_,
                recipe,
                self.input_scaler_.apply(x).T.astype(recipe.dtype),
                self.target_scaler_.apply(target).astype(recipe.dtype),
                self.members,
                self.max_steps,
                np.random.default_rng(seed),
            )
        self.validation_rmse_ = self.target_scaler_.undo_spread(np.sqrt(error))
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The members' mean and, if asked for, their standard deviation."""
        check_is_fitted(self)
        mean, sd = self._moments(validate_data(self, X, dtype=float, reset=False))
        return (mean, sd) if return_std else mean

    def predict_members(self, X: ArrayLike) -> np.ndarray:
        """Every member's prediction, in an array of shape (members, rows)."""
        check_is_fitted(self)
        return self._members(validate_data(self, X, dtype=float, reset=False))

    def describe(self, inputs: Sequence[Variable], target: Variable) -> None:
        """Give a fitted ensemble's columns their names and units, for `jaxphyto.predict`."""
        self.inputs_, self.target_ = tuple(inputs), target

    @property
    def inputs(self) -> tuple[Variable, ...]:
        return self.inputs_

    @property
    def target(self) -> Variable:
        return self.target_

    def predict_rows(self, columns: Mapping[str, np.ndarray]) -> dict[Variable, np.ndarray]:
        mean, sd = self._moments(np.column_stack([columns[each.name] for each in self.inputs]))
        return {self.target_.suffixed("predicted"): mean, self.target_.suffixed("sd"): sd}

    def to_state(self) -> State:
        check_is_fitted(self)
        plain = {k: np.asarray(v).tolist() for k, v in self.get_params().items()}
        if not isinstance(plain["random_state"], int):
            plain["random_state"] = None
        settings = {
            "parameters": plain,
            "network": list(self.network_),
            "inputs": [asdict(each) for each in self.inputs],
            "target": asdict(self.target_),
            "named": hasattr(self, "feature_names_in_"),
            "steps": self.n_iter_,
        }
        arrays = {
            "weights": self.weights_,
            "validation_rmse": self.validation_rmse_,
            "input_scaler": np.stack(self.input_scaler_),
            "target_scaler": np.stack(self.target_scaler_),
        }
        return State(settings, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, arrays = state
        model = cls(**settings["parameters"])
        inputs, hidden, activation = settings["network"]
        model.network_, model.n_iter_ = (
            Network(inputs, tuple(hidden), activation),
            settings["steps"],
        )
        model.inputs_ = tuple(map(Variable.from_json, settings["inputs"]))
        model.target_ = Variable.from_json(settings["target"])
        model.n_features_in_ = len(model.inputs_)
        if settings["named"]:
            model.feature_names_in_ = np.array([each.name for each in model.inputs_], object)
        model.weights_, model.validation_rmse_ = arrays["weights"], arrays["validation_rmse"]
        model.input_scaler_ = Scaler(*arrays["input_scaler"])
        model.target_scaler_ = Scaler(*arrays["target_scaler"])
        return model

    def _moments(self, x: np.ndarray) -> np.ndarray:
        """A piece at a time, so that memory does not grow with members times rows."""
        pieces = (self._members(x[start : start + 2**14]) for start in range(0, len(x), 2**14))
        return np.hstack([[each.mean(axis=0), each.std(axis=0)] for each in pieces])

    def _members(self, x: np.ndarray) -> np.ndarray:
        scaled = self.input_scaler_.apply(x).T.astype(self.weights_.dtype)
        return self.target_scaler_.undo(member_outputs(self.network_, self.weights_, scaled))

    @property
    def _hidden(self) -> tuple[int, ...]:
        widths = np.ravel(self.width).tolist()
        return tuple(widths * self.depth if np.ndim(self.width) == 0 else widths)

    def check_settings(self, inputs: int) -> None:
        """Refuse what could not be trained on so many inputs."""
        require_choice("activation", self.activation, ACTIVATIONS)
        require_choice("recipe", self.recipe, RECIPES)
        for name in ("members", "width", "depth", "max_steps"):
            values = np.ravel(getattr(self, name)).tolist()
            if not values or not all(isinstance(n, int) and n >= 1 for n in values):
                raise InputError(f"{name} must be a whole number of at least 1.")
        require_within("members", self.members)
        require_within("layers", np.size(self.width) if np.ndim(self.width) else self.depth)
        size = Network(inputs, self._hidden, self.activation).size
        remedy = f"Each network has {size:,} weights. Use fewer members, or smaller networks."
        require_within("members times squared weights", self.members * size**2, remedy)
