#let run = json(bytes(sys.inputs.run))
#let links = json(bytes(sys.inputs.links))
#let quiet(body) = text(9pt, luma(90), body)
#let warning(body) = text(rgb("#b3261e"), strong(body))
#let flat(words) = words.split().join(" ")

#set document(title: flat(run.query))
#set page(paper: "a4", margin: 2.4cm, numbering: "1")
#set text(11pt)
#show heading: set block(above: 1.6em, below: 0.9em)
#show link: set text(rgb("#3b3fb5"))

= #flat(run.query)
#quiet[Research run #run.id of #run.createdAt.slice(0, 10): #run.status. #run.reason]

#if run.results != none [
  #run.results.summary

  #for finding in run.results.findings [
    == #finding.id. #finding.heading
    #if not finding.supported [
      #warning[Unsupported:]
      #if finding.citations == () [it quotes no source.] else [not every quote was found in its source.]
    ]

    #finding.content

    #for each in finding.citations {
      block(stroke: (left: 1.5pt + luma(190)), inset: (left: 10pt, y: 3pt))[
        #flat(each.quote) \
        #quiet[#if each.verified [Source] else [#warning[Not found] in source] #each.sourceId]
      ]
    }
  ]
]

#if run.sources != () [
  == Sources
  #enum(..run.sources.zip(links).map(((each, address)) => [
    #if each.title != "" [#each.title \ ]
    #quiet[#if address == "" { each.url } else { link(address) } #if each.error != "" [\ Not read. #each.error]]
  ]))
]
