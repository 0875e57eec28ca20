import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from groundwire import Checker

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

NLI_LABELS = ("entailment", "neutral", "contradiction")


@pytest.fixture(scope="session")
def checker():
    return Checker.load("default")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDWIRE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Makes a folder with a small entailment model of random weights, which reads a character at a time."""

    def make(architecture="deberta", labels=NLI_LABELS, dtype="float32", max_tokens=512):
        import torch
        import transformers
        from tokenizers import Tokenizer, models, pre_tokenizers, processors

        specials = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
        vocabulary = {token: index for index, token in enumerate([*specials, *map(chr, range(33, 127))])}
        tokenizer = Tokenizer(models.BPE(vocabulary, [], unk_token="[UNK]"))
        tokenizer.add_special_tokens(specials)
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 1), ("[SEP]", 2)]
        )
        tokenizer.enable_truncation(16)
        shape = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 96}
        common = {"vocab_size": len(vocabulary), "id2label": dict(enumerate(labels)), "initializer_range": 0.2}
        common |= shape | {"max_position_embeddings": max_tokens}
        config = transformers.BertConfig(**common)
        if architecture == "deberta":
            positions = {"relative_attention": True, "position_buckets": 32, "pos_att_type": ["p2c", "c2p"]}
            layout = {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
            config = transformers.DebertaV2Config(**common, **positions, **layout, pooler_hidden_size=64)
        torch.manual_seed(0)
        network = transformers.AutoModelForSequenceClassification.from_config(config)
        with torch.no_grad():
            for name, weights in network.named_parameters():
                if name.endswith("bias") or "LayerNorm" in name:
                    weights += 0.2 * torch.randn_like(weights)
        folder = tmp_path_factory.mktemp(architecture)
        network.to(getattr(torch, dtype)).save_pretrained(folder)
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def run():
    """Runs the command in a process of its own."""

    def command(*arguments, stdin="", **environment):
        done = subprocess.run(
            [sys.executable, "-m", "groundwire", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | environment,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return command


@pytest.fixture
def jsonl(tmp_path):
    def write(rows, name="rows.jsonl"):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return write
