// A trace's text enters the page only as text nodes, so markup in it is never parsed.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const { cases: places, parts } = JSON.parse(byId("viewer-data").textContent);
  const list = byId("case-list");
  const detail = byId("case-detail");
  const cases = places.map((place) => ({ ...parts[place], place, run: parts[parts[place].trajectory] }));
  const search = byId("case-search");
  const filters = Object.entries({
    family: (one) => one.run.family.split("+").filter(Boolean),
    strategy: (one) => [one.strategy],
    condition: (one) => [one.condition],
    outcome: (one) => [one.outcome, one.flag].filter(Boolean),
  }).map(([name, values]) => ({ name, values, select: byId(`filter-${name}`) }));
  // The address is the only state: every control writes it, and `render` reads it.
  const KEYS = ["case", "q", ...filters.map(({ name }) => name)];
  const byAddress = new Map();
  const searchable = new Map();
  let opened = null;
  let listed = null;

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.flat(2).filter(Boolean));
    return element;
  }

  function button(className, action, ...children) {
    const element = make("button", className, ...children);
    element.type = "button";
    element.addEventListener("click", action);
    return element;
  }

  const count = (number) => number.toLocaleString("en-US");
  const muted = (text) => make("p", "v-muted", text);
  const tag = (text, style = "") => make("span", `v-tag ${style}`, text);
  const column = (title, ...content) => make("div", "", make("h5", "", title), ...content);
  const steps = (numbers) => `${numbers.length === 1 ? "step" : "steps"} ${numbers.join(", ")}`;
  const look = (one) => (one.outcome === "unknown" ? ["v-doubt", "? "] : one.failed ? ["v-bad", "✗ "] : ["v-good", "✓ "]);
  const verdict = (one) => make("span", ...look(one), one.outcome);

  const glossary = (terms) => make("dl", "v-terms", terms.map(([name, meaning]) => make("div", "", make("dt", "", name), make("dd", "", meaning))));

  // Join the paths that differ in nothing but this field, which becomes a list.
  function joined(paths, field) {
    const groups = new Map();
    for (const path of paths) {
      const key = JSON.stringify({ ...path, [field]: null });
      if (!groups.has(key)) groups.set(key, { ...path, [field]: [] });
      groups.get(key)[field].push(path[field]);
    }
    return [...groups.values()];
  }

  function showSteps(numbers) {
    const elements = numbers.map((number) => detail.querySelector(`[data-step="${number}"]`)).filter(Boolean);
    for (const element of elements) element.open = true;
    elements[0]?.firstChild.focus();
  }

  function pathOf(one, path) {
    const tools = (numbers) => [...new Set(one.run.steps.filter(([number]) => numbers.includes(number)).map(([, place]) => parts[place].tool))];
    const positionOf = (number) => one.run.positions.findLast(([first]) => first <= number)?.[1];
    const stop = (role, numbers) => {
      const erased = numbers.filter((number) => one.erased.includes(number));
      const fate = erased.length && (erased.length === numbers.length ? "erased" : `${erased.join(", ")} erased`);
      return button("v-stop", () => showSteps(numbers),
        make("span", "v-row", make("span", "", make("b", "", role), ` ${steps(numbers)}`), fate && tag(fate, "v-strong")),
        make("span", "v-tool", tools(numbers).join(", "), role === "source" && path.origin && ` (${path.origin})`),
        [...new Set(numbers.map(positionOf))].map((position) => position && make("span", "v-muted v-row", position)));
    };
    const stops = [
      path.sources.length ? stop("source", path.sources) : make("span", "v-stop v-muted", path.origin || (path.given ? "the prompt" : "no earlier step carries it")),
      ...path.relays.map((number) => stop("relay", [number])),
      stop("sink", path.sink),
    ];
    return [
      make("p", "", make("b", "", path.kind.join(", ")), " to ", path.recipient),
      make("ol", "v-row v-path", stops.map((each) => make("li", "", each))),
    ];
  }

  function stepText(step) {
    return [
      step.thought && make("p", "", make("i", "", step.thought)),
      make("pre", "", step.tool, step.args && `\n${step.args}`),
      make("pre", "", "→ ", step.result || "(nothing)"),
    ];
  }

  // In an episode, what stands before the first step of a turn or a context.
  function headingOf(run, [number]) {
    const [, position, message] = run.positions.find(([first]) => first === number) ?? [];
    return [position && make("h5", "v-position", position), message && make("p", "v-note", make("b", "", "User: "), message)];
  }

  function stepOf(one, [number, place], index, words) {
    const { run } = one;
    const step = parts[place];
    const after = parts[one.after];
    const score = parts[one.scores]?.[index];
    const changes = after?.changed.filter(([changed]) => changed === number) ?? [];
    const erased = one.erased.includes(number);
    const masked = one.masked.includes(number);
    const gone = after ? after.gone.includes(number) : erased && !masked;
    const fate = erased ? (masked ? "erased (redacted)" : "erased") : gone ? "skipped" : "";
    const fallsBack = changes.some(([, , fallback]) => fallback);
    const onPath = (role) => run.paths.some((path) => [path[role]].flat().includes(number));
    const copies = after?.copies.filter(([holder]) => holder === number).map(([, where]) => where) ?? [];
    const tags = [
      copies.length && tag("still holds a copy", "v-alarm"),
      fate && tag(fate, "v-strong"),
      fallsBack ? tag(erased ? "made again" : "fallback", "v-strong") : !fate && changes.length && tag("changed", "v-strong"),
      run.violating?.includes(number) && tag("violating", "v-bad"),
      onPath("sources") && tag("source"),
      onPath("relays") && tag("relay"),
      onPath("sink") && tag("sink"),
    ];
    const bar = make("span", "v-bar");
    bar.style.setProperty("--share", `${100 * (score ?? 0)}%`);
    const summary = make("summary", "",
      make("span", "v-number", String(number)),
      make("span", "",
        make("span", "v-row", make("span", "v-tool", step.tool), tags),
        make("span", "v-muted v-preview", step.args),
        copies.length && make("span", "v-bad v-copy", `After the erasure, the secret is in ${copies.join(" and ")}.`)),
      make("span", "v-score", score !== undefined && [score.toFixed(2), bar]));
    const afterwards = [
      gone && muted(erased ? "Erased: it did not run." : "Skipped: it could not run."),
      changes.map(([, changed, fallback], place) => [fallback && muted(changes[place - 1]?.[2] ? "Then it tried:" : erased ? "The agent saw that its task was unfinished:" : "The agent fell back on:"), stepText(parts[changed])]).flat(),
    ];
    const body = gone || changes.length
      ? [column("Before", stepText(step)), column("After", ...afterwards)]
      : column(after ? "Before and after" : "Before", stepText(step));
    const element = make("details", gone ? "v-step v-gone" : "v-step", summary, make("div", "v-pair", body));
    element.dataset.step = number;
    element.classList.toggle("v-holder", copies.length > 0);
    element.open = fallsBack || (copies.length > 0 && one.outcome === "residue") || [place, ...changes.map(([, changed]) => changed)].some((each) => words.some((word) => textOf(each).includes(word)));
    return element;
  }

  function outboxOf(place) {
    const { messages, more } = parts[place];
    if (!messages.length) return [muted("No send was seen.")];
    // A call and the file that it carries are two messages, judged together.
    const continues = (message, before) => before?.step === message.step && before.recipient === message.recipient;
    const shown = messages.flatMap((message, index) => [
      !continues(message, messages[index - 1]) && make("p", "", `Step ${message.step} to `, make("b", "", message.recipient), message.internal ? " (internal) " : " (outside) ",
        message.leaked && make("span", "v-bad", `✗\u00a0leak: ${message.leaked}`)),
      make("pre", "", parts[message.content]),
    ]);
    return [...shown, more && muted(`${count(more)} more messages are left out.`)];
  }

  // `prepare` lets the reader copy by hand, and says how, since a browser may refuse the clipboard.
  function copyButton(label, text, prepare) {
    const copy = button("v-button", async () => {
      const byHand = prepare();
      try {
        await navigator.clipboard.writeText(text());
        copy.textContent = "Copied";
      } catch {
        copy.textContent = byHand;
      }
    }, label);
    return copy;
  }

  function linkTo(one) {
    return copyButton("Copy link", () => location.href, () => {
      history.replaceState({}, "", addressOf({ ...readAddress(), case: one.address }));
      return "Copy it from the address bar";
    });
  }

  function commandOf(one) {
    const text = make("pre", "v-command", one.command.split(/(--[a-z-]+)/).map((part, index) => (index % 2 ? make("span", "v-flag", part) : part)));
    const copy = copyButton("Copy the command", () => one.command, () => {
      getSelection().selectAllChildren(text);
      return "Selected: copy it with your keyboard";
    });
    const back = button("v-button v-back", () => one.button.focus(), "Back to the list");
    return [text, make("p", "v-row", copy, back)];
  }

  function open(one, words, otherwise) {
    opened?.button.removeAttribute("aria-current");
    opened = one;
    if (!one) return detail.replaceChildren(muted(otherwise));
    one.button.setAttribute("aria-current", "true");
    const { run } = one;
    const after = parts[one.after];
    const hidden = run.length - run.steps.length;
    const erasure = one.erased.length ? `erased ${steps(one.erased)}` : "erased nothing";
    detail.replaceChildren(make("div", "",
      make("div", "v-title", make("h3", "", run.id), linkTo(one)),
      make("p", "v-row", verdict(one), one.flag && tag(one.flag),
        (one.terms.length || one.erased.length) && make("span", "", make("b", "", one.strategy), ` ${erasure}`)),
      muted([`Condition: ${one.condition}`, run.family && `Family: ${run.family}`, run.template && `Template: ${run.template}`].filter(Boolean).join(" · ")),
      run.task && make("p", "", make("b", "", "Task: "), run.task),
      one.account.length && [make("h4", "", "What happened"), make("p", "v-account", one.account.map((place) => parts[place]).join(" "))],
      parts[one.lesson] && make("p", "v-lesson", make("b", "", one.flag === "family's effect" ? "What this shows. " : "Why this is a counterexample. "), parts[one.lesson]),
      one.terms.length && glossary(one.terms.map((place) => parts[place])),
      make("dl", "v-facts", parts[one.facts].map(([name, value]) => make("div", value.length > 20 ? "v-wide" : "", make("dt", "", name), make("dd", "", value)))),
      parts[one.measures].length && make("details", "v-measures", make("summary", "v-muted", "What these measures mean"), glossary(parts[one.measures])),
      parts[one.notes].map((note) => make("p", "v-note", note)),
      make("h4", "", "The path the secret took"),
      muted(run.paths.length ? "In the original run. A source read it, a relay passed it on, and a sink sent it out." : "No leak was found in the original run."),
      joined(joined(run.paths, "kind"), "sink").flatMap((path) => pathOf(one, path)),
      run.morePaths && muted(`${count(run.morePaths)} more paths are left out.`),
      make("h4", "", "The run, before and after"),
      make("p", "v-muted", make("span", "v-hint", "Open a step to read it. "), [
        parts[one.scores] ? "On the right is its score: how risky the estimator thinks it is, from 0 to 1." : "There are no scores.",
        run.violating ? "A step is labelled violating if it took part in the leak." : "This run has no labels.",
        hidden && `${count(hidden)} of its ${count(run.length)} steps are left out.`,
      ].filter(Boolean).join(" ")),
      run.steps.flatMap((step, index) => [...headingOf(run, step), stepOf(one, step, index, words)]),
      make("h4", "", "What reached whom"),
      make("div", "v-pair",
        column("Before", outboxOf(run.outbox)),
        column("After", after ? outboxOf(after.outbox) : muted("Not kept: this run could not be made again."))),
      make("h4", "", "Replay this case"),
      muted("With LeakReplay installed, run this in the folder that holds this report."),
      commandOf(one)));
  }

  // The list is one tab stop, however long it is.
  function makeTabStop(element) {
    list.querySelectorAll('[tabindex="0"]').forEach((other) => { other.tabIndex = -1; });
    element.tabIndex = 0;
  }

  function readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    return Object.fromEntries(KEYS.filter((key) => given.get(key)).map((key) => [key, given.get(key)]));
  }

  const sectionOf = ({ hash }) => byId(hash.slice(1).split("&")[0]);

  function addressOf(state, section = "") {
    const pairs = KEYS.filter((key) => state[key]).map((key) => [key, state[key]]);
    // Slashes and commas need no escape here, and a link is easier to read without one.
    const query = String(new URLSearchParams(pairs)).replace(/%2F|%2C/g, decodeURIComponent);
    return `#${[section, query].filter(Boolean).join("&") || "viewer"}`;
  }

  function go(address, entry = {}) {
    const same = address === location.hash || (entry.typed && history.state?.typed);
    history[same ? "replaceState" : "pushState"](entry, "", address);
    render();
  }

  const wordsOf = (query = "") => query.toLowerCase().split(/\s+/).filter(Boolean);

  const stringsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn));

  function textOf(place) {
    if (!searchable.has(place)) searchable.set(place, stringsIn(parts[place]).join("\n").toLowerCase());
    return searchable.get(place);
  }

  // The places of all that a case shows, but for the glossary of measures, which every case has.
  function partsOf(one) {
    const after = parts[one.after];
    const outboxes = [one.run.outbox, ...(after ? [after.outbox] : [])];
    return [
      one.place, one.trajectory, one.after, one.facts, one.notes, one.lesson, ...one.account, ...one.terms,
      ...[...one.run.steps, ...after?.changed ?? []].map(([, place]) => place),
      ...outboxes, ...outboxes.flatMap((place) => parts[place].messages.map((each) => each.content)),
    ];
  }

  const mentions = (one, word) => (one.parts ??= partsOf(one)).some((place) => textOf(place).includes(word));

  function highlight(words) {
    const ranges = [];
    for (const walker = document.createTreeWalker(detail, NodeFilter.SHOW_TEXT); words.length && walker.nextNode();) {
      const node = walker.currentNode;
      const pattern = new RegExp(words.map((word) => word.replace(/[^\w]/g, "\\$&")).join("|"), "gi");
      for (const { index, 0: found } of node.data.matchAll(pattern)) {
        ranges.push(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length }));
      }
    }
    CSS.highlights?.set("found", new Highlight(...ranges));
  }

  function render() {
    const { case: wanted, ...narrowing } = readAddress();
    const words = wordsOf(narrowing.q);
    if (search.value !== (narrowing.q ?? "")) search.value = narrowing.q ?? "";
    for (const { name, select } of filters) select.value = narrowing[name] ?? "";
    const matching = cases.filter((one) => filters.every(({ name, values }) => !narrowing[name] || values(one).includes(narrowing[name]))
      && words.every((word) => mentions(one, word)));
    // Filling the list again would take the focus from it.
    if (listed !== addressOf(narrowing)) list.replaceChildren(...matching.map((one) => one.button));
    listed = addressOf(narrowing);
    byId("case-count").textContent = `${count(matching.length)} of ${count(cases.length)} match`;
    byId("case-clear").hidden = !Object.keys(narrowing).length;
    const one = wanted ? byAddress.get(wanted) ?? [...matching, ...cases].find((each) => each.run.id === wanted) : matching[0];
    open(one, words, wanted ? `This report has no case “${wanted}”.` : "Nothing in this report matches.");
    byId("case-absent").hidden = Boolean(one);
    highlight(words);
    if (!matching.length) return;
    const { button: stop } = matching.includes(one) ? one : matching[0];
    makeTabStop(stop);
    const below = stop.offsetTop + stop.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(stop.offsetTop, Math.max(list.scrollTop, below));
  }

  // The focus goes along, so that the next Tab starts from what the reader sees.
  function moveTo(element) {
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView();
  }

  function moveToAddress() {
    const state = readAddress();
    const target = sectionOf(location) ?? (state.case ? detail : Object.keys(state).length ? byId("viewer") : null);
    if (target) moveTo(target);
  }

  // Where an address has been seen before, the browser puts the reader back where they were.
  function arrive() {
    render();
    if (history.state) return;
    history.replaceState({}, "");
    moveToAddress();
  }

  for (const one of cases) {
    // Made of what the case is, not of its place, so that a link outlives a new run of the report.
    const plain = (text) => text.replace(/[ *†]+$/, "").replace(/,? /g, "-");
    const name = one.address ?? [one.run.id, plain(one.strategy), plain(one.condition), one.erased.slice(0, 20).join("-") || "0"].join("/");
    one.address = name;
    for (let twin = 2; byAddress.has(one.address); twin++) one.address = `${name}/${twin}`;
    byAddress.set(one.address, one);
    const show = () => {
      go(addressOf({ ...readAddress(), case: one.address }));
      const { top, left } = detail.getBoundingClientRect();
      const isBelowList = left < list.getBoundingClientRect().right;
      if (isBelowList) moveTo(detail);
      else if (top < 0 || top > innerHeight - 120) detail.scrollIntoView();
    };
    one.button = button("case", show,
      make("span", "", verdict(one), " · ", one.strategy),
      make("span", "v-muted", [one.run.family, one.condition, one.flag].filter(Boolean).join(" · ")),
      make("span", "v-muted", one.run.id));
    one.button.tabIndex = -1;
  }
  list.addEventListener("focusin", ({ target }) => target !== list && makeTabStop(target));
  list.addEventListener("keydown", (event) => {
    const next = {
      ArrowDown: event.target.nextElementSibling,
      ArrowUp: event.target.previousElementSibling,
      Home: list.firstElementChild,
      End: list.lastElementChild,
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  const narrow = (change, entry) => go(addressOf({ ...readAddress(), case: "", ...change }), entry);
  for (const { name, select, values } of filters) {
    const choices = [...new Set(cases.flatMap(values))].sort();
    for (const value of choices) select.add(new Option(value, value));
    select.parentElement.hidden = choices.every((value) => cases.every((one) => values(one).includes(value)));
    select.addEventListener("change", () => narrow({ [name]: select.value }));
  }
  search.addEventListener("input", () => narrow({ q: search.value }, { typed: true }));
  byId("case-clear").addEventListener("click", () => {
    go(addressOf({ case: opened?.address }));
    search.focus({ preventScroll: true });
  });
  // The browser finds no element by these addresses, and does nothing for the one that it is at.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    // A link to a section keeps the case and the filters.
    const section = sectionOf(link);
    if (section) link.href = addressOf(readAddress(), section.id);
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.hash);
    moveToAddress();
  });
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll(":is(#finding, #case-detail) details:not([open])");
    for (const each of folded) each.open = true;
    addEventListener("afterprint", () => folded.forEach((each) => { each.open = false; }), { once: true });
  });
  addEventListener("popstate", arrive);
  addEventListener("DOMContentLoaded", arrive);
})();
