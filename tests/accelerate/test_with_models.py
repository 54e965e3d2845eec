"""Real models on CPU torch. They download some 400 MB, so set TOKENLOOM_TEST_MODELS=1 to run."""

import copy
import os

import pytest

import tokenloom

pytestmark = pytest.mark.skipif(
    not os.getenv("TOKENLOOM_TEST_MODELS"), reason="TOKENLOOM_TEST_MODELS is not set"
)

CHAT = [{"role": "user", "content": "What does a weaver make? Answer with an emoji too."}]


def both(repo):
    from transformers import AutoTokenizer

    stock = AutoTokenizer.from_pretrained(repo)
    return stock, tokenloom.accelerate(copy.deepcopy(stock))


@pytest.fixture(scope="module")
def smollm():
    from transformers import AutoModelForCausalLM

    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return AutoModelForCausalLM.from_pretrained(repo, dtype="float32"), both(repo)


def test_feature_extraction_pipeline():
    from transformers import pipeline

    repo = "sentence-transformers/all-MiniLM-L6-v2"
    texts = ["A loom.", "Naïve weavers count their threads twice."]
    stock, fast = (pipeline("feature-extraction", repo, tokenizer=t) for t in both(repo))
    assert fast(texts, batch_size=2) == stock(texts, batch_size=2)


def test_text_generation_pipeline(smollm):
    from transformers import pipeline

    model, tokenizers = smollm
    stock, fast = (
        pipeline("text-generation", model, tokenizer=t)(CHAT, max_new_tokens=12, do_sample=False)
        for t in tokenizers
    )
    assert fast == stock
    assert fast[0]["generated_text"][-1]["content"]


def test_streamed_generate(smollm):
    from transformers import TextIteratorStreamer

    def stream(tokenizer):
        inputs = tokenizer.apply_chat_template(
            CHAT, add_generation_prompt=True, return_tensors="pt"
        )
        streamer = TextIteratorStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
        model.generate(**inputs, streamer=streamer, max_new_tokens=20, do_sample=False)
        return list(streamer)

    model, (stock, fast) = smollm
    parts = stream(fast)
    assert parts == stream(stock)
    assert len(list(filter(None, parts))) > 3
