import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jaxphyto import InputError, Law, NeuralEnsemble, load, predict, read, recover, save
from jaxphyto.io.models import FORMAT_VERSION


@pytest.fixture
def saved(cultures, tmp_path):
    save(recover(cultures, "mu", "nitrate", by="strain").model, tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("kind", ["growth", "default", "paper"])
def test_a_loaded_model_predicts_the_same(cultures, tmp_path, kind):
    if kind == "growth":
        model = recover(cultures, "mu", "nitrate", by="strain", loss=True).model
    else:
        model = NeuralEnsemble(2, (3, 2), recipe=kind, random_state=0)
        model.fit(cultures[["nitrate"]], cultures.mu)
    save(model, tmp_path / "model")
    assert predict(load(tmp_path / "model"), cultures).equals(predict(model, cultures))


def test_an_own_law_saves_its_constants_only(cultures, tmp_path):
    law = Law(lambda c, d: c["slope"] * d["nitrate"], ["nitrate"], {"slope": "mu"})
    result = recover(cultures, "mu", law=law)
    save(result.model, tmp_path / "model")
    with pytest.raises(InputError, match="with_law"):
        predict(load(tmp_path / "model"), cultures)
    found = predict(load(tmp_path / "model").with_law(law), cultures)
    np.testing.assert_allclose(found.mu_predicted, result.predictions)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record["settings"]["labels"].update(strain=["b", "a"]), "altered"),
        (lambda record: record.update(format_version=99), "newer"),
        (lambda record: record.update(kind="os.system"), "newer"),
    ],
)
def test_an_edited_model_is_refused(saved, change, message):
    record = json.loads((saved / "model.json").read_text())
    change(record)
    (saved / "model.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=message):
        load(saved)


def test_truncated_arrays_are_refused(saved):
    for path in saved.glob("arrays/**/d/*"):
        path.write_bytes(path.read_bytes()[:10])
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def test_saving_replaces_a_model_only_when_asked(saved):
    with pytest.raises(InputError, match="overwrite"):
        save(load(saved), saved)
    save(load(saved), saved, overwrite=True)
    assert load(saved).labels == {"strain": ["a", "b"]}


def test_a_model_does_not_tell_where_it_was_made(saved):
    files = [path for path in saved.rglob("*") if path.is_file()]
    assert files and not any(saved.parent.name.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("kind", ["growth", "ensemble", "forecaster", "habitats", "cascade"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_predicts_as_it_did(version, kind):
    folder = Path(__file__).parent / f"saved/format{version}" / kind
    model, expected = load(folder), pd.read_csv(folder / "expected.csv")
    if kind == "forecaster":
        found = model.forecast().summary
    else:
        found = predict(model, read(folder / "input.csv"))
    for name, column in expected.items():
        np.testing.assert_allclose(found[name], column, rtol=2e-3 if "_sd" in name else 1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_flipped_byte_or_a_lost_file_is_refused(tmp_path, seed):
    folder = shutil.copytree(Path(__file__).parent / "saved/format1/ensemble/model", tmp_path / "m")
    rng = np.random.default_rng(seed)
    path = rng.choice(
        sorted(p for p in folder.glob("arrays/**/*") if p.is_file() and p.read_bytes())
    )
    content = bytearray(path.read_bytes())
    content[rng.integers(len(content))] ^= 1
    path.write_bytes(content) if seed % 2 else path.unlink()
    with pytest.raises(InputError, match="damaged"):
        load(folder)
