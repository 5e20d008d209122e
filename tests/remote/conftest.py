"""Servers for one test each. Write files into a fixture's `root`, and read them at its `url()`."""

import contextlib
import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
import servers

NAMES = (f"site-{number}" for number in itertools.count())


@pytest.fixture(autouse=True)
def own_surroundings(monkeypatch, tmp_path_factory):
    """No test sees the user's credentials, proxies or cache, or can address Amazon itself."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "S3_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    for name in ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "NETRC", "PINFEED_CACHE_DIR"]:
        monkeypatch.setenv(name, str(home / name.lower()))
    for name in ["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"]:
        monkeypatch.setenv(name, "http://127.0.0.1:invalid")


def find_program(name):
    program = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return program or pytest.skip(f"{name} is not on the PATH; ./dev test --all installs it")


@pytest.fixture
def new_mock(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield lambda root=None: stack.enter_context(
            contextlib.closing(servers.Mock(root or tmp_path_factory.mktemp("mock")))
        )


@pytest.fixture
def mock(new_mock):
    return new_mock()


@pytest.fixture(scope="session")
def nginx_server(tmp_path_factory):
    find_program("openssl")
    server = servers.Nginx(find_program("nginx"), tmp_path_factory.mktemp("nginx"))
    yield server
    server.close()


@pytest.fixture
def nginx(nginx_server, monkeypatch):
    """Its certificate is trusted."""
    monkeypatch.setenv("CURL_CA_BUNDLE", str(nginx_server.certificate))
    return servers.NginxSite(nginx_server, next(NAMES))


@pytest.fixture(scope="session")
def rclone_server(tmp_path_factory):
    server = servers.Rclone(find_program("rclone"), tmp_path_factory.mktemp("rclone"))
    yield server
    server.close()


@pytest.fixture
def s3(rclone_server, own_surroundings, monkeypatch):
    """A bucket, with its endpoint and keys in the environment."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", rclone_server.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.ACCESS_KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET_KEY)
    return servers.Bucket(rclone_server, next(NAMES))
