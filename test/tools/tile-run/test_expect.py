"""`--expect`, on a kernel that leaves its buffer as it is."""

import subprocess

import ml_dtypes
import numpy as np
import pytest

NAN, INF = np.nan, np.inf


@pytest.fixture
def compare(tmp_path):
    """Gives the lines of the error."""

    def run(element, got, wanted, *flags, expect="0=wanted.npy"):
        np.save(tmp_path / "got.npy", got)
        np.save(tmp_path / "wanted.npy", wanted)
        flags = ["--device=interp", "--grid=1", f"--expect={expect}", *flags]
        process = subprocess.run(
            ["tile-run", "-", *flags, "--", "got.npy", "0"],
            input=f"tile.entry @k(%p: !tile.ptr<{element}>, %n: i32) {{ tile.return }}",
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert process.returncode == bool(process.stderr), process.stderr
        return process.stderr.removeprefix("tile-run: error: ").splitlines()

    return run


TYPES = {
    "i8": np.int8,
    "i16": np.uint16,
    "i32": np.dtype(">i4"),
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}


@pytest.mark.parametrize("element", TYPES)
def test_first_and_worst(compare, element):
    got = np.array([[1, 2, 4], [8, 16, 32]]).astype(TYPES[element])
    wanted = np.array([[1, 1, 4], [64, 8, 32]]).astype(TYPES[element], order="F")
    assert compare(element, got, wanted) == [
        "arg0 differs from 'wanted.npy' in 3 of 6 elements",
        "  first at [0, 1]: got 2, wanted 1",
        "  worst at [1, 0]: got 8, wanted 64",
    ]
    assert compare(element, got, wanted, "--atol=56") == []


@pytest.mark.parametrize(
    ("element", "got", "wanted", "mismatch"),
    [
        ("i1", np.array([True, True]), np.array([True, False]), "[1]: got 1, wanted 0"),
        ("i4", np.uint8([1, 0xF2]), np.int8([1, 0x32]), "[3]: got -1, wanted 3"),
        ("f4E2M1FN", np.uint8([0x38]), np.uint8([0x70]), "[1]: got 1.5, wanted 6"),
        ("i8", np.int8([-1, -2]), np.uint8([255, 3]), "[1]: got 254, wanted 3"),
        ("f32", np.float32(0.1), np.float32(0.2), "[]: got 0.1, wanted 0.2"),
        (
            "i64",
            np.uint64([2**64 - 1]),
            np.uint64([2**64 - 2]),
            f"[0]: got {2**64 - 1}, wanted {2**64 - 2}",
        ),
    ],
)
def test_one_mismatch(compare, element, got, wanted, mismatch):
    assert compare(element, got, wanted)[1:] == [
        f"  first at {mismatch}",
        f"  worst at {mismatch}",
    ]


def test_tolerances_add_up_and_scale_with_the_wanted_value(compare):
    flags = "--atol=1", "--rtol=0.5"
    assert compare("f64", [3.0, 13.0, -13.0], [8.0, 8.0, -8.0], *flags) == []
    assert "in 2 of 2" in compare("f64", [2.99, 8.0], [8.0, 3.0], *flags)[0]
    # The greatest difference is within its tolerance.
    errors = compare("f64", [1400.0, 9.0], [1000.0, 1.0], *flags)
    assert errors[2] == "  worst at [1]: got 9, wanted 1"


def test_special_values_that_match(compare):
    assert compare("f64", [NAN, INF, -INF, 0.0], [-NAN, INF, -INF, -0.0]) == []
    assert compare("f64", np.zeros((2, 0)), np.zeros((2, 0))) == []


@pytest.mark.parametrize(
    ("got", "wanted"), [(NAN, 1), (1, NAN), (INF, 1), (1, INF), (INF, -INF), (NAN, INF)]
)
def test_no_tolerance_covers_a_special_value(compare, got, wanted):
    errors = compare("f64", [-1.7e308, got], [1.7e308, wanted], "--rtol=1.5")
    assert "in 2 of 2" in errors[0]
    assert errors[2] == f"  worst at [1]: got {got}, wanted {wanted}"


@pytest.mark.parametrize(
    ("wanted", "expect", "message"),
    [
        (np.zeros((3, 2)), "0=wanted.npy", "shape [3, 2], but arg0 has [2, 3]"),
        (np.zeros(6), "0=wanted.npy", "shape [6], but arg0 has [2, 3]"),
        (np.zeros((2, 3), "f4"), "0=wanted.npy", "'<f4', but f64 travels as '<f8'"),
        (0, "0=absent.npy", "No such file or directory"),
        (0, "1=wanted.npy", "1 is no buffer; there are: arg0"),
        (0, "2=wanted.npy", "2 is no buffer; there are: arg0"),
        (0, "wanted.npy", "expected an argument's number and an array"),
    ],
)
def test_wrong_expectation(compare, wanted, expect, message):
    [error] = compare("f64", np.zeros((2, 3)), wanted, expect=expect)
    assert error.startswith(f"--expect={expect}: ") and message in error


@pytest.mark.parametrize("flag", ["--atol=-1", "--rtol=nan", "--atol=inf"])
def test_wrong_tolerance(compare, flag):
    assert compare("f64", 0.0, 1.0, flag) == [
        f"{flag[:6]} takes a finite number from 0 up"
    ]


def test_a_later_tolerance_cannot_loosen_an_earlier_check(compare):
    assert compare("f64", 0.0, 1.0, "--atol=0", "--atol=2") == [
        "--atol holds for every --expect, so give it once"
    ]


def test_each_expectation_is_checked_before_a_save_replaces_it(compare, tmp_path):
    np.save(tmp_path / "arg0.npy", [2.0])
    errors = compare("f64", [1.0], [3.0], "--expect=0=arg0.npy", "--save=.")
    assert [line[-1] for line in errors if "worst" in line] == ["3", "2"]
    assert np.load(tmp_path / "arg0.npy") == [1.0]
