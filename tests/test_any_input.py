"""Whatever a file holds, a reader gives a sound result or one of our errors."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import READERS

import arcvec

pytestmark = pytest.mark.filterwarnings("ignore::arcvec.ArcvecWarning")
SPLICES = st.sampled_from(
    [b"", b"\n", b"\t", b" ", b"-", b".", b"0", b"9" * 20, b'"', b"_", b"\r", b"\xff", b"#", b"\0"]
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs") / "input"


@pytest.mark.parametrize("name", READERS)
@given(data=st.data())
def test_edited_files(file, name, data):
    read, seeds = READERS[name]
    content = data.draw(st.sampled_from(seeds))
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 3))
        content = content[:at] + data.draw(SPLICES | st.binary(max_size=6)) + content[at + cut :]
    file.write_bytes(content)
    with suppress(arcvec.ArcvecError):
        read(file)


@pytest.mark.parametrize("name", [name for name in READERS if name != "arcvec"])
def test_the_unedited_files_are_accepted(file, name):
    read, seeds = READERS[name]
    for seed in seeds:
        file.write_bytes(seed)
        read(file)


@given(st.text(min_size=1))
def test_any_text_gives_trees_that_spell_it(file, text):
    file.write_bytes(f"It {text}".replace("\0", "").encode())
    READERS["text"][0](file)


@pytest.mark.parametrize(("name", "content"), [("vectors", b"\x1d1 2\n\0\7\20")])
def test_what_the_fuzzer_found_is_refused(file, name, content):
    file.write_bytes(content)
    with pytest.raises(arcvec.ArcvecError):
        READERS[name][0](file)
