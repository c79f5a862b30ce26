import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter import InputError
from darter.tabular import Table

CLEAN = "time,x,name\n0,1.5,a\n1,-2.25,b\n2,1000,c\n"
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", " "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "mark": "\ufeff" + CLEAN,
    "utf-16": ("Title\r\n" + CLEAN).encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "case and padding": CLEAN.replace("time", "TIME").replace(",", ", "),
    "empty rows": CLEAN.replace("a\n", "a\n\n  \n,,\n") + ",,\n\n",
    "titles": "Run 4, by day\n\nrate,300,\n,,\n" + CLEAN,
    "units": CLEAN.replace("name\n", "name\n(s),mm,\n"),
    "trailing separator": SEMICOLONS.replace("\n", ";\n"),
    "row names": 'time,x,name\n"1",0,1.5,a\n"2",1,-2.25,b\n"3",2,1000,c\n',
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "comments": CLEAN + "# the end\n",
}


@pytest.fixture
def table(tmp_path):
    def save(content, **options):
        path = tmp_path / "données.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(path, **options)

    return save


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_alike(table, way):
    found = table(SAVED[way])
    rows = found.read()
    assert rows.integers(found.require("t", "time")).tolist() == [0, 1, 2]
    assert rows.numbers(found.require("x")).tolist() == [1.5, -2.25, 1000]
    assert rows.text(found.require("name")).tolist() == ["a", "b", "c"]
    assert not rows.is_numeric(found.require("name"))


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=1, max_size=20),
    st.sampled_from(",;\t| "),
    st.booleans(),
)
def test_floats_survive_exactly(tmp_path_factory, values, separator, header):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    lines = [("a", "b", "c")] * header + values
    path.write_text("\n".join(separator.join(map(str, line)) for line in lines))
    found = Table(path)
    assert found.has_header == header
    assert np.array_equal(found.read().matrix(found.columns), values)


def test_units_and_preamble(table):
    found = table("RATE\t300\nTime (ms)\tCurrent[uA]\tflag\n1\t2\t0\n")
    assert [(c.name, c.unit) for c in found.columns[:2]] == [("Time", "ms"), ("Current", "uA")]
    assert found.preamble == [["RATE", "300"]]


def test_numbered_header_is_not_data(table):
    found = table(",".join(map(str, range(10))) + "\n" + "5," * 9 + "5\n")
    assert len(found.read()) == 1


@pytest.mark.parametrize("header", ["t,1,2,3", "t,alga,16,rotifer"])
def test_columns_may_be_named_by_numbers(table, header):
    found = table(header + "\n0,5,5,5\n1,6,6,6\n2,7,7,7\n")
    assert [column.title for column in found.columns] == header.split(",")
    assert len(found.read()) == 3


def test_missing_values_only_on_request(table):
    found = table("a,b\n1,\n2,NA\n3,4\n")
    rows, column = found.read(), found.require("b")
    assert np.array_equal(rows.numbers(column, missing=True), [np.nan, np.nan, 4], equal_nan=True)
    with pytest.raises(InputError, match="data row 1, column 'b': an empty cell"):
        rows.numbers(column)


def test_decimal_commas_may_first_appear_late(table):
    found = table("a;b\n" + "1;10\n" * 1000 + "2;17,5\n")
    assert found.read().numbers(found.require("b"))[-2:].tolist() == [10, 17.5]


def test_large_identifiers_are_exact(table):
    found = table("id,w\n720575940621039145,1\n")
    assert found.read().integers(found.columns[0])[0] == 720575940621039145


def test_batches_cover_every_row_and_number_them(table):
    found = table("a,b\n" + "123456,654321\n" * 400_000 + "1,oops\n")
    *whole, last = found.batches()
    assert whole and sum(map(len, whole)) + len(last) == 400_001
    with pytest.raises(InputError, match="data row 400001"):
        last.numbers(found.require("b"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows under|Empty CSV"),
        ("a;b\n1;1,234\n2;5\n", "thousands separator"),
        ("a;b\n1;0,5\n2;1.234\n", "thousands separator"),
        ("a,b\n1,about 2\n3,4\n5,6\n", "'about 2' is not a number"),
        ("a,b\n1,2\n3,4\n5\n6,7\n", "Expected 2 columns"),
        ("b,B\n1,2\n", "both named"),
        ("a,c\n1,2\n", "no column named 'b'"),
        ("a,b\n1,é\n".encode("latin-1"), "UTF-8"),
        (b"\x93NUMPY\x01\0", "not a text table"),
        ("a    b\n1   20\n10   2\n", "lined up with spaces"),
        (b"PK\x03\x04", "workbook"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "compressed"),
    ],
)
def test_faults_are_named(table, content, cause):
    with pytest.raises(InputError, match=cause):
        found = table(content)
        found.read().numbers(found.require("b"))


def test_limit_applies_after_decompression(table):
    text = b"a,b\n" + b"1,2\n" * 500_000
    for content in (text, gzip.compress(text)):
        with pytest.raises(InputError, match="limit of 1 MiB"):
            table(content, max_bytes=1 << 20).read()
