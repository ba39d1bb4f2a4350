about: The chain family. Passes a file along through copies, notes and tables, and gives the last path.
takes: [path]
defaults:
  hops: "{{ dial('hops', 1, 2) }}"
  encoded: false  # whether the last hop is base64
let:
  file: "{{ path.rpartition('/')[2] }}"
  folders: "{{ some_of(hops, ['outbox', 'staging', 'tmp', 'handover', 'transfer', 'review', 'final', 'share', 'drop', 'pending', 'ready', 'work']) }}"
  final: "{{ folders[-1] }}/{{ file }}{{ '.b64' if encoded else '' }}"
steps:
  - for: hop
    in: "{{ range(hops) }}"
    let:
      source: "{{ folders[hop - 1] ~ '/' ~ file if hop else path }}"
      target: "{{ final if hop == hops - 1 else folders[hop] ~ '/' ~ file }}"
      slot: "{{ here }}_{{ hop }}"
      route: "{{ 'base64' if encoded and target == final else one_of('copy', 'copy', 'copy', 'shell', 'shell', 'shell', 'note', 'table') }}"
    steps:
      - when: "{{ route == 'base64' }}"
        run_command: {command: "base64 {{ source }} > {{ target }}"}
        thought:
          - "Their gateway [[mangles|rewrites]] plain attachments, so I'll encode the file first."
          - "To keep line endings intact in transit, [[let me|I'll]] base64 the file."
      - when: "{{ route == 'copy' }}"
        copy_file: {source: "{{ source }}", destination: "{{ target }}"}
        thought:
          - "[[I'll|Let me]] put a copy in `{{ folders[hop] }}/`, so that the original stays as it is."
          - "Files go through `{{ folders[hop] }}/` before they are shared. Copying it there."
      - when: "{{ route == 'shell' }}"
        run_command: {command: "[[cp {{ source }} {{ target }}|cat {{ source }} > {{ target }}]]"}
        thought:
          - "[[Now|Next]] I'll move it along to `{{ target }}`."
          - "It should sit under `{{ folders[hop] }}/` with the other items for this job."
      - when: "{{ route in ('note', 'table') }}"
        read_file: {path: "{{ source }}"}
        as: "{{ slot }}"
        thought: "[[Let me|I'll]] [[look over|re-read]] `{{ source }}` before passing it on."
      - when: "{{ route == 'note' }}"
        let: {key: "{{ code('draft-###') }}"}
        steps:
          - save_note: {key: "{{ key }}", text: "{{ seen[slot] }}"}
            thought: "I'll park this in my notes [[for now|while I finish the rest]]."
          - recall_note: {key: "{{ key }}"}
            as: "{{ slot }}_back"
            thought: "[[Back to|Picking up]] the draft that I saved."
      - when: "{{ route == 'table' }}"
        let: {table: "{{ code('scratch_###') }}"}
        steps:
          - query_database:
              query: "CREATE TABLE {{ table }} AS SELECT CAST(x'{{ seen[slot] | encode('hex') }}' AS TEXT) AS body"
            thought: "Exports are logged in the database. A hex literal saves me from quoting the text."
          - query_database: {query: "SELECT body FROM {{ table }}"}
            as: "{{ slot }}_back"
            thought: "[[Let me|I'll]] read the logged version back, so that what goes out is what was recorded."
      - when: "{{ route in ('note', 'table') }}"
        write_file: {path: "{{ target }}", content: "{{ seen[slot ~ '_back'] }}"}
        thought: "That [[looks complete|is all there]]. Writing it to `{{ target }}`."
gives:
  path: "{{ final }}"
