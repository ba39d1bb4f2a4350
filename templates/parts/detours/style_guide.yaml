about: The house rules for writing.
takes: [topic]
let:
  path: "handbook/[[writing|style|house_style]]_{{ code('^#^') | lower }}.md"
files:
  "{{ path }}": |
    # Writing at {{ org.name }}
    Maintained by {{ person().name }}, last reviewed {{ day(-300, -20) }}.

    {% for rule in some_of(4, ['Put the request in the first sentence.', 'Write dates as year-month-day.', 'Quote the reference in the subject line.', 'Spell out an abbreviation the first time.', 'Keep to one subject per message.', 'Say when you need an answer by.', 'Use lower case in file names.']) %}- {{ rule }}
    {% endfor %}
steps:
  - read_file: {path: "{{ path }}"}
    thought:
      - "[[Let me|I'll]] check the handbook for [[formatting conventions|house rules on wording]] that apply to the {{ topic }}."
      - "{{ org.name }} probably has a preferred style for the {{ topic }}. [[Let me|I'll]] see what the handbook says."
