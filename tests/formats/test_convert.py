from support.commands import run

from tokenloom.loading import load_definition


def test_convert(byte_level_text, write, tmp_path):
    source = write(byte_level_text)
    result = run("convert", source, tmp_path / "out.loom")
    assert (result.status, result.err) == (0, "")
    assert load_definition(tmp_path / "out.loom") == load_definition(source)


def test_a_lossy_conversion_needs_the_flag(byte_level_json, write, tmp_path):
    source = write(byte_level_json | {"normalizer": {"type": "NFC"}})
    out = tmp_path / "out.tiktoken"
    refused = run("convert", source, out)
    assert refused.status == 1 and "--lossy" in refused.err and not out.exists()
    accepted = run("convert", source, out, "--lossy")
    assert accepted.status == 0 and "ids may differ" in accepted.err and out.exists()
