import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.forges import approval, connections, wording
from fusion.forges.forge import Check, Pull, Result, Review, State
from fusion.forges.github import GitHub
from fusion.forges.pulls import Report


@pytest.mark.parametrize(
    ("remote", "known"),
    [
        ("git@github.com:team/shop.git", ("github", "https://github.com", "team/shop")),
        ("https://me:secret@GitHub.com/team/shop.js/", ("github", "https://github.com", "team/shop.js")),
        ("ssh://git@ssh.github.com:443/team/shop", ("github", "https://github.com", "team/shop")),
        ("ssh://git@gitlab.example.com:2222/a/b/c.git", ("gitlab", "https://gitlab.example.com", "a/b/c")),
        ("http://code.example.com:8080/a/b.git", ("", "http://code.example.com:8080", "a/b")),
        ("/srv/git/shop.git", ("", "", "")),
    ],
)
def test_a_remote_tells_its_forge(remote, known):
    assert connections.guess(remote) == connections.Guess(*known)


def test_each_kind_of_github_has_its_api_in_its_own_place():
    sites = ("https://github.com", "https://team.ghe.com", "https://code.example.com")
    apis = ["https://api.github.com", "https://api.team.ghe.com", "https://code.example.com/api/v3"]
    assert [GitHub(each, "a/b", "token").client.api for each in sites] == apis


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(Result), max_size=3),
    st.lists(st.builds(Review, st.just("writer"), st.booleans(), st.sampled_from(["head", "older"])), max_size=3),
    st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_a_head_is_approved_only_on_a_word_that_was_said_of_it(results, reviews, flags):
    asked, checks_suffice, is_draft = flags
    pull = Pull(1, "", State.OPEN, "head", "main", None, is_draft, False, "")
    report = Report(pull, [Check("key", "name", each, "") for each in results], reviews)
    is_clean = set(results) <= {Result.PASSED} and all(each.approves for each in reviews)
    has_word = Review("writer", True, "head") in reviews or (checks_suffice and bool(results))
    may_merge = not is_draft and Result.RUNNING not in results and (asked or (is_clean and has_word))

    assert (approval.obstacle(report, asked=asked, checks_suffice=checks_suffice) is None) == may_merge


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(["/merge", "\n", "\r", " ", "\t", "\0", "@", "all", "<!-- fusion: x -->"])).map("".join)
)
def test_an_agents_words_give_no_command_name_nobody_and_forge_no_mark(text):
    assert not re.search(r"(?m)^\s*/|(?<!\w)@\w|<!--", wording.inert(text))
