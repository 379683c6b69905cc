import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.tasks.scopes import covers, overlap


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("a.txt", "./a.txt", True),
        ("a.txt", "b.txt", False),
        ("src", "src/app.py", True),
        ("src/", "src2/app.py", False),
        ("src/**/*.py", "src/app.py", True),
        ("src/*.py", "src/*.css", False),
        ("src/*.py", "docs/*.py", False),
        ("**/*.py", "tests/", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("src/*.{ts,tsx}", "src/app.ts", True),
        (".", "anything/at/all.md", True),
    ],
)
def test_scopes_meet_when_they_could_name_the_same_file(one, other, meet):
    assert bool(overlap([one], [other])) == bool(overlap([other], [one])) == meet


@st.composite
def entries_for(draw, path):
    *folders, name = path.split("/")
    depth = draw(st.integers(0, len(folders)))
    rest = "/".join([*folders[depth:], name])
    ending = draw(st.sampled_from([rest, "", "*", "**", f"**/{name}", f"**/*.{name[-2:]}", f"?{rest[1:]}"]))
    return "/".join([*folders[:depth], ending])


@given(st.data(), st.lists(st.sampled_from(["a", "b", "src"]), max_size=3), st.sampled_from(["x.py", "y.md"]))
def test_two_entries_that_cover_one_path_always_meet(data, folders, name):
    path = "/".join([*folders, name])
    one, other = data.draw(entries_for(path)), data.draw(entries_for(path))

    assert covers(one, path) and covers(other, path)
    assert overlap([one], [other]) == one
