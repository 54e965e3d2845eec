"""Texts on which tokenizers tend to disagree. None holds a lone surrogate, which origins refuse."""

import random

from hypothesis import strategies as st

TRICKY = [
    "",
    " ",
    "\n",
    "a",
    "The weaver counted her threads twice, then began.",
    " one leading space",
    "   three leading, two trailing  ",
    "gaps  of   every    width" + " " * 40 + "end",
    "tab\tstop\t\t and \t mixed \u00a0no-break\u00a0 \u3000wide\u2003em\u2028line\u0085next",
    "dos\r\nlines\r\n\r\nold mac\runix\n\n\nend \n",
    "space before newline \n  and after\n\n  \n",
    "def warp(n):\n    if n <= 0x1F:\n\t\treturn {'k': [n**2, -1.5e-3]}  # done\n",
    "https://example.org/a//b?q=1&r=%20#top;\n/path/to\n//x",
    "I'm sure they'LL say it's Bob'S, we'Ve won't 'tis it’s a'ſ ''s 'r 're",
    "camelCaseHTTPServer XMLHttp iOS ǅungla snake_case ALLCAPS's",
    "1 12 123 1234 12345 1,234,567.89 a1b22 ٣٤٥٦ １２３４ ½ ² Ⅷ",
    "wait... what?!?! ----- ===== !!!!!! of !!!!!! ``quoted'' (a)[b]{c} $5 €5",
    "İstanbul ıI ΟΔΟΣ Σ σοφός Straße ẞ \u212a \u2126",
    "café cafe\u0301 e\u0323\u0302 a\u0302\u0323 \u0301 alone ²\u0301 q\u0345 \u0308\u0301",
    "ﬁne ﬃ ㍿ ㋿ ～ Ｆｕｌｌ ｶﾞｷﾞ ™ … \u00a8 \ufdfa",
    "織機で布を織る。カタカナとひらがな、漢字！",
    "她把丝线一根一根地数了两遍，然后开始织布。abc中文123",
    "베틀에서 천을 짠다 \u1112\u1161\u11ab\u1100\u1173\u11af",
    "Ткачиха считает нити. Η υφάντρα. النسّاجة تعدّ الخيوط. האורגת",
    "बुनकर धागे गिनती है क्\u200dष می\u200cبافد ช่างทอผ้านับเส้นด้าย",
    "🧵 👩\u200d👩\u200d👧 👍🏽 🇳🇴 ❤\ufe0f 1\ufe0f\u20e3🧶🧶🧶x",
    "nul\0in\x01side \x01 \x0b\x0c\x1c\x1f\x7f\u009f \u200b\ufeff\u00ad\ufffd \ue000",
    "\x01at the start",
    "\U00020000\U0002b820\U0002b920 \U00011de0 \ua7ce \U000323b0 \U0010ffff \u0378",
    "▁literal ▁▁bars▁ Ġ Ċ ##ing </w> a▁",
    "<s>start</s> <unk> <pad><mask> a <mask> b [CLS] [SEP][MASK] [UNK] <0x41>",
    "<|endoftext|> x<|endoftext|>y !<|startoftext|> <|im_start|>user\n<|im_end|>\n",
    "[INST] hi [/INST] <extra_id_0> <|endof <|ENDOFTEXT|> <sep><cls> </s",
    "a" * 100 + " " + "a" * 101 + " " + "é" * 100,
    "x" * 15 + " " + "y" * 16 + " " + "z" * 17 + " " + "ab" * 16 + " " + "ba" * 33,
    "=" * 300 + "\n" * 70 + "0" * 130 + "の" * 90,
    "pneumonoultramicroscopicsilicovolcanoconiosis Donaudampfschifffahrtsgesellschaft",
]

# One or two members of each class of character that some step or pattern tells apart.
ATOMS = [
    *"     \n\n\r\taabestAST019''.,-/!_<>|#$",
    *"\0\x01\x0b\x1c\u0085\u00a0\u2003\u3000\u200b\u200d\ufeff\ufffd\ue000",
    *"éßſİΣǅʰя中文のカ한\u1112\u1161ก\u0e31क\u093f\u0301\u0323\u0345\u3099ﬁＡ½²٣’。€▁Ġ🧵\ufe0f",
    *["'s", "'LL", "'re", "\r\n", "  ", " the", "ing", "The", "123", "...", "``", "\U00020000"],
    *["<s>", "</s>", "<unk>", "<mask>", "[SEP]", "<|endoftext|>"],
]


def texts(max_size=40):
    """A strategy for text: mostly awkward neighbours, sometimes any character at all."""
    atoms = st.sampled_from(ATOMS)
    parts = st.one_of(atoms, atoms, atoms, st.characters(codec="utf-8"))
    return st.lists(parts, max_size=max_size).map("".join)


def long_text(length, seed=0):
    """`length` characters in which awkward words and neighbours recur in changing company."""
    chooser = random.Random(seed)
    words = [" " + word for text in TRICKY for word in text.split(" ") if len(word) < 30]
    return "".join(chooser.choices(ATOMS + words, k=length))[:length]
