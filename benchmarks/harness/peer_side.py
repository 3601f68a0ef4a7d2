"""Runs inside the peer's environment."""

import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from semble import SembleIndex
from semble.utils import DEFAULT_MODEL_NAME
from tokenizers import Tokenizer

WIDTH = 256


def model(folder: str) -> None:
    """A static model only looks up and averages rows, so random rows take the same time as trained ones."""
    if not Path(folder).exists():
        try:
            hf_hub_download(DEFAULT_MODEL_NAME, "config.json")
            return
        except OSError:
            tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
            rows = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), WIDTH))
            StaticModel(rows.astype(np.float32), tokenizer, normalize=True).save_pretrained(folder)
    print(folder)


def rank(root: str, mode: str) -> None:
    index = SembleIndex.from_path(root)
    results = (
        index.search(query, top_k=10, alpha=0.0 if mode == "keywords" else None) for query in json.load(sys.stdin)
    )
    json.dump(
        [[(one.chunk.file_path, one.chunk.start_line, one.chunk.end_line) for one in hits] for hits in results],
        sys.stdout,
    )


if __name__ == "__main__":
    {"model": model, "rank": rank}[sys.argv[1]](*sys.argv[2:])
