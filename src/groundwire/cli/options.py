"""Options that several commands share."""

from typing import Annotated

from typer import Option

CheckerName = Annotated[str, Option("--checker", metavar="PRESET|DIR", help="A preset, or a saved checker's folder.")]
DetectorName = Annotated[
    str | None, Option("--detector", metavar="NAME", help="verifier, or entailment for the model's own verdict.")
]
ModelName = Annotated[
    str | None, Option("--model", metavar="NAME|DIR", help="Another entailment model, from the hub or a folder.")
]
Threshold = Annotated[
    float | None, Option("--threshold", metavar="RISK", help="Flag a sentence at this risk or above.")
]
Device = Annotated[str, Option("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps.")]
