import dataclasses
import json
import struct
import typing
import zlib
from pathlib import Path

import pytest

from tokenloom import definition as d
from tokenloom.errors import FormatError, LimitError, UnsupportedError
from tokenloom.formats import loom
from tokenloom.formats.loom.content import pack, unpack
from tokenloom.loading import load_definition

# What version-1.loom holds. That file is never written again.
VERSION_1 = d.Definition(
    d.BPE(
        d.Vocabulary.from_tokens(
            ["<unk>", "▁", "a", None, "é", "▁a", "▁aé"],
            kinds=[2, 1, 1, 0, 1, 1, 1],
            scores=[0, -0.0, -1.5, 0, -2, -0.1, -1e9],
        ),
        struct.pack("<6I", 1, 2, 5, 5, 4, 6),
        unknown_id=0,
        dropout=0.25,
    ),
    normalizers=(d.UnicodeForm("NFC"), d.Replace(d.Regex(r"\s+", "fancy"), " ")),
    splitters=(d.Metaspace(prepend="first"), d.Split("-", "removed")),
    added_tokens=(d.AddedToken("<s>", 7, special=True, rstrip=True),),
    template=d.Template(single=(d.Slot(7), d.Slot("A"))),
    decoders=(d.MetaspaceDecoder(),),
    roles=(("bos", 7),),
    chat_templates=(("default", "{{ messages[0].content }}\n"),),
)


def test_a_version_1_file_still_loads():
    assert load_definition(Path(__file__).with_name("version-1.loom")) == VERSION_1


def every(union):
    required = {"form": "NFD", "pattern": d.Regex("x"), "content": "y", "text": "z"}
    required |= {"charsmap": b"\0\xff\n", "vocabulary": VERSION_1.model.vocabulary}
    return tuple(
        cls(**{f.name: required[f.name] for f in dataclasses.fields(cls) if f.name in required})
        for cls in typing.get_args(union)
    )


@pytest.mark.parametrize("model", every(d.Model), ids=lambda model: type(model).__name__)
def test_every_step_and_model_is_kept(model):
    steps = every(d.Normalizer), every(d.Splitter)
    definition = d.Definition(model, *steps, decoders=every(d.Decoder))
    data = loom.dumps(definition)
    assert loom.loads(data) == definition
    assert loom.dumps(loom.loads(data)) == data
    assert loom.fingerprint(definition) != loom.fingerprint(VERSION_1)


def test_every_changed_byte_and_every_cut_is_noticed():
    data = loom.dumps(VERSION_1)
    for at in range(len(data)):
        with pytest.raises(FormatError, match=r"damaged|newer"):
            loom.loads(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        with pytest.raises(FormatError, match="truncated"):
            loom.loads(data[:at])


@pytest.mark.parametrize(
    ("offset", "value", "error", "message"),
    [
        (8, 2, UnsupportedError, "version 2 is newer"),
        (12, 5, FormatError, "not the size"),
        (12, 4_000_000_000, LimitError, "larger than the limit"),
    ],
)
def test_the_header_is_not_trusted(offset, value, error, message):
    body = bytearray(loom.dumps(VERSION_1)[:-4])
    struct.pack_into("<I", body, offset, value)
    with pytest.raises(error, match=message):
        loom.loads(bytes(body) + struct.pack("<I", zlib.crc32(body)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o: o.update(colour=1), "'colour' is unknown"),
        (lambda o: o["splitters"][0].update(type="Nmt"), "splitters: 'Nmt' is unknown"),
        (lambda o: o["splitters"][0].update(prepend="last"), "prepend: unexpected str"),
        (lambda o: o["model"].update(unknown_id=-1), "model: unknown_id: unexpected int"),
        (lambda o: o["model"]["merges"].update(size=1 << 31), "past the end"),
        (lambda o: o["model"]["merges"].update(width=0), "not records"),
        (lambda o: o["model"].pop("merges"), "does not describe"),
        (lambda o: o["added_tokens"][0].pop("id"), "missing"),
        (lambda o: o.update(roles=[["bos"]]), "expected 2 items"),
    ],
)
def test_the_outline_is_not_trusted(change, message):
    line, arrays = pack(VERSION_1).split(b"\n", 1)
    change(outline := json.loads(line))
    with pytest.raises(FormatError, match=message):
        unpack(json.dumps(outline).encode() + b"\n" + arrays)
