"""The same model and messages behind Ray Serve's gRPC proxy. It runs until its input closes."""

import socket
import sys
from typing import Any

import psutil

import gistner
from gistner_workers.local_ray import local_ray
from gistner_workers.messages import from_result, to_document
from gistner_workers.v1 import gistner_pb2 as pb


def main(model: str, replicas: int, batching: bool) -> None:
    from ray import serve
    from ray.serve.config import gRPCOptions

    class Tagger:
        def __init__(self) -> None:
            self.model = gistner.load(model, threads=1)

        def answers(self, requests: list[pb.TagRequest]) -> list[pb.TagResponse]:
            documents = [request.document for request in requests]
            results = self.model.tag_many(map(to_document, documents))
            return [
                pb.TagResponse(result=result) for result in map(from_result, results, documents, strict=True)
            ]

        @serve.batch(max_batch_size=32, batch_wait_timeout_s=0.005)
        async def together(self, requests: list[pb.TagRequest]) -> list[pb.TagResponse]:
            return self.answers(requests)

        async def Tag(self, request: pb.TagRequest) -> Any:
            return await self.together(request) if batching else self.answers([request])[0]

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    servicer = "gistner_workers.v1.gistner_pb2_grpc.add_GistnerServicer_to_server"
    quiet: Any = {"enable_access_log": False, "log_level": "ERROR"}
    with local_ray():
        serve.start(
            grpc_options=gRPCOptions(port=port, grpc_servicer_functions=[servicer]), logging_config=quiet
        )
        deployment: Any = serve.deployment(
            num_replicas=replicas, max_ongoing_requests=64, logging_config=quiet
        )
        serve.run(deployment(Tagger).bind())
        print(f"127.0.0.1:{port}", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    if psutil.net_if_addrs().keys() != {"lo"}:
        sys.exit("Ray Serve's proxy listens on every interface. Run this in a namespace with loopback alone.")
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True")
