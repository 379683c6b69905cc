name: Pull request

columns:
  - {id: triage, name: Triage, role: intake, entry: plan, hint: "Describe a task above. It is planned here."}
  - {id: todo, name: Todo, role: ready, entry: prepare, hint: "Planned tasks wait here for their turn."}
  - {id: in-progress, name: In progress, role: work, entry: execute, hint: "Agents build here, each in its own worktree."}
  - {id: in-review, name: In review, role: review, entry: review, hint: "Finished work is reviewed and landed here."}
  - {id: done, name: Done, role: done, entry: done, hint: "Each task that lands is one tested commit."}
  - {id: archived, name: Archived, role: archive, hint: "Archive a card from its menu to put it here."}

nodes:
  - {id: plan, kind: plan, label: Planning, column: triage}
  - {id: plan-review, kind: plan-review, label: Reviewing the plan, column: triage}
  - {id: approval, kind: plan-approval, label: Plan approval, column: triage}
  - {id: prepare, kind: prepare, label: Setting up, column: todo}
  - {id: judge, kind: judge, label: Ranking the attempts, column: in-progress}
  - {id: execute, kind: execute, label: Building, column: in-progress}
  - {id: inspect, kind: inspect, label: Checking the change, column: in-progress}
  - {id: test, kind: test, label: Testing, column: in-progress}
  - {id: review, kind: code-review, label: Reviewing, column: in-review}
  - {id: start-over, kind: start-over, label: Starting over, column: in-review}
  - {id: pr-create, kind: pr-create, label: Testing and pushing, column: in-review}
  - {id: pr-respond, kind: pr-respond, label: Reading the pull request, column: in-review}
  - {id: pr-merge, kind: pr-merge, label: Merging, column: in-review}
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

  - {source: test, when: success, target: review}
  - {source: test, when: failure, target: execute, rework: 3}

  - {source: review, when: success, target: pr-create}
  - {source: review, when: "outcome:REVISE", target: execute, rework: 3}
  - {source: review, when: "outcome:RETHINK", target: start-over, rework: 1}
  - {source: review, when: "outcome:UNAVAILABLE", target: review, rework: 2}
  - {source: start-over, when: success, target: plan}

  - {source: pr-create, when: success, target: pr-respond}
  - {source: pr-create, when: failure, target: execute, rework: 5}
  - {source: pr-create, when: "outcome:target-moved", target: pr-create, rework: 10}
  - {source: pr-create, when: "outcome:closed", target: pr-create, rework: 0}
  - {source: pr-create, when: "outcome:merged", target: pr-merge}
  - {source: pr-create, when: "outcome:needless", target: done}

  - {source: pr-respond, when: success, target: pr-merge}
  - {source: pr-respond, when: failure, target: execute, rework: 5}
  - {source: pr-respond, when: "outcome:outdated", target: pr-create, rework: 20}
  - {source: pr-respond, when: "outcome:closed", target: pr-create, rework: 0}
  - {source: pr-respond, when: "outcome:new-message", target: execute, rework: 10}

  - {source: pr-merge, when: success, target: done}
  - {source: pr-merge, when: "outcome:not-ready", target: pr-respond, rework: 20}
  - {source: pr-merge, when: "outcome:outdated", target: pr-create, rework: 10}
  - {source: pr-merge, when: "outcome:target-moved", target: pr-merge, rework: 10}
  - {source: pr-merge, when: "outcome:closed", target: pr-create, rework: 0}
  - {source: pr-merge, when: "outcome:new-message", target: execute, rework: 10}
