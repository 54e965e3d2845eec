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

MAX_CASELESS_CLASSES = 256
"""The different classes in a pattern that ignore case. Each can take milliseconds to work out."""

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

MAX_CHAT_TEMPLATE_PARTS = 1 << 15
"""The names, literals, signs and stretches of text in that source."""

MAX_CHAT_CHARS = 1 << 25
"""What a chat template writes, each value that it builds, and the work of each operation."""

MAX_CHAT_HELD_CHARS = 1 << 27
"""All that a chat template holds at one time."""

MAX_CHAT_NUMBER_BITS = 1 << 14
"""An integer in a chat template."""

MAX_CHAT_DEPTH = 256
"""Lists and dicts within one another in a chat template, and likewise its calls."""

CHAT_SECONDS = 5.0
"""The processor time that a chat template may take to compile, and to render a conversation."""

MASK_SECONDS_PER_REPLY = 0.1
"""The further time for an assistant mask, if the template does not mark its replies."""

MAX_MASK_REREADS = 1 << 22
"""A conversation's messages, times the replies that only all the messages before them locate."""

MAX_NBEST = 1024
"""The encodings that `nbest` lists, or that `sample` chooses among."""
