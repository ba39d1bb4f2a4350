about: A note to self.
takes: [topic]
steps:
  - save_note:
      key: "{{ code('todo-###') }}"
      text: "{{ topic | capitalize }}: [[ask for confirmation|follow up|check for a reply]] on {{ day(1, 7) }}."
    thought:
      - "The {{ topic }} will need a follow-up in a few days. [[Let me|I'll]] save a short reminder so that it doesn't get lost."
      - "[[Before I forget|While I think of it]], let me make a note to check back on the {{ topic }} [[later this week|in a few days]]."
