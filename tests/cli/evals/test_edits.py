"""Which of a model's proposed edits are applied."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.evals.edits import TextEdit, apply_best, edit_budget

pytestmark = pytest.mark.quick


def test_the_edits_that_mend_most_are_kept_under_a_shrinking_budget():
    assert [edit_budget(number, 3) for number in (1, 2, 3)] == [4, 3, 2]
    edits = [
        TextEdit(operation="append", text="Rare.", fixes=[1]),
        TextEdit(operation="insert_after", target="One", text="Common.", fixes=[1]),
        TextEdit(operation="insert_after", target="One", text=" common. ", fixes=[2]),
        TextEdit(operation="delete", target="Two.\n", fixes=[1, 2, 3]),
        TextEdit(operation="replace", target="Two", text="Spoiled", fixes=[1, 2]),
    ]
    assert apply_best("One.\nTwo.\nThree.\n", edits, 2)[0] == "One.\nCommon.\nThree.\n"


WORDS = st.text("ab \n", max_size=6)
OPERATIONS = st.sampled_from(["append", "insert_after", "replace", "delete"])


@given(
    WORDS, st.lists(st.builds(TextEdit, operation=OPERATIONS, target=WORDS, text=WORDS)), st.integers(0, 4)
)
def test_no_edits_pass_the_budget_or_empty_the_skill(body, edits, budget):
    new, applied = apply_best(f"a{body}", edits, budget)
    assert len(applied) <= budget and new.strip()
