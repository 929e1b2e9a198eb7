"""A PredictionService with a few toy models, on TensorFlow Serving's own stubs if it has them.

Takes the paths of a TLS key and certificate, prints its plain and TLS ports, and serves until its
standard input closes.
"""

import importlib.util
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

if importlib.util.find_spec("tensorflow_serving"):
    import tensorflow as tf
    from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2
    from tensorflow_serving.apis.prediction_service_pb2_grpc import (
        add_PredictionServiceServicer_to_server as add_service,
    )
else:
    import serving_schema

    import tinytf as tf

    get_model_metadata_pb2 = predict_pb2 = messages = serving_schema.classes()

    def add_service(models, server):
        handlers = {
            method: grpc.unary_unary_rpc_method_handler(
                getattr(models, method),
                getattr(messages, f"{method}Request").FromString,
                getattr(messages, f"{method}Response").SerializeToString,
            )
            for method in ("Predict", "GetModelMetadata")
        }
        service = "tensorflow.serving.PredictionService"
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])


class Models:
    Classify = Regress = MultiInference = None

    def Predict(self, request, context):
        spec = request.model_spec
        outputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        if spec.name == "fail":
            context.abort(grpc.StatusCode[spec.signature_name], "as requested")
        elif spec.name == "stall":
            ended = threading.Event()
            context.add_callback(ended.set)
            ended.wait(60)
        elif spec.name == "describe":
            choice = spec.WhichOneof("version_choice")
            outputs = {
                "signature": spec.signature_name,
                "version": f"{choice} {spec.version.value} {spec.version_label}".strip(),
                "token": dict(context.invocation_metadata()).get("authorization", ""),
            }
        response = predict_pb2.PredictResponse(model_spec=spec)
        for name in request.output_filter or outputs:
            response.outputs[name].CopyFrom(tf.make_tensor_proto(outputs[name]))
        return response

    def GetModelMetadata(self, request, context):
        if request.model_spec.name != "echo" or request.metadata_field != ["signature_def"]:
            context.abort(grpc.StatusCode.NOT_FOUND, "no such servable")
        signatures = get_model_metadata_pb2.SignatureDefMap()
        port = signatures.signature_def["serving_default"].inputs["x"]
        port.name, port.dtype = "x:0", tf.float32.as_datatype_enum
        port.tensor_shape.CopyFrom(tf.TensorShape([None, 3]).as_proto())
        response = get_model_metadata_pb2.GetModelMetadataResponse()
        response.model_spec.name = "echo"
        response.model_spec.version.value = request.model_spec.version.value or 7
        response.metadata["signature_def"].Pack(signatures)
        return response


if __name__ == "__main__":
    key, certificate = (Path(path).read_bytes() for path in sys.argv[1:])
    server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", -1)])
    add_service(Models(), server)
    plain = server.add_insecure_port("127.0.0.1:0")
    tls = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, certificate)]))
    server.start()
    print(plain, tls, flush=True)
    sys.stdin.read()
    server.stop(0).wait()
