"""A run must keep the identity and the checksum that it had when released, or old results could no longer be compared
with new ones. The values in ci/fixtures/identities.json come from the release of format 1."""

import json

import pytest
from conftest import ROOT

RELEASED = json.loads((ROOT / "ci/fixtures/identities.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_a_run_keeps_its_released_identity_and_checksum(tb, ssd, name):
    cells = tb.run("\n".join(RELEASED[name]["profile"]), f"--set=tiers.ssd={ssd}")["cells"]
    assert [f"{cell['workload_id']} {cell['checksum']}" for cell in cells] == RELEASED[name]["cells"]
