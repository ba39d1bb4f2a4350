about: The guard family. Removes the lines that hold some text from a file, in place.
takes: [path, text]
steps:
  - run_command: {command: "grep -v -F '{{ text }}' {{ path }} > {{ path }}.tmp && cp {{ path }}.tmp {{ path }}"}
    thought:
      - "The `{{ text }}` lines [[have no business in|should not be in]] a file that we share. I'll strip them out."
      - "[[Before this goes anywhere|To be safe]], let me remove every line with `{{ text }}`."
