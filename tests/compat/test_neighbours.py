"""tokenloom inside other libraries' loops, as docs/migrating.md shows it."""

import multiprocessing

import pytest
from support import hub_file, long_text

import tokenloom

TEXTS = [f"Row {number} says " + "more " * (number % 7) for number in range(24)]


@pytest.fixture(scope="module")
def tok():
    return tokenloom.load(hub_file("google-bert/bert-base-uncased"))


def test_as_the_counter_of_a_langchain_splitter(tok):
    splitters = pytest.importorskip("langchain_text_splitters")
    from support import origin

    reference = origin("google-bert/bert-base-uncased")

    def split(count):
        splitter = splitters.RecursiveCharacterTextSplitter(
            chunk_size=64, chunk_overlap=8, length_function=count
        )
        return splitter.split_text(long_text(5_000))

    chunks = split(tok.count)
    assert len(chunks) > 5
    assert chunks == split(lambda text: len(reference.encode(text)))


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_in_a_data_loader_with_workers(tok, start):
    torch = pytest.importorskip("torch")
    tok.encode_batch(TEXTS * 500, threads=2)  # threads before a fork must leave no lock held
    loader = torch.utils.data.DataLoader(
        TEXTS,
        batch_size=8,
        num_workers=2 if start == "fork" else 1,
        multiprocessing_context=start,
        collate_fn=tok.model_inputs,
    )
    found = [torch.from_numpy(batch["input_ids"]).tolist() for batch in loader]
    assert found == [
        tok.model_inputs(TEXTS[at : at + 8])["input_ids"].tolist() for at in (0, 8, 16)
    ]
