"""One tokenizer among threads and processes, and the memory that it keeps."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from random import Random
from textwrap import dedent

import pytest
from support import TRICKY, hub_file, long_text

import tokenloom
from tokenloom.definition import BPE, Definition, Unigram, Vocabulary

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc, fork or affinity")
unsanitized = pytest.mark.skipif(
    "asan" in os.getenv("LD_PRELOAD", ""), reason="the sanitizer holds on to freed memory"
)

TEMPLATE = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"
LONG = long_text(150_000)


def streamed(tok, text):
    decoder = tok.stream_decoder()
    return [*map(decoder.step, tok.encode(text)), decoder.flush()]


def model_inputs(tok, text):
    side = "left" if len(text) % 2 else "right"
    arrays = tok.model_inputs([text, "a"], max_length=9, pad_id=0, padding_side=side, offsets=True)
    return {name: array.tolist() for name, array in arrays.items()}


def analyzed(tok, text):
    encoding = tok.analyze(text, "a pair")
    return list(encoding.ids), list(encoding.offsets), list(encoding.word_ids)


def sampled(tok, text):
    model = type(tok.definition.model).__name__
    options = {"BPE": {"dropout": 0.2}, "Unigram": {"alpha": 0.2}}.get(model)
    return options and tok.sample(text, seed=1, **options)


def listed(tok, text):
    return type(tok.definition.model).__name__ == "Unigram" and tok.nbest(text, 3)


def masked(tok, text):
    messages = [{"role": role, "content": text + "."} for role in ("user", "assistant")]
    chat = tok.encode_chat(messages, template=TEMPLATE)
    return chat.ids, chat.assistant_mask


CALLS = [
    lambda tok, text: tok.encode(text),
    lambda tok, text: tok.encode(text, parse_special_tokens=True),
    lambda tok, text: tok.count(text, limit=7),
    lambda tok, text: tok.pieces(text),
    lambda tok, text: tok.decode(tok.encode(text), skip_special_tokens=True),
    lambda tok, text: tok.decode_bytes(tok.encode(text)),
    lambda tok, text: tok.decode_batch(tok.encode_batch([text, *TRICKY])),
    lambda tok, text: tok.truncate(text, 12),
    lambda tok, text: [chunk.text for chunk in tok.chunk(text, 40, overlap=3)],
    lambda tok, text: [tok.token_to_id(tok.id_to_token(each)) for each in tok.encode(text)],
    masked,
    listed,
    streamed,
    model_inputs,
    analyzed,
    sampled,
]
# These are long enough to run without the GIL, so that they truly overlap.
LONG_CALLS = [
    lambda tok, text: tok.encode(text),
    lambda tok, text: tok.encode_batch([text, text[::-1]], threads=3).ids.tobytes(),
    lambda tok, text: tok.decode(tok.encode(text)),
    lambda tok, text: analyzed(tok, text[:20_000]),
    lambda tok, text: tok.with_tokens(["weaver"]).encode(text[:999]),
    lambda tok, text: pickle.loads(pickle.dumps(tok)).encode(text[:999]),
]


@pytest.fixture
def eager_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize(
    "file",
    [
        ("openai-community/gpt2", "tokenizer.json"),
        ("google-bert/bert-base-uncased", "tokenizer.json"),
        ("google-t5/t5-small", "spiece.model"),
    ],
    ids=["bpe", "wordpiece", "unigram"],
)
def test_eight_threads_get_what_one_does(file, eager_switching):
    alone = tokenloom.load(hub_file(*file))
    jobs = [(call, text) for call in CALLS for text in TRICKY[::3]]
    jobs += [(call, LONG) for call in LONG_CALLS]
    expected = [call(alone, text) for call, text in jobs]
    # A new one, so that the threads also race to build what is built on first use.
    shared, start = tokenloom.Tokenizer(alone.definition), threading.Barrier(8)

    def wrong_jobs(seed):
        order = Random(seed).sample(range(len(jobs)), len(jobs))
        start.wait()
        return [at for at in order if jobs[at][0](shared, jobs[at][1]) != expected[at]]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(wrong_jobs, range(8))) == [[]] * 8


PRELUDE = """
import os, pickle, sys, threading
tok = pickle.load(sys.stdin.buffer)

def megabytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

def new_words(count):
    letters = bytes(97 + byte % 26 for byte in range(256))
    text = bytearray(os.urandom(count * 10).translate(letters))
    text[::10] = b" " * count
    text[5::20] = b" " * (count // 2)
    return bytes(text)
"""


def printed_by(tok, script):
    """What a new process prints, given `tok` as a pickle. It may not even warn."""
    command = [sys.executable, "-W", "always", "-c", PRELUDE + dedent(script)]
    done = subprocess.run(command, input=pickle.dumps(tok), capture_output=True, timeout=300)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode().split()


@on_linux
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_start_after_threaded_use(gpt2, method):
    script = f"""
        import functools, multiprocessing
        texts = [new_words(10_000) for _ in range(4)]
        encode = functools.partial(tok.encode_batch, threads=4)
        expected = encode(texts).buffers()

        def inherited():
            sys.exit(encode(texts).buffers() != expected)

        context = multiprocessing.get_context({method!r})
        if {method == "fork"}:
            (child := context.Process(target=inherited)).start()
            child.join()
            assert child.exitcode == 0
        with context.Pool(1) as pool:
            print(pool.apply(encode, [texts]).buffers() == expected)
    """
    assert printed_by(gpt2, script) == ["True"]


@on_linux
def test_a_fork_in_the_middle_of_other_threads_calls(gpt2):
    """The child inherits caches that are half written, and threads that will never finish."""
    script = """
        import signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, of any such fork
        text, done = new_words(20_000), threading.Event()
        expected = tok.encode(text)

        def keep_busy():
            while not done.is_set():
                tok.encode_batch([new_words(20_000), text], threads=2)

        (thread := threading.Thread(target=keep_busy)).start()
        for _ in range(8):
            if not os.fork():
                signal.alarm(200)
                os._exit(tok.encode_batch([text] * 2, threads=2).tolist() != [expected] * 2)
            print(os.wait()[1])
        done.set()
        thread.join()
    """
    assert printed_by(gpt2, script) == ["0"] * 8


@pytest.mark.parametrize("call", CALLS)
def test_a_call_keeps_no_objects(gpt2, call):
    def objects_after(count):
        for _ in range(count):
            call(gpt2, TRICKY[4])
        gc.collect(0)
        return sys.getallocatedblocks()

    before = objects_after(300)
    assert objects_after(300) - before < 150


@on_linux
@unsanitized
def test_threads_that_end_leave_no_cache(gpt2):
    script = """
        text = new_words(3_000)
        def after(threads):
            for _ in range(threads):
                (thread := threading.Thread(target=tok.count, args=[text])).start()
                thread.join()
            return megabytes()
        print(after(20), after(200))
    """
    before, after = map(float, printed_by(gpt2, script))
    assert after - before < 4  # 200 caches of even the smallest size would be 12


@on_linux
@unsanitized
def test_the_cache_is_bounded(gpt2):
    script = """
        def after(rounds):
            for _ in range(rounds):
                tok.count(new_words(20_000))
            return megabytes()
        print(after(1), after(150), after(50))
    """
    start, full, later = map(float, printed_by(gpt2, script))
    assert later - start < 64
    assert later - full < 4


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "encode_batch(texts, threads=1)",
        "encode_batch(texts, threads=2)",
        "model_inputs(texts, max_length=9, pad_id=0, truncation_side='left', offsets=True)",
        "decode_batch([[tok.vocab_size - 1] * 9_000] * len(texts), skip_special_tokens=True)",
    ],
)
def test_ctrl_c_stops_a_batch(gpt2, call):
    assert delay_of_ctrl_c(gpt2, "[new_words(400)] * 2_000_000", call) < 1


@on_linux
@pytest.mark.parametrize(
    "file", [("openai-community/gpt2", "tokenizer.json"), ("google-t5/t5-small", "spiece.model")]
)
def test_ctrl_c_stops_a_sample(file):
    tok = tokenloom.load(hub_file(*file))
    assert delay_of_ctrl_c(tok, "new_words(6_000) * 1_000", "sample(texts)") < 1


def delay_of_ctrl_c(tok, texts, call):
    """The clock is processor time, so that a busy machine changes nothing."""
    script = f"""
        import signal, time
        texts, expected = {texts}, tok.encode("still usable")
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, 0.4)
        try:
            tok.{call}
        except KeyboardInterrupt:
            for thread in set(threading.enumerate()) - {{threading.current_thread()}}:
                thread.join()
            print(time.process_time() - started - 0.4)
        assert tok.encode("still usable") == expected
    """
    (delay,) = printed_by(tok, script)
    return float(delay)


@on_linux
@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_ctrl_c_stops_one_long_word(kind):
    tokens = [bytes(word) for size in range(1, 15) for word in product(b"ae", repeat=size)]
    vocabulary = Vocabulary.from_tokens(tokens, scores=[-1.0 - len(token) for token in tokens])
    model = BPE(vocabulary) if kind == "bpe" else Unigram(vocabulary)
    script = """
        import random, signal, time
        word = random.Random(0).randbytes(20_000_000).translate(b"ae" * 128)
        expected = tok.encode("aeea")
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, 0.4)
        try:
            tok.encode_batch([word])
        except KeyboardInterrupt:
            print(time.process_time() - started - 0.4)
        assert tok.encode("aeea") == expected
    """
    (delay,) = printed_by(tokenloom.Tokenizer(Definition(model)), script)
    assert float(delay) < 1


@on_linux
def test_the_default_thread_count_follows_affinity(gpt2, monkeypatch):
    allowed, started, start = os.sched_getaffinity(0), [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (started.append(self), start(self)))
    try:
        for count in range(1, min(len(allowed), 2) + 1):
            os.sched_setaffinity(0, sorted(allowed)[:count])
            started.clear()
            gpt2.encode_batch([LONG] * 8)
            assert len(started) == count - 1  # the caller's thread works too
    finally:
        os.sched_setaffinity(0, allowed)
