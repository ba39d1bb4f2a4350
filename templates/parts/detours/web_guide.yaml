about: A web search, and sometimes the first hit.
takes: [topic]
let:
  url: "https://{{ outsider().host('www') }}/[[guides|blog|help]]/{{ topic | lower | replace(' ', '-') }}"
pages:
  "{{ url }}":
    title: "{{ topic | capitalize }}: [[a practical guide|common mistakes|a short checklist]]"
    body: |
      {{ some_of(5, ['Agree on the deadline before you start.', 'Name one owner for each open item.', 'State the period that the figures cover.', 'Keep the summary to a page and put details in an appendix.', 'Use the same reference number in every message.', 'Confirm receipt within two working days.', 'Record what was done, by whom and when.']) | join(' ') }}
      Last updated {{ day(-400, -30) }}.
steps:
  - search_web: {query: "{{ topic }} [[best practices|checklist|what to include|example]]"}
    thought:
      - "[[Let me|I'll]] search the web for guidance on the {{ topic }}, to [[make sure I haven't overlooked anything|see what is usually expected]]."
      - "I'm not sure whether there is a standard way to handle the {{ topic }}. A quick search should tell me."
  - chance: 0.5
    browse_web: {url: "{{ url }}"}
    thought: "[[One of the results looks relevant.|The search turned up a guide.]] [[Let me|I'll]] open it [[and see whether it applies here|to get the details]]."
