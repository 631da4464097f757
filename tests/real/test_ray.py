"""Runs ray_cases.py in a network namespace, which the cluster, the servers and evald must share."""

import os
import sys
from pathlib import Path

import pytest

from tests.real.ray_cluster import run_isolated, why_not_isolated


@pytest.fixture(scope="session")
def namespace():
    if reason := why_not_isolated():
        (pytest.fail if os.environ.get("EVALD_REQUIRE_SHARED") else pytest.skip)(reason)


def test_on_a_two_node_cluster(namespace, tiny):
    cases = Path(__file__).with_name("ray_cases.py")
    command = [sys.executable, "-m", "pytest", "-v", "--durations=0", "-p", "no:cacheprovider", cases]
    assert run_isolated(command, {"EVALD_TINY_MODEL": str(tiny)}, timeout=1200).returncode == 0
