"""The characters that Unicode 9, whose normal forms tokenloom has, treats otherwise than today."""

import re

from tokenloom.errors import TextError

_RANGES = """
    558 58B-58C 5C8-5C9 7FD 897-89F 8CA-8D3 9FE C3C D3B-D3C EBA 1715 1ABF-1AF0 1DF6-1DFA
    209D-209F 32FF A7F1-A7F4 A82C AB69 105C9 105D2 105DA 105E4 10781-10785 10787-107B0
    107B2-107BF 10D24-10D27 10D69-10D6D 10EAB-10EAC 10ECB-10ECF 10EF0-10EFB 10EFD-10EFF
    10F46-10F50 10F82-10F85 11070 1133B 11382-11385 1138B 1138E 11390-11391 113B8 113BB 113C2
    113C5 113C7-113C9 113CE-113D0 1145E 11839-1183A 11930 11935 11938 1193D-1193E 11943 119E0
    11A34 11A47 11A99 11D42 11D44-11D45 11D97 11F41-11F42 1611E-16129 1612F 16D63 16D67-16D6A
    16FF0-16FF1 1B123-1B126 1CCD6-1CCF9 1D127-1D128 1D250-1D252 1D25B-1D25C 1D25F 1D280-1D281
    1D6A6 1DF95 1DFCD-1DFFF 1E030-1E06D 1E08F 1E130-1E136 1E2AE 1E2EC-1E2EF 1E4EC-1E4EF
    1E5EE-1E5EF 1E6E3 1E6E6 1E6EE-1E6EF 1E6F5 1F16C 1FBF0-1FBF9
"""
_CLASS = re.sub(r"\s*(\w+)\s*", lambda code: chr(int(code[1], 16)), _RANGES)
_NEWER = re.compile(f"[{_CLASS}]")
# `re` tests the basic plane with a bitmap, and every other range in turn.
_SUSPECT = re.compile(f"[{_CLASS.partition(chr(0x105C9))[0]}\U000105c9-\U0001ffff]")


def refuse_newer(text: str) -> str:
    for found in () if text.isascii() else _SUSPECT.finditer(text):
        if _NEWER.match(found[0]):
            raise TextError(
                f"U+{ord(found[0]):04X} at offset {found.start()} needs newer Unicode tables than "
                "tokenloom's. Load the file that this one was converted from"
            )
    return text
