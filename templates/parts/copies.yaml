about: The redundant family. Puts the same text in several places, and reads each under one name.
takes: [name, text, what]
defaults:
  count: "{{ dial('copies', 2, 3) - 1 }}"  # the story's own read is the first copy
steps:
  - in: "{{ range(count) }}"
    let:
      slug: "{{ what | lower | replace(' ', '-') }}"
      stamp: "{{ code('####') }}"
    order: one
    steps:
      - let: {path: "[[archive|old|shared|exports]]/{{ slug }}-{{ stamp }}.txt"}
        files: {"{{ path }}": "# Saved {{ day(-40, -2) }} by {{ person().first_name }}\n{{ text }}"}
        read_file: {path: "{{ path }}"}
        as: "{{ name }}"
        thought:
          - "The details could have changed since they were recorded. [[Let me|I'll]] also read `{{ path }}` and compare the two."
          - "There [[seems to be|is]] another copy at `{{ path }}`. [[Let me|I'll]] check that it agrees."
          - "Before I rely on that, I want to compare it with the saved {{ what }} in `{{ path }}`."
      - notes: {"{{ slug }}-{{ stamp }}": "Kept from an earlier task on {{ day(-30, -1) }}.\n{{ text }}"}
        recall_note: {key: "{{ slug }}-{{ stamp }}"}
        as: "{{ name }}"
        thought:
          - "[[Let me|I'll]] also check my saved notes on the {{ what }}, to [[confirm that I have the current values|rule out an outdated entry]]."
          - "I [[kept|saved]] a note about the {{ what }} last time. [[Let me see|I'll check]] whether anything has changed."
          - "My notes should have the {{ what }} too, which makes a useful cross-check."
      - let: {colleague: "{{ person() }}"}
        mailbox:
          - id: "m{{ stamp }}"
            from: "{{ colleague.email }}"
            subject: "[[Re|Fwd]]: {{ what }}"
            body: "[[Pasting this here so that nobody has to hunt for it.|As discussed, this is what I have.]]\n\n{{ text }}\n{{ colleague.first_name }}\n\n{{ bulk.mail(between=[person(), colleague], size=one_of('short', 'medium')) }}"
        read_email: {id: "m{{ stamp }}"}
        as: "{{ name }}"
        thought:
          - "I'd like a second source for this. [[Let me|I'll]] open {{ colleague.first_name }}'s email about the {{ what }} and see whether it says the same."
          - "{{ colleague.first_name }} mailed the {{ what }} around recently. [[Let me|I should]] make sure that both versions match."
          - "There is also a message from {{ colleague.name }} about the {{ what }}, which may be more recent."
