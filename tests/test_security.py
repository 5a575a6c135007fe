import signal

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from gistner import GistnerError
from gistner_client import AuthenticationError, Client, UnavailableError
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub
from gistner_workers.security import Access, Guard
from servers import serving


def issue(folder, role):
    """An authority, and a certificate and key from it."""
    authority = trustme.CA()
    leaf = authority.issue_cert("127.0.0.1")
    paths = [folder / f"{role}-{part}.pem" for part in ("ca", "certificate", "key")]
    for blob, path in zip(
        (authority.cert_pem, leaf.cert_chain_pems[0], leaf.private_key_pem), paths, strict=True
    ):
        blob.write_to_path(path)
    return paths


@pytest.mark.ray
def test_mutual_tls_and_tokens_and_their_renewal(tmp_path):
    ca, server_certificate, server_key = issue(tmp_path, "server")
    client_ca, certificate, key = issue(tmp_path, "client")
    _, strange_certificate, strange_key = issue(tmp_path, "stranger")
    tokens = tmp_path / "tokens"
    tokens.write_bytes("\ufeffold-token \r\n\r\n# search\r\nkept-token".encode())
    tls = ("--tls-cert", server_certificate, "--tls-key", server_key, "--tls-client-ca", client_ca)
    right = {"ca": ca, "certificate": certificate, "key": key, "token": "kept-token"}

    def tag(**changes):
        with Client(server.address, retry_for=0, **right | changes) as client:
            return client.tag("总理访问法国").entities

    with serving(*tls, "--token-file", tokens) as server:
        assert tag() == tag(token="old-token\n") != []
        for token in (None, "wrong-token", "kept", "#"):
            with pytest.raises(AuthenticationError):
                tag(token=token)
        for changes in (
            {"tls": False},
            {"certificate": None, "key": None},
            {"certificate": strange_certificate, "key": strange_key},
            {"ca": client_ca},
        ):
            with pytest.raises(UnavailableError):
                tag(**changes)

        credentials = grpc.ssl_channel_credentials(*(path.read_bytes() for path in (ca, key, certificate)))
        with grpc.secure_channel(server.address, credentials) as channel:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=60)
            assert answer.status == answer.SERVING
            for without_token in (
                lambda: list(GistnerStub(channel).TagStream(iter([pb.TagRequest()]), timeout=60)),
                lambda: GistnerStub(channel).Info(pb.InfoRequest(), timeout=60),
                lambda: ProtoReflectionDescriptorDatabase(channel).get_services(),
            ):
                with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                    without_token()

        tokens.write_text("kept-token\nnew-token\n")
        issue(tmp_path, "server")
        server.process.send_signal(signal.SIGHUP)
        server.next_line("reloaded")
        assert tag(token="new-token")
        with pytest.raises(AuthenticationError):
            tag(token="old-token")
    assert "-token" not in "".join(server.log)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "", "127.0.0.1.example"])
def test_beyond_loopback_needs_tls_and_authentication_or_to_be_asked_for(tmp_path, host):
    """Only the settings are made: nothing listens."""
    tls = {"certificate": tmp_path, "key": tmp_path}
    for settings in ({}, tls, {"token_file": tmp_path}):
        with pytest.raises(GistnerError, match="add --insecure"):
            Access(host, 0, **settings)
    for settings in ({"insecure": True}, tls | {"token_file": tmp_path}, tls | {"client_ca": tmp_path}):
        assert Access(host, 0, **settings).host == host


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n# none\n", "holds no token"),
        ("secret".encode("utf-16"), "tokens:1"),
        (b"a\nBearer secret", "tokens:2"),
    ],
)
def test_a_bad_token_file_is_refused_without_being_quoted(tmp_path, content, message):
    (tmp_path / "tokens").write_bytes(content)
    with pytest.raises(GistnerError, match=message) as refused:
        Guard(Access("127.0.0.1", 0, token_file=tmp_path / "tokens"))
    assert "secret" not in str(refused.value).removeprefix(str(tmp_path))


def test_files_that_do_not_make_tls_are_named(tmp_path):
    (_, certificate, key), (_, _, other_key) = issue(tmp_path, "one"), issue(tmp_path, "other")
    with pytest.raises(GistnerError, match=r"other-key\.pem are not"):
        Guard(Access("127.0.0.1", 0, certificate, other_key))
    with pytest.raises(GistnerError, match="holds no PEM certificate"):
        Guard(Access("127.0.0.1", 0, certificate, key, client_ca=key))
    with pytest.raises(GistnerError, match="needs both"):
        Access("127.0.0.1", 0, client_ca=certificate)
