import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxphyto import InputError, read
from jaxphyto.core.limits import LIMITS
from jaxphyto.core.variables import Variable
from jaxphyto.io.output import write_table
from jaxphyto.labelled.axes import find_position, find_time
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.samples import take_samples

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
        ("PK\0\0\1", "is not text"),
        ("a\tb\n1,234\t1\n2,345\t2\n", "or separate thousands.*--decimal comma"),
        ("s,a\nx,2\ny,3\nTotal,5\n", "ends with a row 'Total'"),
        ('s,a\nx,2\n"y,3\nz,5\n', "quote"),
        ("a,b\n1,2\n2,2\n3,2\n4,2\n5,2\n15,10\n", "totals of its columns"),
        ("a;b\n1.200;1\n850;2\n", "--decimal"),
        ("PK\3\4 and no more", "no workbook"),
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


@pytest.mark.parametrize(("mark", "values"), [("comma", [1.234, 2.345]), ("point", [1234, 2345])])
def test_the_decimal_option_settles_it(tmp_path, mark, values):
    (path := tmp_path / "a.tsv").write_text("a\tb\n1,234\t1\n2,345\t2\n")
    assert read(path, decimal=mark).a.values.tolist() == values


def test_a_name_that_repeats_is_an_error_only_when_used(tmp_path):
    data = read_text(tmp_path, "n,flag,mu,flag\n1,0,2,7\n")
    assert find(data, "flag (column 4)").values.tolist() == [7]
    with pytest.raises(InputError, match="could mean any"):
        find(data, "flag")


def test_joined_files_repeat_their_header(tmp_path):
    data = read_text(tmp_path, "n,mu\numol/L,1/d\n1,2\n3,4\n5,6\n" * 2)
    assert data.n.values.tolist() == [1, 3, 5] * 2


def test_twenty_is_one_number_however_it_is_written(tmp_path):
    assert read_text(tmp_path, "t,x\n20,1\n20.0,2\n0.0,3\n-0.0,4\n").t.values.tolist()[:3] == [
        20,
        20,
        0,
    ]


def test_a_workbook_with_notes_and_with_two_tables(tmp_path, cultures):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["Grown at 20 C"]}).to_excel(book, sheet_name="Notes", index=False)
        cultures.to_excel(book, sheet_name="March", index=False, startrow=2, startcol=1)
    assert read(path).to_dataframe().reset_index(drop=True).equals(cultures)
    with pd.ExcelWriter(path, mode="a") as book:
        cultures[:5].to_excel(book, sheet_name="April", index=False)
    with pytest.raises(InputError, match=r"March, April\. Choose one with --sheet"):
        read(path)
    assert read(path, sheet="april").sizes["row"] == 5


def test_parquet_keeps_its_index_units_and_local_times(tmp_path):
    dates = pd.date_range("2020-03-01 23:00", periods=2, tz="America/New_York", name="date")
    table = pd.DataFrame({"n": pd.array([1, None], "Int64"), "mu": ["0,5", "NA"]}, dates)
    table.attrs["units"] = {"n": "uM"}
    table.to_parquet(tmp_path / "table")
    data = read(tmp_path / "table")
    assert (data.n.units, str(data.date.values[0])[:13]) == ("uM", "2020-03-01T23")
    np.testing.assert_equal([data.n.values, data.mu.values], [[1, np.nan], [0.5, np.nan]])


def test_a_formula_cannot_hide_behind_a_semicolon(tmp_path):
    write_table(pd.DataFrame({"a": ["x;=1+1", "-", "-1e-5"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["a", "x;'=1+1", "-", "-1e-5"]


@pytest.mark.parametrize(
    ("limit", "zipped"),
    [("bytes in a table", True), ("bytes in a table", False), ("rows in a table", False)],
)
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit, zipped):
    monkeypatch.setitem(LIMITS, limit, 1000)
    text = b"a,b\n" + b"1,2\n" * 2000
    (tmp_path / "big").write_bytes(gzip.compress(text) if zipped else text)
    with pytest.raises(InputError, match=f"Too many {limit}"):
        read(tmp_path / "big")


@given(
    st.lists(st.tuples(*[st.floats(-900, 1e12) | st.just(np.nan)] * 2), min_size=1, max_size=20),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")]),
    st.sampled_from(["", "NA", "NAN", "-999"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_numbers_come_back_exactly(tmp_path_factory, rows, marks, gap, encoding, end):
    table = pd.DataFrame([(0.25, 1.5), *rows], columns=["a", "b"]).assign(site="Süd")
    text = table.to_csv(index=False, sep=marks[0], decimal=marks[1], na_rep=gap, lineterminator=end)
    data = read_text(tmp_path_factory.mktemp("table"), text, encoding)
    np.testing.assert_equal(np.column_stack([data.a, data.b]), table[["a", "b"]].to_numpy())


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_long_table_is_read_as_carefully_as_a_short_one(tmp_path, rng, separator, mark):
    table = pd.DataFrame(rng.random((900, 3)), columns=list("abc")).assign(id="007")
    text = table.to_csv(index=False, sep=separator, decimal=mark)
    data = read_text(tmp_path, text + separator.join(["-999", "n/a", "<0", "7"]))
    np.testing.assert_allclose([data.a, data.b], [[*table[n], np.nan] for n in "ab"], rtol=1e-12)
    assert data.id.values[-2:].tolist() == ["007", "7"]
    with pytest.raises(InputError, match="'<0' in row 901"):
        take_samples(data, [Variable("c")])


@pytest.mark.parametrize(
    "text",
    [
        "# USGS\nagency\tchl\tn\n5s\t14n\t14n\nUSGS\t1.5\t1\nUSGS\t2.5\t2\n",
        "#YY MM DD chl\n#yr mo dy ug/L\n2020 01 05 1.5\n2020 01 06 2.5\n",
        '"site" "chl"\n"1" "a" 1.5\n"2" "b" 2.5\n',
        "site,count,chl\n,[1],\nA,1,1.5\nB,1,2.5\n",
        "// exported\ncruise;chl ug/L\nA;1,5\nB;2,5\n",
    ],
)
def test_other_programs_headers(tmp_path, text):
    assert find(read_text(tmp_path, text), "chl").values.tolist() == [1.5, 2.5]


def test_coordinates_are_numbers_however_they_are_padded(tmp_path):
    data = read_text(tmp_path, "year,month,day,Lat (°S)\n2020,01,05,45.1\n2020,01,06,45.10\n")
    assert find_time(data)[0] == np.datetime64("2020-01-05")
    assert find_position(data, ["row"])[0].values.tolist() == [-45.1, -45.1]


def test_merged_cells_and_numbers_among_text(tmp_path):
    table = pd.DataFrame({"n": [1, 1, 2], "run": [1, 2, 1], "mu": [1.234, "NA", 2.345]})
    table.set_index(["n", "run"]).to_excel(tmp_path / "book.xlsx")
    data = read(tmp_path / "book.xlsx", decimal="comma")
    np.testing.assert_equal([data.n.values, data.mu.values], [[1, 1, 2], [1.234, np.nan, 2.345]])


def test_a_label_is_the_same_in_every_file(tmp_path):
    for name, text in {"a": "site,x\n1,1\n2,1\n", "b": "site,x\n1,1\n2A,1\n"}.items():
        (tmp_path / name).write_text(text)
    assert read(tmp_path / "a", tmp_path / "b").site.values.tolist() == ["1", "2", "1", "2A"]
