#!/usr/bin/env python3
"""Fine-tunes distilgpt2 on packed rows, in which no document sees or predicts another.

Each paragraph of the text files is a document. Without files, it learns Python's own help topics.
"""

import argparse
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from pydoc_data.topics import topics

import pinfeed
import torch
from pinfeed.torch import DataLoader
from transformers import AutoModelForCausalLM, AutoTokenizer

IGNORED = -100
Batch = Mapping[str, torch.Tensor]


def summed_loss(model: torch.nn.Module, batch: Batch) -> tuple[torch.Tensor, int]:
    """The loss of every predicted token, and their number."""
    tokens, positions, segments = (batch[k] for k in ("input_ids", "position_ids", "segment_ids"))
    visible = (segments[:, :, None] == segments[:, None, :]).tril()
    mask = torch.where(visible, 0.0, torch.finfo(torch.float32).min)[:, None]
    logits = model(tokens, attention_mask=mask, position_ids=positions, use_cache=False).logits
    # A document's first token has position 0, and so has padding: neither is predicted.
    targets = tokens.masked_fill(positions == 0, IGNORED).roll(-1, 1)
    loss = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), targets.flatten(), ignore_index=IGNORED, reduction="sum"
    )
    return loss, int((targets != IGNORED).sum())


@torch.no_grad()
def evaluate(model: torch.nn.Module, batches: Iterable[Batch]) -> float:
    model.eval()
    losses, counts = zip(*(summed_loss(model, batch) for batch in batches), strict=True)
    return float(sum(losses) / sum(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--pack", type=int, default=128)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--device", type=torch.device, default="cpu")
    options = parser.parse_args()

    texts = [file.read_text("utf-8-sig") for file in options.files] or topics.values()
    paragraphs = (" ".join(each.split()) for text in texts for each in re.split(r"\n\s*\n", text))
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    # Repeats would leak into the held-out part.
    ended = [each + tokenizer.eos_token for each in dict.fromkeys(paragraphs) if each]
    tokens = tokenizer(ended, add_special_tokens=False, verbose=False)["input_ids"]
    documents = pinfeed.open(input_ids=pinfeed.Sequences(tokens))
    every = range(len(documents))
    train, held_out = (
        DataLoader(part, options.batch_size, True, pack=options.pack, device=options.device)
        for part in (documents.subset([i for i in every if i % 50]), documents.subset(every[::50]))
    )
    print(f"{len(documents)} documents; {len(train.dataset)} rows to train on")

    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.to(options.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    print(f"held-out loss before: {evaluate(model, held_out):.3f}")
    model.train()
    epochs = itertools.chain.from_iterable(itertools.repeat(train))
    for batch in itertools.islice(epochs, options.steps):
        loss, count = summed_loss(model, batch)
        optimizer.zero_grad()
        (loss / max(count, 1)).backward()
        optimizer.step()
    print(f"held-out loss after: {evaluate(model, held_out):.3f}")


if __name__ == "__main__":
    main()
