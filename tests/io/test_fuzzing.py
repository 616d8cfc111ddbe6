"""Damaged files get our own errors and no others. FUZZ_RUNS sets the number for each format."""

import gzip
import io
import os
import random

import pandas as pd
import pytest

from jaxphyto import InputError, inspect, read

TABLE = pd.DataFrame(
    {"date": pd.date_range("2020-03-10", periods=5), "site": "Süd", "chl": [1.5, 2, 1e3, None, -4]}
)
CSV = TABLE.to_csv(index=False).encode()


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


SEEDS = {
    "csv": CSV,
    "european": "A\n\nday;time;n\n;;µM\n13.03.20;1:00 PM;1.234,5\n14.03.20;2:00 AM;NA\n".encode(),
    "toa5": b'"TOA5","1"\n"TIMESTAMP","Chl"\n"TS","ug/L"\n"","Avg"\n"2021-06-28 14:00:00",1.5\n',
    "pangaea": b"/* DATA DESCRIPTION:\n*/\nDate/Time\tSal\tO2 [uM]\n1997-08-25T07:09\t?35\t2\n",
    "odv": b"//\nCruise\tStation\tyyyy-mm-dd\tLat\tDepth [m]\tQV:ODV\tT [K]\tQF\tQV:ODV:SAMPLE\n"
    b"A\t1\t2020-01-02\t60\t1\t0\t8.5\t4\t0\n\t\t\t\t2\t0\t8.1\t0\t8\n",
    "cnv": b"* Sea-Bird\n* NMEA Latitude = 51 34.21 S\n# name 0 = prdM: Pressure [db]\n"
    b"# name 1 = flag: flag\n# start_time = May 24 2017 04:41:22\n# bad_flag = -9.990e-29\n*END*\n"
    b"      0.083 -9.990e-29\n      1.083  0.000e+00\n",
    "gzip": gzip.compress(CSV, mtime=0),
    "excel": saved(TABLE.to_excel),
    "parquet": saved(TABLE.to_parquet),
}
PIECES = [
    *(bytes([each]) for each in b'\n\r\t,;"[]()*/?-.:eE 09\xff\xb5'),
    b"NaN",
    b"1e999",
    b"9" * 30,
]


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(content))
        stop = start + rng.choice([0, 1, 1, 3, 20, len(content)])
        elsewhere = content[rng.randint(0, len(content)) :][: rng.randint(1, 40)]
        patch = rng.choice([b"", elsewhere, rng.choice(PIECES), rng.choice(PIECES)])
        content = content[:start] + patch + content[stop:]
    return content


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", SEEDS)
def test_only_our_own_errors(tmp_path, name):
    rng, path = random.Random(name), tmp_path / "file"
    path.write_bytes(SEEDS[name])
    assert read(path).sizes["row"]
    for _ in range(int(os.environ.get("FUZZ_RUNS", 25))):
        path.write_bytes(damaged(SEEDS[name], rng))
        try:
            assert "rows" in str(inspect(read(path)))
        except InputError as error:
            assert str(path) in str(error)
