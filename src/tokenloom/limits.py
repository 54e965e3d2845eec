"""The sizes past which input is refused. All are well above real use."""

MAX_FILE_BYTES = 512 << 20
"""A vocabulary file, also once decompressed."""

MAX_IDS = 1 << 22
"""One more than the highest id. The kernels keep ids and merge priorities in 22 bits."""

MAX_TOKEN_BYTES = 1 << 16
"""One token, of the model or added."""

MAX_NESTING = 64
"""Sequences within sequences in a file, and groups within groups in a pattern."""

MAX_PATTERN_CHARS = 1 << 16
"""One regular expression."""

MAX_UNCUT_BYTES = 1 << 30
"""A stretch of text with no safe cut in it, before and after normalizing."""

MAX_PATTERN_PARTS = 100_000
"""A pattern that needs backtracking, with its repeats and classes written out."""

PATTERN_SECONDS = 2.0
PATTERN_SECONDS_PER_MB = 10.0
"""Their sum is the processor time that such a pattern may take on texts in a row."""

MAX_SPLIT_STEPS = 256
"""The split steps of one tokenizer."""

MAX_REWRITE_STEPS = 1024
"""The normalizers of one tokenizer, and likewise its decoders."""

MAX_DECODER_GROWTH = 256
"""How many times as long the decoder steps could make a text."""

MAX_TEMPLATE_SLOTS = 4096
"""The texts and tokens in the template for one text, or for a pair."""

MAX_CHAT_TEMPLATE_CHARS = 1 << 20
"""The source of a chat template."""

MAX_CHAT_CHARS = 1 << 25
"""What a chat template writes, and each value that it builds on the way."""

MAX_CHAT_HELD_CHARS = 1 << 27
"""The large values that a chat template holds at one time, together."""

CHAT_SECONDS = 5.0
"""The processor time that a chat template may take on one conversation."""

MAX_NBEST = 1024
"""The encodings that `nbest` lists, or that `sample` chooses among."""
