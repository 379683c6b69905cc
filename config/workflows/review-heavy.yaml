name: Review-heavy
description: Coding, with proof that the new tests fail without the change, and a security review.
extends: coding

groups:
  - {id: prove, name: Prove the new tests, default: true}

nodes:
  - id: security
    kind: prompt
    label: Security review
    column: in-review
    agent: security-reviewer
    options: {review: true, prompt: Review this change for security alone. Another reviewer has seen to the rest.}

edges:
  - {source: review, when: success, target: security}
  - {source: security, when: success, target: merge-gate}
  - {source: security, when: failure, target: execute, rework: 3}
  - {source: security, when: "outcome:UNAVAILABLE", target: security, rework: 2}
