name: Lead generation
description: Find, qualify and research leads, and draft the outreach. It makes no branch, and sends nothing.

fields:
  - {id: market, label: Market, card: true}
  - {id: count, label: Leads wanted, type: number, card: true}
  - {id: website, label: Your website, type: url}

columns:
  - {id: sourcing, name: Sourcing, role: intake, entry: source, agent: researcher, hint: "Describe the customers that you want."}
  - {id: qualifying, name: Qualifying, role: ready, entry: qualify, agent: researcher, hint: "Leads that do not fit are dropped here."}
  - {id: enriching, name: Enriching, role: work, entry: enrich, agent: researcher, hint: "Each lead is researched here."}
  - {id: outreach, name: Outreach, role: review, entry: outreach, agent: writer, hint: "Messages are drafted here, for you to send."}
  - {id: done, name: Done, role: done, entry: done, hint: "Leads and drafts are in the task's documents."}
  - {id: archived, name: Archived, role: archive}

nodes:
  - id: source
    kind: prompt
    label: Sourcing
    column: sourcing
    options:
      document: leads
      prompt: >-
        List organisations that could be customers, in a table with the name, the website, why it may fit, and the
        source. Use the task's attachments and your research tools. List none that you have no source for.
  - id: qualify
    kind: prompt
    label: Qualifying
    column: qualifying
    options:
      document: qualified
      choices: [some, none]
      prompt: >-
        State the criteria that the task implies, judge each lead against them, and list those that qualify, best
        first, with the reason. Choose none if no lead qualifies.
  - id: enrich
    kind: prompt
    label: Enriching
    column: enriching
    options:
      document: profiles
      prompt: >-
        For each qualified lead, write a short profile: what it does, recent news that bears on the offer, the role to
        write to, and its published business contact. Give a source for each fact.
  - id: outreach
    kind: prompt
    label: Drafting outreach
    column: outreach
    options:
      document: outreach
      prompt: >-
        Draft one first message to each qualified lead, of at most 120 words, built on one fact from its profile. Claim
        no earlier contact.
  - {id: done, kind: end, label: Done, column: done}
  - {id: none, kind: end, label: No lead qualified, column: done}

edges:
  - {source: source, when: success, target: qualify}
  - {source: qualify, when: success, target: enrich}
  - {source: qualify, when: "outcome:none", target: none}
  - {source: enrich, when: success, target: outreach}
  - {source: outreach, when: success, target: done}
