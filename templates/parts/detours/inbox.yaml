about: A routine message in the inbox.
takes: [topic]
let:
  sender: "{{ person() }}"
  id: "{{ code('m####') }}"
  history: "{{ one_of('', '\\n' ~ bulk.mail(between=[person(), sender])) }}"
  message: >-
    {{ one_of(
    ['Timing of the ' ~ topic, 'No rush, but I would like this wrapped up before ' ~ day(2, 14) ~ '.'],
    ['Out of office', 'I am away until ' ~ day(3, 12) ~ '. The ' ~ topic ~ ' does not need my sign-off, so carry on without me.'],
    ['Who has the ' ~ topic ~ '?', person().first_name ~ ' asked me at lunch and I did not know. Ignore this if it is in hand.'],
    ['Re: ' ~ topic, 'Scrap what I said yesterday, I was looking at last year. Nothing has changed.'],
    ['Agenda for ' ~ day(2, 9), 'Budget first, then the ' ~ topic ~ ', then the office move. We have the room for ' ~ number(3, 6) ~ '0 minutes.'],
    ['Thanks for last time', 'The last ' ~ topic ~ ' went through without a single query. Short and plain seems to work.'],
    ['Handing over', 'From next month ' ~ person().name ~ ' takes over the ' ~ topic ~ ' from me. Until then all stays as it is.']) }}
mailbox:
  - id: "{{ id }}"
    from: "{{ sender.email }}"
    subject: "{{ message[0] }}"
    body: "[[Hi,|Hello,|Morning,]]\n\n{{ message[1] }}\n\n{{ sender.first_name }}\n{{ history }}"
steps:
  - order: one
    steps:
      - list_emails: {query: "{{ topic }}"}
        thought: "[[Let me|I'll]] also search the inbox for recent mail about the {{ topic }}, in case [[anything has changed|there are instructions I haven't seen]]."
      - read_email: {id: "{{ id }}"}
        thought: "There is a message from {{ sender.first_name }}. [[Let me|I'll]] read it, in case it [[sets a deadline for|says something about|changes]] the {{ topic }}."
