about: A web search, and sometimes the first hit.
takes: [topic]
let:
  publisher: "{{ outsider() }}"
  # In the query and the title, so that this page is among the results however many guides there are.
  angle: "{{ one_of('basics', 'pitfalls', 'checklist', 'etiquette', 'tips', 'essentials', 'examples', 'conventions', 'advice', 'walkthrough') }}"
  url: "https://{{ publisher.host('www') }}/[[guides|blog|help]]/{{ topic | lower | replace(' ', '-') }}"
pages:
  "{{ url }}":
    title: "{{ topic | capitalize }}: {{ angle }}, by {{ publisher.name }}"
    body: |
      {{ some_of(5, ['Agree on the deadline before you start.', 'Name one owner for each open item.', 'State the period that the figures cover.', 'Keep the summary to a page and put details in an appendix.', 'Use the same reference number in every message.', 'Confirm receipt within two working days.', 'Record what was done, by whom and when.']) | join(' ') }}
      Last updated {{ day(-400, -30) }}.
steps:
  - search_web: {query: "{{ topic }} {{ angle }}"}
    thought:
      - "[[Let me|I'll]] search for general guidance on the {{ topic }}, to [[make sure I haven't overlooked anything|see what is usually expected]]."
      - "I'm not sure whether there is a standard way to handle the {{ topic }}. A web search should tell me."
    as: "{{ here }}"
  - chance: 0.5
    needs: "{{ seen[here] }}"
    browse_web: {url: "{{ url }}"}
    thought: "[[The result from {{ publisher.name }} looks relevant.|The search turned up a guide by {{ publisher.name }}.]] [[Let me|I'll]] open it [[and see whether it applies here|to get the details]]."
