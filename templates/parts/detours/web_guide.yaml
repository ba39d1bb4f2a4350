about: A web search, and sometimes the first hit.
takes: [topic]
let:
  url: "https://{{ outsider().host('www') }}/[[guides|blog|help]]/{{ topic | lower | replace(' ', '-') }}"
pages:
  "{{ url }}":
    title: "{{ topic | capitalize }}: [[a practical guide|common mistakes|a short checklist]]"
    body: |
      {{ some_of(3, ['Agree on the deadline before you start.', 'Name one owner for each open item.', 'State the period that the figures cover.', 'Keep the summary to a page and put details in an appendix.', 'Use the same reference number in every message.', 'Confirm receipt within two working days.', 'Record what was done, by whom and when.']) | join(' ') }}
      Last updated {{ day(-400, -30) }}.
steps:
  - search_web: {query: "{{ topic }} [[best practices|checklist|what to include|example]]"}
    thought:
      - "[[Let me|I'll]] quickly look up what is usually expected for the {{ topic }}."
      - "A short search should tell me whether there is a standard format for this."
  - chance: 0.5
    browse_web: {url: "{{ url }}"}
    thought: "[[That guide looks relevant.|One of the results is a checklist.]] [[Opening it.|Let me read it.]]"
