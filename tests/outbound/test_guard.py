"""Names come from a fake resolver, and `Wire` opens sockets to the one stand-in only, so nothing
here could reach another address even if the guard were broken."""

import asyncio
import gzip
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network

import httpcore
import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import TypeAdapter, ValidationError

from cutline.errors import InvalidInput
from cutline.outbound.client import LARGEST_REPLY, Client, WebAddress, describe
from cutline.outbound.guard import CallFailed, objection
from cutline.settings import read_settings
from tests.support.receivers import receiving

CAMPUS = [ip_network("127.0.0.1")]


class Wire(httpcore.AnyIOBackend):
    def __init__(self, port):
        self.port, self.asked = port, []

    async def connect_tcp(self, host, port, *arguments):
        self.asked.append(host)
        if (host, port) != ("127.0.0.1", self.port):
            raise httpcore.ConnectError
        return await super().connect_tcp("127.0.0.1", self.port)


class Caller:
    """`answers` are what the resolver says to each look-up in turn."""

    def __init__(self, receiver, *answers, trusted=CAMPUS, seconds=10):
        self.port, self.wire, self.answers = receiver.port, Wire(receiver.port), list(answers)
        self.client = Client(trusted, self.resolve, self.wire, seconds)

    async def resolve(self, host):
        if not self.answers:
            raise OSError("no such name")
        return self.answers.pop(0)

    def get(self, host="lms.test", scheme="http"):
        async def call():
            try:
                return await self.client.send(
                    httpx.Request("GET", f"{scheme}://{host}:{self.port}")
                )
            finally:
                await self.client.close()

        with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running in this thread
            return pool.submit(asyncio.run, call()).result()


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 169.254.0.1 224.0.0.1
    255.255.255.255 :: ::1 fc00::1 fe80::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1""".split(),  # noqa: SIM905
)
def test_an_address_that_is_not_public_is_refused_however_it_is_written(address):
    assert "CUTLINE_TRUSTED_NETWORKS" in objection(ip_address(address), [], encrypted=True)


@pytest.mark.parametrize("address", ["11.0.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_a_public_address_is_allowed_over_https_only(address):
    assert objection(ip_address(address), [], encrypted=True) is None
    assert "Use https" in objection(ip_address(address), [], encrypted=False)


@pytest.mark.parametrize("host", ["lms.test", "127.0.0.1", "[::ffff:127.0.0.1]", "2130706433"])
def test_by_default_loopback_is_refused_before_any_connection(host):
    with receiving() as receiver:
        caller = Caller(receiver, ["127.0.0.1"], trusted=[])
        with pytest.raises(CallFailed, match=r"127\.0\.0\.1 is not a public address"):
            caller.get(host)
    assert caller.wire.asked == receiver.calls == []


def test_the_connection_goes_to_the_address_that_was_checked():
    with receiving() as receiver:
        caller = Caller(receiver, ["127.0.0.2", "127.0.0.1"], ["127.0.0.3"])
        assert caller.get().status_code == 204
        assert (caller.wire.asked, caller.answers) == (["127.0.0.1"], [["127.0.0.3"]])
        with pytest.raises(CallFailed, match=r"127\.0\.0\.3 is not a public"):
            caller.get()
    assert [call.headers["host"] for call in receiver.calls] == [f"lms.test:{receiver.port}"]


def test_a_name_s_next_address_is_tried_and_an_unknown_name_is_named():
    with receiving() as receiver:
        caller = Caller(receiver, ["127.0.0.2", "127.0.0.1"], trusted=[ip_network("127.0.0.0/8")])
        assert caller.get().status_code == 204
        with pytest.raises(CallFailed, match=r"lms\.test was not found"):
            caller.get()


def test_redirects_and_proxy_variables_are_not_followed(monkeypatch):
    with receiving() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        with receiving(lambda _: httpx.Response(307, headers={"Location": other.url})) as receiver:
            caller = Caller(receiver, ["127.0.0.1"])
            assert "follows no redirect" in describe(caller.get())
    assert (len(caller.wire.asked), len(receiver.calls), other.calls) == (1, 1, [])


def test_a_reply_is_limited_in_size_and_never_unpacked():
    packed = gzip.compress(b" " * 2 * LARGEST_REPLY)
    replies = [
        httpx.Response(200, content=b" " * (LARGEST_REPLY + 1)),
        httpx.Response(200, stream=httpx.ByteStream(packed), headers={"Content-Encoding": "gzip"}),
    ]
    with receiving(lambda _: replies.pop(0)) as receiver:
        with pytest.raises(CallFailed, match="over 1 MB"):
            Caller(receiver).get("127.0.0.1")
        assert Caller(receiver).get("127.0.0.1").content == packed


def test_a_reply_that_trickles_runs_out_of_time():
    class Trickle(httpx.SyncByteStream):
        def __iter__(self):
            for _ in range(100):
                time.sleep(0.05)
                yield b"."

    with (
        receiving(lambda _: httpx.Response(200, stream=Trickle())) as receiver,
        pytest.raises(CallFailed, match=r"did not answer within 0\.3 seconds"),
    ):
        Caller(receiver, seconds=0.3).get("127.0.0.1")


def test_the_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=lms.test")
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("lms.test")]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path = tmp_path / "lms.pem"
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    with receiving(tls=tls) as receiver:
        assert Caller(receiver, ["127.0.0.1"]).get(scheme="https").status_code == 204
        with pytest.raises(CallFailed, match="Hostname mismatch"):
            Caller(receiver, ["127.0.0.1"]).get("other.test", "https")


@pytest.mark.parametrize(
    "text",
    ["", "lms.test/x", "ftp://lms.test", "https://a:b@lms.test", "https://a b", "http://a:0"],
)
def test_only_a_plain_web_address_is_taken(text):
    with pytest.raises(ValidationError):
        TypeAdapter(WebAddress).validate_python(text)


def test_the_setting_takes_a_list_of_networks(monkeypatch):
    monkeypatch.setenv("CUTLINE_TRUSTED_NETWORKS", "10.20.0.0/16, fd00::/8")
    trusted = read_settings().trusted_networks
    assert objection(ip_address("10.20.0.9"), trusted, encrypted=False) is None
    assert objection(ip_address("10.21.0.9"), trusted, encrypted=True)
    monkeypatch.setenv("CUTLINE_TRUSTED_NETWORKS", "campus")
    with pytest.raises(InvalidInput, match="CUTLINE_TRUSTED_NETWORKS"):
        read_settings()
