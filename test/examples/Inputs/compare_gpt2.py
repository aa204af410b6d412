"""Holds examples/gpt2.tl against transformers, on the published GPT-2. Results must agree; times are only shown."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from gpt2 import REPOSITORY, command
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import GPT2LMHeadModel

PROMPT = "Alan Turing theorized that computers would one day become"
NEW_TOKENS, TUNING_TOKENS, STEPS, ROUNDS = 64, 128, 4, 3


def run_tl(*arguments):
    return subprocess.check_output(command(hf_hub_download(REPOSITORY, "model.safetensors"), *arguments), text=True)


def timed(function, *args, **kwargs):
    start = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start


def compare_logits(model, tokens, scratch):
    run_tl("logits", scratch / "logits.npy", *tokens)
    with torch.inference_mode():
        expected = model(torch.tensor([tokens])).logits[0].numpy()
    error = np.abs(np.load(scratch / "logits.npy") - expected).max()
    print(f"largest difference of a logit: {error:.1e}")
    return error < 1e-3


def compare_text(model, tokenizer):
    prompt = tokenizer.encode(PROMPT).ids
    our_speeds, their_speeds = [], []
    for _ in range(ROUNDS):
        *ours, speed = run_tl("generate", NEW_TOKENS, *prompt).splitlines()
        theirs, seconds = timed(model.generate, torch.tensor([prompt]), max_new_tokens=NEW_TOKENS, do_sample=False)
        our_speeds.append(float(speed.split()[0]))
        their_speeds.append(NEW_TOKENS / seconds)
    tokens = prompt + [int(token) for token in ours]
    print(repr(tokenizer.decode(tokens)))
    print(f"tokens a second, best of {ROUNDS}: tfcc {max(our_speeds):.1f}, PyTorch {max(their_speeds):.1f}")
    return tokens == theirs[0].tolist()


def compare_tuning(model, tokens, scratch):
    log = run_tl("tune", STEPS, scratch / "tuned.safetensors", *tokens)
    ours = np.array(re.findall(r"loss (\S+) in (\S+) s", log), dtype=float)
    batch, optimiser = torch.tensor([tokens]), torch.optim.Adam(model.parameters(), lr=5e-5, fused=True)

    def step():
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(batch[:, :-1], use_cache=False).logits[0], batch[0, 1:])
        loss.backward()
        optimiser.step()
        return loss.item()

    theirs = np.array([timed(step) for _ in range(STEPS)])
    print(f"losses: tfcc {ours[:, 0]}, PyTorch {theirs[:, 0].round(4)}")
    print(f"seconds for a step, best of {STEPS}: tfcc {ours[:, 1].min():.3f}, PyTorch {theirs[:, 1].min():.3f}")
    return np.allclose(ours[:, 0], theirs[:, 0], atol=2e-3)


def main():
    model = GPT2LMHeadModel.from_pretrained(REPOSITORY).eval()  # no dropout
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokens = tokenizer.encode(Path(__file__).read_text()).ids[: TUNING_TOKENS + 1]
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    with tempfile.TemporaryDirectory() as scratch:
        agrees = {
            "logits": compare_logits(model, tokens, Path(scratch)),
            "greedy text": compare_text(model, tokenizer),
            "fine-tuning": compare_tuning(model, tokens, Path(scratch)),
        }
    for what, holds in agrees.items():
        print(f"{what}: {'the same' if holds else 'DIFFERENT'}")
    return 0 if all(agrees.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
