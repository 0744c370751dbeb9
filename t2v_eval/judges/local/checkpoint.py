"""What a judge's small files say, before its weights are fetched."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError

_INDEX, _SINGLE = "model.safetensors.index.json", "model.safetensors"
_UNQUANTISED_SHARE = 0.08  # embeddings and the vision encoder keep their 16 bits


class JudgeFiles:
    def __init__(self, source: str, revision: str) -> None:
        self._source, self._revision = source, revision

    def is_downloaded(self) -> bool:
        """Whether the weights are here. The small files then are too, which saves a dozen requests to the hub."""
        index = self._local(_INDEX)  # which is also fetched alone, for the size
        return Path(self._source).is_dir() or bool(
            self._local(_SINGLE) or (index and any(index.parent.glob("*.safetensors")))
        )

    def samples_greedily(self) -> bool:
        """Whether the checkpoint's own sampling settings leave one token to choose from."""
        own = self._json("generation_config.json")
        return own.get("top_k") == 1 or (own.get("top_p") or 1) < 0.1

    def quantised_bytes(self, quantisation: dict[str, Any], parameters: int) -> float:
        """The size of the weights as stored, or else a guess from their bits."""
        if size := self._json(_INDEX).get("metadata", {}).get("total_size"):
            return float(size)
        if file := self._local(_SINGLE):
            return file.stat().st_size
        bits = quantisation.get("bits") or (4 if quantisation.get("load_in_4bit") else 8)
        return float(parameters * (bits / 8 * (1 - _UNQUANTISED_SHARE) + 2 * _UNQUANTISED_SHARE))

    def _local(self, name: str) -> Path | None:
        if Path(self._source).is_dir():
            return file if (file := Path(self._source, name)).is_file() else None
        found = try_to_load_from_cache(self._source, name, revision=self._revision)
        return Path(found) if isinstance(found, str) else None

    def _json(self, name: str) -> dict[str, Any]:
        file = self._local(name)
        if file is None and not self.is_downloaded():
            try:
                file = Path(hf_hub_download(self._source, name, revision=self._revision))
            except EntryNotFoundError:
                return {}
        return dict(json.loads(file.read_bytes())) if file else {}
