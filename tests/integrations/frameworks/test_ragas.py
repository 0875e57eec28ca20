import asyncio

import pytest
import ragas

from groundwire import InputError
from groundwire.integrations.ragas import Groundedness


def test_a_higher_score_is_better_and_incomplete_is_not_full_marks(copies, sources, judged):
    answer, verdict, share = judged
    metric, sample = Groundedness(copies), {"user_input": "Tell me.", "response": answer, "retrieved_contexts": sources}
    result = asyncio.run(metric.ascore(**sample))
    assert (result.value, result.traces["output"]["verdict"]) == (share, verdict)
    assert verdict in result.reason
    assert [one.value for one in metric.batch_score([sample])] == [share]
    assert metric.single_turn_score(ragas.SingleTurnSample(**sample)) == share


def test_evaluate_runs_it_with_no_llm(sources):
    rows = [{"response": f"Tours cost {price} pounds.", "retrieved_contexts": sources} for price in (6, 9)]
    result = ragas.evaluate(ragas.EvaluationDataset.from_list(rows), [Groundedness()], raise_exceptions=True)
    assert result["groundedness"] == [1.0, 0.0]


def test_missing_contexts_raise(copies):
    with pytest.raises(InputError, match="`context` is missing"):
        Groundedness(copies).score(response="Tours are free.")
