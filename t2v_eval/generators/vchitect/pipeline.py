"""Text to video with Vchitect-2.0, sampled as its authors' code does."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from diffusers import AutoencoderKL, DiffusionPipeline, FlowMatchEulerDiscreteScheduler
from diffusers.utils import BaseOutput
from diffusers.utils.torch_utils import randn_tensor
from diffusers.video_processor import VideoProcessor
from torch import Tensor
from transformers import AutoTokenizer, CLIPTextModelWithProjection, PreTrainedTokenizerBase, T5EncoderModel

from t2v_eval.generators.vchitect.transformer import StepCache, VchitectXLTransformerModel
from t2v_eval.generators.weights import load_strictly


class EncodedPrompt(NamedTuple):
    """A prompt's embeddings: one per token, and the pooled one from both CLIPs."""

    tokens: Tensor  # (prompts, CLIP's tokens then T5's, T5's width)
    pooled: Tensor


@dataclass
class VchitectOutput(BaseOutput):
    """What the pipeline returns."""

    frames: Any  # one entry per prompt, of the kind that `output_type` names


def guidance_at(timestep: float, steps: int, guidance_scale: float) -> float:
    """Return the guidance scale at a timestep, as the released sampler computes it.

    It jumps about between 1 and 1 + `guidance_scale`. The timestep (up to 1000) is subtracted from the step count, so
    the cosine's argument is huge, and any other order of operations or precision gives another value.
    """
    return 1 + guidance_scale * (1 - math.cos(math.pi * ((steps - timestep) / steps) ** 5.0)) / 2


class VchitectPipeline(DiffusionPipeline):
    """The Vchitect-2.0 pipeline. Either half may be absent: the text encoders (for `encode_prompt`), or the rest."""

    model_cpu_offload_seq = "text_encoder->text_encoder_2->text_encoder_3->transformer->vae"

    def __init__(
        self,
        transformer: VchitectXLTransformerModel,
        vae: AutoencoderKL,
        scheduler: FlowMatchEulerDiscreteScheduler,
        text_encoder: CLIPTextModelWithProjection,
        text_encoder_2: CLIPTextModelWithProjection,
        text_encoder_3: T5EncoderModel,
        tokenizer: PreTrainedTokenizerBase,
        tokenizer_2: PreTrainedTokenizerBase,
        tokenizer_3: PreTrainedTokenizerBase,
    ) -> None:
        super().__init__()
        self.register_modules(
            transformer=transformer,
            vae=vae,
            scheduler=scheduler,
            text_encoder=text_encoder,
            text_encoder_2=text_encoder_2,
            text_encoder_3=text_encoder_3,
            tokenizer=tokenizer,
            tokenizer_2=tokenizer_2,
            tokenizer_3=tokenizer_3,
        )

    @torch.no_grad()
    def encode_prompt(self, prompt: str | list[str], max_sequence_length: int = 256) -> EncodedPrompt:
        """Embed the prompt with both CLIPs and T5, with no attention mask: the model was trained on padding too."""

        def token_ids(tokenizer: PreTrainedTokenizerBase, length: int) -> Tensor:
            encoded = tokenizer(prompt, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
            return encoded.input_ids.to(self._execution_device)

        clip_length = min(self.tokenizer.model_max_length, self.text_encoder.config.max_position_embeddings)
        clips = [
            self.text_encoder(token_ids(self.tokenizer, clip_length), output_hidden_states=True),
            self.text_encoder_2(token_ids(self.tokenizer_2, clip_length), output_hidden_states=True),
        ]
        t5 = self.text_encoder_3(token_ids(self.tokenizer_3, max_sequence_length)).last_hidden_state
        clip = torch.cat([output.hidden_states[-2] for output in clips], dim=-1)
        clip = torch.nn.functional.pad(clip, (0, t5.shape[-1] - clip.shape[-1]))
        return EncodedPrompt(torch.cat([clip, t5], dim=1), torch.cat([output.text_embeds for output in clips], dim=-1))

    @property
    def vae_scale_factor(self) -> int:
        return int(2 ** (len(self.vae.config.block_out_channels) - 1))

    def check_inputs(self, height: int, width: int, num_frames: int, num_inference_steps: int) -> None:
        """Raise `ValueError` for a size, frame count or step count that the model cannot take."""
        token_side = self.vae_scale_factor * self.transformer.config.patch_size
        longest = token_side * self.transformer.config.pos_embed_max_size
        if any(side % token_side or not 0 < side <= longest for side in (height, width)):
            raise ValueError(
                f"Width and height must be multiples of {token_side} up to {longest}, not {width}x{height}."
            )
        if min(num_frames, num_inference_steps) < 1:
            raise ValueError("There must be at least one frame and one step.")

    @torch.no_grad()
    def __call__(
        self,
        prompt: str | list[str] | EncodedPrompt,
        negative_prompt: str | list[str] | EncodedPrompt = "",
        height: int = 432,
        width: int = 768,
        num_frames: int = 40,
        num_inference_steps: int = 100,
        guidance_scale: float = 7.5,
        max_sequence_length: int = 256,
        cache_threshold: float = 0.0,
        generator: torch.Generator | list[torch.Generator] | None = None,
        latents: Tensor | None = None,
        output_type: str = "pil",
    ) -> VchitectOutput:
        """Generate one video per prompt, with classifier-free guidance.

        `output_type` is "pil", "np", "pt" or "latent". See `StepCache` for `cache_threshold`.
        """
        self.check_inputs(height, width, num_frames, num_inference_steps)
        negative, positive = (
            text if isinstance(text, EncodedPrompt) else self.encode_prompt(text, max_sequence_length)
            for text in (negative_prompt, prompt)
        )
        device, dtype, batch_size = self._execution_device, self.transformer.dtype, len(positive.tokens)
        if latents is None:
            size = height // self.vae_scale_factor, width // self.vae_scale_factor
            shape = (batch_size, num_frames, self.transformer.config.in_channels, *size)
            latents = randn_tensor(shape, generator=generator, device=device, dtype=torch.float32)
        latents = latents.to(device, torch.float32)

        # The passes run in turn: one already fills a GPU, and a batch of both would double the memory.
        passes = [
            (
                text.tokens.to(device, dtype).expand(batch_size, -1, -1),
                text.pooled.to(device, dtype).expand(batch_size, -1),
                StepCache(cache_threshold) if cache_threshold else None,
            )
            for text in (negative, positive)
        ]
        self.scheduler.set_timesteps(num_inference_steps, device=device)
        for timestep in self.progress_bar(self.scheduler.timesteps):
            unguided, guided = (
                self.transformer(latents.to(dtype), tokens, pooled, timestep.expand(batch_size), cache).sample.float()
                for tokens, pooled, cache in passes
            )
            guidance = guidance_at(timestep.item(), num_inference_steps, guidance_scale)
            latents = self.scheduler.step(unguided + guidance * (guided - unguided), timestep, latents).prev_sample

        frames = latents if output_type == "latent" else self._decode(latents, output_type)
        self.maybe_free_model_hooks()
        return VchitectOutput(frames=frames)

    def _decode(self, latents: Tensor, output_type: str) -> Any:
        """Decode the latents with the VAE, one frame at a time, into videos of `output_type`."""
        scaled = latents.flatten(0, 1) / self.vae.config.scaling_factor + (self.vae.config.shift_factor or 0.0)
        images = torch.cat([self.vae.decode(frame[None].to(self.vae.dtype)).sample.float().cpu() for frame in scaled])
        video = images.unflatten(0, latents.shape[:2]).transpose(1, 2)
        return VideoProcessor().postprocess_video(video, output_type=output_type)


TEXT_PARTS: dict[str, Any] = {
    "text_encoder": CLIPTextModelWithProjection,
    "text_encoder_2": CLIPTextModelWithProjection,
    "text_encoder_3": T5EncoderModel,
    "tokenizer": AutoTokenizer,
    "tokenizer_2": AutoTokenizer,
    "tokenizer_3": AutoTokenizer,
}
VIDEO_PARTS: dict[str, Any] = {
    "transformer": VchitectXLTransformerModel,
    "vae": AutoencoderKL,
    "scheduler": FlowMatchEulerDiscreteScheduler,
}
PARTS = TEXT_PARTS | VIDEO_PARTS


def load_pipeline(
    folder: Path,
    dtype: torch.dtype = torch.bfloat16,
    parts: Collection[str] = PARTS,
    variants: Mapping[str, str | None] | None = None,
) -> VchitectPipeline:
    """Load the pipeline with `parts` on the CPU and the other components absent. The VAE is always float32."""
    loaded: dict[str, Any] = dict.fromkeys(PARTS)
    for name in parts:
        if issubclass(PARTS[name], torch.nn.Module):
            part_dtype = torch.float32 if name == "vae" else dtype
            variant = (variants or {}).get(name)
            # A text encoder's file may hold more than the encoder: T5's decoder, or CLIP's image tower.
            loaded[name] = load_strictly(PARTS[name], folder / name, part_dtype, variant, exact=name in VIDEO_PARTS)
        else:
            loaded[name] = PARTS[name].from_pretrained(folder / name)
    return VchitectPipeline(**loaded)
