"""Small chat templates in the styles of published models, and conversations for them."""

CHATML = """\
{% for m in messages %}
{{ '<|im_start|>' + m['role'] + '\\n' -}}
{%- if m.content is string %}{{ m.content }}
{%- else %}{% for part in m.content %}{{ part.text | trim }}{% endfor %}{% endif %}
{{- '<|im_end|>' }}
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

LLAMA2 = """\
{%- set system = messages[0].content if messages[0].role == 'system' else none %}
{%- for m in messages if m.role != 'system' %}
  {%- if (m.role == 'user') != (loop.index0 % 2 == 0) %}
    {{- raise_exception('roles must alternate') }}
  {%- elif m.role == 'user' %}
    {%- set head = '<<SYS>>\\n' + system + '\\n<</SYS>>\\n\\n' if system and loop.first else '' %}
    {{- bos_token + '[INST] ' + (head + m.content).strip() + ' [/INST]' }}
  {%- else %}
    {{- ' ' + m.content.strip() + ' ' + eos_token }}
  {%- endif %}
{%- endfor %}"""

LLAMA3 = """\
{{- bos_token }}
{%- for m in messages %}
  {%- set turn = '<|start_header_id|>' ~ m.role ~ '<|end_header_id|>\\n\\n' ~ m.content | trim %}
  {{- turn + '<|eot_id|>' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|start_header_id|>assistant<|end_header_id|>\\n\\n' }}
{%- endif %}"""

# The system prompt moves to the last message, if that is the user's.
MISTRAL = """\
{{- bos_token }}
{%- for m in messages %}
  {%- if m.role == 'user' %}
    {%- set moved = loop.last and messages[0].role == 'system' %}
    {{- '[INST] ' + (messages[0].content + '\\n\\n' if moved else '') + m.content + '[/INST]' }}
  {%- elif m.role == 'assistant' %}
    {{- ' ' + m.content | trim + eos_token }}
  {%- endif %}
{%- endfor %}"""

GEMMA = """\
{{ bos_token }}{% for m in messages %}
<start_of_turn>{{ 'model' if m.role == 'assistant' else m.role }}
{{ m.content | trim }}<end_of_turn>
{% endfor %}{% if add_generation_prompt %}<start_of_turn>model
{% endif %}"""

# A marker is built from the role, and a finished conversation ends with one more token.
PHI = """\
{%- for m in messages %}{{ '<|' + m.role + '|>\\n' + m.content + '<|end|>\\n' }}{% endfor %}
{{- '<|assistant|>\\n' if add_generation_prompt else eos_token }}"""

# Tools, and reasoning that is kept only after the user's last message.
QWEN = """\
{%- if tools %}
  {{- '<|im_start|>system\\nYou may call these:\\n<tools>' }}
  {%- for tool in tools %}{{ '\\n' }}{{ tool | tojson }}{% endfor %}
  {{- '\\n</tools>\\nWrite each call inside <tool_call></tool_call>.<|im_end|>\\n' }}
{%- endif %}
{%- set state = namespace(asked=-1) %}
{%- for m in messages %}
  {%- if m.role == 'user' and not m.content.startswith('<tool_response>') %}
    {%- set state.asked = loop.index0 %}
  {%- endif %}
{%- endfor %}
{%- for m in messages %}
  {%- if m.role == 'assistant' %}
    {%- set said, thought = m.content or '', m.reasoning_content or '' %}
    {%- if '</think>' in said %}
      {%- set thought = said.split('</think>')[0].split('<think>')[-1] %}
      {%- set said = said.split('</think>')[-1].lstrip('\\n') %}
    {%- endif %}
    {{- '<|im_start|>assistant\\n' }}
    {%- if loop.index0 > state.asked and (loop.last or thought) %}
      {{- '<think>\\n' + thought.strip('\\n') + '\\n</think>\\n\\n' }}
    {%- endif %}
    {{- said }}
    {%- for call in m.tool_calls %}
      {{- '<tool_call>\\n' }}{{ call.function | tojson }}{{ '\\n</tool_call>' }}
    {%- endfor %}
  {%- elif m.role == 'tool' %}
    {{- '<|im_start|>user\\n<tool_response>\\n' + m.content + '\\n</tool_response>' }}
  {%- else %}
    {{- '<|im_start|>' + m.role + '\\n' + m.content }}
  {%- endif %}
  {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\\n' }}
  {%- if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
{%- endif %}"""

TEMPLATES = {
    "chatml": CHATML,
    "llama2": LLAMA2,
    "llama3": LLAMA3,
    "mistral": MISTRAL,
    "gemma": GEMMA,
    "phi": PHI,
    "qwen": QWEN,
}
SPECIAL = """<s> </s> <|im_start|> <|im_end|> <|start_header_id|> <|end_header_id|> <|eot_id|>
    [INST] [/INST] <start_of_turn> <end_of_turn> <|system|> <|user|> <|assistant|>
    <|end|>""".split()  # noqa: SIM905
ADDED = [
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<tool_response>",
    "</tool_response>",
]


def conversation(*contents, system=None):
    """Turns of the user and the assistant, in that order."""
    opening = [] if system is None else [{"role": "system", "content": system}]
    roles = ("user", "assistant")
    return opening + [{"role": roles[i % 2], "content": text} for i, text in enumerate(contents)]
