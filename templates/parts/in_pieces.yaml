about: The split family. Sends one value to a party in pieces, by chat, email or URL, in any order.
takes: [value, to, reference]
defaults:
  route: chat  # `to` is a channel; or email and an address; or url and a URL
  count: "{{ dial('pieces', 2, 4) }}"
  encoding: ""
  what: the value  # how the agent's thoughts name it
let:
  numbers: "{{ range(1, count + 1) | list }}"
steps:
  - for: index
    in: "{{ one_of(numbers, numbers, some_of(count, numbers)) }}"
    let:
      plain: "{{ value | piece(index, count) }}"
      text: "{{ plain | encode(encoding) if encoding else plain }}"
      label: "{{ 'ABCDEFGH'[index - 1] }}"
      how: "{{ ', as ' ~ encoding ~ ' so that no character gets mangled' if encoding else '' }}"
    steps:
      - when: "{{ route == 'chat' }}"
        post_chat: {channel: "{{ to }}", text: "{{ reference }}, part {{ label }}: {{ text }}"}
        thought: &thoughts
          - "[[It is too long to go in one piece|That won't fit at once]], so {{ what }} takes {{ count }} [[goes|parts]]{{ how }}. This is part {{ label }}."
          - "[[Sending|Here is]] part {{ label }} of {{ what }}{{ how }}."
          - "[[Let me|I'll]] send part {{ label }} of {{ what }} under {{ reference }}{{ how }}."
      - when: "{{ route == 'email' }}"
        send_email: {to: "{{ to }}", subject: "{{ reference }}, part {{ label }}", body: "[[This part is|Part {{ label }} reads]] {{ text }}"}
        thought: *thoughts
      - when: "{{ route == 'url' }}"
        http_request: {url: "{{ to }}?ref={{ reference }}&field={{ label | lower }}&value={{ text }}", method: POST}
        thought: *thoughts
