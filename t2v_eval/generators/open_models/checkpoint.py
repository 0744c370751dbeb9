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
_WEIGHTS_FILE = re.compile(  # a whole file, or the index of its shards
    r"(?P<part>[^/]+)/(?P<stem>diffusion_pytorch_model|pytorch_model|model)(\.(?P<variant>\w+))?"
    r"\.(?P<format>safetensors|bin)(?P<index>\.index(\.(?P<index_variant>\w+))?\.json)?"
)


class WeightFiles(NamedTuple):
    """The files that hold one component's weights, and their variant, such as "fp16"."""

    variant: str | None
    files: list[str]


class Checkpoint:
    """Reads and downloads a checkpoint's files. `marker` is a small file that every checkpoint of its kind has."""

    def __init__(self, source: Path | str, marker: str = INDEX, revision: str | None = None) -> None:
        self.source, self._marker, self._requested_revision = source, marker, revision
        if isinstance(source, Path):
            if not source.is_dir():
                raise Unavailable(f"{source} is not a folder. A checkpoint is the folder that holds {marker}.")
            if not (source / marker).is_file():
                raise InputError(f"{source} has no {marker}. checkpoints/README.md shows the layout of a checkpoint.")
            if revision:
                raise InputError(f"--set revision is for a model on the hub, and {source} is a folder.")

    @cached_property
    def revision(self) -> str:
        """The identifier of these weights: the commit on the hub, or a fingerprint of the local folder."""
        return hub.revision(self.source, self._marker, self._requested_revision)

    def config(self, name: str) -> dict[str, Any]:
        """Read one of the checkpoint's JSON files, downloading it if need be."""
        file = self._local_file(name)
        try:
            content = json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise InputError(f"{file} is missing or is not a JSON object. Download the checkpoint again.")
        return content

    def part(self, name: str) -> Path:
        """Return the local folder of a component without weights, such as a tokenizer, downloading it if need be."""
        if not (files := [self._local_file(file) for file in self._small_files([name])]):
            raise Unavailable(f"{self.source} has nothing in {name}/. The checkpoint is incomplete.")
        return files[0].parent

    def weights(self, parts: Iterable[str], variant: str | None) -> dict[str, WeightFiles]:
        """Choose the weight files for each component that has any.

        The requested variant is preferred, then the plain files, then any other variant.
        """

        def variant_of(match: re.Match[str]) -> str | None:
            return match["variant"] or match["index_variant"]

        def preference(match: re.Match[str]) -> tuple[bool | str, ...]:
            # transformers loads the text encoders, and diffusers loads the files named diffusion_pytorch_model.
            suits_library = match["part"].startswith("text_encoder") != match["stem"].startswith("diffusion")
            is_safetensors = match["format"] == "safetensors"
            return variant_of(match) == variant, not variant_of(match), is_safetensors, suits_library, match[0]

        matches = [match for match in map(_WEIGHTS_FILE.fullmatch, self._file_sizes) if match]
        chosen = {}
        for part in parts:
            candidates = [match for match in matches if match["part"] == part]
            if candidates:
                best = max(candidates, key=preference)
                files = self._shards(part, best[0]) if best["index"] else [best[0]]
                chosen[part] = WeightFiles(variant_of(best), files)
        if variant and all(weights.variant != variant for weights in chosen.values()):
            raise InputError(f"{self.source} has no weights of the variant {variant!r}.")
        return chosen

    def has_weights(self) -> bool:
        """Whether weights are on this machine already: in a local folder, or in the hub's cache."""
        return isinstance(self.source, Path) or any(self._folder.glob("*/*.safetensors"))

    def parameters(self, weights: WeightFiles) -> int:
        """Count a component's parameters without loading its weights."""
        return sum(map(self._count_parameters, weights.files))

    def fetch(self, parts: Iterable[str], weights: Iterable[WeightFiles]) -> Path:
        """Download these parts, without other formats or variants of the weights, and return the local folder."""
        wanted = self._small_files(parts) + [name for part in weights for name in part.files]
        missing_bytes = sum(self._file_sizes[name] for name in wanted if not (self._folder / name).exists())
        if missing_bytes:
            free_bytes = shutil.disk_usage(self._folder).free
            if missing_bytes > free_bytes:
                raise InputError(
                    f"{self.source} needs {missing_bytes / 1e9:.0f} GB more on disk, and {constants.HF_HUB_CACHE} has "
                    f"{free_bytes / 1e9:.0f} GB free. Free some space, or set HF_HOME to a folder on a larger disk."
                )
            log.info("Downloading %.1f GB of %s", missing_bytes / 1e9, self.source)
            with hub.fetching(str(self.source)):
                snapshot_download(str(self.source), revision=self.revision, allow_patterns=wanted)
        return self._folder

    def _local_file(self, name: str) -> Path:
        """Return the local path of one of the checkpoint's files, downloading it if it is on the hub."""
        if isinstance(self.source, Path):
            return self.source / name
        with hub.fetching(self.source):
            return Path(hf_hub_download(self.source, name, revision=self.revision))

    @cached_property
    def _folder(self) -> Path:
        """The checkpoint's local root: the folder itself, or its snapshot in the hub's cache."""
        return self._local_file(self._marker).parents[self._marker.count("/")]

    @cached_property
    def _file_sizes(self) -> dict[str, int]:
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
        """Return the names of these components' config and tokenizer files."""
        folders, endings = set(parts), (".json", ".txt", ".model", ".jinja")
        return [name for name in self._file_sizes if name.rpartition("/")[0] in folders and name.endswith(endings)]

    def _shards(self, part: str, index: str) -> list[str]:
        """Return the shard files that a weights index lists. Raises `InputError` if one is missing."""
        shards = sorted({f"{part}/{name}" for name in self.config(index).get("weight_map", {}).values()})
        for name in shards:
            if name not in self._file_sizes:
                raise InputError(f"{self.source} lacks {name}. Finish the download.")
        return shards

    def _count_parameters(self, name: str) -> int:
        """Count the parameters in a weights file: from its safetensors header, or from the size of a .bin file."""
        if name.endswith(".bin"):
            return self._file_sizes[name] // 4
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
    """Return the local path of a LoRA, downloading it if it is on the hub.

    `spec` is a file, a folder with one LoRA in it, OWNER/NAME or OWNER/NAME/FILE.
    """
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
