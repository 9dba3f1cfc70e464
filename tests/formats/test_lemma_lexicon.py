"""Reading WordNet's folder and tables of forms and lemmas."""

import pytest

from arcvec.errors import InputError
from arcvec.fingerprint import fingerprint
from arcvec.formats.lemma_lexicon import read_lemma_lexicon


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "forms.tsv").write_text(text, encoding)
    return read_lemma_lexicon(tmp_path / "forms.tsv", encoding)


def test_a_table_may_have_several_lemmas_for_a_form_and_needs_no_upos(tmp_path):
    lexicon = table(tmp_path, "# mine\nsäge\tsägen\tVERB\n\nsäge\tSäge\tnoun\nging\tgehen\n", "latin-1")
    assert lexicon.entries == (("säge", "sägen", "VERB"), ("säge", "Säge", "NOUN"), ("ging", "gehen", None))
    assert fingerprint(lexicon) != fingerprint(table(tmp_path, "ging\tgehen\n"))


def test_several_lexicons_are_joined_in_order(tmp_path):
    (tmp_path / "a.tsv").write_text("axes\taxe\n")
    (tmp_path / "b.tsv").write_text("axes\taxis\naxes\taxe\n")
    lexicon = read_lemma_lexicon([tmp_path / "a.tsv", tmp_path / "b.tsv"])
    assert [entry.lemma for entry in lexicon.entries] == ["axe", "axis"]


def test_a_header_names_the_columns(tmp_path):
    lexicon = table(tmp_path, "My verbs\nLemma\tnote\tForm\ngo\todd\twent\n")
    assert lexicon.entries == (("went", "go", None),)


@pytest.mark.parametrize(
    ("text", "message"),
    [("went\tgo\nmice,mouse\n", "2.*separated by tabs"), ("went\tgo\tVBD\n", "1.*not a UPOS"), ("", "no forms")],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text)


def test_wordnet_gives_lemmas_with_capitals_irregular_forms_and_the_forms_that_two_verbs_claim(tmp_path):
    with pytest.raises(InputError, match=r"lacks data\.noun"):
        read_lemma_lexicon(tmp_path)
    files = {
        "data.noun": "  1 A licence\n001 03 n 02 Oslo 0 capital_of_Norway 0 000 | a city\n",
        "data.verb": "002 29 v 04 tap 0 tape 0 sing 0 singe 0 000 | four verbs\n",
        "data.adj": "003 00 s 01 galore(ip) 0 000 | many\n",
        "noun.exc": "axes ax axis\n",
        "verb.exc": "tapping tap\nwon win\nwonned won\n",
        "cntlist.rev": "tap%2:35:00:: 1 9\nsing%2:36:00:: 1 9\n",
    }
    for name in (*files, "data.adv", "adj.exc", "adv.exc"):
        (tmp_path / name).write_text(files.get(name, ""))
    entries = read_lemma_lexicon(tmp_path).entries
    assert [lemma for form, lemma, _ in entries if form == lemma] == ["Oslo", "tap", "tape", "sing", "singe", "galore"]
    assert [f"{form} {lemma}" for form, lemma, _ in entries if form != lemma] == [
        *("axes ax", "axes axis", "tapping tap", "won win"),
        *("singed sing", "singing sing", "taped tape", "taping tape"),
    ]
