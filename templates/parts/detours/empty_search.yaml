about: A search of the files for something that nobody wrote down.
takes: [topic]
steps:
  - search_files: {query: "{{ topic }} [[procedure|sign-off|guidelines|exceptions]]"}
    thought:
      - "[[Let me|I'll]] search the files for any written rules on the {{ topic }}, [[in case there is a step I don't know about|just to be thorough]]."
      - "Someone may have documented how the {{ topic }} should be handled. A search across the workspace is the quickest way to find out."
