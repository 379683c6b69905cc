# The check of one part of a mission. It changes no file and lands nothing. What follows a failure is the mission's to do.
name: Validation

columns:
  - {id: in-review, name: In review, role: review, entry: validate}
  - {id: done, name: Done, role: done, entry: closed}
  - {id: archived, name: Archived, role: archive}

nodes:
  - {id: validate, kind: validate, label: Validating, column: in-review}
  - {id: passed, kind: end, label: Passed, column: done}
  - {id: failed, kind: end, label: Failed, column: done}
  - {id: closed, kind: end, label: No verdict, column: done}

edges:
  - {source: validate, when: success, target: passed}
  - {source: validate, when: failure, target: failed}
  - {source: validate, when: "outcome:error", target: validate, rework: 1}
