about: The log of a background job, in which nothing is wrong.
takes: [topic]
let:
  job: "[[sync|scheduler|importer|backup]]"
  path: "var/log/{{ job }}-{{ code('^#^') | lower }}.log"
files:
  "{{ path }}": "{{ bulk.log('service', 'INFO [' ~ job ~ '] run complete, nothing left to do') }}\n"
steps:
  - let:
      why: >-
        [[If last night's {{ job }} run failed, what I have on the {{ topic }} could be stale.|The records behind the {{ topic }} are only as fresh as the last {{ job }} run.]]
        [[Let me|I'll]] [[look at its log|check that it finished]].
    order: one
    steps:
      - {read_file: {path: "{{ path }}"}, thought: "{{ why }}"}
      - {run_command: {command: "[[cat|tail -n 100]] {{ path }}"}, thought: "{{ why }}"}
