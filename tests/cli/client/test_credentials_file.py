"""A damaged credentials.json gets a message."""

import pytest

from tests.support.machine import Machine, write


@pytest.mark.parametrize(
    "text", ['{"tokens": "x"}', '{"tokens": {"a": 1}}', '{"tokens": ["a"]}', '{"default": 1}', "[]"]
)
def test_a_value_of_the_wrong_type_is_reported(tmp_path, text):
    machine = Machine(tmp_path)
    write(machine.config, {"credentials.json": text})
    assert "credentials.json is damaged" in machine("logout", code=1).err
