"""A descriptor as Transformers on PyTorch computes it: `python transformers_peer.py FEATURE FOLDER OUT.npy`."""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

MODELS = {"embedding": "facebook/dinov2-small", "scenery": "google/siglip2-base-patch16-224"}

name, (folder, out) = MODELS[sys.argv[1]], map(Path, sys.argv[2:])
processor, model = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name).eval()
model = getattr(model, "vision_model", model)
files, tokens = sorted(folder.iterdir()), []
with torch.inference_mode():
    for start in range(0, len(files), 8):
        pictures = [Image.open(file).convert("RGB") for file in files[start : start + 8]]
        tokens.append(model(**processor(pictures, return_tensors="pt")).pooler_output.numpy())
np.save(out, np.vstack(tokens))
