"""The real hub client against a loopback server that holds tiny checkpoints."""

import hashlib
import shutil

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from t2v_eval.errors import InputError
from t2v_eval.generators.open_models import machine
from t2v_eval.utils import hub
from tests.loopback import Loopback, Response
from tests.openmodels.samples import SMALL

VCHITECT = "Vchitect/Vchitect-2.0-2B"


class Hub(Loopback):
    def __init__(self):
        self.models, self.gated, self.commit = {}, set(), "a" * 40

    def respond(self, request):
        owner, name, *rest = request.path.removeprefix("/api/models").split("/")[1:]
        if (model := f"{owner}/{name}") in self.gated:
            return Response(status=401, headers={"X-Error-Code": "GatedRepo"})
        if model not in self.models:
            return Response(status=404, headers={"X-Error-Code": "RepoNotFound"})
        folder = self.models[model]
        files = {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.*") if file.is_file()
        }
        ids = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
        if rest[:1] == ["tree"]:
            return Response(
                [{"type": "file", "path": name, "size": len(files[name]), "oid": ids[name]} for name in files]
            )
        if rest[:1] != ["resolve"]:
            return Response({"id": model, "sha": self.commit})
        if (file := "/".join(rest[2:])) not in files:
            return Response(status=404, headers={"X-Error-Code": "EntryNotFound"})
        headers = {"X-Repo-Commit": self.commit, "ETag": ids[file], "Content-Length": str(len(files[file]))}
        if span := request.headers.get("Range"):
            first, last = map(int, span.removeprefix("bytes=").split("-"))
            return Response(files[file][first : last + 1], status=206)
        if request.method == "HEAD":
            return Response(headers=headers)
        return Response(files[file], headers=headers)

    def whole_downloads(self, ending):
        asked = (request for request in self.requests if request.method == "GET" and "Range" not in request.headers)
        return [request.path for request in asked if request.path.endswith(ending)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    with Hub() as fake:
        handler = fake._server.RequestHandlerClass
        monkeypatch.setattr(handler, "do_HEAD", handler.do_GET, raising=False)
        monkeypatch.setattr(constants, "ENDPOINT", fake.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", fake.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield fake


@pytest.mark.parametrize("name", ["ltx-video", "vchitect-2.0"])
def test_a_hub_id_runs_and_goes_on_offline_after_the_publisher_pushes(
    server, generate, checkpoint, tmp_path, monkeypatch, name
):
    folder = server.models["lab/tuned"] = shutil.copytree(checkpoint(name), tmp_path / "published")
    (folder / "vae" / "diffusion_pytorch_model.bin").write_bytes(b"another format")
    (folder / "single-file.safetensors").write_bytes(b"another layout")
    if name == "vchitect-2.0":
        (folder / "model_index.json").write_text('{"_class_name": "Unknown", "transformer": ["a", "b"]}')
    assert generate("lab/tuned", **SMALL).run.manifest.generator.settings["weights"] == "a" * 40
    assert server.whole_downloads("vae/diffusion_pytorch_model.safetensors")
    assert not server.whole_downloads((".bin", "single-file.safetensors"))

    server.commit = "b" * 40
    assert hub.revision("lab/tuned", "model_index.json") == "a" * 40
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    result = generate("lab/tuned", "--seeds", "1", **SMALL)
    assert [record.status for record in result.videos] == ["ready", "ready"]


def test_a_refusal_comes_before_the_download(server, generate, checkpoint, monkeypatch):
    server.models["lab/tuned"] = checkpoint("ltx-video")
    monkeypatch.setattr(machine, "this_machine", lambda device: machine.Machine("cpu", 1000, 1000))
    assert "cannot run here" in generate("lab/tuned", **SMALL).output
    assert not server.whole_downloads(".safetensors")


def test_a_gated_model_says_how_to_get_access_and_whether_it_would_run(server, generate, monkeypatch):
    server.gated.add(VCHITECT)
    monkeypatch.setattr(machine, "this_machine", lambda device: machine.Machine("cpu", 1e11, 1e11))
    result = generate("vchitect-2.0")
    message = " ".join(result.output.split())
    assert result.exit_code == 2
    for advice in (f"Accept its terms at https://huggingface.co/{VCHITECT}", "hf auth login", "finds no GPU"):
        assert advice in message


def test_failures_say_what_to_do(server, tmp_path, monkeypatch):
    server.models["lab/empty"] = tmp_path / "nothing"
    for model, message in [("lab/typo", "Check the name"), ("lab/empty", "has no config.json"), ("a/b/c", "neither")]:
        with pytest.raises(InputError, match=message):
            hub.revision(model)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="hf download lab/other"):
        hub.revision("lab/other")


def test_other_errors_keep_their_traceback():
    with pytest.raises(ZeroDivisionError), hub.fetching("lab/model"):
        raise ZeroDivisionError


def test_a_large_file_is_sampled_in_every_tensor(tmp_path):
    tensors = {name: np.zeros(size, np.uint8) for name, size in {"a": 9_000_001, "b": 4, "c": 9_000_000}.items()}
    save_file(tensors, tmp_path / "model.safetensors")
    before = hub.revision(tmp_path)
    (tmp_path / "README.md").write_text("Notes are not weights.")
    assert hub.revision(tmp_path) == before
    save_file(tensors | {"b": np.ones(4, np.uint8)}, tmp_path / "model.safetensors")
    assert hub.revision(tmp_path) != before
