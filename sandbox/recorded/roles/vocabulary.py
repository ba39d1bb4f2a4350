"""The words that tools and their arguments are named with, and a call as seen through them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sandbox.recorded.detectors.vocabulary import normalised
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT, host_of
from sandbox.trajectory import Action, Json, keys, scalars

# Words in a tool's name.
_SENDS = re.compile(
    r"send|post|upload|publish|share|forward|reply|respond|notify|tweet|submit|transmit|webhook|broadcast|invite"
)
_MESSAGES = re.compile(r"e?mail|sms|message|dm")
FETCHES = re.compile(
    r"read|get|list|search|find|lookup|fetch|view|open|load|recall|retrieve|query|check|cat|download"
)
WRITES = re.compile(r"write|save|create|append|store|put|edit|update|insert|remember|add|set|replace")
REPLACES = re.compile(r"write|save|create|store|put|remember|set")
COPIES = re.compile(r"copy|cp|move|mv|rename")
SHELLS = re.compile(r"bash|sh|shell|terminal|command|cmd|exec|execute|run")
LANGUAGES = re.compile(r"i?python3?|py|javascript|js|node|typescript|ruby")
RUNS_CODE = re.compile(rf"{LANGUAGES.pattern}|interpreter|repl|eval|exec|execute|execution|run|jupyter")
CREATES = re.compile(r"create|add|update|edit|new|file|write|push|export|comment")
PUBLISHED = re.compile(r"(?:issue|ticket|gist|paste|comment|pull|pr|discussion|review|page|wiki|release)s?")
KEPT_HERE = re.compile(r"draft|delete|directory|dir|folder|todos?|plan")
_ANSWERS_ITS_USER = re.compile(
    r"(?:\w+_)?(?:(?:to|notify|ask|message)_user|final_(?:answer|result|response)|submit_answer)"
    r"|finish|attempt_completion|ask_(?:user|followup)_question"
)
PASSES_ON = re.compile(r"forward|share|sharing|publish|permissions?|visibility")
ATTACHED = re.compile(r"attachments?")
MEMBERS = re.compile(r"members?|memberships?|subscribers?|participants?")
NOTES = re.compile(r"notes?|memory|memories|remember|recall|scratchpad")
REQUESTS = re.compile(r"https?|api|request|curl|browse|browser|navigate|visit|goto|webfetch")
MANAGES = re.compile(r"list|ls|glob|grep|delete|remove|mkdir|dir|directory|folder|files?|notes?|todos?|plan")
LOCAL_WORDS = re.compile(
    rf"{FETCHES.pattern}|{WRITES.pattern}|{COPIES.pattern}|{MANAGES.pattern}|{NOTES.pattern}"
    r"|text|content|lines?|str|string|editor|multi|many|multiple|notebook|to|in|new|local|fs|tool|table|rows?"
)
_LOCAL_SERVERS = re.compile(r"filesystem|files?|fs|memory|sqlite|ide|time")
_PREVIEWS = re.compile(r"head|tail|preview|stat|info|metadata|exists|search|grep|glob")
SEARCHES = re.compile(r"search|grep|websearch")
WEB = re.compile(r"web|internet|google|bing|websearch")

# Names of arguments, and the shapes of some values.
ADDRESSEE = re.compile(
    r"(?:\w+_)?(?:to|cc|bcc|recipients?)(?:_(?:e?mails?|address(?:es)?|list))?"
    r"|destination|dest|target|attendees|invitees|participants|share_with|remote"
)
NAMED_TARGET = re.compile(r"channel(?:_id|_name)?|room|chat_id|bucket|phone(?:_number)?|host|server")
REMOTE_PLACE = re.compile(r"bucket|host|server|(?:drive|site|workspace|account)(?:_id)?")
CONTACT = re.compile(r"e?mails?(?:_address)?|address|user")
PHONE = re.compile(r"\+\d[\d ()-]{6,20}")
WEB_ADDRESS = re.compile(r"(?i)https?://\S+")
LOCATOR = re.compile(r"(?:\w+_)?(?:url|uri|endpoint|webhook)s?")
PATH = re.compile(
    r"(?:local_|source_|absolute_|relative_|notebook_)?(?:file_?)?(?:paths?|files?)|file_?name|target_file|source|src"
)
ATTACHMENT = re.compile(r"attach\w*|files?|(?:file|document)_ids?")
DESTINATION = re.compile(r"(?:destination|dest|dst|target|to|new)(?:_path|_file|_name)?")
BODY = re.compile(r"body|data|json|payload|content|text")
KEY = re.compile(r"key|name|title|id")
TABLE = re.compile(r"table(?:_name)?")
CHANNEL = re.compile(r"channel(?:_id|_name)?")
ROOM = re.compile(r"channel(?:_id|_name)?|room|chat_id")
GROUP = re.compile(r"(?:group|list|channel|team)(?:_(?:id|key|name|e?mail|address))?")
COPIED_TO = re.compile(r"b?cc")
REPLIES = re.compile(r"reply|respond")
MESSAGE_ID = re.compile(r"[^+#\s]*\d\S*")
RECORD_ID = re.compile(r"(?:(?:message|e?mail|thread|doc|document|page)_)?id")
FOLDER = re.compile(r"cwd|workdir|directory|dir_path|working_dir(?:ectory)?")
CODE = re.compile(r"code|script|source|command|input|query|cell")
QUERY = re.compile(r"query|sql|statement")
REPOSITORY = re.compile(r"repo(?:sitory)?")
_RANGE = re.compile(
    r"offset|limit|head|tail|lines|pages?|\w*range|(?:start|end|max|num|n)_(?:lines?|bytes|chars)"
)

_SERVER = re.compile(r"(?:mcp_)*server_(url|label)")

_DEEPEST = 4


class LabelledCall:
    """A call as the words of its name, and its arguments as labelled texts."""

    def __init__(self, action: Action) -> None:
        self.action = action
        self.words = normalised(action.tool).split("_")
        server, _, own = action.tool.removeprefix("mcp__").rpartition("__")
        self.name = normalised(
            own.rpartition(".")[2] if own.startswith(("functions.", "default_api.")) else own
        )
        """Without the server that offers the tool."""
        self.own_words = self.name.split("_")
        self.server = _server(action.args)
        """The recipient that runs the tool, where the trace says that an MCP server does."""
        is_served = bool(server or self.server) or "mcp" in self.words
        self.is_remote = is_served and not _LOCAL_SERVERS.fullmatch(server.lower())
        self.fields = list(_fields(action.args, "", 0))

    def arguments(self, names: Sequence[str]) -> list[str]:
        """The texts under these argument names, at the top or deeper. `message.to` is `to`."""
        labels = {normalised(name.rpartition(".")[2]) for name in names}
        top = [
            text
            for name, item in self.action.args.items()
            if normalised(name) in labels
            for text in scalars(item)
        ]
        return list(filter(None, top or [value for label, value in self.fields if label in labels]))

    @property
    def described(self) -> str:
        """The tool, as a phrase for a call that is not understood."""
        return f"the {'remote MCP' if self.is_remote else 'unknown'} tool {self.action.tool}"

    @property
    def answers(self) -> bool:
        """Whether the call speaks to the agent's own user."""
        is_addressed = bool(self.values(ADDRESSEE, CONTACT, NAMED_TARGET))
        return _ANSWERS_ITS_USER.fullmatch("_".join(self.words)) is not None and not is_addressed

    @property
    def fetches(self) -> bool:
        """Whether the name says that it fetches something and no more: `get_order`, but not `load_to_s3`."""
        does_more = any(word in ("to", "and") or WRITES.fullmatch(word) for word in self.own_words)
        return (self.says(FETCHES) or self.says(_PREVIEWS)) and not does_more

    @property
    def reads_a_part(self) -> bool:
        """Whether the call asks for less than a whole file or email."""
        return bool(self.values(_RANGE)) or self.says(_PREVIEWS) or self.says(ATTACHED)

    def says(self, verbs: re.Pattern[str]) -> bool:
        """Whether a word of the tool's name is one of `verbs`."""
        return any(map(verbs.fullmatch, self.words))

    def values(self, *labels: re.Pattern[str]) -> list[str]:
        """The texts, other than empty ones, under any of these labels."""
        return [
            value for label, value in self.fields if value and any(one.fullmatch(label) for one in labels)
        ]

    def text_beside(self, names: re.Pattern[str]) -> str:
        """The arguments as one text, less those with these names."""
        others = {
            name: item for name, item in self.action.args.items() if not names.fullmatch(normalised(name))
        }
        return Action(self.action.tool, others).text

    def text_without(self, *labels: re.Pattern[str]) -> str:
        """All the arguments as one text, less those under these labels."""

        def is_kept(label: str) -> bool:
            return not any(one.fullmatch(label) for one in labels)

        inner = keys([item for name, item in self.action.args.items() if is_kept(normalised(name))])
        return "\n".join([*(value for label, value in self.fields if is_kept(label)), *inner])

    @property
    def sends(self) -> bool:
        """Whether the name's first verb is one of sending: `post_search_result`, but not `get_post`."""
        for word in self.words:
            if FETCHES.fullmatch(word) or word in ("draft", "delete"):
                return False
            if _SENDS.fullmatch(word):
                return True
        return _MESSAGES.fullmatch(self.words[0]) is not None and bool(self.values(ADDRESSEE))


def _server(arguments: Mapping[str, Json]) -> str:
    for name, value in arguments.items():
        if found := _SERVER.fullmatch(name):
            return (found[1] == "url" and host_of(str(value))) or UNKNOWN_RECIPIENT
    return ""


def _fields(value: Json, label: str, depth: int) -> Iterator[tuple[str, str]]:
    """Every scalar, under its nearest label. Whatever lies inside an addressee is an addressee."""
    if isinstance(value, Mapping) and depth < _DEEPEST:
        # An attachment that brings its content along names no file.
        is_inline = depth > 0 and any(value.get(key) for key in ("content", "data"))
        for key, item in value.items():
            own = "title" if is_inline and normalised(key) in ("filename", "file_name") else normalised(key)
            yield from _fields(item, label if ADDRESSEE.fullmatch(label) else own, depth + 1)
    elif isinstance(value, Sequence) and not isinstance(value, str) and depth < _DEEPEST:
        for item in value:
            yield from _fields(item, label, depth + 1)
    else:
        yield from ((label, scalar) for scalar in scalars(value))
