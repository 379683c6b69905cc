name: Coding
description: Plan, build, test, review and land one change.

groups:
  - {id: plan-review, name: Review the plan, default: true}
  - {id: prove, name: Prove the new tests}
  - {id: browser, name: Check in a browser}

columns:
  - {id: triage, name: Triage, role: intake, entry: plan, hint: "Describe a task above. It is planned here."}
  - {id: todo, name: Todo, role: ready, entry: prepare, hint: "Planned tasks wait here for their turn."}
  - {id: in-progress, name: In progress, role: work, entry: execute, hint: "Agents build here, each in its own worktree."}
  - {id: in-review, name: In review, role: review, entry: review, hint: "Finished work is reviewed and landed here."}
  - {id: done, name: Done, role: done, entry: done, hint: "Each task that lands is one tested commit."}
  - {id: archived, name: Archived, role: archive, hint: "Archive a card from its menu to put it here."}

nodes:
  - {id: plan, kind: plan, label: Planning, column: triage}
  - {id: plan-review, kind: plan-review, label: Reviewing the plan, column: triage, group: plan-review}
  - {id: approval, kind: plan-approval, label: Plan approval, column: triage}
  - {id: prepare, kind: prepare, label: Setting up, column: todo}
  - {id: judge, kind: judge, label: Ranking the attempts, column: in-progress}
  - {id: execute, kind: execute, label: Building, column: in-progress}
  - {id: inspect, kind: inspect, label: Checking the change, column: in-progress}
  - {id: test, kind: test, label: Testing, column: in-progress}
  - {id: prove, kind: prove, label: Proving the tests, column: in-progress, group: prove}
  - {id: browser, kind: browser, label: Checking in a browser, column: in-review, group: browser}
  - {id: review, kind: code-review, label: Reviewing, column: in-review}
  - {id: start-over, kind: start-over, label: Starting over, column: in-review}
  - {id: merge-gate, kind: merge-gate, label: Ready to land, column: in-review}
  - {id: land, kind: land, label: Landing, column: in-review}
  - {id: done, kind: end, label: Done, column: done}

edges:
  - {source: plan, when: success, target: plan-review}

  - {source: plan-review, when: success, target: approval}
  - {source: plan-review, when: failure, target: plan, rework: 2}
  - {source: plan-review, when: "outcome:UNAVAILABLE", target: plan-review, rework: 2}

  - {source: approval, when: success, target: prepare}
  - {source: prepare, when: success, target: execute}
  - {source: prepare, when: "outcome:race", target: judge}
  - {source: judge, when: success, target: inspect}
  - {source: judge, when: failure, target: prepare, rework: 0}
  - {source: execute, when: success, target: inspect}

  - {source: inspect, when: success, target: test}
  - {source: inspect, when: failure, target: execute, rework: 3}

  - {source: test, when: success, target: prove}
  - {source: test, when: failure, target: execute, rework: 3}

  - {source: prove, when: success, target: browser}
  - {source: prove, when: failure, target: execute, rework: 3}
  # A refactoring's tests rightly pass on the old code. The reviewer is shown the flag, and decides.
  - {source: prove, when: "outcome:exhausted", target: browser}

  - {source: browser, when: success, target: review}
  - {source: browser, when: failure, target: execute, rework: 3}

  - {source: review, when: success, target: merge-gate}
  - {source: review, when: "outcome:REVISE", target: execute, rework: 3}
  - {source: review, when: "outcome:RETHINK", target: start-over, rework: 1}
  - {source: review, when: "outcome:UNAVAILABLE", target: review, rework: 2}
  - {source: start-over, when: success, target: plan}

  - {source: merge-gate, when: success, target: land}

  - {source: land, when: success, target: done}
  - {source: land, when: failure, target: execute, rework: 3}
  - {source: land, when: "outcome:target-moved", target: land, rework: 10}
  - {source: land, when: "outcome:new-message", target: execute, rework: 10}
