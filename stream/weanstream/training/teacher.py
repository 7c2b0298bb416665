"""A fine-tuned BERT that labels stream posts for the prior to learn from. Needs torch."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from weanstream.records import LABELS, Vectors
from weanstream.training.corpus import COMMENTS, targets

BASE_MODEL = "google-bert/bert-base-chinese"

_LAYERS = 9
"""Of the twelve. The top three cost a third more time, and teach a linear student no more."""
_FROZEN_LAYERS = 2
_MAX_TOKENS = 80
_BATCH = 48
_RATE = 8e-5
_OFFSET_RATE = 1e-2
_NOT_THE_AUTHORS = r"https?://[!-~]+|(?:回复)?@[\w-]+|#[^#]{1,64}#"


def _cross_entropy(scores: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Love-or-joy costs the log of the two labels' sum."""
    logs = scores.log_softmax(1)
    partial = wanted.sum(1) > 1.5
    return -torch.where(partial, logs[:, :2].logsumexp(1), (wanted * logs).sum(1)).mean()


class Teacher:
    def __init__(self, base: str = BASE_MODEL) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(base, do_lower_case=True)
        # Dropout is slow on a CPU, and a single epoch does not overfit without it.
        self.encoder = AutoModel.from_pretrained(
            base,
            num_hidden_layers=_LAYERS,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(LABELS))

    def fit(self, posts: pl.DataFrame, report: Callable[[str], None]) -> None:
        """One epoch over posts with a text, labels and the `set` that they come from."""
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        wanted = torch.from_numpy(targets(posts))
        sets = torch.from_numpy(posts["set"].rank("dense").cast(pl.Int64).to_numpy().copy())
        sets *= torch.from_numpy((posts["set"] != COMMENTS).to_numpy())
        offsets = torch.nn.Embedding(int(sets.max()) + 1, len(LABELS), padding_idx=0)
        torch.nn.init.zeros_(offsets.weight)
        batches = list(self._batches(posts["text"], _BATCH))
        trained = [weights for weights in self.encoder.parameters() if weights.requires_grad]
        trained += self.head.parameters()
        groups = [{"params": trained}, {"params": offsets.parameters(), "lr": _OFFSET_RATE}]
        optimiser = torch.optim.AdamW(groups, lr=_RATE, fused=True)
        for step, index in enumerate(np.random.default_rng(0).permutation(len(batches))):
            rows, tokens = batches[index]
            done = (step + 1) / len(batches)
            optimiser.param_groups[0]["lr"] = _RATE * min(done / 0.06, (1 - done) / 0.94)
            with torch.autocast("cpu", torch.bfloat16):
                scores = self._scores(tokens).float()
            loss = _cross_entropy(scores + offsets(sets[rows]), wanted[rows])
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
        plain = texts.str.replace_all(_NOT_THE_AUTHORS, "").to_list()
        tokens = self.tokenizer(plain, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        shuffled = np.random.default_rng(0).permutation(len(tokens)).tolist()
        order = sorted(shuffled, key=lambda row: len(tokens[row]))
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            batch = [torch.tensor(tokens[row]) for row in rows]
            yield rows, torch.nn.utils.rnn.pad_sequence(batch, True, self.tokenizer.pad_token_id)
