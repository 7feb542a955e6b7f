"""A user's own job on a real kernel with tiers: Redis under two policies, and a working set."""

import re

import pytest
from conftest import median
from guests import MIB, summary_of

pytestmark = pytest.mark.slow

# Of 96 MiB, a third is rewritten all the time.
KNOWN_SET = r"""
$data = "x"; $data x= 96 << 20; $end = time + 28;
while (time < $end) { substr($data, $_ << 12, 1, "y") for 0 .. 8191 }
"""

# Debian's redis-server is a link to this program, and its package would start a service.
SCRIPT = """
leave_room 120 64
ln -s /usr/bin/redis-check-rdb /dev/shm/redis-server; PATH=/dev/shm:$PATH
attempt redis redis --lab-sizes --set run.trials=1 --set workload.size=40M --set tiers.fast=32M --set workload.environment=VALUE=1000,REQUESTS=2000
printf '[run]\\ntrials = 1\\nworking_set_window = 8s\\n[workload]\\ntype = command\\ncommand = perl known.pl\\n' >known.ini
attempt known known.ini
"""


@pytest.fixture(scope="module")
def jobs(kmem_guest):
    return kmem_guest.run(SCRIPT, {"known.pl": KNOWN_SET})


def test_compare_reports_the_requests_a_second_of_redis(jobs):
    for cell in summary_of(jobs, "redis")["cells"]:
        assert median(cell, "app_requests") > 0 and median(cell, "app_p99") > 0 and median(cell, "resident_slow_bytes") > 4 * MIB
    assert re.search(r"tpp: app_requests +[\d.]+k?/s +[\d.]+k?/s .* the time is emulated", jobs("compare", "redis", "--policies=demote,tpp").stdout)


def test_a_known_working_set_is_measured(jobs):
    (cell,) = summary_of(jobs, "known")["cells"]
    assert median(cell, "working_set_bytes") == pytest.approx(32 * MIB, rel=0.15) and median(cell, "cold_bytes") > 55 * MIB
