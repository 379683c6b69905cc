# What `fusion demo` starts with, and what its scripted model says.
# A turn is the text under `say`, and a call for each other key.

settings:
  testCommand: python3 -m unittest
  maxConcurrent: 3

files:
  README.md: |
    # textkit

    Small functions for tidying text.

    ## Functions

    - `squeeze(text)` collapses white space.
  AGENTS.md: |
    One function a module, with its test in `tests/test_<module>.py`. Use only the standard library.
  textkit/__init__.py: ""
  textkit/squeeze.py: |
    def squeeze(text: str) -> str:
        """Collapse each run of white space to one space."""
        return " ".join(text.split())
  tests/__init__.py: ""
  tests/test_squeeze.py: |
    import unittest

    from textkit.squeeze import squeeze


    class SqueezeTest(unittest.TestCase):
        def test_collapses_white_space(self):
            self.assertEqual(squeeze(" a \n b "), "a b")

tasks:
  - description: I need slugs for URLs. "Crème Brûlée!" should become creme-brulee.
    priority: high
    plan:
      title: Add slugify for URL slugs
      summary: Add `slugify(text)`. Accents are dropped by Unicode decomposition, so no dependency is needed.
      steps:
        - {title: Write slugify, details: "In `textkit/slug.py`: drop accents, lower the case, join words with hyphens."}
        - {title: Test it, details: Cover accents and punctuation.}
      file_scope: [textkit/slug.py, tests/test_slug.py]
      acceptance_criteria: ['`slugify("Crème Brûlée!")` is `creme-brulee`.']
    turns:
      - say: I will match the style of the module that is already here.
        read: {path: textkit/squeeze.py}
      - write:
          path: textkit/slug.py
          content: |
            import re
            import unicodedata


            def slugify(text: str) -> str:
                """Lower-case ASCII words, joined by hyphens."""
                plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
                return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
      - log_progress: {step: 2, note: The function is written. Now its test.}
        write:
          path: tests/test_slug.py
          content: |
            import unittest

            from textkit.slug import slugify


            class SlugTest(unittest.TestCase):
                def test_drops_accents_and_punctuation(self):
                    self.assertEqual(slugify("Crème Brûlée!"), "creme-brulee")
      - bash: {command: python3 -m unittest}
      - task_done: {summary: "Add slugify, which drops accents and punctuation and joins words with hyphens."}

  - description: Add a way to shorten text to a given width, ending in an ellipsis.
    plan:
      title: Add truncate with an ellipsis
      summary: Add `truncate(text, width)`. The ellipsis counts towards the width.
      steps:
        - {title: Write truncate, details: In `textkit/truncate.py`.}
        - {title: Test it, details: Check that the result is never wider than asked.}
      file_scope: [textkit/truncate.py, tests/test_truncate.py]
      acceptance_criteria: [The result is at most `width` characters., Text that fits is returned as it is.]
    reviewer:
      wants: len(text) <= width
      notes: >-
        `textkit/truncate.py` adds an ellipsis even to text that fits: `truncate("hi", 10)` gives `hi…`.
        Return short text unchanged, and test that case.
    turns:
      - write:
          path: textkit/truncate.py
          content: |
            def truncate(text: str, width: int) -> str:
                """At most `width` characters, ending in an ellipsis if any were cut."""
                return text[: width - 1] + "…"
      - log_progress: {step: 2, note: Adding the test.}
        write:
          path: tests/test_truncate.py
          content: |
            import unittest

            from textkit.truncate import truncate


            class TruncateTest(unittest.TestCase):
                def test_cuts_long_text(self):
                    self.assertEqual(truncate("abcdefgh", 5), "abcd…")
      - task_done: {summary: Add truncate.}
      - say: The reviewer is right. Text that fits must come back untouched.
        edit:
          path: textkit/truncate.py
          old: return text[
          new: return text if len(text) <= width else text[
      - edit:
          path: tests/test_truncate.py
          old: "    def test_cuts"
          new: "    def test_keeps_short_text(self):\n        self.assertEqual(truncate(\"hi\", 10), \"hi\")\n\n    def test_cuts"
      - bash: {command: python3 -m unittest tests.test_truncate}
      - task_done: {summary: "Add truncate, which leaves text that fits as it is."}

  - description: Count the words in a text. An empty text has none.
    plan:
      title: Add a word counter
      summary: Add `count_words(text)`, with words parted by any white space.
      steps:
        - {title: Write count_words and its test, details: In `textkit/count.py`.}
      file_scope: [textkit/count.py, tests/test_count.py]
      acceptance_criteria: ['`count_words("")` is 0.']
    turns:
      - write:
          path: textkit/count.py
          content: |
            def count_words(text: str) -> int:
                """How many words there are between white space."""
                return len(text.split(" "))
      - write:
          path: tests/test_count.py
          content: |
            import unittest

            from textkit.count import count_words


            class CountTest(unittest.TestCase):
                def test_an_empty_text_has_no_words(self):
                    self.assertEqual(count_words(""), 0)
      - task_done: {summary: Add count_words.}
      - say: The engine's test run caught a bug. Splitting an empty string on a space gives one empty word.
        edit: {path: textkit/count.py, old: split(" "), new: split()}
      - task_done: {summary: "Add count_words, which parts words by any white space."}

  - description: List the new functions in the README once they exist.
    dependencies: [FN-1, FN-2, FN-3]
    plan:
      title: Document the new functions
      summary: Add a line for each of the three new functions to the README's list.
      steps:
        - {title: Extend the list in the README, details: "One line each, in the style of the first."}
      file_scope: [README.md]
    turns:
      - search: {pattern: "^def ", path: textkit}
      - edit:
          path: README.md
          old: collapses white space.
          new: |-
            collapses white space.
            - `slugify(text)` makes a URL slug.
            - `truncate(text, width)` shortens text with an ellipsis.
            - `count_words(text)` counts words.
      - task_done: {summary: "List slugify, truncate and count_words in the README."}

  - description: Add title casing for headlines.
    plan:
      title: Add title casing for headlines
      summary: Add `title_case(text)`. Style guides differ on short words, so the executor will ask.
      steps:
        - {title: Settle the rule for short words, details: Ask the user.}
        - {title: Write title_case, details: In `textkit/title.py`.}
      file_scope: [textkit/title.py]
    turns:
      - ask_user: {question: 'Should short words such as "of" and "the" stay in lower case?'}
      - say: Thank you. Being a script, I keep them in lower case whatever you answered.
        log_progress: {step: 2, note: Writing title_case.}
        write:
          path: textkit/title.py
          content: |
            SHORT = {"a", "an", "and", "of", "the"}


            def title_case(text: str) -> str:
                """Capitalise each word, but for short ones after the first."""
                words = text.lower().split()
                return " ".join(w if i and w in SHORT else w.capitalize() for i, w in enumerate(words))
      - task_done: {summary: "Add title_case, which keeps short words in lower case."}

# Whatever the idea is, the script holds this interview and proposes these subtasks.
interview:
  questions:
    - question: Who will call this?
      why: "`textkit` has no command line, only functions such as `squeeze(text)`."
      options: [Other Python code, People at a terminal, Both]
    - question: Which inputs must it cope with?
      why: The tests under `tests/` use only plain ASCII so far.
      options: [Accents and other scripts, Empty text, Very long text]
      multiple: true
    - question: What is one example, with the result that you expect?
  subtasks:
    - {title: Write the function, description: "Add it in a module of its own under `textkit/`, with a test."}
    - {title: Cover the hard inputs, description: "Handle accents, empty text and long text, with a test for each.", depends_on: [1]}
    - {title: Describe it in the README, description: Add a line and an example under Functions., depends_on: [1]}
