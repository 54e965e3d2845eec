"""Compare a tokenizer with its origin, and report the shortest text on which they differ."""

import pytest

import tokenloom


def origin_answer(call, *arguments, **options):
    """None where the origin raises or panics, and so gives no reference."""
    try:
        return call(*arguments, **options)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A Rust panic is no `Exception`.
        return None


def our_answer(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except tokenloom.TokenloomError as error:
        return repr(error)


def shorten(text, fails):
    """Drop ever smaller parts of `text` for as long as it still fails, within 2,000 tries."""
    size, tries = len(text), 2_000
    while size := size // 2:
        at = 0
        while at < len(text) and (tries := tries - 1) > 0:
            if fails(shorter := text[:at] + text[at + size :]):
                text = shorter
            else:
                at += size
    return text


def report_ids(tokenizer, origin, text, **options):
    def answers(text):
        expected = origin_answer(origin.encode, text, **options)
        return our_answer(tokenizer.encode, text, **options), expected

    def fails(text):
        found, expected = answers(text)
        return expected is not None and found != expected

    if not fails(text):
        pytest.fail(f"ids depend on the call, the cache or threads: {text[:300]!a} {options}")
    found, expected = answers(text := shorten(text, fails))
    pytest.fail(f"ids of {text[:300]!a} {options}: {found[:80]}, origin {expected[:80]}")


def assert_same_ids(tokenizer, origin, texts, **options):
    """Every way to encode gives the origin's ids, cold and warm. Returns the ids by text."""
    expected = {text: origin_answer(origin.encode, text, **options) for text in texts}
    for text, ids in list(expected.items()):
        found = our_answer(tokenizer.encode, text, **options)
        if ids is None:
            del expected[text]
        elif found != ids:
            report_ids(tokenizer, origin, text, **options)

    backwards = list(reversed(expected))
    for threads, batch in (1, backwards), (3, [text.encode() for text in backwards]):
        rows = tokenizer.encode_batch(batch, threads=threads, **options).tolist()
        for text, row in zip(backwards, rows, strict=True):
            if row != expected[text]:
                report_ids(tokenizer, origin, text, **options)
    for text, ids in expected.items():
        # With a limit, counting goes through the text in parts.
        for limit in None, len(ids):
            assert tokenizer.count(text, limit=limit, **options) == len(ids), ascii(text[:300])
    return expected


def assert_same_text(tokenizer, origin, rows):
    for skip in origin.skip_modes:
        for ids in rows:
            expected = origin_answer(origin.decode, ids, skip_special_tokens=skip)
            if expected is None or origin.garbles(expected):
                continue
            found = our_answer(tokenizer.decode, ids, skip_special_tokens=skip)
            assert found == origin.mend(expected), f"text of {ids[:80]}, skipping: {skip}"
