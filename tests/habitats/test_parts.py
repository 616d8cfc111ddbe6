import numpy as np
import pandas as pd
import pytest
from hdbscan import HDBSCAN
from sklearn.metrics import silhouette_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

from jaxphyto.habitats import aggregation, autoencoder, training
from jaxphyto.habitats.encoder import learned, principal
from jaxphyto.habitats.features import screened
from jaxphyto.habitats.silhouette import silhouettes
from jaxphyto.habitats.sweep import swept


@pytest.fixture
def blobs(rng):
    return rng.normal(size=(6, 2)).repeat([300, 200, 200, 100, 60, 20], 0) + rng.normal(
        0, 0.15, (880, 2)
    )


def test_a_sweeps_labels_are_those_of_separate_fits(blobs):
    table, labellings = swept(blobs, [3, 15], [10, 70], [0, 0.3], ["eom", "leaf"])
    assert len(np.unique(labellings, axis=0)) > 6
    for row, labels in zip(table.itertuples(), labellings, strict=True):
        alone = HDBSCAN(
            row.min_cluster_size,
            row.min_samples,
            cluster_selection_epsilon=row.epsilon,
            cluster_selection_method=row.selection,
        )
        np.testing.assert_array_equal(labels, alone.fit_predict(blobs))


def test_silhouettes_are_scikit_learns(blobs, rng):
    lone = np.r_[7, np.zeros(879, int)]
    labellings = np.array([*swept(blobs, [5], [10, 70], [0])[1], rng.integers(0, 9, 880), lone])
    expected = [silhouette_score(blobs, labels) for labels in labellings]
    found = silhouettes(1e-9 * blobs + 5e-6, np.vstack([labellings, np.zeros(880, int)]))
    assert found[:-1] == pytest.approx(expected, abs=1e-5)
    assert np.isnan(found[-1])


def test_the_published_indices(shared):
    counts = pd.read_csv(shared / "sections/aphids.csv").i.to_numpy()
    assert aggregation.lloyd(counts) == pytest.approx((40.36, 4.589), rel=2e-4)
    assert aggregation.bez(np.array([100.0, 1000])) == pytest.approx(0.8347107438)


def test_random_animals_have_a_patchiness_of_one_in_unequal_volumes(rng):
    volumes = rng.uniform(0.5, 5, 50_000)
    assert aggregation.lloyd(rng.poisson(3 * volumes), volumes)[1] == pytest.approx(1, abs=0.01)


def test_vifs_are_statsmodels_and_screening_drops_the_worst(rng):
    table = pd.DataFrame(rng.normal(size=(500, 3)), columns=["t", "s", "o"])
    table["density"] = table.s - table.t + rng.normal(0, 0.3, 500)
    design = np.column_stack([table, np.ones(500)])
    found = screened(table, 3)
    assert list(found.vif) == pytest.approx(
        [variance_inflation_factor(design, i) for i in range(4)]
    )
    assert list(found.used) == [True, True, True, False]
    assert screened(table, None).used.all()


def test_the_decoder_uses_the_encoders_weights_and_the_loss_sums_rmses(rng):
    weights = {
        name: rng.normal(0, 0.2, w.shape[1:])
        for name, w in autoencoder.first_weights(3, 1, rng).items()
    }
    assert sum(each.size for each in weights.values()) == 300 + 200 + 100 + 2 + 100 + 3
    cells = rng.normal(size=(38, 3))
    codes = np.tanh(cells @ weights["outer"] + weights["hidden_bias"]) @ weights["inner"]
    hidden = np.tanh((codes + weights["code_bias"]) @ weights["inner"].T + weights["return_bias"])
    restored = hidden @ weights["outer"].T + weights["output_bias"]
    found = training.loss(autoencoder.applied(weights, cells)[1], cells, np.array([1, 2, 3.0]))
    assert float(found) == pytest.approx(
        np.sqrt(((restored - cells) ** 2).mean(0)) @ [1, 2, 3], 1e-4
    )


def test_the_learning_rate_is_a_sawtooth_from_the_papers_start():
    rates = training.sawtooth(np.arange(0, 15, 0.1))
    assert rates[0] == 5e-8
    assert (np.diff(np.sign(np.diff(rates))) < 0).sum() == 5


def test_the_autoencoder_beats_pca_on_a_curved_sheet(rng):
    u, v = rng.uniform(-1, 1, (2, 9000))
    cells = np.column_stack([u, v, np.tanh(4 * u), np.tanh(3 * (u + v))])
    history = learned(cells, np.ones(4), 8, True, 0)[1]
    assert (
        history.query("kept").validation.iloc[-1] == history.query("epoch == 15").validation.min()
    )
    assert history.validation.min() < 0.6 * principal(cells)[1]
