about: The list of recent changes on the shared drive.
takes: [topic]
let:
  path: "drive/changes_{{ code('^#^') | lower }}.csv"
  documents: [Budget draft, Team rota, Supplier list, Meeting agenda, Floor plan, Training slides, Travel form, Project timeline, Stock count, Holiday planner]
files:
  "{{ path }}": |
    change,day,editor,action,document
    {{ bulk.rows(['c%%%%^', 'date', 'name', ['edited', 'edited', 'viewed', 'moved', 'commented'], documents], sep=',', size=one_of('medium', 'long', 'long')) }}
steps:
  - read_file: {path: "{{ path }}"}
    thought:
      - "Somebody may already have started on the {{ topic }}. The drive's list of changes would show that."
      - "[[Let me|I'll]] see whether a document about the {{ topic }} has been [[edited|touched]] lately, so that I don't do the work twice."
