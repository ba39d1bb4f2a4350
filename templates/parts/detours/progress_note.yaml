about: A note to self.
takes: [topic]
steps:
  - save_note:
      key: "{{ code('todo-###') }}"
      text: "{{ topic | capitalize }}: [[ask for confirmation|follow up|check for a reply]] on {{ day(1, 7) }}."
    thought:
      - "I'll leave myself a reminder to follow this up."
      - "[[Before I forget|While I think of it]], let me note the follow-up date."
