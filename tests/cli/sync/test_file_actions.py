import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync.state.receipt import Fingerprint
from skillsync.sync.plan.file_actions import FileAction, decide
from skillsync_schemas.formats.archive import File

pytestmark = pytest.mark.quick

STATES = st.none() | st.builds(
    Fingerprint.of, st.builds(File, st.sampled_from([b"a\n", b"a\r\n", b"b\n", b"c\n"]), st.booleans())
)


@given(STATES, STATES, STATES)
def test_only_content_that_we_can_make_again_is_overwritten(wanted, written, found):
    if found and decide(wanted, written, found) in (FileAction.WRITE, FileAction.DELETE):
        assert found.text in [state.text for state in (wanted, written) if state]


@given(STATES, STATES, STATES)
def test_a_second_pull_has_nothing_to_do(wanted, written, found):
    action = decide(wanted, written, found)
    if action not in (FileAction.MERGE, FileAction.REFUSE):
        after = {FileAction.WRITE: wanted, FileAction.DELETE: None}.get(action, found)
        assert decide(wanted, wanted, after) in (FileAction.LEAVE, FileAction.KEEP_EDIT)
