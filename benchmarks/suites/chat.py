"""Conversations through a chat template. Of the peers, only transformers has the whole job."""

import json
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

from benchmarks.suite import OURS, PerCall, Result, Trial, checksums

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONVERSATIONS = 400
# The number of messages, and the characters in each.
SHAPES = {"1 short": (1, 60), "4 short": (4, 80), "16 long": (16, 1_000), "tools": (4, 80)}
SHAPES |= {"masks": (4, 300)}
WITH_TOOLS = """\
{%- set state = namespace(asked=-1) %}
{{- '<|im_start|>system\\n<tools>' }}
{%- for tool in tools %}{{ '\\n' }}{{ tool | tojson }}{% endfor %}{{ '\\n</tools><|im_end|>\\n' }}
{%- for m in messages %}
  {%- if m.role == 'user' %}{% set state.asked = loop.index0 %}{% endif %}
{%- endfor %}
{%- for m in messages %}
  {%- set said = m.content if loop.index0 > state.asked else m.content.split('</think>')[-1] %}
  {{- '<|im_start|>' + m.role + '\\n' + said + '<|im_end|>\\n' }}
{%- endfor %}"""
WITH_TAGS = """\
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\\n' }}
  {%- if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}
  {%- else %}{{ m.content }}<|im_end|>{% endif %}{{ '\\n' }}
{%- endfor %}"""
TOOL = """{"type": "function", "function": {"name": "weather", "description": "Today's weather",
"parameters": {"type": "object", "properties": {"town": {"type": "string"}}}}}"""


def conversations(trial: Trial) -> list[list[dict[str, str]]]:
    count, size = SHAPES[trial.row]
    texts = (text[:size] for text in trial.documents() if "<|" not in text)
    roles = ["user", "assistant"] * count
    groups = islice(zip(*[texts] * count, strict=False), CONVERSATIONS)
    return [
        [{"role": role, "content": text} for role, text in zip(roles, group, strict=False)]
        for group in groups
    ]


def encoder(trial: Trial) -> Callable[[Any], list[int]]:
    template = {"tools": WITH_TOOLS, "masks": WITH_TAGS}.get(trial.row)
    tools = [json.loads(TOOL)] * 3 if trial.row == "tools" else None
    masks = trial.row == "masks"
    if trial.engine == OURS:
        import tokenloom

        encode, field = tokenloom.load(MODEL).encode_chat, "assistant_mask" if masks else "ids"
        return lambda messages: getattr(encode(messages, template=template, tools=tools), field)
    from transformers import PreTrainedTokenizerFast

    apply = PreTrainedTokenizerFast.from_pretrained(MODEL).apply_chat_template
    return lambda messages: apply(
        messages, tools, chat_template=template, return_assistant_tokens_mask=masks
    )["assistant_masks" if masks else "input_ids"]


class Chat(PerCall):
    name = "chat"
    title = "encode_chat, one conversation a call"
    target = 3.0
    rows = tuple(SHAPES)
    columns = ("english", "code", "cjk")
    megabytes = 8

    def peers(self, row: str) -> list[str]:
        return ["transformers"]

    def origin(self, row: str) -> str:
        return "transformers"

    def measure(self, trial: Trial) -> Result:
        items, encode = conversations(trial), encoder(trial)
        encode([{"role": "user", "content": "é < 1"}, {"role": "assistant", "content": "no"}])
        with self.stopwatch(len(items)) as result:
            deque(map(encode, items), maxlen=0)
        result.checksums = checksums(map(encode, items[:20]))
        return result
