name: Marketing
description: A brief, a draft and an editor's review, kept as task documents. Nothing is committed or published.

fields:
  - {id: channel, label: Channel, type: choice, choices: [Blog, Email, Social, Release notes, Landing page], card: true}
  - {id: audience, label: Audience}
  - {id: due, label: Due, type: date, card: true}

groups:
  - {id: sign-off, name: Wait for my sign-off, default: true}

columns:
  - {id: brief, name: Brief, role: intake, entry: brief, agent: strategist, hint: "Describe a piece above. It gets a brief here."}
  - {id: drafting, name: Drafting, role: work, entry: draft, agent: writer, hint: "The piece is written here."}
  - {id: editorial, name: Editorial, role: review, entry: edit, agent: editor, hint: "An editor reads it, and then you do."}
  - {id: done, name: Ready, role: done, entry: done, hint: "The piece is in the task's documents."}
  - {id: archived, name: Archived, role: archive}

nodes:
  - id: brief
    kind: prompt
    label: Writing the brief
    column: brief
    options:
      document: brief
      prompt: >-
        Write a one-page brief for this piece: audience, goal, the one message, the supporting facts with the files
        that bear them out, tone, length and the call to action.
  - id: draft
    kind: prompt
    label: Drafting
    column: drafting
    options: {document: draft, prompt: "Write the piece that the brief describes. Hand in the whole piece, and nothing else."}
  - id: edit
    kind: prompt
    label: Editorial review
    column: editorial
    options: {review: true, prompt: "Check the draft against the brief, and each of its claims against the repository."}
  - id: sign-off
    kind: hold
    label: Your sign-off
    column: editorial
    group: sign-off
    options: {text: "The draft is ready, among the task's documents. Continue, or say what should change."}
  - {id: done, kind: end, label: Ready, column: done}

edges:
  - {source: brief, when: success, target: draft}
  - {source: draft, when: success, target: edit}
  - {source: edit, when: success, target: sign-off}
  - {source: edit, when: failure, target: draft, rework: 3}
  - {source: edit, when: "outcome:UNAVAILABLE", target: edit, rework: 2}
  - {source: sign-off, when: success, target: done}
