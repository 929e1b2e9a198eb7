"""Calls to TensorFlow Serving's PredictionService."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tinytf import errors
from tinytf._models.names import DEFAULT_SIGNATURE
from tinytf._values.tensor_util import make_ndarray, make_tensor_proto
from tinytf.serving import _messages

# gRPC's default is 4 MB. protobuf itself stops at 2 GB.
_NO_SIZE_LIMIT = {"grpc.max_send_message_length": -1, "grpc.max_receive_message_length": -1}


class ModelMetadata(NamedTuple):
    """What a server says of one version of a model. `signatures` maps names to `SignatureDef`s."""

    name: str
    version: int
    signatures: dict[str, Any]


def _grpc() -> Any:
    try:
        import grpc
    except ImportError as error:
        raise ImportError("tinytf.serving needs grpcio: pip install 'tinytf[serving]'") from error
    return grpc


def _name_model(spec: Any, model: str, version: int | str | None) -> None:
    if not isinstance(model, str):
        raise TypeError(f"model must be the name of a served model, not {model!r:.60}")
    spec.name = model
    if isinstance(version, str):
        spec.version_label = version
    elif version is not None:
        spec.version.value = operator.index(version)


class Client:
    """A connection to the gRPC port of TensorFlow Serving, such as `"localhost:8500"`.

    `credentials`, from `grpc.ssl_channel_credentials`, turn on TLS. `headers` go with every call,
    and `options` are gRPC's channel arguments. Threads may share a client; processes may not.
    """

    def __init__(
        self,
        address: str,
        *,
        credentials: Any = None,
        headers: Mapping[str, str] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        grpc = _grpc()
        if not isinstance(address, str) or address.startswith(("http://", "https://")):
            raise ValueError(f"address must be the server's gRPC 'host:port', not {address!r}")
        if credentials is not None and not isinstance(credentials, grpc.ChannelCredentials):
            raise TypeError(
                "credentials must come from grpc.ssl_channel_credentials(...), "
                f"not be a {type(credentials).__name__}"
            )
        self._address = address
        self._headers = [(key.lower(), value) for key, value in (headers or {}).items()]
        self._classes = _messages.classes()
        arguments = list({**_NO_SIZE_LIMIT, **(options or {})}.items())
        if credentials is None:
            self._channel = grpc.insecure_channel(address, arguments)
        else:
            self._channel = grpc.secure_channel(address, credentials, arguments)

    def predict(
        self,
        model: str,
        inputs: Mapping[str, Any],
        signature: str = DEFAULT_SIGNATURE,
        version: int | str | None = None,
        timeout: float | None = None,
        outputs: str | Iterable[str] | None = None,
    ) -> dict[str, np.ndarray]:
        """Run a signature of a served model, from named arrays to named arrays.

        `version` is a number or a label, and the latest by default. `timeout` is in seconds.
        `outputs` names those to compute, and is all by default.
        """
        if not isinstance(inputs, Mapping):
            raise TypeError(
                f"inputs must map names to arrays, not be a {type(inputs).__name__}; "
                f"metadata({model!r}) gives the names"
            )
        request = self._classes["PredictRequest"]()
        _name_model(request.model_spec, model, version)
        request.model_spec.signature_name = signature
        request.output_filter.extend([outputs] if isinstance(outputs, str) else outputs or ())
        for name, value in inputs.items():
            try:
                request.inputs.add(key=name).value.CopyFrom(make_tensor_proto(value))
            except (TypeError, ValueError, OverflowError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"Cannot send the input {name!r}: {error}") from None
        response = self._call("Predict", request, timeout)
        return {entry.key: make_ndarray(entry.value) for entry in response.outputs}

    def metadata(
        self, model: str, version: int | str | None = None, timeout: float | None = None
    ) -> ModelMetadata:
        """The version and signatures of a served model."""
        request = self._classes["GetModelMetadataRequest"](metadata_field=["signature_def"])
        _name_model(request.model_spec, model, version)
        response = self._call("GetModelMetadata", request, timeout)
        signatures = {
            named.key: named.value
            for entry in response.metadata
            if entry.key == "signature_def"
            for named in self._classes["SignatureDefMap"]
            .FromString(entry.value.value)
            .signature_def
        }
        spec = response.model_spec
        return ModelMetadata(spec.name, spec.version.value, signatures)

    def _call(self, method: str, request: Any, timeout: float | None) -> Any:
        call = self._channel.unary_unary(f"/tensorflow.serving.PredictionService/{method}")
        try:
            wire = call(request.SerializeToString(), timeout=timeout, metadata=self._headers)
        except _grpc().RpcError as error:
            # gRPC and TensorFlow number their statuses alike.
            kind = errors.exception_type_from_error_code(error.code().value[0])
            where = f"{method} of model {request.model_spec.name!r} at {self._address}"
            raise kind(None, None, f"{where}: {error.details()}") from None
        return self._classes[f"{method}Response"].FromString(wire)

    def close(self) -> None:
        """Close the connection, and cancel the calls that are under way."""
        self._channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tinytf.serving.Client of {self._address}>"

    def __reduce__(self) -> Any:
        raise TypeError("A Client holds a connection: send its address, and connect in the worker")
