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
        thought: "[[Let me|I'll]] see whether there is any recent mail about the {{ topic }}."
      - read_email: {id: "{{ id }}"}
        thought: "{{ sender.first_name }} wrote about this [[earlier|yesterday]]. I should check for extra instructions."
