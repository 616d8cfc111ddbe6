import numpy as np
import pandas as pd
import pytest

from jaxphyto import InputError, read
from jaxphyto.io.tables import write_table

CLEAN = "site,nitrate,mu\nNA,0.5,-0.125\nSüd,1250.5,1.5\nNA,,0.75\nSüd,8,1.25\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Growth, March\n\n" + SEMICOLONS,
    "padded title": "Growth,,\nRun,2,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "units": CLEAN.replace("mu\n", "mu\n,umol/L,1/d\n"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    **{mark: CLEAN.replace(",,", f",{mark},") for mark in ("NA", "NAN", "n/a", "#N/A")},
}


def read_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return read(tmp_path / "table.csv")


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_the_same(tmp_path, form):
    data = read_text(tmp_path, FORMS[form])
    assert list(data) == ["site", "nitrate", "mu"]
    assert data.site.values.tolist() == ["NA", "Süd", "NA", "Süd"]
    np.testing.assert_equal(data.nitrate.values, [0.5, 1250.5, np.nan, 8])
    np.testing.assert_equal(data.mu.values, [-0.125, 1.5, 0.75, 1.25])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_and_a_units_row(tmp_path, encoding):
    data = read_text(tmp_path, "température,nitrate\n°C,µmol/L\n20,1\n21,2\n", encoding)
    assert data["température"].units == "°C"
    assert data.nitrate.units == "µmol/L"


@pytest.mark.parametrize("first", ["A,NA,NA", "A,<0.1,0.02", "A,<0.1,<0.1"])
def test_an_odd_first_row_is_no_header(tmp_path, first):
    data = read_text(tmp_path, f"site,n,mu\n{first}\nB,1,2\nC,3,4\n")
    assert data.site.values.tolist() == ["A", "B", "C"]


def test_a_remark_as_wide_as_the_header(tmp_path):
    assert list(read_text(tmp_path, "lab,Smith\nN (umol/L),mu (1/d)\n1,2\n")) == [
        "N (umol/L)",
        "mu (1/d)",
    ]


def test_one_decimal_comma_changes_no_other_column(tmp_path):
    data = read_text(tmp_path, 'n,mu\n"0,5",0.312\n2,1.204\n')
    assert (data.n.values.tolist(), data.mu.values.tolist()) == ([0.5, 2], [0.312, 1.204])


@pytest.mark.parametrize("labels", [("1.1", "1.10"), ("1E2", "10E1"), ("1 12", "11 2")])
def test_labels_that_look_like_one_number_stay_apart(tmp_path, labels):
    assert tuple(read_text(tmp_path, "id,x\n{},1\n{},2\n".format(*labels)).id.values) == labels


def test_points_are_thousands_beside_decimal_commas(tmp_path):
    assert read_text(tmp_path, "a;b\n0,5;8.126\n1,5;2.000\n").b.values.tolist() == [8126, 2000]


def test_station_numbers_keep_their_zeros(tmp_path):
    assert read_text(tmp_path, "id,x\n007,1\n7,2\n").id.values.tolist() == ["007", "7"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row of column names"),
        ("1,2\n3,4\n", "no row of column names"),
        ("PK\0\0\1", "neither text nor netCDF"),
        ("a\tb\n1,234\t1\n2,345\t2\n", "decimal mark or separate thousands"),
        ("a,a\n1,2\n", "two columns called 'a'"),
        ("a,b\n1,2\n3,4\n1,5,2\n5,6\n", "more cells"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


def test_several_tables_follow_one_another(tmp_path):
    for name, text in {"a": "x,y\n1,2\n", "b": "y;x\n4;3\n", "c": "x,z\n1,2\n"}.items():
        (tmp_path / name).write_text(text)
    assert read(tmp_path / "a", tmp_path / "b").x.values.tolist() == [1, 3]
    with pytest.raises(InputError, match="differ in their columns"):
        read(tmp_path / "a", tmp_path / "c")


def test_text_is_never_written_as_a_formula(tmp_path):
    write_table(pd.DataFrame({"=a": ["=1+1", "@x", "-3", None], "b": -1.5}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [
        "'=a,b",
        "'=1+1,-1.5",
        "'@x,-1.5",
        "-3,-1.5",
        ",-1.5",
    ]
