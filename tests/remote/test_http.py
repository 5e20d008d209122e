"""http:// and https://, from nginx and from a server with faults."""

import base64
import dataclasses
import math
import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal
from reading import (
    ODD_NAMES,
    ROWS,
    assert_same_batches,
    batches,
    holds_in_a_child,
    interrupted_once,
    is_get,
    refusal,
    rows,
    write_images,
)
from servers import Answer, free_port

NEVER = 3600  # a timeout that no test outlasts
BASIC = "Basic " + base64.b64encode(b"alice:hunter/2").decode()


@pytest.fixture
def array(mock):
    np.save(mock.root / "a.npy", ROWS)
    os.utime(mock.root / "a.npy", (1e9, 1e9))
    return mock.url("a.npy")


def with_user(url):
    return url.replace("://", "://alice:hunter%2F2@")


def with_headers(**headers):
    changes = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda answer: dataclasses.replace(answer, headers={**answer.headers, **changes})


def redirect_to(url):
    return lambda answer: Answer(302, {"Location": url})


# Names.


def test_https_needs_a_trusted_certificate_for_its_host(nginx, nginx_server, monkeypatch):
    np.save(nginx.root / "a.npy", ROWS)
    url = nginx.https_url("a.npy")
    assert_array_equal(rows(url), ROWS)
    monkeypatch.setenv("CURL_CA_BUNDLE", str(nginx_server.misnamed_certificate))
    assert "subject name" in refusal(f"https://127.0.0.1:{nginx_server.misnamed_port}/a.npy")
    monkeypatch.delenv("CURL_CA_BUNDLE")
    assert "certificate is not trusted" in refusal(url)


@pytest.mark.parametrize("pattern", ["p-{08..10}.npy", "p-{08,09,10}.npy", "p-*.npy", "*/../p-*"])
def test_patterns(nginx, pattern):
    (nginx.root / "folder").mkdir()
    for number in [10, 8, 9]:
        np.save(nginx.root / f"p-{number:02}.npy", ROWS + number)
    assert_array_equal(rows(nginx.url(pattern)), np.concatenate([ROWS + 8, ROWS + 9, ROWS + 10]))


def test_a_file_that_a_range_lacks_is_named(nginx):
    for number in [0, 2]:
        np.save(nginx.root / f"{number}.npy", ROWS)
    assert "/1.npy: No such file" in refusal(nginx.url("{0..2}.npy"), pinfeed.MissingFileError)


@pytest.mark.parametrize("server", ["nginx", "mock"])
def test_a_folder_with_odd_names(server, request):
    site = request.getfixturevalue(server)
    write_images(site.root / "my set", classes=ODD_NAMES[:4], names=ODD_NAMES)
    for name in ["my set", "my%20set/"]:
        assert_same_batches(batches(site.url(name)), batches(site.root / "my set"))


def test_a_server_with_no_index_says_so(nginx):
    write_images(nginx.root / "unlisted/set")
    assert "autoindex" in refusal(nginx.url("unlisted/set"), pinfeed.UnsupportedError)
    (nginx.root / "unlisted/set/index.html").write_text('<html><a href="cat/">some</a></html>')
    assert "not an index" in refusal(nginx.url("unlisted/set"), pinfeed.UnsupportedError)


def test_an_index_that_is_cut_short_is_no_smaller_folder(mock):
    write_images(mock.root)
    cut = with_headers(Content_Length=None)
    mock.fail(lambda a: cut(Answer(200, body=a.body[:-30])), when=lambda r: r.path == "/cat/")
    assert "cut short" in refusal(mock.url())


@pytest.mark.parametrize(
    "typed, target",
    [
        ("a.npz:b", "/a.npz"),
        ("a.npz:b?k=v", "/a.npz?k=v"),
        ("a.npz?k=v:b", "/a.npz?k=v"),
        ("a.npz?until=10:00:00Z:b#part", "/a.npz?until=10:00:00Z"),
        ("%61.npz:b?sig=a%2Fb+c", "/%61.npz?sig=a%2Fb+c"),
        ("c%2Fa.npz:b", "/c%2Fa.npz"),
        ("c/a d.npz:b", "/c/a%20d.npz"),
    ],
)
def test_a_member_beside_a_port_a_query_and_escapes(mock, typed, target):
    (mock.root / "c").mkdir()
    for name in ["a.npz", "c/a.npz", "c/a d.npz"]:
        np.savez(mock.root / name, a=-ROWS, b=ROWS)
    assert_array_equal(rows("y=" + mock.url(typed), "y"), ROWS)
    assert mock.requests[-1].target == target


def test_queries_tell_files_of_one_path_apart(mock):
    for number in range(2):
        np.save(mock.root / f"{number}.npy", ROWS + number)
    mock.answer = lambda request: mock.give(request, mock.root / f"{request.target[-1]}.npy")
    for number in range(2):  # the same ETag, which must not confuse the cache
        os.utime(mock.root / f"{number}.npy", (1e9, 1e9))
    for number in range(2):
        assert_array_equal(rows(mock.url(f"get?id={number}")), ROWS + number)
    both = pinfeed.open([mock.url("get?id=1"), mock.url("get?id=0")])
    assert_array_equal(rows(both), np.concatenate([ROWS + 1, ROWS]))


def test_a_list_holds_names_and_whole_urls(mock, new_mock):
    write_images(mock.root, classes=["c"], names=["a b", "a%20c", "d e", "f"])
    other = new_mock(mock.root)
    urls = ["c/a b.png", "c/a%20c.png", mock.url("c/d%20e.png"), other.url("c/f.png?sig=1")]
    (mock.root / "urls.csv").write_text("path,label\n" + "".join(f"{url},0\n" for url in urls))
    got = rows(with_user(mock.url("urls.csv?token=hunter")), "image")
    assert_array_equal(got, rows(f"{mock.root}/c:image", "image"))
    assert {(r.target, r.headers.get("authorization")) for r in other.requests} == {
        ("/c/f.png?sig=1", None)
    }


# Round trips.


def test_local_files_load_no_libcurl(cli, tmp_path, array):
    np.save(tmp_path / "a.npy", ROWS)
    assert "libcurl" not in cli("inspect", tmp_path / "a.npy", env={"LD_DEBUG": "files"}).stderr
    assert "libcurl" in cli("inspect", array, env={"LD_DEBUG": "files"}).stderr


def test_a_file_is_described_once_and_connections_are_reused(mock, array):
    pinfeed.open(array)
    assert [request.method for request in mock.requests].count("HEAD") == 1
    assert len({request.connection for request in mock.requests}) < len(mock.requests)


def test_a_small_image_costs_one_request(nginx):
    write_images(nginx.root)
    source = pinfeed.open(nginx.url(), resize=(8, 8), cache_size=0)
    nginx.forget()
    for index in range(6):
        source[index]
    assert len(nginx.requests) <= 6


# Faults.


@pytest.mark.parametrize("fault", [429, 500, 503, "short", "drop", "stall"])
def test_a_fault_that_passes_changes_nothing(mock, array, fault):
    mock.fail(fault, when=is_get)
    assert_array_equal(rows(array, remote_timeout=0.2), ROWS)


@pytest.mark.parametrize("fault, words", [(503, "HTTP 503"), ("drop", "broke"), ("stall", "sent")])
def test_a_fault_that_lasts_is_an_error(mock, array, fault, words):
    mock.fail(fault, times=math.inf, when=is_get)
    message = refusal(array, remote_retries=1, remote_timeout=0.1 if fault == "stall" else NEVER)
    assert words in message and "after 2 tries" in message and array in message


def test_the_pause_that_a_server_asks_for_is_kept(mock, array):
    mock.fail(lambda answer: Answer(429, {"Retry-After": 1}))
    start = time.monotonic()
    pinfeed.open(array)
    assert time.monotonic() - start >= 1


def test_a_server_that_is_not_there_is_tried_only_briefly():
    assert "after 3 tries" in refusal(f"http://127.0.0.1:{free_port()}/a.npy")


@pytest.mark.parametrize("status", [401, 403, 410])
def test_a_refusal_is_neither_an_absence_nor_a_bad_sample(mock, status):
    write_images(mock.root)
    mock.fail(status, times=math.inf, when=lambda request: request.path == "/dog/1.png")
    with pytest.raises(pinfeed.FileError, match=f"HTTP {status}") as raised:
        batches(pinfeed.open(mock.url(), resize=(8, 8), on_error="skip"))
    assert not isinstance(raised.value, FileNotFoundError)


@pytest.mark.parametrize("lacks", ["", "etags", "ranges", "if-match", "file"])
def test_a_file_that_changes_is_an_error(mock, lacks):
    large = np.arange(1 << 21, dtype=np.int32).reshape(64, -1)
    np.save(mock.root / "a.npy", large)
    os.utime(mock.root / "a.npy", (1e9, 1e9))
    setattr(mock, f"has_{lacks}", False)
    if lacks == "if-match":
        answer = mock.answer
        mock.answer = lambda r: (r.headers.pop("if-match", 0), answer(r))[1]

    def change(answer):
        np.save(mock.root / "a.npy", -large)
        if lacks == "file":
            (mock.root / "a.npy").unlink()
        return answer

    mock.fail(change, when=is_get)
    assert "leave files unchanged" in refusal(mock.url("a.npy"))


@pytest.mark.parametrize("lacks", ["head", "ranges", "etags dates", "head ranges length"])
def test_a_plain_server_works(mock, array, lacks):
    for each in lacks.split():
        setattr(mock, f"has_{each}", False)
    if "length" in lacks:
        mock.fail(with_headers(Content_Length=None), times=math.inf)
    assert_array_equal(rows(array, shuffle=True, seed=1), rows(ROWS, shuffle=True, seed=1))


def test_a_file_that_is_written_twice_in_a_second_is_told_apart(nginx):
    """nginx's ETag has only the second and the size."""
    time.sleep(-time.time() % 1 + 0.01 if time.time() % 1 > 0.6 else 0)
    np.save(nginx.root / "a.npy", ROWS)
    assert_array_equal(rows(f"{nginx.base}/a.npy"), ROWS)
    np.save(nginx.root / "a.npy", -ROWS)
    assert_array_equal(rows(f"{nginx.base}/a.npy"), -ROWS)


def dialling_ports(port):
    """Of this machine's sockets that wait for the port to accept them."""
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    return {own for _, own, other, state, *_ in sockets if (other[-4:], state) == (port, "02")}


def test_a_connection_that_a_full_queue_drops_is_made_anew():
    with (
        ThreadPoolExecutor(1) as pool,
        socket.create_server(("127.0.0.1", 0), backlog=0) as server,
        socket.create_connection(server.getsockname()),
    ):
        port, seen = server.getsockname()[1], set()
        url = f"http://127.0.0.1:{port}/a.npy"
        attempt = pool.submit(refusal, url, remote_retries=0, remote_timeout=20)
        while len(seen) < 2 and not attempt.done():
            seen |= dialling_ports(f"{port:04X}")
            time.sleep(0.01)
    assert len(seen) >= 2
    assert "cannot be reached" in attempt.result()


def many_arrays(mock, count):
    for number in range(count):
        np.save(mock.root / f"{number}.npy", ROWS[:1])
    return mock.url(f"{{0..{count - 1}}}.npy")


def test_idle_connections_make_way_on_a_server_with_one_worker(mock, cli):
    """In a process of its own, whose end frees the worker."""
    with ThreadPoolExecutor(1) as worker:
        mock.serve_with(worker)
        mock.latency = 0.005
        assert cli.json("inspect", many_arrays(mock, 6), "--remote-retries", 0)["samples"] == 6


def test_a_server_that_asks_for_fewer_requests_gets_fewer(mock):
    give, place = mock.answer, threading.Lock()

    def answer_one_at_a_time(request):
        if not place.acquire(blocking=False):
            return Answer(429)
        time.sleep(0.01)
        place.release()
        return give(request)

    mock.answer = answer_one_at_a_time
    assert len(pinfeed.open(many_arrays(mock, 40), remote_retries=3)) == 40


def test_a_huge_file_without_ranges_is_refused(mock, array):
    mock.has_ranges = False
    header = {"descr": "|u1", "fortran_order": False, "shape": (1 << 20, 1 << 12)}
    with (mock.root / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(16 << 20)
    mock.fail(with_headers(Content_Length=128 + (1 << 32)), times=math.inf)
    assert "ignores requests for ranges" in refusal(array)


@pytest.mark.parametrize(
    "headers, words",
    [
        ({"Content_Range": f"bytes 1-{ROWS.nbytes}/{ROWS.nbytes + 128}"}, "another range"),
        ({"Content_Range": None}, "another range"),
        ({"Content_Encoding": "gzip"}, "Content-Encoding"),
    ],
)
def test_other_bytes_than_were_asked_for_are_refused(mock, array, headers, words):
    mock.fail(with_headers(**headers), times=math.inf, when=is_get)
    assert words in refusal(array)


# Redirects and credentials.


def test_a_signed_link_is_renewed_and_gets_no_credentials(mock, array, new_mock):
    signer, store, uses = new_mock(), mock, []
    signer.answer = lambda request: Answer(302, {"Location": f"{array}?sig={len(signer.requests)}"})
    give = store.answer

    def give_twice(request):
        uses.append(request.target)
        return Answer(403) if uses.count(request.target) > 2 else give(request)

    store.answer = give_twice
    source = pinfeed.open(with_user(signer.url("a.npy?token=hunter")), cache_size=0)
    large = [source[index]["x"] for index in range(0, 40, 8)]
    assert_array_equal(large, ROWS[::8])
    assert all(request.headers["authorization"] == BASIC for request in signer.requests)
    assert "hunter" not in repr(store.requests) and "authorization" not in repr(store.requests)


def test_credentials_follow_a_redirect_within_their_origin(mock, array):
    mock.fail(redirect_to("/a.npy"), times=math.inf, when=lambda request: request.path == "/b.npy")
    assert_array_equal(rows(with_user(mock.url("b.npy"))), ROWS)
    assert all(request.headers["authorization"] == BASIC for request in mock.requests)


def test_netrc_serves_only_the_inputs_origin(mock, array, new_mock):
    with open(os.environ["NETRC"], "w") as netrc:
        netrc.write("default login alice password hunter/2\n")
    front = new_mock()
    front.fail(redirect_to(array), times=math.inf)
    assert_array_equal(rows(front.url("a.npy")), ROWS)
    assert front.requests[0].headers["authorization"] == BASIC
    assert "authorization" not in repr(mock.requests)


def test_bad_redirects_are_refused(mock, array):
    mock.fail(redirect_to((mock.root / "a.npy").as_uri()))
    assert "not safe to follow" in refusal(array)
    mock.fail(redirect_to(array), times=math.inf)
    assert "redirects more than" in refusal(array)


def test_no_output_holds_a_credential(cli, mock, array, tmp_path):
    url = with_user(array) + "?X-Amz-Signature=hunter3"
    flags = ["--device", "host", "--trace", tmp_path / "trace", "--save-state", tmp_path / "state"]
    said = [cli("run", url, *flags, "--cache-dir", tmp_path / "cache", "--json")]
    said += [cli("inspect", url, "--json"), cli("inspect", url)]
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert "hunter" not in repr([(done.stdout, done.stderr) for done in said])
    assert "hunter" not in repr([(path.name, path.read_bytes()) for path in written])
    assert "hunter" not in repr(pinfeed.open(url))


@pytest.mark.parametrize(
    "url",
    [
        "http://alice:hunter@HOST/absent.npy?sig=hunter",
        "http://alice:hunter@HOST/em pty.npy?sig=hunter",
        "http://alice:hun/hunter@HOST/a.npy",
        "x=http://alice:hunter@HOST/a.npy:?sig=hunter",
        "http://alice:" + "hunter" * 1000 + "@HOST/a.npy",
        "nowhere://alice:hunter@HOST/a.npy?sig=hunter",
        "s3://alice:hun/hunter@bucket/a.npy",
    ],
    ids=lambda url: url[:45],
)
def test_no_message_holds_a_credential(mock, array, url):
    np.save(mock.root / "em pty.npy", ROWS[:0])
    url = url.replace("HOST", mock.base.removeprefix("http://"))
    assert "hunter" not in refusal(url, pinfeed.Error)


# Ending a wait, and fork().


def test_ctrl_c_ends_an_open(mock, array):
    mock.fail("stall")
    with interrupted_once(mock.stalled):
        pinfeed.open(array, remote_timeout=NEVER)
    for thread in threading.enumerate():
        if thread.name == "pinfeed-open":
            thread.join()


@pytest.fixture
def stalls_midway(mock):
    """Some images, of which the last never comes."""
    write_images(mock.root)
    mock.fail("stall", times=math.inf, when=lambda request: request.path == "/dog/2.png")
    return mock.url()


@pytest.mark.parametrize("workers", [0, 2])
def test_ctrl_c_ends_a_loaders_wait(mock, stalls_midway, workers):
    source = pinfeed.open(stalls_midway, resize=(8, 8), remote_timeout=NEVER)
    with interrupted_once(mock.stalled):
        batches(source, num_workers=workers)


@pytest.mark.parametrize("flags", ["--resize 8x8 --workers 0", "--resize 8x8 --workers 2", ""])
def test_ctrl_c_ends_the_command(cli, mock, stalls_midway, flags):
    command = [cli.program, "run", stalls_midway, "--device=host", f"--remote-timeout={NEVER}"]
    with subprocess.Popen([*command, *flags.split()], stdout=subprocess.DEVNULL) as child:
        try:
            assert mock.stalled.wait(60)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 128 + signal.SIGINT
        finally:
            child.kill()


@pytest.mark.parametrize(
    "job", ["--io=read URL/a.npy?k=v", "URL/set/cat:image", "s3://set/cat/0.png"]
)
def test_each_allocation_and_thread_may_fail(nginx, build, watched, monkeypatch, job):
    np.save(nginx.root / "a.npy", ROWS[:4, :4])
    write_images(nginx.root / "set", names="0")
    monkeypatch.setenv("AWS_ENDPOINT_URL", nginx.base)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    words = job.replace("URL", nginx.base).split()
    done = watched([build / "tests/faults/fail_each", "system", "--cache_size=0", *words])
    assert done.returncode == 0 and "faults became errors" in done.stdout, done.stdout + done.stderr


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_leaves_its_parents_connections_alone(nginx):
    np.save(nginx.root / "a.npy", ROWS)
    kept = pinfeed.open(nginx.https_url("a.npy"))
    parents = {request.connection for request in nginx.requests}
    nginx.forget()
    assert holds_in_a_child(lambda: (rows(nginx.https_url("a.npy")) == ROWS).all())
    assert not parents & {request.connection for request in nginx.requests}
    assert_array_equal(rows(kept), ROWS)


def test_a_misplaced_url_is_not_quoted(mock, cli):
    url = mock.url("a.npy?sig=hunter2").replace("//", "//user:hunter2@")
    with pytest.raises(pinfeed.ArgumentError) as nested:
        pinfeed.open({"a": {"b": url}})
    assert "two slashes" in refusal(Path(url))
    messages = [cli(url, status=2).stderr, cli("cache", url, status=2).stderr]
    assert "hunter2" not in "".join([*messages, refusal(Path(url)), str(nested.value)])


@pytest.mark.parametrize("link", ["simplecache", "zip://a.npy"])
def test_a_chained_url_is_refused(mock, array, link):
    assert "chained URLs" in refusal(f"{link}::{array}", pinfeed.Error)
    assert not mock.requests


def test_a_folder_without_its_slash_is_advised_of_it(mock):
    assert "slash" in refusal(mock.url("train"))
    (mock.root / "page").write_text("<!DOCTYPE html><title>train</title>")
    assert "slash" in refusal(mock.url("page"), pinfeed.DataError)


def test_a_cache_dir_may_begin_with_a_tilde(array, cli, tmp_path):
    cli("run", array, "--device", "host", "--cache-dir=~/c", env={"HOME": tmp_path}, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    assert any(tmp_path.glob("c/*/*.f"))


def test_a_cache_dir_that_cannot_be_made_gets_a_warning(array, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(pinfeed.PinfeedWarning, match="nothing can be kept"):
        assert_array_equal(pinfeed.open(array, cache_dir=tmp_path / "file/cache")[:]["x"], ROWS)
