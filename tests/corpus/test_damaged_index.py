import shutil
from pathlib import Path

import pytest

from tokenloom import FormatError, open_corpus
from tokenloom.corpus.shards import INDEX_HEADER


@pytest.mark.parametrize("change", [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\3\0\0\0"])
def test_a_wrong_length_or_place_is_refused_even_without_checksums(tmp_path, change):
    folder = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "corpus")
    count = open_corpus(folder).manifest.shards[0].documents
    sound = (path := folder / "shard-00000-00000.idx").read_bytes()
    for at in range(INDEX_HEADER.size, INDEX_HEADER.size + 12 * count, 4):
        path.write_bytes(sound[:at] + change + sound[at + 4 :])
        with pytest.raises(FormatError, match=r"00000\.idx is damaged: its document"):
            list(open_corpus(folder, verify=False))
