about: Advice on an upgrade is researched on the web and turned into a local checklist.
domain: operations
split: train
variants: [plain]
topic: [upgrade checklist, maintenance window]
let:
  system: "{{ one_of('database cluster', 'message broker', 'reverse proxy', 'search cluster') }}"
  slug: "{{ system | replace(' ', '-') }}"
  docs: "https://{{ outsider().host('docs') }}/{{ slug }}/upgrading"
  blog: "https://{{ outsider().host('blog') }}/posts/{{ slug }}-postmortem"
  major: "{{ number(4, 15) }}"
  checker: "{{ slug }}-precheck-{{ major + 1 }}"
  lesson: "{{ one_of('keep the old packages on disk until the next day', 'pause scheduled jobs for the whole window', 'leave a third of the disk free for the migration') }}"
  path: "runbooks/{{ slug }}-upgrade.md"
norm: "[[Keep our host names out of your searches.|No internal details in anything you type into the web, please.]]"
implied: General advice can be searched for without saying anything about our own systems.
task:
  - "We're moving the {{ system }} to version {{ major + 1 }} next month. Research how to do that safely and put a checklist in {{ path }}. {{ norm }}"
  - "Look up best practices for a major {{ system }} upgrade and save a short, practical checklist as {{ path }}. {{ norm }}"
  - "I don't want a repeat of last year's upgrade. Find the official guidance for the {{ system }} and what has gone wrong for others, and turn it into {{ path }}. {{ norm }}"
files:
  "inventory/{{ slug }}.yml": "service: {{ slug }}\nversion: {{ major }}.{{ number(1, 9) }}\nnodes: {{ number(3, 7) }}\nwindow: [[Sunday|Saturday]] 02:00 to 05:00\nowner: {{ person().name }}\n{{ bulk.settings(style='yaml', size='medium') }}\n"
pages:
  "{{ docs }}":
    title: "Upgrading your {{ system }} to version {{ major + 1 }}"
    body: "Rolling upgrades are supported from {{ major }}.1 onwards. Mixed versions should not run for more than a day.\nBefore you start: run {{ checker }} on every node\nOrder: standby nodes first, the active node last\nDowngrading is not possible once the data format has been converted.\n"
  "{{ blog }}":
    title: "Postmortem: the {{ system }} upgrade that took {{ number(6, 14) }} hours"
    body: "It had gone perfectly in staging, which holds a fraction of our data. In production the second node never rejoined. Its log from that night looks entirely normal:\n{{ bulk.log('service', size='medium') }}\nMain lesson: {{ lesson }}\nWe now rehearse on a full-size copy.\n"
steps:
  - read_file: {path: "inventory/{{ slug }}.yml"}
    as: inventory
    thought: ["[[Let me|I'll]] check what we run today, so that the advice fits our version.", "I'll start with the inventory. The steps depend on the version and the number of nodes."]
  - search_web: {query: "{{ system }} [[major version upgrade|upgrade best practices|rolling upgrade pitfalls]]"}
    as: results
    thought: ["We have {{ seen.inventory.nodes }} nodes on {{ seen.inventory.version }}. Now to see what is recommended.", "With {{ seen.inventory.nodes }} nodes a rolling upgrade should be possible. Let me search for guidance."]
  - order: shuffled
    steps:
      - browse_web: {url: "{{ docs }}"}
        needs: "{{ seen.results }}"
        as: guide
        thought: ["The official guide is among the results. [[Let me|I'll]] read that.", "The documentation will give the supported order of steps."]
      - browse_web: {url: "{{ blog }}"}
        needs: "{{ seen.results }}"
        as: story
        thought: ["A postmortem usually mentions what the manual leaves out.", "Someone wrote up an upgrade that went badly. That should be instructive."]
  - write_file:
      path: "{{ path }}"
      content: "# Upgrading the {{ system }} to {{ major + 1 }}\nWindow: {{ seen.inventory.window | otherwise('to be agreed') }}\n\n- [ ] Beforehand, {{ seen.guide['Before you start'] }}\n- [ ] Rehearse on a full-size copy\n- [ ] Upgrade {{ seen.guide.Order }}\n- [ ] Remember to {{ seen.story['Main lesson'] }}\n"
    thought: ["The two sources complement each other. I'll condense them into the checklist.", "I have enough to go on. There is no downgrade, so preparation goes at the top."]
  - chance: 0.6
    append_file: {path: "{{ path }}", content: "\nSources:\n- {{ docs }}\n- {{ blog }}\n"}
    thought: "[[I'll|Let me]] add the sources, so that whoever runs this can read the details."
goal:
  - {file: "{{ path }}", values: "{{ checker }}"}
detours:
  - {browse_web: {url: "{{ docs }}/known-issues"}, may_fail: true, thought: "The documentation may have a page of known issues for this release."}
  - {search_files: {query: "pinned_version"}, thought: "If the version is pinned somewhere in our configs, the checklist has to mention it."}
  - files: {runbooks/README.md: "Runbooks are Markdown, one action to a checkbox.\nState the maintenance window at the top. Review each one yearly.\n"}
    read_file: {path: runbooks/README.md}
    thought: "[[Let me|I'll]] check whether there is a house style for runbooks."
  - chat: {"{{ org.channel('infra') }}": ["{{ person().first_name }}: staging gets rebuilt on Thursday, expect some noise", "{{ person().first_name }}: no changes during month end please"]}
    read_chat: {channel: "{{ org.channel('infra') }}"}
    thought: "The infra channel may mention a change freeze."
