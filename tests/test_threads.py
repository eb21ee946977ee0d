import os

import pytest

from pointer_tsp.support.threads import usable_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_the_cores_follow_an_affinity_that_changes_while_running():
    allowed, before = os.sched_getaffinity(0), usable_cores()
    assert 1 <= before <= len(allowed)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert usable_cores() == before
