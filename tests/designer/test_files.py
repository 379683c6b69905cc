import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion.cli.common  # noqa: F401 - registers the node kinds
from fusion.designer import files
from fusion.errors import BadInput
from fusion.workflow import library, validation
from tests.designer.support import SMALL
from tests.workflow.support import graph

TRAPS = ("no", "Yes", "null", "~", "2030-01-02", "1e3", "010", "1:30", "<<", "a: b # c", " a\n b\n\n", "\x85", "😀\t")
words = st.sampled_from(TRAPS) | st.text(" \n\r\t\0\x7f\xa0\u2028\ufeff\"'\\#:-,[{&*!|>%@a1é", min_size=1, max_size=8)
plain = words | st.integers() | st.booleans() | st.none() | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60)
@given(words, words, st.dictionaries(words, plain | st.lists(plain, max_size=2), max_size=2))
def test_what_is_exported_is_imported_as_the_same_graph(label, text, of_a_plugin):
    nodes = {
        "ask": ("prompt", {"prompt": text, "document": None}, {"label": label}),
        "other": ("from-a-plugin", of_a_plugin, {"agent": text}),
    }
    fields = [{"id": "no", "label": label, "type": "choice", "choices": [text, label], "required": True}]
    own = graph(nodes, "ask success other", "other failure ask 0", name=label, description=text, fields=fields)

    for written in (files.write(own), files.stored(own)):
        assert files.stored(files.read(written.encode())) == files.stored(own)


def test_each_built_in_is_imported_as_the_users_own(database):
    for each in library.every():
        assert files.read(files.write(each)) == replace(each, id=each.id.replace("builtin:", "custom:"))


def test_a_bare_word_is_read_as_its_field_needs_it():
    text = SMALL.replace("label: Lint", "label: No\n    agent: 2030-01-02\n    model:").replace(
        "command: echo imported", "<<: &all {keep: yes, timeout: 1}\n      command: true\n      timeout: 010"
    )
    found = files.read(f"---\n{text}---\n".replace("\n", "\r\n").encode("utf-8-sig"))

    node = found.nodes[0]
    assert (found.id, node.label, node.agent, node.model) == ("custom:lint-first", "No", "2030-01-02", "")
    assert node.options == {"command": "true", "timeout": 10, "keep": True} and validation.problems(found) == []
    assert files.read(json.dumps(files.as_data(found), indent="\t")) == found


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
REFUSED = {
    "Line 10: the key label appears twice": SMALL.replace("label: Lint", "label: Lint\n    label: Other"),
    "The key name appears twice": '{"name": "A", "name": "B"}',
    "Line 7, node lint: label is required. Line 7, node lint: lable is not": SMALL.replace("label: L", "lable: L"),
    "Line 3, column doing: role: Input should be 'intake'": SMALL.replace("role: work", "role: busy"),
    "Line 15, edge lint success: rework": SMALL.replace("target: done", "target: done, rework: yes"),
    "Edge number 1: Input should be a dictionary.": SMALL.replace("{source: lint, when: success, target: done}", "x"),
    "Line 12, column 22 is not YAML": SMALL.replace("echo imported", "echo a: b"),
    "Indent with plain spaces": SMALL.replace("    kind", "\tkind"),
    "Line 12: YAML reads a word that starts with ! as a tag": SMALL.replace("echo imported", "! grep TODO"),
    "node done: at last is not a known field": SMALL.replace("label: Done", "label: Done, at last"),
    "Remove the Markdown fence": f"```yaml\n{SMALL}```",
    "a second document": f"{SMALL}---\n{SMALL}",
    "names no earlier anchor": "nodes: &a [*a]",
    "Line 1 is not UTF-8": SMALL.encode("utf-16"),
    "Line 2 has a control character": "name: a\nid: \x1b",
    "half of a character": '{"name": "\\ud83d"}',
    "holds no workflow": "# Nothing",
    "more than 50,000 values": BOMB,
    "With its aliases written out": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 40}]",
    "nested more than 20": "- " * 100_000,
    "larger than the limit": "#" * 3_000_001,
}


@pytest.mark.parametrize("said", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_place_and_cause(said):
    with pytest.raises(BadInput) as refusal:
        files.read(REFUSED[said])

    assert said in str(refusal.value)
