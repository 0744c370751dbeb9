"""A diffusers checkpoint, in a folder or on the hub. Only `fetch` downloads more than a few small files."""

import json
import math
import re
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download
from safetensors import SafetensorError, safe_open

from t2v_eval.errors import InputError, Unavailable
from t2v_eval.utils import hub, log

INDEX = "model_index.json"
_WEIGHTS = re.compile(  # a whole file, or the index of its shards
    r"(?P<part>[^/]+)/(?P<stem>diffusion_pytorch_model|pytorch_model|model)(\.(?P<variant>\w+))?"
    r"\.(?P<format>safetensors|bin)(?P<index>\.index(\.(?P<index_variant>\w+))?\.json)?"
)


class WeightFiles(NamedTuple):
    variant: str | None
    files: list[str]


class Checkpoint:
    """Reads and downloads a checkpoint's files. `marker` is a small file that every checkpoint of its kind has."""

    def __init__(self, source: Path | str, marker: str = INDEX, revision: str | None = None) -> None:
        self.source, self._marker, self._asked = source, marker, revision
        if isinstance(source, Path):
            if not source.is_dir():
                raise Unavailable(f"{source} is not a folder. A checkpoint is the folder that holds {marker}.")
            if not (source / marker).is_file():
                raise InputError(f"{source} has no {marker}. checkpoints/README.md shows the layout of a checkpoint.")
            if revision:
                raise InputError(f"--set revision is for a model on the hub, and {source} is a folder.")

    @cached_property
    def revision(self) -> str:
        return hub.revision(self.source, self._marker, self._asked)

    def config(self, name: str) -> dict[str, Any]:
        file = self._file(name)
        try:
            content = json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise InputError(f"{file} is missing or is not a JSON object. Download the checkpoint again.")
        return content

    def part(self, name: str) -> Path:
        """The folder of a part that has no weights, such as a tokenizer."""
        if not (files := [self._file(file) for file in self._small_files([name])]):
            raise Unavailable(f"{self.source} has nothing in {name}/. The checkpoint is incomplete.")
        return files[0].parent

    def weights(self, parts: Iterable[str], variant: str | None) -> dict[str, WeightFiles]:
        """The files to load for each part that has any: of this variant, else the plain ones, else another variant."""

        def variant_of(match: re.Match[str]) -> str | None:
            return match["variant"] or match["index_variant"]

        def rank(match: re.Match[str]) -> tuple[bool | str, ...]:
            own_library = match["part"].startswith("text_encoder") != match["stem"].startswith("diffusion")
            preferred = variant_of(match) == variant, not variant_of(match), match["format"] == "safetensors"
            return *preferred, own_library, match[0]

        matches = [match for name in self._listing if (match := _WEIGHTS.fullmatch(name))]
        found = {}
        for part in parts:
            if best := max((match for match in matches if match["part"] == part), key=rank, default=None):
                found[part] = WeightFiles(variant_of(best), self._shards(part, best[0]) if best["index"] else [best[0]])
        if variant and all(weights.variant != variant for weights in found.values()):
            raise InputError(f"{self.source} has no weights of the variant {variant!r}.")
        return found

    def has_weights(self) -> bool:
        return isinstance(self.source, Path) or any(self._folder.glob("*/*.safetensors"))

    def parameters(self, weights: WeightFiles) -> int:
        """The number of parameters, from the files' headers alone (for a .bin file, from its size)."""
        return sum(map(self._count, weights.files))

    def fetch(self, parts: Iterable[str], weights: Iterable[WeightFiles]) -> Path:
        """Download these parts, without other formats or variants of the weights, and return the local folder."""
        wanted = self._small_files(parts) + [name for part in weights for name in part.files]
        if absent := sum(self._listing[name] for name in wanted if not (self._folder / name).exists()):
            if absent > (free := shutil.disk_usage(self._folder).free):
                raise InputError(
                    f"{self.source} needs {absent / 1e9:.0f} GB more on disk, and {constants.HF_HUB_CACHE} has "
                    f"{free / 1e9:.0f} GB free. Free some space, or set HF_HOME to a folder on a larger disk."
                )
            log.info("Downloading %.1f GB of %s", absent / 1e9, self.source)
            with hub.fetching(str(self.source)):
                snapshot_download(str(self.source), revision=self.revision, allow_patterns=wanted)
        return self._folder

    def _file(self, name: str) -> Path:
        if isinstance(self.source, Path):
            return self.source / name
        with hub.fetching(self.source):
            return Path(hf_hub_download(self.source, name, revision=self.revision))

    @cached_property
    def _folder(self) -> Path:
        return self._file(self._marker).parents[self._marker.count("/")]

    @cached_property
    def _listing(self) -> dict[str, int]:
        """The size of each file. If the hub cannot be reached, of each file that is cached."""
        if isinstance(self.source, str):
            try:
                with hub.fetching(self.source):
                    tree = HfApi().list_repo_tree(self.source, revision=self.revision, recursive=True)
                    return {entry.path: entry.size for entry in tree if hasattr(entry, "size")}
            except InputError as error:
                log.debug("Only the cached files can be used. %s", error)
        files = (file for file in self._folder.glob("*/*") if file.is_file())
        return {file.relative_to(self._folder).as_posix(): file.stat().st_size for file in files}

    def _small_files(self, parts: Iterable[str]) -> list[str]:
        folders, endings = set(parts), (".json", ".txt", ".model", ".jinja")
        return [name for name in self._listing if name.rpartition("/")[0] in folders and name.endswith(endings)]

    def _shards(self, part: str, index: str) -> list[str]:
        shards = sorted({f"{part}/{name}" for name in self.config(index).get("weight_map", {}).values()})
        for name in (name for name in shards if name not in self._listing):
            raise InputError(f"{self.source} lacks {name}. Finish the download.")
        return shards

    def _count(self, name: str) -> int:
        if name.endswith(".bin"):
            return self._listing[name] // 4
        file = self._folder / name
        if isinstance(self.source, str) and not file.exists():
            with hub.fetching(self.source):
                header = HfApi().parse_safetensors_file_metadata(self.source, name, revision=self.revision)
            return sum(header.parameter_count.values())
        try:
            with safe_open(file, "numpy") as tensors:
                return sum(math.prod(tensors.get_slice(key).get_shape()) for key in tensors.keys())  # noqa: SIM118
        except SafetensorError as error:
            raise InputError(f"{file} is cut short or is a Git LFS pointer. Download it again. ({error})") from error


def lora_file(spec: str) -> Path:
    """The local path of a LoRA named as a file, a folder with one in it, OWNER/NAME or OWNER/NAME/FILE."""
    path = Path(spec).expanduser()
    if path.is_dir():
        files = sorted(path.glob("*.safetensors"))
        if len(files) != 1:
            raise InputError(f"{path} holds {len(files)} .safetensors files. Name the LoRA's file itself.")
        return files[0]
    if path.is_file():
        return path
    pieces = spec.split("/")
    if len(pieces) < 2 or not pieces[0][:1].isalnum() or pieces[1].endswith(".safetensors"):
        raise InputError(f"The LoRA {spec} is not a file, a folder, or a hub id of the form OWNER/NAME[/FILE].")
    model, name = "/".join(pieces[:2]), "/".join(pieces[2:]) or "pytorch_lora_weights.safetensors"
    with hub.fetching(model):
        return Path(hf_hub_download(model, name, revision=hub.revision(model, name)))
