import asyncio

import pytest
from llama_index.core import Response
from llama_index.core.evaluation import BatchEvalRunner
from llama_index.core.schema import NodeWithScore, TextNode

from groundwire import InputError
from groundwire.integrations.llama_index import GroundednessEvaluator


def test_a_higher_score_is_better_and_incomplete_is_not_passing(copies, sources, judged):
    answer, verdict, share = judged
    result = GroundednessEvaluator(copies).evaluate(query="Tell me.", response=answer, contexts=sources)
    assert (result.score, result.passing) == (share, verdict in ("grounded", "abstained"))
    assert result.invalid_result == ("No idea." in (result.invalid_reason or "")) == (verdict == "incomplete")
    assert verdict in result.feedback


def test_the_batch_runner_reads_source_nodes(sources):
    nodes = [NodeWithScore(node=TextNode(text=text)) for text in sources]
    responses = [Response(f"Tours cost {price} pounds.", nodes) for price in (6, 9)] + [Response("Tours are free.", [])]
    runner = BatchEvalRunner({"groundedness": GroundednessEvaluator()}, workers=2)
    results = asyncio.run(runner.aevaluate_responses(["What do tours cost?"] * 3, responses))["groundedness"]
    assert [result.passing for result in results] == [True, False, False]
    assert "Tours cost 6 pounds." in results[1].feedback


@pytest.mark.parametrize("given", [{"response": "Tours are free."}, {"contexts": ["A mill."]}])
def test_a_missing_input_raises(copies, given):
    with pytest.raises(InputError):
        GroundednessEvaluator(copies).evaluate(**given)
