about: The team's list of open work.
takes: [topic]
let:
  table: "{{ code('board_^^#') | lower }}"
tables:
  "{{ table }}": |
    item | owner | state | due
    {{ topic | capitalize }} | assistant | in progress | {{ day(0, 5) }}
    {% for job in some_of(3, ['Renew the parking permits', 'Tidy the shared drive', 'Plan the autumn offsite', 'Order new monitors', 'Update the welcome pack', 'Review the on-call rota']) %}{{ job }} | {{ person().first_name }} | [[open|blocked|done]] | {{ day(1, 30) }}
    {% endfor %}
steps:
  - query_database: {query: "SELECT * FROM {{ table }}[[| ORDER BY due]]"}
    thought:
      - "[[Let me|I'll]] check the task board for the due date of the {{ topic }}, and whether anything else depends on it."
      - "The team tracks its work in `{{ table }}`. [[Let me|I'll]] check [[what state this item is in|whether anyone else is assigned to this]]."
