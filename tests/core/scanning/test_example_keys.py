"""Made-up keys and embedded pictures pass the scanner, and random keys do not."""

import random
import string

import pytest

from skillsync_core.scanning.credentials import find_credentials

pytestmark = pytest.mark.quick

ALPHANUMERIC = string.ascii_letters + string.digits
SHAPES = [("AIza" + "Sy", 33), ("ghp" + "_", 36), ("sk-ant-" + "api03-", 93), ("sk_" + "live_", 24)]


def noise(chance, length, letters=ALPHANUMERIC):
    return "".join(chance.choices(letters, k=length))


@pytest.mark.parametrize(("prefix", "length"), SHAPES)
@pytest.mark.parametrize(
    "run",
    [
        "A1B2C3D4E5F6G7H8I9J0K1L2M3N4O5P6Q7R8S9T0",
        "aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0uV1wX2yZ3",
        "AaBbCcDdEeFfGgHhIiJjKkLlMm11223344",
        "9z8y7x6w5v4u3t2s1r0q9p8o7n6m5l4k3j2i1h",
        "q1w2e3r4t5y6u7i8o9p0a1s2d3f4g5h6j7k8l9",
        "Xk9Pq2",
    ],
)
def test_a_made_up_key_passes(prefix, length, run):
    assert not list(find_credentials(prefix + (run * 20)[:length]))


@pytest.mark.parametrize(("prefix", "length"), SHAPES)
def test_a_random_key_blocks_even_with_a_short_run_in_it(prefix, length):
    chance = random.Random(1)
    assert all(list(find_credentials(f"{prefix}A1B2C3{noise(chance, length - 6)}")) for _ in range(50))


@pytest.mark.parametrize("opening", ["![a](data:image/png;base64,", '"image/png": "'])
@pytest.mark.parametrize("wrap", ["", "\n"])
def test_a_picture_is_no_key_and_hides_none_beside_it(opening, wrap):
    chance = random.Random(2)
    key = "AKIA" + noise(chance, 16, string.ascii_uppercase + "234567")
    picture = f"{opening}{noise(chance, 76)}{wrap}{noise(chance, 30)}/{key}+{noise(chance, 24)}"
    assert not list(find_credentials(picture))
    for gap in (") ", "\n"):
        text = picture + gap + key
        assert [(offset, value) for offset, _, value in find_credentials(text)] == [(len(text) - 1, key)]


@pytest.mark.parametrize(
    ("form", "length"),
    [
        ("AKIA{upper}", 16),
        ("aws_secret_access_key = '{}'", 40),
        (" AKC{} ", 70),
        ("https://deploy:{}@db.internal/x", 20),
        ("ghp_{}", 36),
        ("{hex}-us12", 32),
        ("//registry.internal/:_authToken=npm_{}", 36),
        ("xoxb-83920174-92837461-{}", 24),
        ("sq0csp-{}", 43),
        ("sk_live_{}", 24),
        ("SG.k3Jd92Lq0ZxPw71MnB4vTy.{}", 43),
        ("MTk3Jd92Lq0ZxPw71MnB4vTy.Gh72Kd.{}", 27),
    ],
)
def test_each_detector_is_loaded_for_its_own_kind(form, length):
    text = noise(random.Random(3), length)
    digits = "".join(random.Random(3).choices("0123456789abcdef", k=length))
    assert list(find_credentials(form.format(text, upper=text.upper(), hex=digits)))
