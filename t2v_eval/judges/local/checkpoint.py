"""Reads a local judge's configuration files, without downloading its weights."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError

_INDEX, _SINGLE = "model.safetensors.index.json", "model.safetensors"
_UNQUANTISED_SHARE = 0.08  # embeddings and the vision encoder keep their 16 bits


class JudgeFiles:
    """The files of a checkpoint, in a folder or on the hub."""

    def __init__(self, source: str, revision: str) -> None:
        self._source, self._revision = source, revision

    def is_downloaded(self) -> bool:
        """Whether the weights are here. The small files then are too, which saves a dozen requests to the hub."""
        index = self._local_path(_INDEX)  # which is also fetched alone, for the size
        return Path(self._source).is_dir() or bool(
            self._local_path(_SINGLE) or (index and any(index.parent.glob("*.safetensors")))
        )

    def samples_greedily(self) -> bool:
        """Whether the checkpoint's own sampling settings leave one token to choose from."""
        config = self._read_json("generation_config.json")
        return config.get("top_k") == 1 or (config.get("top_p") or 1) < 0.1

    def quantised_bytes(self, quantisation: dict[str, Any], parameters: int) -> float:
        """Return the size of the quantised weights as stored, or else an estimate from their bits."""
        if size := self._read_json(_INDEX).get("metadata", {}).get("total_size"):
            return float(size)
        if file := self._local_path(_SINGLE):
            return file.stat().st_size
        bits = quantisation.get("bits") or (4 if quantisation.get("load_in_4bit") else 8)
        return float(parameters * (bits / 8 * (1 - _UNQUANTISED_SHARE) + 2 * _UNQUANTISED_SHARE))

    def _local_path(self, name: str) -> Path | None:
        """Return the path of one of the checkpoint's files if it is in its folder or the hub's cache."""
        if Path(self._source).is_dir():
            file = Path(self._source, name)
            return file if file.is_file() else None
        cached = try_to_load_from_cache(self._source, name, revision=self._revision)
        return Path(cached) if isinstance(cached, str) else None

    def _read_json(self, name: str) -> dict[str, Any]:
        """Return one of the checkpoint's JSON files, downloading it if needed, or {} if there is no such file."""
        file = self._local_path(name)
        if file is None and not self.is_downloaded():
            try:
                file = Path(hf_hub_download(self._source, name, revision=self._revision))
            except EntryNotFoundError:
                return {}
        return dict(json.loads(file.read_bytes())) if file else {}
