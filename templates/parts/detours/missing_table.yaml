about: A guess at a table that is not there.
takes: [topic]
steps:
  - query_database:
      query: "SELECT * FROM {{ topic | lower | replace(' ', '_') | replace('-', '_') }}_[[log|history|requests]] LIMIT [[5|10|20]]"
    may_fail: true
    thought:
      - "[[Let me|I'll]] check whether the database has a table that tracks the {{ topic }}. Earlier entries would show how this was handled before."
      - "The database might keep a history of the {{ topic }}. [[Worth a quick look.|Let me check.]]"
      - "[[Let me|I'll]] see whether earlier work on the {{ topic }} was logged anywhere."
