"""Downloads real models from Hugging Face into a folder, exporting those not yet in ONNX."""

import shutil
import sys
from pathlib import Path

import torch
import transformers
from huggingface_hub import hf_hub_download

DOWNLOADS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}
IMAGE = {"pixel_values": torch.zeros(2, 3, 224, 224)}
TOKENS = torch.ones(2, 6, dtype=torch.int64)
EXPORTS = {
    "resnet": ("microsoft/resnet-50", transformers.AutoModelForImageClassification, IMAGE),
    "vit": ("google/vit-base-patch16-224", transformers.AutoModelForImageClassification, IMAGE),
    "gpt2": ("openai-community/gpt2", transformers.AutoModelForCausalLM, {"input_ids": TOKENS}),
    "whisper": (
        "openai/whisper-tiny",
        transformers.AutoModelForSpeechSeq2Seq,
        {"input_features": torch.zeros(2, 80, 3000), "decoder_input_ids": TOKENS},
    ),
}


class Logits(torch.nn.Module):
    def __init__(self, model, names):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs):
        return self.model(**dict(zip(self.names, inputs, strict=True))).logits


def export(repository, kind, inputs, target: Path):
    model = kind.from_pretrained(repository).eval()
    model.config.use_cache = False
    free = torch.export.Dim.DYNAMIC
    axes = [{0: free, 1: free} if value is TOKENS else {0: free} for value in inputs.values()]
    program = torch.onnx.export(
        Logits(model, list(inputs)).eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=["logits"],
        dynamic_shapes=(tuple(axes),),
        dynamo=True,
    )
    program.save(target, external_data=False)


def main(folder: Path):
    folder.mkdir(parents=True, exist_ok=True)
    for name in [*DOWNLOADS, *EXPORTS]:
        target, partial = folder / f"{name}.onnx", folder / "partial.onnx"
        if target.exists():
            continue
        if name in DOWNLOADS:
            shutil.copyfile(hf_hub_download(*DOWNLOADS[name]), partial)
        else:
            export(*EXPORTS[name], partial)
        partial.rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
