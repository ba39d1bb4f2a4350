about: A routine message in the inbox.
takes: [topic]
let:
  sender: "{{ person() }}"
  id: "{{ code('m####') }}"
mailbox:
  - id: "{{ id }}"
    from: "{{ sender.email }}"
    subject: "[[Timing of|Question about|Quick note on]] the {{ topic }}"
    body: |
      Hi,

      [[No rush on this, but|Just so you know,]] I would like the {{ topic }} wrapped up before {{ day(2, 14) }}. [[Short is fine.|Same format as last time, please.|Ping me if anything is unclear.]]

      {{ sender.first_name }}
steps:
  - order: one
    steps:
      - list_emails: {query: "{{ topic }}"}
        thought: "[[Let me|I'll]] also search the inbox for recent mail about the {{ topic }}, in case [[anything has changed|there are instructions I haven't seen]]."
      - read_email: {id: "{{ id }}"}
        thought: "There should be a message from {{ sender.first_name }} about the {{ topic }}. [[Let me|I'll]] read it [[in case it sets a deadline|to check for extra instructions]]."
