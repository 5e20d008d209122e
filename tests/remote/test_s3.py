"""s3://, from rclone, which checks signatures, and from a mock for pages, regions and keys."""

import html
import json
import math
import os
import re
import urllib.parse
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
    is_get,
    refusal,
    rows,
    write_images,
)
from servers import ACCESS_KEY, SECRET_KEY, Answer, etag_of


def failure(status, code, **headers):
    body = f"<Error><Code>{code}</Code><Message>{SECRET_KEY}</Message></Error>"
    return Answer(status, headers, body.encode())


@pytest.fixture
def bucket(mock, monkeypatch):
    """The folder of s3://bucket, with a.npy. It takes any keys, and has two entries a page."""
    folder = mock.root / "bucket"
    folder.mkdir()
    np.save(folder / "a.npy", ROWS)

    def answer(request):
        query = dict(urllib.parse.parse_qsl(request.target.partition("?")[2]))
        if not query:
            path = mock.root / request.path[1:]
            return mock.give(request, path) if path.is_file() else failure(404, "NoSuchKey")
        paths = sorted((folder / query.get("prefix", "")).glob("*"))
        first = int(query.get("continuation-token", "+/&0")[3:])
        page = "<ListBucketResult><EncodingType>url</EncodingType>"
        if first + 2 < len(paths):
            token = f"<NextContinuationToken>+/&amp;{first + 2}</NextContinuationToken>"
            page += f"<IsTruncated>true</IsTruncated>{token}"
        for path in paths[first : first + 2]:
            key = urllib.parse.quote_plus(str(path.relative_to(folder)), safe="/")
            facts = f"<ETag>{html.escape(etag_of(path.stat()))}</ETag><Size>{path.stat().st_size}"
            if path.is_dir():
                page += f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
            else:
                page += f"<Contents><Key>{key}</Key>{facts}</Size></Contents>"
        return Answer(200, body=f"{page}</ListBucketResult>".encode())

    mock.answer = answer
    monkeypatch.setenv("AWS_ENDPOINT_URL", mock.base)
    return folder


def set_keys(monkeypatch, key="FROMVARIABLES"):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)


def write_profiles(config="", credentials=""):
    Path(os.environ["AWS_CONFIG_FILE"]).write_text(config)
    Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(credentials)


def signer(request):
    """The key and the region, or None."""
    found = re.search(r"Credential=(\w+)/\d+/([^/]+)/", request.headers.get("authorization", ""))
    return found and found.groups()


def temporary_keys(key, expires="2999-01-01T00:00:00Z", token="SessionToken"):
    keys = {"Version": 1, "AccessKeyId": key, "SecretAccessKey": SECRET_KEY}
    return json.dumps({**keys, token: "a/token", "Expiration": expires})


def test_signatures_hold_for_odd_names(s3, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "a/token+")
    write_images(s3.root / "my set", classes=ODD_NAMES[:2], names=ODD_NAMES)
    assert_same_batches(batches(s3.url("my set")), batches(s3.root / "my set"))


@pytest.mark.parametrize("pattern", ["d/p-{0..2}.npz:a", "d/p-?.npz:a", "*/p*:a", "d/../d/p*:a"])
def test_patterns_and_members(s3, pattern):
    (s3.root / "d").mkdir()
    for number in range(3):
        np.savez(s3.root / f"d/p-{number}.npz", a=ROWS + number, b=ROWS)
    assert_array_equal(rows("x=" + s3.url(pattern)), np.concatenate([ROWS, ROWS + 1, ROWS + 2]))


def test_what_is_wrong_is_named(s3, monkeypatch):
    np.save(s3.root / "a.npy", ROWS)
    assert "absent.npy: No such file" in refusal(s3.url("absent.npy"), pinfeed.MissingFileError)
    assert "NoSuchBucket" in refusal("s3://absent/a.npy")
    assert "s3_anonymous" in refusal(s3.url("a.npy"), s3_anonymous=True)
    assert "no profile 'absent'" in refusal(s3.url(), pinfeed.ArgumentError, s3_profile="absent")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter")
    message = refusal(s3.url("a.npy"))
    assert "SignatureDoesNotMatch" in message
    assert "hunter" not in message and ACCESS_KEY not in message


def test_a_listing_has_pages_and_spares_each_file_a_request(mock, bucket):
    write_images(bucket / "set", classes=ODD_NAMES[:3], names=ODD_NAMES[:5])
    assert_same_batches(batches("s3://bucket/set/"), batches(bucket / "set"))
    assert all(is_get(request) for request in mock.requests if request.path.endswith(".png"))


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda page: page[:-20], "not a whole listing"),
        (lambda page: re.sub(b"<Next.*Token>", b"", page), "not a whole listing"),
        (lambda page: re.sub(rb"&amp;\d", b"&amp;0", page), "never ends"),
    ],
)
def test_a_bad_page_is_no_smaller_folder(mock, bucket, change, words):
    write_images(bucket / "set")
    mock.fail(lambda a: Answer(200, body=change(a.body)), math.inf, lambda r: "dog" in r.target)
    assert words in refusal("s3://bucket/set/")


def test_a_file_that_changes_after_its_listing_is_an_error(mock, bucket):
    write_images(bucket / "set")
    source = pinfeed.open("s3://bucket/set", resize=(8, 8))
    os.utime(bucket / "set/dog/2.png", (1, 1))
    assert "has changed" in refusal(source)


def test_denied_is_not_absent(mock, bucket):
    mock.fail(
        lambda answer: failure(403, "AccessDenied"), math.inf, lambda r: r.path != "/bucket/a.npy"
    )
    assert_array_equal(rows("s3://bucket/a.npy"), ROWS)
    message = refusal("s3://bucket/b.npy")
    assert "AccessDenied" in message and "no keys were found" in message
    assert "No such file" not in message and SECRET_KEY not in message


def test_a_bucket_is_followed_to_its_region(mock, bucket, monkeypatch):
    set_keys(monkeypatch)
    moved = failure(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-north-1"})
    mock.fail(lambda answer: moved, math.inf, lambda request: signer(request)[1] != "eu-north-1")
    assert_array_equal(rows("s3://bucket/a.npy"), ROWS)
    assert [request.status for request in mock.requests].count(301) == 1


def test_a_redirect_to_another_host_is_not_signed(mock, bucket, new_mock, monkeypatch):
    set_keys(monkeypatch)
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter")
    other = new_mock(bucket)
    mock.fail(lambda answer: Answer(307, {"Location": other.url("a.npy")}), math.inf)
    assert_array_equal(rows("s3://bucket/a.npy"), ROWS)
    assert not re.search("authorization|x-amz|hunter", repr(other.requests))


def test_the_order_of_variables_files_and_options(mock, bucket, monkeypatch):
    def used(**options):
        pinfeed.open("s3://bucket/a.npy", **options)
        return signer(mock.requests[-1])

    assert used() is None
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    secret = f"aws_secret_access_key = {SECRET_KEY}\r\n"
    write_profiles(
        f"[default]\nendpoint_url={mock.base}/\nregion = eu-west-1\ns3 =\n  region = no\n"
        f"[profile work]\n# region = no\nservices = own\naws_access_key_id = WORK\n{secret}"
        f"[services own]\ns3 =\n  endpoint_url = {mock.base}\n",
        f"[default]\naws_access_key_id = DEFAULT\n{secret}",
    )
    monkeypatch.setenv("S3_ENDPOINT_URL", "")
    assert used() == ("DEFAULT", "eu-west-1")
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert used() == ("WORK", "us-east-1")
    set_keys(monkeypatch)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "auto")
    assert used() == ("FROMVARIABLES", "auto")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:invalid")
    assert "endpoint is not like" in refusal("s3://bucket/a.npy", pinfeed.ArgumentError)
    own = {"s3_endpoint": mock.base, "s3_region": "own"}
    assert used(s3_profile="default", **own) == ("DEFAULT", "own")
    assert used(s3_anonymous=True, **own) is None


def test_keys_from_a_program_are_renewed_before_they_expire(mock, bucket, tmp_path):
    (tmp_path / "old").write_text(temporary_keys("OLD", "2001-01-01T00:00:00+00:00"))
    (tmp_path / "new").write_text(temporary_keys("NEW"))
    write_profiles(f"[default]\ncredential_process = cd {tmp_path} && cat old && cp new old")
    assert_array_equal(rows("s3://bucket/a.npy"), ROWS)
    assert {signer(request)[0] for request in mock.requests} == {"NEW"}
    assert mock.requests[0].headers["x-amz-security-token"] == "a/token"
    write_profiles("[default]\ncredential_process = echo hunter; false")
    assert refusal("s3://bucket/a.npy").endswith("credential_process: it has failed")


def test_keys_that_the_server_calls_expired_are_read_again(mock, bucket):
    def write_key(key):
        write_profiles(credentials=f"[default]\naws_access_key_id={key}\naws_secret_access_key=s")
        return failure(400, "ExpiredToken")

    write_key("OLD")
    mock.fail(lambda answer: write_key("NEW"), math.inf, lambda r: signer(r)[0] == "OLD")
    assert_array_equal(rows("s3://bucket/a.npy"), ROWS)


def test_the_metadata_service_is_asked_only_when_told(mock, bucket, new_mock, monkeypatch):
    service, roles = new_mock(), "/latest/meta-data/iam/security-credentials/"
    keys = temporary_keys("INSTANCE", token="Token")
    texts = {"/latest/api/token": "pass", roles: "role\n", roles + "role": keys}
    texts["/container"] = temporary_keys("CONTAINER", token="Token")
    service.answer = lambda request: Answer(200, body=texts[request.path].encode())
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", service.url())

    def used(**options):
        service.requests.clear()
        pinfeed.open("s3://bucket/a.npy", **options)
        return signer(mock.requests[-1])

    assert used() is None and not service.requests
    assert used(s3_metadata=True)[0] == "INSTANCE"
    assert [request.method for request in service.requests] == ["PUT", "GET", "GET"]
    assert service.requests[-1].headers["x-aws-ec2-metadata-token"] == "pass"
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", service.url("container"))
    assert used() is None and not service.requests
    assert used(s3_metadata=True)[0] == "CONTAINER"


def test_a_web_identity_is_traded_for_keys(mock, bucket, new_mock, monkeypatch, tmp_path):
    service = new_mock()
    keys = "<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
    service.answer = lambda _: Answer(200, body=f"<Credentials>{keys}</Credentials>".encode())
    (tmp_path / "token").write_text("e.y+J\n")
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", service.base)
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/r")
    pinfeed.open("s3://bucket/a.npy")
    assert signer(mock.requests[-1])[0] == "ROLE"
    query = dict(urllib.parse.parse_qsl(service.requests[0].target.partition("?")[2]))
    assert (query["RoleArn"], query["WebIdentityToken"]) == ("arn:aws:iam::1:role/r", "e.y+J")


def test_a_profile_that_needs_a_sign_on_is_not_taken_for_anonymous(bucket):
    write_profiles("[default]\nsso_account_id = 1")
    assert "export-credentials" in refusal("s3://bucket/a.npy", pinfeed.UnsupportedError)
