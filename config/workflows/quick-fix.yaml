name: Quick fix
description: No plan and no review. One agent makes the change, and it lands if the tests pass.

columns:
  - {id: todo, name: Todo, role: ready, entry: prepare, hint: "Tasks wait here for their turn."}
  - {id: in-progress, name: In progress, role: work, entry: execute, hint: "Agents build here, each in its own worktree."}
  - {id: in-review, name: Landing, role: review, entry: merge-gate, hint: "Tested work is landed here."}
  - {id: done, name: Done, role: done, entry: done, hint: "Each task that lands is one tested commit."}
  - {id: archived, name: Archived, role: archive}

nodes:
  - {id: prepare, kind: prepare, label: Setting up, column: todo}
  - {id: execute, kind: execute, label: Building, column: in-progress}
  - {id: inspect, kind: inspect, label: Checking the change, column: in-progress}
  - {id: test, kind: test, label: Testing, column: in-progress}
  - {id: merge-gate, kind: merge-gate, label: Ready to land, column: in-review}
  - {id: land, kind: land, label: Landing, column: in-review}
  - {id: done, kind: end, label: Done, column: done}

edges:
  - {source: prepare, when: success, target: execute}
  - {source: execute, when: success, target: inspect}
  - {source: inspect, when: success, target: test}
  - {source: inspect, when: failure, target: execute, rework: 3}
  - {source: test, when: success, target: merge-gate}
  - {source: test, when: failure, target: execute, rework: 3}
  - {source: merge-gate, when: success, target: land}
  - {source: land, when: success, target: done}
  - {source: land, when: failure, target: execute, rework: 3}
  - {source: land, when: "outcome:target-moved", target: land, rework: 10}
  - {source: land, when: "outcome:new-message", target: execute, rework: 10}
