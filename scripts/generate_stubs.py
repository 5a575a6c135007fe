"""Generate the gRPC stubs of both distributions from protos/.

The oldest supported protoc is used, because stubs refuse a runtime older than their generator.
It is installed into a throwaway environment, and has no wheels past Python 3.12, so run this with that.
"""

import subprocess
import tempfile
import venv
from pathlib import Path

GRPCIO_TOOLS = "grpcio-tools==1.62.3"
ROOT = Path(__file__).resolve().parent.parent
PACKAGES = (ROOT / "workers/gistner_workers", ROOT / "clients/python/gistner_client")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(f"{scratch}/venv", with_pip=True)
        python = f"{scratch}/venv/bin/python"
        subprocess.run([python, "-m", "pip", "install", "-q", GRPCIO_TOOLS, "setuptools<80"], check=True)
        outputs = [f"--{kind}_out={scratch}" for kind in ("python", "pyi", "grpc_python")]
        protoc = [python, "-m", "grpc_tools.protoc", "-Iprotos", *outputs, "gistner/v1/gistner.proto"]
        subprocess.run(protoc, check=True, cwd=ROOT)
        for package in PACKAGES:
            (package / "v1").mkdir(exist_ok=True)
            (package / "v1/__init__.py").touch()
            for stub in Path(scratch, "gistner/v1").iterdir():
                text = stub.read_text().replace("from gistner.v1 import", "from . import")
                text = text.replace("'gistner.v1.gistner_pb2'", f"'{package.name}.v1.gistner_pb2'")
                (package / "v1" / stub.name).write_text(text)


if __name__ == "__main__":
    main()
