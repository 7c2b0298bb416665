"""A fine-tuned BERT that labels stream posts for the prior to learn from. Needs torch."""

import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from weanstream.records import LABELS, Vectors
from weanstream.training.corpus import allowed_labels

BASE_MODEL = "google-bert/bert-base-chinese"

_FROZEN_LAYERS = 3
_MAX_TOKENS = 128
_BATCH = 32
_RATE = 6e-5
_NAMES_AND_LINKS = r"https?://[!-~]+|@[\w-]+"


class Teacher:
    def __init__(self, base: str = BASE_MODEL) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(base, do_lower_case=True)
        # Dropout is slow on a CPU, and a single epoch does not overfit without it.
        self.encoder = AutoModel.from_pretrained(
            base,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(LABELS))

    def fit(self, posts: pl.DataFrame, report: Callable[[str], None]) -> None:
        """One epoch over posts with a text and a label, which may be partial."""
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        allowed = torch.from_numpy(allowed_labels(posts["label"]))
        batches = list(self._batches(posts["text"], _BATCH))
        trained = [weights for weights in self.encoder.parameters() if weights.requires_grad]
        trained += self.head.parameters()
        optimiser = torch.optim.AdamW(trained, lr=_RATE, fused=True)
        for step, index in enumerate(np.random.default_rng(0).permutation(len(batches))):
            rows, tokens = batches[index]
            done = (step + 1) / len(batches)
            optimiser.param_groups[0]["lr"] = _RATE * min(done / 0.06, (1 - done) / 0.94)
            with torch.autocast("cpu", torch.bfloat16):
                scores = self._scores(tokens).float().log_softmax(1)
            loss = -scores.masked_fill(~allowed[rows], -math.inf).logsumexp(1).mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if step % 50 == 0:
                report(f"teacher: batch {step} of {len(batches)}, loss {loss.item():.2f}")

    def _scores(self, tokens: torch.Tensor) -> torch.Tensor:
        present = tokens != self.tokenizer.pad_token_id
        states = self.encoder(tokens, attention_mask=present).last_hidden_state
        scores: torch.Tensor = self.head(
            (states * present[..., None]).sum(1) / present.sum(1)[:, None]
        )
        return scores

    def quantise(self) -> None:
        """Int8 weights label about twice as fast. The teacher cannot be trained afterwards."""
        with warnings.catch_warnings(action="ignore"):
            torch.ao.quantization.quantize_dynamic(
                self.encoder,
                {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig},
                inplace=True,
            )

    def label(self, texts: pl.Series) -> Vectors:
        labels = np.empty((len(texts), len(LABELS)), np.float32)
        with torch.inference_mode():
            for rows, tokens in self._batches(texts, _BATCH):
                labels[rows] = self._scores(tokens).float().softmax(1).numpy()
        return labels

    def _batches(self, texts: pl.Series, size: int) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Texts of like length together, so that little of a batch is padding."""
        plain = texts.str.replace_all(_NAMES_AND_LINKS, "").to_list()
        tokens = self.tokenizer(plain, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        shuffled = np.random.default_rng(0).permutation(len(tokens)).tolist()
        order = sorted(shuffled, key=lambda row: len(tokens[row]))
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            batch = [torch.tensor(tokens[row]) for row in rows]
            yield rows, torch.nn.utils.rnn.pad_sequence(batch, True, self.tokenizer.pad_token_id)
