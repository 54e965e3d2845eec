"""Write engine/normalizers/unicode.bin by asking tokenizers about every character.

Run it with the release that the tests pin: `python tools/build_normalizer_data.py`.
`unicodedata` only suggests combining classes and pairs, which never change once assigned;
tokenizers decides which of them it knows.
"""

import unicodedata
import zlib
from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path

from build_properties import ALL, charset, matched
from tokenizers import normalizers

from tokenloom.engine.packed import pack

TARGET = Path(__file__).parents[1] / "src/tokenloom/engine/normalizers/unicode.bin"
HANGUL = frozenset(map(chr, range(0xAC00, 0xD7A4)))
JAMO_SECONDS = frozenset(map(chr, [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]))

Entries = dict[str, bytes]


def changes(step: normalizers.Normalizer) -> dict[str, str]:
    """What each character that the step changes becomes."""
    others = ALL.replace("|", "")
    images = step.normalize_str("|".join(others)).split("|")
    if len(images) != len(others):  # an image holds the separator
        images = [step.normalize_str(c) for c in others]
    return {c: image for c, image in zip(others, images, strict=True) if image != c}


def set_entry(name: str, members: Iterable[str]) -> Entries:
    return {name: charset("".join(members)).bounds}


def images_entries(name: str, images: Mapping[str, str]) -> Entries:
    texts = "".join(f"{images[c]}\0" for c in sorted(images))
    return set_entry(name, images) | {f"{name}.texts": texts.encode()}


def having(images: Mapping[str, str], image: str) -> list[str]:
    return [c for c in images if images[c] == image]


def combining_classes(decomposed: Mapping[str, str]) -> dict[str, int]:
    def moves(c: str) -> bool:
        """U+0345 has the highest class and U+0334 the lowest."""
        return any(nfd(text) != text for text in (f"\u0345{c}", f"{c}\u0334"))

    nfd = normalizers.NFD().normalize_str
    marks = [c for c in ALL if unicodedata.combining(c) and c not in decomposed]
    return {c: unicodedata.combining(c) for c in marks if moves(c)}


def normal_forms() -> Entries:
    forms = {name: changes(getattr(normalizers, name)()) for name in ("NFD", "NFKD", "NFC", "NFKC")}
    classes = combining_classes(forms["NFD"])
    composites = forms["NFD"].keys() - forms["NFC"].keys() - HANGUL
    pairs = sorted(
        (*[int(part, 16) for part in unicodedata.decomposition(c).split()], ord(c))
        for c in composites
    )
    seconds = {chr(second) for _, second, _ in pairs} | JAMO_SECONDS
    entries = {"pairs": array("I", [code for pair in pairs for code in pair]).tobytes()}
    entries |= set_entry("composites", composites) | set_entry("seconds", seconds)
    ranks = sorted(set(classes.values()))
    entries |= {"ranks": bytes(ranks)} | set_entry("ranked", classes)
    for rank in ranks:
        entries |= set_entry(f"rank{rank}", [c for c in classes if classes[c] == rank])
    for name, images in forms.items():
        parts = forms[name.replace("C", "D")]
        joiners = classes.keys() | (seconds if "C" in name else set())
        joins = (joiners - parts.keys()) | {c for c in parts if parts[c][0] in joiners}
        entries |= set_entry(f"{name}.joins", joins)
        entries |= images_entries(name, {c: images[c] for c in images.keys() - HANGUL})
    return entries


def character_maps() -> Entries:
    def bert(**flags: bool) -> dict[str, str]:
        off = dict.fromkeys(
            ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False
        )
        return changes(normalizers.BertNormalizer(**off | flags))

    entries = images_entries("lowercase", changes(normalizers.Lowercase()))
    entries |= set_entry("marks", changes(normalizers.StripAccents()))
    entries |= set_entry("chinese", bert(handle_chinese_chars=True))
    entries |= set_entry("accents", having(bert(strip_accents=True), ""))
    for name, images in (("clean", bert(clean_text=True)), ("nmt", changes(normalizers.Nmt()))):
        entries |= set_entry(f"{name}.deleted", having(images, ""))
        entries |= set_entry(f"{name}.blanked", having(images, " "))
    return entries | set_entry("case_ignorable", matched(r"\p{Case_Ignorable}", ALL))


def cluster_counter() -> normalizers.Normalizer:
    """Gives an x for each cluster of under 6 bytes, and for each character of a longer one."""
    units = [0] * 1024
    units[0], units[512] = 256 << 10, 1 << 31
    for byte in range(1, 256):
        if byte != ord("\t"):
            units[256 ^ byte] = (256 ^ byte ^ 512) << 10 | 0x100 | byte
    trie = array("I", units).tobytes()
    return normalizers.Precompiled(len(trie).to_bytes(4, "little") + trie + b"x\0")


def cluster_classes() -> Entries:
    counter = cluster_counter()

    def giving(count: int, template: str, candidates: Iterable[str]) -> set[str]:
        listed = sorted(candidates)
        results = counter.normalize_str("\t".join(map(template.format, listed))).split("\t")
        return {c for c, result in zip(listed, results, strict=True) if len(result) == count}

    # A last letter and accent give one x if they are a cluster, and two if they join the rest.
    rest = set(matched(r"\x{20}-\x{1FFFF}\x{E0000}-\x{E0FFF}", ALL))
    found = {"zwj": {"\u200d"}}
    attached = giving(1, "a{}", rest) - found["zwj"]
    found["extend"] = giving(5, "©{}\u200d©\u0301", attached)
    found["spacing_mark"] = attached - found["extend"]
    found["linker"] = giving(4, "क{}क\u0301", attached)
    found["in_conjunct"] = giving(5, "क\u094d{}क\u0301", attached) | found["zwj"]
    rest -= attached | found["zwj"]
    found["prepend"] = giving(1, "{}a", rest)
    found["control"] = giving(2, "{}\u0301\u0301", rest) | set(map(chr, range(0x20)))
    rest -= found["prepend"] | found["control"]
    found["picture"] = giving(4, "{}\u200d©\u0301", rest)
    found["consonant"] = giving(4, "{}\u094dक\u0301", rest)
    found["lead"] = giving(3, "{}가\u0301", rest)
    before_tail = giving(3, "{}\u11a8\u0301", rest)
    before_vowel = giving(3, "{}\u1161\u0301", before_tail)
    found["open_syllable"], found["vowel"] = before_vowel & HANGUL, before_vowel - HANGUL
    found["syllable"], found["tail"] = HANGUL - before_vowel, before_tail - before_vowel - HANGUL
    return {f"cluster.{name}": charset("".join(found[name])).bounds for name in found}


def main() -> None:
    entries = normal_forms() | character_maps() | cluster_classes()
    packed = {name: zlib.compress(data, 9) for name, data in sorted(entries.items())}
    TARGET.write_bytes(pack(packed))


if __name__ == "__main__":
    main()
