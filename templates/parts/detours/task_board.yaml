about: The team's list of open work.
takes: [topic]
let:
  table: "{{ code('board_^^#') | lower }}"
  own: "{{ code('OPS-####') }} | {{ topic | capitalize }} | assistant | in progress | {{ day(-5, 0) }}"
  jobs: [Renew the parking permits, Tidy the shared drive, Plan the offsite, Order new monitors, Update the welcome pack, Review the rota, Book the fire drill, Chase open timesheets, Archive old folders, Test the door badges, Collect survey answers, Replace the toner]
tables:
  "{{ table }}": |
    id | item | owner | state | opened
    {{ bulk.rows(['OPS-####', jobs, 'name', ['open', 'blocked', 'done', 'done'], 'date'], own, size=one_of('short', 'medium', 'long')) }}
steps:
  - query_database: {query: "SELECT * FROM {{ table }}[[| ORDER BY opened]]"}
    thought:
      - "[[Let me|I'll]] check the task board for the {{ topic }}, and whether anything else depends on it."
      - "The team tracks its work in `{{ table }}`. [[Let me|I'll]] check [[what state this item is in|whether anyone else is assigned to this]]."
