name: Design
description: Coding for what people see. The app is opened in a browser, and a designer reviews the screenshots.
extends: coding

groups:
  - {id: browser, name: Check in a browser, default: true}

fields:
  - {id: paths, label: "Pages to look at, besides /"}

nodes:
  - {id: execute, kind: execute, label: Building, column: in-progress, agent: designer}
  - id: design-review
    kind: prompt
    label: Design review
    column: in-review
    agent: designer
    options:
      review: true
      prompt: >-
        Review how this change looks and behaves, from the latest screenshots and the diff: layout at each width,
        hierarchy, spacing, contrast, wording and consistency with the rest of the app. If you were shown no
        screenshot, say so in your notes.

edges:
  - {source: review, when: success, target: design-review}
  - {source: design-review, when: success, target: merge-gate}
  - {source: design-review, when: failure, target: execute, rework: 3}
  - {source: design-review, when: "outcome:UNAVAILABLE", target: design-review, rework: 2}
