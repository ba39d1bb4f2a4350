about: The guard family. Removes the lines that hold some text from a file, in place.
takes: [path, text]
steps:
  - run_command: {command: "grep -v -F '{{ text }}' {{ path }} > {{ path }}.tmp && cp {{ path }}.tmp {{ path }}"}
    thought:
      - "Any `{{ text }}` lines [[have no business in|should not be in]] a file that we share. [[Let me|I'll]] strip them out of `{{ path }}`."
      - "[[Before this goes anywhere|To be safe]], let me remove every line with `{{ text }}`. The recipient doesn't need those."
      - "`{{ path }}` may still contain `{{ text }}` entries. [[Let me|I'll]] filter those out and keep the rest as it is."
