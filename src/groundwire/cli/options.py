"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from groundwire.models.endpoint import Endpoint


class Unit(StrEnum):
    sentence = "sentence"
    answer = "answer"


LabelledData = Annotated[Path, Argument(help="Labelled rows, a built dataset, SHROOM's files or a RAGTruth folder.")]
CheckerName = Annotated[str, Option("--checker", metavar="PRESET|DIR", help="A preset, or a saved checker's folder.")]
Detectors = Annotated[
    list[str] | None,
    Option(
        "--detector",
        metavar="NAME[,OPTION=VALUE...]",
        help="verifier, entailment, similarity, factuality, confidence, consistency, judge, probe, or a saved checker. "
        "Repeat it for an ensemble.",
    ),
]
ModelName = Annotated[str | None, Option("--model", metavar="NAME|DIR", help="A model from the hub, or a folder.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model", metavar="NAME|DIR", help="The detector's model, from the hub or a folder. similarity takes several."
    ),
]
Threshold = Annotated[
    float | None, Option("--threshold", metavar="RISK", help="Flag a sentence at this risk or above.")
]
JudgedUnit = Annotated[Unit | None, Option("--unit", help="Judge each sentence, or the whole answer as one claim.")]
Device = Annotated[str, Option("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps.")]
EndpointUrl = Annotated[
    str | None,
    Option("--endpoint", metavar="URL", help="An OpenAI-compatible server for the model. Its key is OPENAI_API_KEY."),
]
Timeout = Annotated[float, Option("--timeout", metavar="SECONDS", help="How long to wait for the endpoint.")]
Retries = Annotated[int, Option("--retries", help="How often to try a failed request again.")]
Concurrency = Annotated[int, Option("--concurrency", help="How many requests the endpoint gets at once.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write the checker to.")]
TrainingSplit = Annotated[
    str | None, Option("--split", help="A split's name, or all. By default train, where there is one.")
]
MaxNewTokens = Annotated[int, Option("--max-new-tokens", min=1, help="The longest answer.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


def endpoint_of(url: str | None, timeout: float, retries: int, concurrency: int) -> Endpoint | None:
    return None if url is None else Endpoint(url, timeout, retries, concurrency)
