"""Tiny random image-text models, saved with real processors, for the architectures that the judge must get right."""

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

QWEN_PICTURE = "<|vision_start|><|image_pad|><|vision_end|>"
SPECIAL = {
    "image_token": "<image>",
    "video_token": "<video>",
    "fake_image_token": "<fake_token_around_image>",
    "global_image_token": "<global-img>",
    "boi_token": "<start_of_image>",
    "eoi_token": "<end_of_image>",
    "vision_start_token": "<|vision_start|>",
    "vision_end_token": "<|vision_end|>",
}
WORDS = "Yes No yes no A B C D happy sad Answer with the letter or one word Does this image video show At true false"
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "initializer_range": 0.3,  # large, so that a wrong position or picture moves the logits
    "vocab_size": 400,
    "pad_token_id": 0,
    "bos_token_id": None,
    "eos_token_id": 1,
}
SIGLIP = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}


def tokenizer(**renamed):
    special = SPECIAL | renamed
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<pad>", "<|im_end|>", "<|im_start|>", *special.values()],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([f" {WORDS}", *WORDS.split()], trainer)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        eos_token="<|im_end|>",
        bos_token="<|im_start|>",
        extra_special_tokens=special,
    )


def template(picture, pictures_first=False):
    show = "{% for part in messages[0].content %}{% if part.type == 'image' %}" + picture
    parts = (
        "{% endif %}{% endfor %}{% for part in messages[0].content %}{% if part.text %}"
        if pictures_first
        else "{% else %}"
    )
    return f"<|im_start|>user\n{show}{parts}" + "{{ part.text }}{% endif %}{% endfor %}<|im_end|><|im_start|>assistant:"


def smolvlm():
    words = tokenizer()
    pictures = hf.SmolVLMImageProcessor(max_image_size={"longest_edge": 64}, size={"longest_edge": 256})
    processor = hf.SmolVLMProcessor(
        pictures, words, hf.SmolVLMVideoProcessor(), image_seq_len=16, chat_template=template("<image>")
    )
    config = hf.SmolVLMConfig(
        text_config={"model_type": "llama", **TEXT},
        vision_config=SIGLIP | {"image_size": 64},
        scale_factor=2,
        image_token_id=words.image_token_id,
        pad_token_id=0,
    )
    return processor, config


def _qwen(config_class, processor_class, video_class, text, vision):
    words = tokenizer(image_token="<|image_pad|>", video_token="<|video_pad|>")
    pictures = hf.Qwen2VLImageProcessor(patch_size=8, size={"shortest_edge": 256, "longest_edge": 8192})
    processor = processor_class(pictures, words, video_class(), chat_template=template(QWEN_PICTURE))
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2], "partial_rotary_factor": 1.0}
    config = config_class(
        text_config=TEXT | {"rope_parameters": rope} | text,
        vision_config={"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "patch_size": 8}
        | {"out_hidden_size": 32, "initializer_range": 0.3}
        | vision,
        image_token_id=words.image_token_id,
        video_token_id=words.video_token_id,
        vision_start_token_id=words.vision_start_token_id,
        vision_end_token_id=words.vision_end_token_id,
    )
    return processor, config


def qwen2_5_vl():
    vision = {"fullatt_block_indexes": [1], "window_size": 32}
    return _qwen(hf.Qwen2_5_VLConfig, hf.Qwen2_5_VLProcessor, hf.Qwen2VLVideoProcessor, {}, vision)


def qwen3_vl():
    vision = {"deepstack_visual_indexes": [0, 1], "num_position_embeddings": 16}
    return _qwen(hf.Qwen3VLConfig, hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor, {"head_dim": 16}, vision)


def qwen3_5():
    """Linear attention: a recurrent state in place of keys and values."""
    text = {"head_dim": 16, "layer_types": ["linear_attention", "full_attention"]}
    text |= {f"linear_{name}_head_dim": 8 for name in ("key", "value")}
    text |= {f"linear_num_{name}_heads": 2 for name in ("key", "value")}
    return _qwen(hf.Qwen3_5Config, hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor, text, {"num_position_embeddings": 16})


def llava_onevision():
    words, grid = tokenizer(), [[32, 32], [32, 64], [64, 32], [64, 64]]
    processor = hf.LlavaOnevisionProcessor(
        hf.LlavaOnevisionImageProcessor(size={"height": 32, "width": 32}, image_grid_pinpoints=grid),
        words,
        hf.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=template("<image>", pictures_first=True),
    )
    config = hf.LlavaOnevisionConfig(
        text_config={"model_type": "qwen2", **TEXT},
        vision_config={"model_type": "siglip_vision_model", "vision_use_head": False, **SIGLIP},
        image_token_index=words.image_token_id,
        video_token_index=words.video_token_id,
        image_grid_pinpoints=grid,
    )
    return processor, config


def gemma3():
    """A sliding window, and pictures whose tokens attend both ways."""
    words = tokenizer()
    pictures = hf.Gemma3ImageProcessor(size={"height": 32, "width": 32})
    processor = hf.Gemma3Processor(pictures, words, chat_template=template("<start_of_image>"), image_seq_length=4)
    config = hf.Gemma3Config(
        text_config=TEXT
        | {"head_dim": 16, "sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]},
        vision_config=SIGLIP,
        mm_tokens_per_image=4,
        image_token_index=words.image_token_id,
    )
    return processor, config


def save(architecture, folder):
    processor, config = globals()[architecture]()
    torch.manual_seed(0)
    model = hf.AutoModelForImageTextToText.from_config(config)
    for weight in model.parameters():
        if not weight.any():  # Gemma starts its projector at zero, which would hide the pictures
            torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
