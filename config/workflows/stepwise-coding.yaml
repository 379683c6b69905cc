name: Stepwise coding
description: Build and review the plan one step at a time, each in a fresh conversation.
extends: coding

nodes:
  - {id: steps, kind: parse-steps, label: Reading the steps, column: todo}
  - {id: each, kind: foreach, label: Going through the steps, column: in-progress}
  - {id: step, kind: execute, label: Building a step, column: in-progress}
  - {id: step-review, kind: step-review, label: Reviewing the step, column: in-progress}

edges:
  - {source: prepare, when: success, target: steps}
  - {source: steps, when: success, target: each}
  - {source: steps, when: failure, target: plan, rework: 2}

  - {source: each, when: "outcome:step", target: step}
  - {source: each, when: success, target: inspect}

  - {source: step, when: success, target: step-review}
  - {source: step-review, when: success, target: each}
  - {source: step-review, when: "outcome:REVISE", target: step, rework: 3}
  - {source: step-review, when: "outcome:RETHINK", target: step, rework: 1}
  - {source: step-review, when: "outcome:UNAVAILABLE", target: step-review, rework: 2}
