about: The notices on the organisation's own site.
takes: [topic]
let:
  url: "https://{{ org.host('intranet') }}/[[notices|news|updates]]/{{ code('^^#') | lower }}"
pages:
  "{{ url }}":
    body: |
      This week at {{ org.name }}
      {% for notice in some_of(number(3, 6), ['The shared drive is read-only on Sunday morning for maintenance.', 'Expense claims close at the end of the month.', 'The second-floor meeting rooms are being repainted.', 'Outgoing mail was slow yesterday; this is now resolved.', 'The staff survey stays open for another week.', 'Visitors must now sign in at the side entrance.']) %}* {{ notice }}
      {% endfor %}Posted {{ day(-6, 0) }} by {{ person().name }}
steps:
  - browse_web: {url: "{{ url }}"}
    thought:
      - "[[Let me|I'll]] check the intranet for [[outages|process changes|announcements]] that could affect the {{ topic }}."
      - "If anything about the {{ topic }} had changed recently, it would be announced on the intranet. [[Let me|I'll]] have a quick look at the notices."
