name: Compound engineering
description: Coding, which ends by writing down what was learned for the tasks that follow.
extends: coding

groups:
  - {id: learn, name: Write down what was learned, default: true}

nodes:
  - id: learn
    kind: prompt
    label: Writing down lessons
    column: in-review
    group: learn
    options:
      document: lessons
      prompt: >-
        This task has landed. In at most five short points, write what the next person to work in this part of the
        repository should know and could not see at a glance: what went wrong on the way and why, a convention that a
        reviewer enforced, a trap. Name the files. Do not retell the change. Write only the list: each point goes into
        the project's memory, and must stand alone.

edges:
  - {source: land, when: success, target: learn}
  - {source: learn, when: success, target: done}
