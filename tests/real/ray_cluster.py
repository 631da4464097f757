"""A real Ray cluster, kept off the network: left alone, Ray probes cloud metadata addresses."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

# With its own process ids, too, so that no part of Ray outlives the command.
_ISOLATED = [
    *("unshare", "--net", "--map-root-user", "--pid", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && "$@"', "sh"),
]


def why_not_isolated():
    """None where a namespace can be made."""
    try:
        done = subprocess.run([*_ISOLATED, "true"], capture_output=True, text=True)
    except OSError as error:
        return f"cannot make a network namespace for Ray: {error}"
    return f"cannot make a network namespace for Ray: {done.stderr.strip()}" if done.returncode else None


def run_isolated(command, env=None, **options):
    """Run with loopback alone, a scratch home and none of the user's variables."""
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # short, as it will hold Unix sockets
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        return subprocess.run([*_ISOLATED, *command], env=environment | (env or {}), **options)


def is_isolated():
    return [name for _, name in socket.if_nameindex()] == ["lo"] and "RAY_TMPDIR" in os.environ


@contextmanager
def running_cluster():
    assert is_isolated(), "Ray may be started only through run_isolated"
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        yield cluster
    finally:
        cluster.shutdown()


def add_node(cluster, env=None, **options):
    """The first is the head. `env` is given to the node alone."""
    with patch.dict(os.environ, env or {}):
        node = cluster.add_node(num_cpus=0, include_dashboard=False, **options)
        auth_mode = os.environ.get("RAY_AUTH_MODE")
    if auth_mode:
        os.environ["RAY_AUTH_MODE"] = auth_mode
    return node
