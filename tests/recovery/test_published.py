"""Real data, and answers that others published."""

import numpy as np
import pandas as pd
import pytest

import jaxphyto

PAPER = np.array([1.9e-6, 1.025e-4, 2e-10, 34.3])


def recovered(data, biomass):
    return jaxphyto.recover(
        data.assign(b=biomass), "b", ["po4", "fe"], "irr_mix", light_cycle="steady"
    ).constants


def test_nist_misra1d(shared):
    result = jaxphyto.recover(jaxphyto.read(shared / "lab/nist_misra1d.csv"), "volume", "pressure")
    np.testing.assert_allclose(result.constants.estimate, [437.36970754, 1 / 3.0227324449e-4], 1e-7)


def test_chlamydomonas(shared):
    data = jaxphyto.read(shared / "lab/chlamydomonas_nitrate.csv")
    table = jaxphyto.recover(data, "mu", "nitrate_concentration", by="population").constants
    ours = table.pivot(index="population", columns="parameter", values="estimate")
    theirs = pd.read_csv(shared / "lab/chlamydomonas_nitrate_fits.csv", index_col="population")
    theirs = theirs.drop(["5", "30"])  # the authors' fits are 1.5% from the least-squares optimum
    assert len(theirs) == 35
    np.testing.assert_allclose(ours.loc[theirs.index], theirs[["ks", "umax"]], rtol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_constants_within_fivefold_of_the_papers(real_fields, eq1, seed):
    truth = PAPER * 5 ** np.random.default_rng(seed).uniform(-1, 1, 4)
    found = recovered(real_fields, biomass := eq1(real_fields, *truth))
    ratio = (real_fields.po4 / truth[1] / (real_fields.fe / truth[2])).where(biomass.notnull())
    limits = np.array([True, (ratio < 1).any(), (ratio > 1).any(), True])
    assert found.identified.tolist() == limits.tolist()
    np.testing.assert_allclose(found.estimate[limits], truth[limits], rtol=1e-3)


def test_twenty_percent_noise(real_fields, eq1, rng):
    clean = eq1(real_fields, *PAPER)
    found = [recovered(real_fields, clean * rng.normal(1, 0.2, clean.shape)) for _ in range(7)]
    assert (np.median([np.abs(each.estimate / PAPER - 1) for each in found], axis=0) < 0.02).all()


def test_observed_chlorophyll_is_called_a_bad_fit(real_fields):
    result = jaxphyto.recover(real_fields, "chl", ["po4", "fe"], "irr_mix")
    assert len(result.samples) == 59_206
    assert "fits badly" in result.verdict


def test_ecogenie_from_two_files(shared):
    data = jaxphyto.read(*sorted(shared.glob("ocean/ecogenie_*.nc")))
    light = jaxphyto.Light("phys_fxsw", "phys_MLD", shortwave=True)
    result = jaxphyto.recover(
        data, "eco2D_Plankton_C_Total", ["ocn_sur_PO4", "ocn_sur_TDFe"], light
    )
    assert len(result.samples) == 934
    assert "only moderately" in result.verdict
    assert "mixed-layer mean of the visible part" in result.constants.meaning.iloc[-1]


@pytest.mark.parametrize("seed", range(3))
def test_ecogenie_has_no_false_iron_constant_whatever_the_seed(shared, seed):
    data = jaxphyto.read(*sorted(shared.glob("ocean/ecogenie_*.nc")))
    names = "eco2D_Plankton_C_Total", ["ocn_sur_PO4", "ocn_sur_TDFe"], "phys_fxsw"
    result = jaxphyto.recover(data, *names, colimitation="liebig", seed=seed)
    assert result.fit.r2[0] > 0.785  # SciPy's best of 100 starts is 0.7853
    assert not result.constants.identified[2]
