"""Time one short answer from a new process, with the model cached, against the same pair through transformers."""

import json
import os
import subprocess
import sys
import time
from statistics import median

from groundwire.models.hub import DEFAULT_MODEL

CONTEXT, ANSWER = "The kettle holds 1.7 litres and boils in three minutes.", "The kettle holds 2 litres."
THROUGH_TRANSFORMERS = f"""
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({DEFAULT_MODEL.name!r}, revision={DEFAULT_MODEL.revision!r})
model = AutoModelForSequenceClassification.from_pretrained(
    {DEFAULT_MODEL.name!r}, revision={DEFAULT_MODEL.revision!r}, dtype=torch.float32
)
with torch.inference_mode():
    print(model(**tokenizer({CONTEXT!r}, {ANSWER!r}, return_tensors="pt")).logits)
"""
COMMANDS = {
    "groundwire": ["-m", "groundwire", "check", "--answer", ANSWER, "--context", CONTEXT],
    "transformers": ["-c", THROUGH_TRANSFORMERS],
}


def seconds(arguments, **environment):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def main():
    for arguments in COMMANDS.values():
        seconds(arguments)
    # Offline, so that neither waits for the hub.
    runs = [{name: seconds(arguments, HF_HUB_OFFLINE="1") for name, arguments in COMMANDS.items()} for _ in range(5)]
    medians = {name: median(run[name] for run in runs) for name in COMMANDS}
    print(json.dumps({**medians, "share": medians["groundwire"] / medians["transformers"]}))


if __name__ == "__main__":
    main()
