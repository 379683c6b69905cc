import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.research import passages
from fusion.research.quotes import Quotable, clean

TEXT = clean(
    "\ufeffIt is unsafe to use with \u201cshared\u201d\r\n   drives\u2014and the of\ufb01ce can\u2019t lock them. "
    "It takes 12.5 seconds at -40 degrees outside. A non-blocking call returns. 数据库在写入时不会阻塞读取。"
)


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ('use with "shared" drives', "use with \u201cshared\u201d\n   drives"),
        ("and the office can't\nlock them.", "and the office can\u2019t lock them."),
        ("写入时不会阻塞", "写入时不会阻塞"),
        ("It is safe to use with", None),
        ("safe to use with", None),
        ("and the office can", None),
        ("lock them. It takes 12", None),
        ("40 degrees outside", None),
        ("blocking call returns", None),
        ("it is unsafe to use", None),
        ("It is unsafe ... lock them.", None),
        ("unsafe", None),
    ],
)
def test_a_quote_may_differ_in_spacing_and_typography_but_not_in_words(quote, passage):
    found = Quotable(TEXT).find(quote)

    assert (found and TEXT[slice(*found)]) == passage


@settings(max_examples=60)
@given(st.lists(st.text("abé字'\u2019.", min_size=4, max_size=6), min_size=4, max_size=12), st.randoms())
def test_any_stretch_of_words_is_found_however_it_is_spaced_and_never_with_one_changed(words, random):
    words = [f"{place}{word}" for place, word in enumerate(words)]
    text = "".join(word + random.choice([" ", "\n\n", "\t ", "\xa0"]) for word in words)
    first = random.randrange(len(words) - 2)
    quoted = words[first : first + 3]

    start, end = Quotable(text).find(" ".join(quoted))

    assert text[start:end].split() == quoted and text[start:end] == text[start:end].strip()
    assert not Quotable(text).find(" ".join([quoted[0], "not", *quoted[1:]]))


def test_a_long_source_is_shown_by_its_opening_and_the_passages_that_bear_on_the_question():
    text = "The opening.\n" + "Nothing of note.\n" * 3000 + "A checkpoint starves.\n" + "Nothing of note.\n" * 3000

    shown = passages.best(text, passages.terms(["Why does the checkpoint starve?"]), 4000)

    assert shown.startswith("The opening.") and "A checkpoint starves." in shown and len(shown) < 4100
    assert all(piece in text for piece in shown.split(passages.GAP))
