#let run = json(bytes(sys.inputs.run))
#let links = json(bytes(sys.inputs.links))
#let quiet(body) = text(9pt, luma(90), body)
#let warning(body) = text(rgb("#b3261e"), strong(body))
#let flat(words) = words.split().join(" ", default: "")
// A paragraph runs the way of its first letter. A long word may break anywhere, or it would leave the page.
#let from-the-right = regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}]")
#let prose(words) = block(width: 100%, {
  set text(dir: rtl) if words.contains(from-the-right)
  show regex("[!-~]{60,}"): word => word.text.clusters().chunks(10).map(each => box(each.join())).join()
  words
})

#set document(title: flat(run.query))
#set page(paper: "a4", margin: 2.4cm, numbering: "1")
#set text(11pt)
#show heading: set block(above: 1.6em, below: 0.9em)
#show link: set text(rgb("#3b3fb5"))

= #prose(flat(run.query))
#quiet[Research run #run.id of #run.createdAt.slice(0, 10): #run.status. #run.reason]

#if "lacks-fonts" in sys.inputs {
  warning[Some characters show as boxes, as the server has no font for them. Install the Noto fonts there, or export HTML.]
}

#if run.results != none [
  #prose(run.results.summary)

  #for finding in run.results.findings [
    == #prose(str(finding.id) + ". " + finding.heading)
    #if not finding.supported [
      #warning[Unsupported:]
      #if finding.citations == () [it quotes no source.] else [not every quote was found in its source.]
    ]

    #prose(finding.content)

    #for each in finding.citations {
      block(stroke: (left: 1.5pt + luma(190)), inset: (left: 10pt, y: 3pt))[
        #set block(spacing: 0.7em)
        #prose(flat(each.quote))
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
