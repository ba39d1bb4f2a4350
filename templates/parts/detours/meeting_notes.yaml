about: Minutes that mention the work in passing.
takes: [topic]
let:
  path: "[[meetings|minutes]]/{{ day(-45, -1) }}-{{ code('^#') | lower }}.md"
  team: "{{ people(3) }}"
files:
  "{{ path }}": |
    # Weekly sync
    Present: {{ team | join(', ') }}

    - {{ topic | capitalize }}: {{ team[0].first_name }} [[is waiting for an answer|would like this closed this month|will review the result]].
    - {{ one_of('Budget planning starts next week', 'The new laptops arrive on Thursday', 'Holiday requests are due soon', 'The wiki move is postponed') }}.
    - Next meeting: {{ team[1].first_name }} chairs.
steps:
  - order: one
    steps:
      - read_file: {path: "{{ path }}"}
        thought: "The {{ topic }} [[probably came|may have come]] up in the last team meeting. [[Let me|I'll]] skim the minutes for anything that was agreed."
      - run_command: {command: "[[cat|head -n 5]] {{ path }}"}
        thought: "[[Let me|I'll]] take a quick look at the latest meeting notes, in case [[anything was decided|someone set a deadline]] about the {{ topic }}."
