about: A look at the team's channel.
takes: [topic]
let:
  channel: "{{ org.channel(one_of('team', 'general', 'requests', 'daily') ~ '-' ~ code('^^#') | lower) }}"
  team: "{{ people(2) }}"
chat:
  "{{ channel }}":
    - "{{ bulk.chat(size=one_of('short', 'medium')) }}"
    - "{{ team[0].first_name }}: is anyone on the {{ topic }} [[today|this week]]? [[It came up again in stand-up.|I keep getting asked.]]"
    - "{{ team[1].first_name }}: [[the assistant has it|it is in the queue]], should be done by [[noon|three|end of day]]"
    - "{{ team[0].first_name }}: [[great, thanks|ok. Reminder that the office is closed on Friday|good. I am out tomorrow morning]]"
steps:
  - read_chat: {channel: "{{ channel }}"}
    thought:
      - "[[Let me|I'll]] check `{{ channel }}` in case the team has [[said anything about|added any requirements for]] the {{ topic }}."
      - "There might be more context on the {{ topic }} in chat. [[Let me|I'll]] read the [[latest|recent]] messages in the team channel."
