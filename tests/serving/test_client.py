import pickle
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tinytf as tf
from samples import python_samples

grpc = pytest.importorskip("grpc")


def connect(address, **arguments):
    return tf.serving.Client(address, options={"grpc.enable_http_proxy": 0}, **arguments)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = folder / "key.pem", folder / "ca.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    command = [sys.executable, Path(__file__).with_name("prediction_server.py"), key, certificate]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        plain, tls = (f"127.0.0.1:{int(port)}" for port in process.stdout.readline().split())
        yield SimpleNamespace(plain=plain, tls=tls, certificate=certificate)


@pytest.fixture(scope="module")
def client(server):
    with connect(server.plain) as client:
        yield client


@pytest.mark.parametrize(
    "array",
    [
        *(np.arange(6).reshape(2, 3).astype(kind) for kind in "efdbhilBHILFD?"),
        np.array(2.5, "float32"),
        np.zeros((0, 3), "float32"),
        np.arange(12.0).reshape(3, 4).T,
        np.array([[b"a\0", b""], [b"\xff", b"bc"]], object),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays_go_there_and_back(client, array):
    np.testing.assert_array_equal(client.predict("echo", {"x": array})["x"], array, strict=True)


def test_python_values_take_the_dtypes_of_constants(client):
    got = client.predict("echo", {"f": [1.5], "i": [1], "s": "é"})
    assert (got["f"].dtype, got["i"].dtype, got["s"].item()) == ("float32", "int32", "é".encode())


def test_messages_above_four_megabytes(client):
    array = np.arange(3_000_000, dtype="float32")
    np.testing.assert_array_equal(client.predict("echo", {"x": array})["x"], array)


@pytest.mark.parametrize(
    ("version", "seen"),
    [(None, b"None 0"), (0, b"version 0"), (3, b"version 3"), ("beta", b"version_label 0 beta")],
)
def test_signature_and_version_reach_the_server(client, version, seen):
    got = client.predict("describe", {}, signature="embed", version=version)
    assert (got["signature"].item(), got["version"].item()) == (b"embed", seen)


def test_outputs_can_be_chosen(client):
    assert list(client.predict("echo", {"one": 1, "two": 2}, outputs="two")) == ["two"]


def test_metadata(client):
    name, version, signatures = client.metadata("echo")
    assert (name, version, client.metadata("echo", version=2).version) == ("echo", 7, 2)
    port = pickle.loads(pickle.dumps(signatures))["serving_default"].inputs["x"]
    assert tf.as_dtype(port.dtype) == tf.float32
    assert tf.TensorShape(port.tensor_shape).as_list() == [None, 3]
    with pytest.raises(tf.errors.NotFoundError, match=r"'ecco' at 127.*no such servable"):
        client.metadata("ecco")


@pytest.mark.parametrize("status", [code.name for code in grpc.StatusCode if code.name != "OK"])
def test_statuses_become_errors(client, status):
    kind = getattr(tf.errors, status.title().replace("_", "") + "Error")
    with pytest.raises(kind, match="as requested"):
        client.predict("fail", {}, signature=status)


def test_timeout(client):
    with pytest.raises(tf.errors.DeadlineExceededError):
        client.predict("stall", {}, timeout=0.05)


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(4) as pool:
        got = pool.map(lambda n: client.predict("echo", {"n": n})["n"], range(20))
    assert list(got) == list(range(20))


def test_tls_and_headers(server):
    credentials = grpc.ssl_channel_credentials(server.certificate.read_bytes())
    with connect(server.tls, credentials=credentials, headers={"Authorization": "x"}) as client:
        assert client.predict("describe", {})["token"].item() == b"x"


def test_tls_refuses_an_unknown_certificate(server):
    with (
        connect(server.tls, credentials=grpc.ssl_channel_credentials()) as client,
        pytest.raises(tf.errors.UnavailableError),
    ):
        client.predict("echo", {})


def test_the_samples_of_the_manual(server, monkeypatch):
    monkeypatch.chdir(server.certificate.parent)
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    names = {}
    for code in python_samples("docs/serving.md"):
        code = code.replace("localhost:8500", server.plain).replace('"ranker"', '"echo"')
        exec(code.replace("models.example.com:8500", server.tls), names)
    assert names["outputs"]["x"].shape == (2, 3)


@pytest.fixture
def deaf_client():
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        with connect(f"127.0.0.1:{never_listening.getsockname()[1]}") as client:
            yield client


def test_an_absent_server_is_named(deaf_client):
    with pytest.raises(tf.errors.UnavailableError, match=r"'m' at 127\.0\.0\.1"):
        deaf_client.predict("m", {"x": [1.0]}, timeout=30)


def test_mistakes_are_refused_before_sending(deaf_client):
    with pytest.raises(TypeError, match="map names to arrays"):
        deaf_client.predict("m", np.ones(3))
    with pytest.raises(TypeError, match="input 'ragged'"):
        deaf_client.predict("m", {"ragged": [[1], [2, 3]]})
    with pytest.raises(TypeError, match="connect in the worker"):
        pickle.dumps(deaf_client)
    with pytest.raises(ValueError, match="host:port"):
        connect("http://127.0.0.1:1")
    with pytest.raises(TypeError, match="ssl_channel_credentials"):
        connect("127.0.0.1:1", credentials=b"a certificate")


def test_the_error_without_grpcio_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(ImportError, match=r"tinytf\[serving\]"):
        connect("127.0.0.1:1")
