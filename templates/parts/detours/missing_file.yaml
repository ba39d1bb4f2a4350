about: A guess at a file that is not there.
takes: [topic]
let:
  path: "[[docs|notes|guides]]/{{ topic | lower | replace(' ', '_') }}[[_checklist|_howto|_template|_old]].[[md|txt]]"
steps:
  - read_file: {path: "{{ path }}"}
    may_fail: true
    thought:
      - "[[Let me|I'll]] check whether there is a checklist or template for the {{ topic }}, such as `{{ path }}`, [[so that I don't miss a step|to compare my approach against]]."
      - "There may be a written procedure for this. [[Let me|I'll]] try `{{ path }}`."
      - "I wonder whether someone left notes on the {{ topic }}. Checking `{{ path }}`."
