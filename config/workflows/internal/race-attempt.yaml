# One attempt in another task's race. It has no way to land: the task that it was entered for adopts the winner's work.
name: Race attempt

columns:
  - {id: todo, name: Todo, role: ready, entry: prepare}
  - {id: in-progress, name: In progress, role: work, entry: execute}
  - {id: done, name: Done, role: done, entry: eliminated}
  - {id: archived, name: Archived, role: archive}

nodes:
  - {id: prepare, kind: prepare, label: Setting up, column: todo}
  - {id: execute, kind: execute, label: Building, column: in-progress}
  - {id: inspect, kind: inspect, label: Checking the change, column: in-progress}
  - {id: test, kind: test, label: Testing, column: in-progress}
  - {id: passed, kind: end, label: Passed, column: done}
  - {id: eliminated, kind: end, label: Eliminated, column: done}

edges:
  - {source: prepare, when: success, target: execute}

  - {source: execute, when: success, target: inspect}
  - {source: execute, when: "outcome:gave-up", target: eliminated}

  - {source: inspect, when: success, target: test}
  - {source: inspect, when: failure, target: execute, rework: 1}
  - {source: inspect, when: "outcome:exhausted", target: eliminated}

  - {source: test, when: success, target: passed}
  - {source: test, when: failure, target: execute, rework: 1}
  - {source: test, when: "outcome:exhausted", target: eliminated}
  - {source: test, when: "outcome:gave-up", target: eliminated}
