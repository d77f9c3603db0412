"""SigLIP 2's text tower. Only fitting needs it: users get the places' vectors ready-made."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import batched
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from safetensors import safe_open

from geofill.core.arrays import Matrix
from geofill.describing.graph import Graph, Precision
from geofill.describing.siglip import LAYERS, WIDTH, block
from geofill.runtime.inference import open_session
from geofill.runtime.progress import progress

_TOKENS = 64  # the model was trained on text padded to this length, and reads its answer off the last token


class TextTower:
    """`folder` holds the model's `model.safetensors` and `tokenizer.model`."""

    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        with safe_open(folder / "model.safetensors", "np") as file:
            weights = {name: file.get_tensor(name) for name in file.keys() if name.startswith("text_model")}  # noqa: SIM118
        self._tokenizer = SentencePieceProcessor(str(folder / "tokenizer.model"))
        self._words, self._positions = (
            weights[f"text_model.embeddings.{part}_embedding.weight"] for part in ("token", "position")
        )
        graph = Graph(weights, WIDTH, Precision.FLOAT)
        x = graph.product("tokens", graph.rotation)
        for layer in range(LAYERS):
            graph.precision = Precision.SEVEN_BITS if layer else Precision.FLOAT
            x = block(graph, x, f"text_model.encoder.layers.{layer}")
        graph.precision = Precision.FLOAT
        last = graph.final_norm(graph.op("Gather", x, -1, axis=1), "text_model.final_layer_norm")
        tokens = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)
        self._session = open_session(graph.finish([tokens], graph.product(last, *graph.layer("text_model.head"))))

    def encode(self, prompts: Sequence[str]) -> Matrix:
        """A unit vector for each prompt."""
        coded = self._tokenizer.encode([prompt.lower() for prompt in prompts], add_eos=True)
        ids = np.array([np.pad(tokens, (0, _TOKENS - len(tokens))) for tokens in coded])
        vectors = self._session.run(None, {"tokens": self._words[ids] + self._positions})[0]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def prompt_vectors(prompts: Sequence[str], folder: Path) -> Matrix:
    """A unit vector for each prompt. They take 0.1 s each, so they are kept in the model's `folder`."""
    with closing(sqlite3.connect(folder / "prompts.sqlite", timeout=60)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS prompts (prompt TEXT PRIMARY KEY, vector BLOB)")
        known = dict(store.execute("SELECT * FROM prompts"))
        if missing := [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]:
            tower = TextTower(folder)
            with progress("Encoding prompts", len(missing)) as advance:
                for batch in batched(missing, 4, strict=False):
                    new = dict(zip(batch, map(np.ndarray.tobytes, tower.encode(batch)), strict=True))
                    with store:
                        store.executemany("REPLACE INTO prompts VALUES (?, ?)", new.items())
                    known |= new
                    advance(len(batch))
    return np.array([np.frombuffer(known[prompt], np.float32) for prompt in prompts])
