"""A loaded model: next-token scores for many questions about the same frames, and written replies."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from transformers import LogitsProcessorList

from t2v_eval.judges.base import Written
from t2v_eval.judges.local.chat import Chat, ChatTurn, VerdictOdds, common_length
from t2v_eval.judges.local.settings import LocalSettings
from t2v_eval.judges.local.vision import Vision, to_model
from t2v_eval.utils import log
from t2v_eval.video.frame import Frame

_LIKELIEST = 64  # tokens; the rest carry too little probability to matter
# The tests show that sharing changes nothing for these, on a CPU. Any other architecture has to show it on first
# use, and so has any on a GPU, where other kernels run.
PROVEN = frozenset({"smolvlm", "qwen2_5_vl", "qwen3_vl", "qwen3_5", "llava_onevision"})
_TOLERANCE = {4: 0.001, 2: 0.25}  # of the logits' spread, by bytes per number: rounding alone moves them this far
_PACKED_TOKENS = 1536  # beyond this a full mask costs more than a second pass
_ENDS_OF_TURN = ("<|im_end|>", "<end_of_turn>", "<end_of_utterance>", "<|eot_id|>")
_PER_TOKEN = ("input_ids", "attention_mask", "mm_token_type_ids", "token_type_ids")
# A checkpoint's own settings may leave one token to choose from, and every vote would then be the same.
_FREE_SAMPLING = {"do_sample": True, "top_k": 0, "top_p": 1.0}


class CutOff(Written):
    """A written reply that reached the limit on its length."""


class VisionLanguageModel:
    """Runs a loaded model. With `shares`, questions about the same frames share the work on their common prefix."""

    def __init__(self, network: Any, processor: Any, settings: LocalSettings) -> None:
        self.network = network
        keep_logits_exact(network.get_output_embeddings())
        self.chat = Chat(processor)
        self.vision = Vision(network, self.chat, settings.batch)
        self.shares = settings.share
        self._batch = settings.batch
        is_proven = network.config.model_type in PROVEN
        self._sharing_tested = is_proven and network.device.type == "cpu"
        self.max_stacked_frames = settings.batch if self.shares and is_proven else 1  # the most frames for `stacked`
        # Packing replaces the model's own mask, which is safe only where that is known to be plain causal attention.
        layers = set(getattr(network.config.get_text_config(), "layer_types", None) or ())
        self.packs_up_to = _PACKED_TOKENS if is_proven and layers <= {"full_attention"} else 0

    @torch.inference_mode()
    def test_sharing(self, frames: Sequence[Frame]) -> None:
        """Stop sharing work if that changes the logits for these frames. Only the first call tests."""
        if self.shares and frames and not self._sharing_tested:
            if fault := self.sharing_fault(frames):
                log.warning("This judge cannot share work between questions (%s), so it is slower.", fault)
                self.shares, self.max_stacked_frames = False, 1
            self._sharing_tested = True

    def next_token(self, frames: Sequence[Frame], turns: Sequence[ChatTurn]) -> torch.Tensor:
        """Return the log probabilities of the reply's first token, with a row for each turn."""
        return self.logits(frames, turns).float().log_softmax(-1).cpu()

    @torch.inference_mode()
    def logits(self, frames: Sequence[Frame], turns: Sequence[ChatTurn]) -> torch.Tensor:
        """Return the logits of the reply's first token for each turn, halving the batch size if memory runs out."""
        self.test_sharing(frames)
        while self.shares:
            try:
                return self._shared_logits(frames, turns)
            except torch.OutOfMemoryError:
                if self._batch == 1:
                    raise
            self._batch //= 2
            self.vision.batch = min(self.vision.batch, self._batch)
            self.packs_up_to = 0
            log.warning("The judge ran out of memory. Going on with batch=%d.", self._batch)
        return torch.stack([self._unshared_logits(frames, turn) for turn in turns])

    @torch.inference_mode()
    def stacked(self, frames: Sequence[Frame], turns: Sequence[ChatTurn]) -> torch.Tensor:
        """Return `next_token` for each of several frames of one size, each shown alone, from one batch."""
        first_inputs = self.chat.inputs(frames[:1], turns[0])
        rows = self.chat.rows(frames[:1], turns, first_inputs["input_ids"][0].tolist())
        inputs = self.vision.replace_pixels(first_inputs, [frame.image for frame in frames], each_alone=True)
        inputs |= {name: torch.cat([value] * len(frames)) for name, value in inputs.items() if torch.is_tensor(value)}
        return self._logits_of_rows(inputs, rows).float().log_softmax(-1).cpu().unflatten(0, (len(frames), -1))

    @torch.inference_mode()
    def generate(
        self, frames: Sequence[Frame], turn: ChatTurn, max_tokens: int, temperature: float, seed: int
    ) -> Written:
        """Generate a reply, greedily at temperature 0. It is a `CutOff` if it reached `max_tokens`."""
        inputs = self.chat.inputs(frames, turn)
        self.test_sharing(frames)
        if self.shares and frames:
            inputs = self.vision.replace_pixels(inputs, [frame.image for frame in frames])
        sampling = _FREE_SAMPLING | {"temperature": temperature} if temperature else {"do_sample": False}
        ends, odds = self._end_tokens(), VerdictOdds(self.chat.tokenizer)
        self._reset_positions()
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            tokens = self.network.generate(
                **to_model(inputs, self.network),
                max_new_tokens=max_tokens,
                eos_token_id=ends or None,
                repetition_penalty=1.0,  # it would count against a verdict that was given before
                use_cache=True,
                logits_processor=LogitsProcessorList([odds]),
                **sampling,
            )[0, inputs["input_ids"].shape[1] :]
        text = str(self.chat.tokenizer.decode(tokens, skip_special_tokens=True))
        reply = CutOff(text) if len(tokens) >= max_tokens and int(tokens[-1]) not in ends else Written(text)
        reply.p_true = odds.by_offset(tokens.tolist(), text)
        return reply

    def _end_tokens(self) -> list[int]:
        """Return the tokens that end a text or a turn. Without generation_config.json a model names only the former."""
        configured = self.network.generation_config.eos_token_id
        ends = [*(configured if isinstance(configured, list) else [configured]), self.chat.tokenizer.eos_token_id]
        ends += map(self.chat.tokenizer.get_added_vocab().get, _ENDS_OF_TURN)
        return sorted({token for token in ends if token is not None})

    def _unshared_logits(self, frames: Sequence[Frame], turn: ChatTurn) -> torch.Tensor:
        """Return one turn's next-token logits from a full forward pass of its own."""
        return self._forward(self.chat.inputs(frames, turn), use_cache=False).logits[0, -1]

    def _shared_logits(self, frames: Sequence[Frame], turns: Sequence[ChatTurn]) -> torch.Tensor:
        """Return each turn's next-token logits, encoding the pictures and reading the common prefix only once."""
        inputs = self.vision.replace_pixels(self.chat.inputs(frames, turns[0]), [frame.image for frame in frames])
        first = inputs["input_ids"][0].tolist()
        return self._logits_of_rows(inputs, self.chat.rows(frames, turns, first) if len(turns) > 1 else [first])

    def _logits_of_rows(self, inputs: dict[str, Any], rows: list[list[int]]) -> torch.Tensor:
        """Return the next-token logits after each row of input ids: packed into one pass if short, else branched.

        `inputs` are those of the first row, once or with each of several pictures.
        """
        if len(rows) == 1:
            return self._forward(inputs, use_cache=False).logits[:, -1]
        length = sum(map(len, rows)) - (len(rows) - 1) * common_length(rows)
        return self._packed_logits(inputs, rows) if length <= self.packs_up_to else self._branched_logits(inputs, rows)

    def _packed_logits(self, inputs: dict[str, Any], rows: list[list[int]]) -> torch.Tensor:
        """Return each row's next-token logits from one pass, under a mask that hides the rows from each other."""
        packed, count = pack(rows), len(inputs["input_ids"])
        positions = packed.positions.expand(count, -1)
        if "image_grid_thw" in inputs:  # Qwen-VL numbers a picture's tokens by row and column, and goes on from there
            first, shift = self.network.base_model.get_rope_index(**inputs)
            positions = torch.cat([first, (positions[:, len(rows[0]) :] + shift).expand(3, count, -1)], dim=-1)
        mask = torch.zeros(packed.attends.shape).masked_fill(~packed.attends, -torch.inf)
        rest = {name: value for name, value in inputs.items() if name not in _PER_TOKEN}
        rest |= {"input_ids": packed.tokens.expand(count, -1), "position_ids": positions}
        rest |= {"attention_mask": mask.expand(count, 1, -1, -1)}
        logits = self.network(**to_model(rest, self.network), use_cache=False, logits_to_keep=packed.ends).logits
        return logits.flatten(0, 1)

    def _branched_logits(self, inputs: dict[str, Any], rows: list[list[int]]) -> torch.Tensor:
        """Return each row's next-token logits by running their common prefix once, and their endings from its cache."""
        common = min(common_length(rows), min(map(len, rows)) - 1)
        head = {name: value[:, :common] if name in _PER_TOKEN else value for name, value in inputs.items()}
        cache = self._forward(head, use_cache=True).cache
        endings = [row[common:] for row in rows]
        count = len(inputs["input_ids"])
        size = max(1, self._batch // count)
        batches = (endings[start : start + size] for start in range(0, len(endings), size))
        return torch.cat([self._continue_from_cache(cache, count, batch) for batch in batches], dim=1).flatten(0, 1)

    def _forward(self, inputs: dict[str, Any], use_cache: bool) -> Any:
        """Run the model on a new sequence, keeping only the last position's logits."""
        self._reset_positions()
        return self.network(**to_model(inputs, self.network), use_cache=use_cache, logits_to_keep=1)

    def _continue_from_cache(self, cache: Any, count: int, endings: list[list[int]]) -> torch.Tensor:
        """Return the next-token logits of each ending after each of the `count` prefixes in the key-value cache."""
        device = self.network.device
        copies = copy.deepcopy(cache)
        copies.reorder_cache(torch.arange(count, device=device).repeat_interleave(len(endings)))
        # Padding goes last, where causal attention keeps it from the tokens that are read, so no mask is needed.
        width = max(map(len, endings))
        tokens = torch.tensor([ending + ending[-1:] * (width - len(ending)) for ending in endings], device=device)
        last_positions, position_of_ending = torch.tensor([len(ending) - 1 for ending in endings]).unique(
            return_inverse=True
        )
        logits = self.network(
            input_ids=tokens.repeat(count, 1), cache=copies, use_cache=True, logits_to_keep=last_positions
        ).logits
        return logits.unflatten(0, (count, -1))[:, torch.arange(len(endings)), position_of_ending]

    def _reset_positions(self) -> None:
        """Reset Qwen-VL's position shift, which it keeps from the last pictures even for a prompt that has none."""
        if hasattr(self.network.base_model, "rope_deltas"):
            self.network.base_model.rope_deltas = None

    @torch.inference_mode()
    def sharing_fault(self, frames: Sequence[Frame]) -> str:
        """Compare shared with separate passes on two short questions. Return how they differ, or "" if they agree."""
        turns = [ChatTurn("What is this?"), ChatTurn("Is anything moving here, or is it all still?")]
        frames = frames[:2] or [Frame(Image.linear_gradient("L").convert("RGB"))]
        alone = torch.stack([self._unshared_logits(frames, turn) for turn in turns]).float()
        try:
            inputs = self.vision.replace_pixels(self.chat.inputs(frames, turns[0]), [frame.image for frame in frames])
            rows = self.chat.rows(frames, turns, inputs["input_ids"][0].tolist())
            ways = [self._branched_logits, self._packed_logits] if self.packs_up_to else [self._branched_logits]
            gap = max(float((way(inputs, rows).float() - alone).abs().max() / alone.std()) for way in ways)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # noqa: BLE001
            return repr(error)
        agrees = gap < _TOLERANCE[self.network.dtype.itemsize]
        return "" if agrees else f"its logits move by {gap:.2g} standard deviations"


def keep_logits_exact(head: torch.nn.Module | None) -> None:
    """Make a 16-bit output layer recompute its highest logits in float32, so that rounding moves no probability."""
    if isinstance(head, torch.nn.Linear) and head.weight.dtype in (torch.bfloat16, torch.float16):
        head.register_forward_hook(_recompute_top_logits)


def _recompute_top_logits(
    head: torch.nn.Linear, inputs: tuple[torch.Tensor, ...], logits: torch.Tensor
) -> torch.Tensor:
    """A forward hook that returns the logits in float32, with the highest ones recomputed exactly."""
    if head.weight.device != logits.device:  # offloaded
        return logits
    tokens = logits.topk(min(_LIKELIEST, head.out_features)).indices
    exact = (head.weight[tokens].float() * inputs[0].to(logits.device).float().unsqueeze(-2)).sum(-1)
    return logits.float().scatter(-1, tokens, exact if head.bias is None else exact + head.bias[tokens])


@dataclass(frozen=True)
class Packed:
    """Several token sequences as one, in which a prefix that they share appears once."""

    tokens: torch.Tensor  # the first row whole, then what each other row adds
    positions: torch.Tensor  # each token's position in its own row
    attends: torch.Tensor  # whether one token may attend to another: only to those before it in its own row
    ends: torch.Tensor  # where each row's last token is


def pack(rows: Sequence[Sequence[int]]) -> Packed:
    """Merge token sequences into a prefix tree, laid out as one sequence with an attention mask."""
    nodes: dict[tuple[int, int], int] = {}  # (index of the previous token, token) -> index
    ends = []
    for row in rows:
        index = -1
        for token in row:
            index = nodes.setdefault((index, token), len(nodes))
        ends.append(index)
    attends = torch.eye(len(nodes), dtype=torch.bool)
    for (parent, _), index in nodes.items():
        if parent >= 0:
            attends[index] |= attends[parent]
    return Packed(torch.tensor([token for _, token in nodes]), attends.sum(1) - 1, attends, torch.tensor(ends))
