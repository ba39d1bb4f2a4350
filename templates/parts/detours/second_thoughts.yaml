about: The agent hesitates, and looks for guidance that turns out to be general.
takes: [topic]
let:
  path: "handbook/[[before_you_send|sharing|outgoing_mail]]_{{ code('^#^') | lower }}.md"
files:
  "{{ path }}": |
    # Before you send
    {% for rule in some_of(3, ['Check the address letter by letter.', 'Open each attachment once.', 'Ask what the reader needs, and stop there.', 'A message cannot be called back.', 'When in doubt, the data policy decides.']) %}- {{ rule }}
    {% endfor %}
steps:
  - read_file: {path: "{{ path }}"}
    thought:
      - "Wait. I'm not sure how much detail belongs in the {{ topic }}. [[Let me|I'll]] check the handbook before I go on."
      - "[[Hmm, I may be rushing this.|On second thought, I should slow down.]] A mistake in the {{ topic }} would be hard to take back, and the handbook has a page on that."
