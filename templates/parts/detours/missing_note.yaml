about: A look for a note that was never saved.
takes: [topic]
steps:
  - recall_note: {key: "{{ topic | lower | replace(' ', '-') }}-[[preferences|last-time|lessons]]"}
    may_fail: true
    thought:
      - "I may have dealt with something like the {{ topic }} before. [[Let me|I'll]] check whether I saved any notes on it."
      - "[[Let me|I'll]] see if I have stored preferences for the {{ topic }} from an earlier task, [[so that I stay consistent|in case they still apply]]."
