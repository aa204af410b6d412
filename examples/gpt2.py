"""Runs gpt2.tl on text: downloads the model, and turns words into tokens and back.

pip install huggingface_hub tokenizers
python3 examples/gpt2.py "Alan Turing theorized that computers would"
python3 examples/gpt2.py "$(cat poem.txt)" --tune poem.safetensors --count 20
python3 examples/gpt2.py "Once upon a time" --model poem.safetensors
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "openai-community/gpt2"


def command(*arguments: object) -> list[str]:
    program = Path(__file__).with_suffix(".tl")
    return [os.environ.get("TFCC", "tfcc"), str(program), "-O", "--", *map(str, arguments)]


def main() -> int:
    parser = argparse.ArgumentParser(description="Continues a text with GPT-2, or fine-tunes GPT-2 on it.")
    parser.add_argument("text")
    parser.add_argument("--count", type=int, default=40, help="tokens to add, or steps to take (default: 40)")
    parser.add_argument("--tune", metavar="FILE", help="fine-tune on the text, and save the model here")
    parser.add_argument("--model", metavar="FILE", help="a model that --tune saved, in place of the published one")
    options = parser.parse_args()

    model = options.model or hf_hub_download(REPOSITORY, "model.safetensors")
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokens = tokenizer.encode(options.text).ids
    if not tokens:
        parser.error("the text is empty")
    if options.tune:
        return subprocess.call(command(model, "tune", options.count, options.tune, *tokens))

    run = subprocess.run(command(model, "generate", options.count, *tokens), stdout=subprocess.PIPE, text=True)
    if run.returncode == 0:
        *added, speed = run.stdout.splitlines()
        print(tokenizer.decode(tokens + [int(token) for token in added]))
        print(speed, file=sys.stderr)
    return run.returncode


if __name__ == "__main__":
    sys.exit(main())
