import json
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from IPython.lib.pretty import pretty
from sympy import expand

from fishcps import magnitude
from fishcps.magnitude import ackermann, call_count, calls, closed_form, last_digits, n

VALUES = json.loads((Path(__file__).parents[1] / "data/values.json").read_text(encoding="utf-8"))


def simulate_calls(m, n):
    """Return B(m, n) and its number of calls, by simulating every call."""
    pending, count = [m], 0
    while pending:
        m, count = pending.pop(), count + 1
        if m == 0:
            n += 1
        elif n == 0:
            pending, n = [*pending, m - 1], 1
        else:
            pending, n = [*pending, m - 1, m], n - 1
    return n, count


@pytest.mark.parametrize("m", range(4))
def test_formulas_agree_with_simulation(m):
    value, count = closed_form(m), call_count(m)
    for k in range(5):
        assert (value.subs(n, k), count.subs(n, k)) == simulate_calls(m, k)
        assert (ackermann(m, k), calls(m, k)) == simulate_calls(m, k)
    assert ackermann(m, 5000) == value.subs(n, 5000)


def test_formulas_are_the_published_ones():
    assert expand(closed_form(3) - (2 ** (n + 3) - 3)) == 0
    assert call_count(2) == 2 * n**2 + 7 * n + 5
    assert expand(call_count(3) - (128 * 4**n - 120 * 2**n + 9 * n + 37) / 3) == 0


@pytest.mark.parametrize("row", [*VALUES["B"], {"m": 4, "n": 1, **VALUES["B(4,1)"]}])
def test_published_values(row):
    assert ackermann(row["m"], row["n"]) == row["value"]
    assert calls(row["m"], row["n"]) == row["calls"]


def test_the_largest_supported_values():
    assert (ackermann(5, 0), calls(5, 0)) == (65533, 2_862_984_011)
    k = 65533
    assert calls(4, 2) == 1 + 2_862_984_010 + (128 * 4**k - 120 * 2**k + 9 * k + 37) // 3
    assert str(ackermann(3, 10**6)).endswith(str(pow(2, 10**6 + 3, 10**30) - 3))


def test_b_4_2_prints_without_changing_the_digit_limit(capsys):
    limit, value, published = sys.get_int_max_str_digits(), ackermann(4, 2), VALUES["B(4,2)"]
    text = str(value)
    assert value == 2**65536 - 3 == pickle.loads(pickle.dumps(value))
    assert (len(text), text[:20], text[-20:]) == (
        published["digits"],
        published["first"],
        published["last"],
    )
    print(value, end="")
    assert capsys.readouterr().out == repr(value) == pretty(value) == text
    assert f"{value}" == f"{value:d}" == str(Decimal(2**65536 - 3)) == text
    assert f"{value:,}".replace(",", "") == text
    assert f"{value:.3e}" == "2.004e+19728"
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize("spec", ["", "d", ",", ",d", "_", "_d", "+", "*>999", "0999d", "#x", "_b"])
def test_printable_int_formats_like_int(spec):
    assert format(ackermann(3, 2500), spec) == format(2**2503 - 3, spec)


@pytest.mark.parametrize("fn", [ackermann, calls])
@pytest.mark.parametrize("m, k", [(3, 10**6 + 1), (4, 3), (4, 10**50), (5, 1), (6, 0), (10**9, 0)])
def test_too_large_is_refused(fn, m, k):
    with pytest.raises(
        OverflowError, match=r"too large to compute. The limits are B\(3, 1000000\)"
    ):
        fn(m, k)


@pytest.mark.parametrize(
    "fn, args, error, message",
    [
        (closed_form, [4], ValueError, "at most 3"),
        (call_count, [4], ValueError, "at most 3"),
        (ackermann, [-1, 0], ValueError, "m must be 0 or more"),
        (calls, [1, 2.5], TypeError, "n must be an integer"),
        (last_digits, [magnitude.MAX_DIGITS + 1], ValueError, "at most 2,000"),
        (last_digits, ["9"], TypeError, "k must be an integer"),
    ],
)
def test_invalid_arguments(fn, args, error, message):
    with pytest.raises(error, match=message):
        fn(*args)


def compute_tower_residue(twos, fives):
    """Return an infinite tower of twos modulo 2**twos * 5**fives, by Euler's theorem."""
    modulus = 2**twos * 5**fives
    if fives == 0:
        return 0
    totient = 4 * 5 ** (fives - 1)  # of 5**fives
    return pow(2, compute_tower_residue(2, fives - 1) + totient * twos, modulus)


def test_last_digits_agree_with_eulers_theorem_at_every_length():
    expected = f"{compute_tower_residue(250, 250) - 3:0250}"
    assert expected.endswith(VALUES["last 40 digits of the Fish number"])
    for k in [*range(60), 200, 250]:  # the 15th digit from the end is a zero
        assert last_digits(k) == expected[250 - k :]


def test_numbers_need_no_sympy():
    code = (
        "import sys; from fishcps import magnitude as m;"
        "m.last_digits(200), m.ackermann(4, 2); print('sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
