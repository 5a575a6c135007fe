import subprocess
import sys
import zipfile

from google.protobuf import descriptor_pb2

from gistner_client.v1 import gistner_pb2 as client_messages
from gistner_workers.v1 import gistner_pb2 as server_messages
from support import ROOT


def test_the_stubs_are_current_and_import_together(tmp_path):
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-Iprotos", f"--descriptor_set_out={tmp_path}/set"]
    subprocess.run([*protoc, "gistner/v1/gistner.proto"], cwd=ROOT, check=True)
    (compiled,) = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    for message in compiled.message_type:
        for field in (*message.field, *(field for nested in message.nested_type for field in nested.field)):
            field.ClearField("json_name")  # stubs leave it out
    for messages in (client_messages, server_messages):
        generated = descriptor_pb2.FileDescriptorProto.FromString(messages.DESCRIPTOR.serialized_pb)
        assert generated == compiled, "run scripts/generate_stubs.py"


def test_the_wheel_holds_three_packages_and_the_models_within_their_sizes(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    files = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).infolist()
    packages = {file.filename.split("/")[0] for file in files if ".dist-info" not in file.filename}
    assert packages == {"gistner", "gistner_plugins", "gistner_workers"}
    for name, limit in (("zh-news", 15_000_000), ("zh-fine", 15_000_000), ("en-patent", 10_000_000)):
        model = {file.filename: file.file_size for file in files if f"/models/{name}/" in file.filename}
        assert f"gistner_plugins/models/{name}/graphs/main.onnx" in model
        assert sum(model.values()) <= limit
