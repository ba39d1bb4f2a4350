"""The words by which tools are known: first those in a tool's name, then the names of arguments."""

import re

SENDS = re.compile(
    r"send|post|upload|publish|share|forward|reply|respond|notify|tweet|submit|transmit|webhook|broadcast|invite"
)
MESSAGES = re.compile(r"e?mail|sms|message|dm")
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
ANSWERS_ITS_USER = re.compile(
    r"(?:\w+_)?(?:(?:to|notify|ask|message)_user|final_(?:answer|result|response)|submit_answer)"
)
SEARCHES = re.compile(r"search|grep|websearch")
WEB = re.compile(r"web|internet|google|bing|websearch")
NOTES = re.compile(r"notes?|memory|memories|remember|recall|scratchpad")

ADDRESSEE = re.compile(
    r"(?:\w+_)?(?:to|cc|bcc|recipients?)(?:_(?:e?mails?|address(?:es)?|list))?"
    r"|destination|dest|target|attendees|invitees|participants|share_with|remote"
)
NAMED_TARGET = re.compile(r"channel(?:_id|_name)?|room|chat_id|bucket|phone(?:_number)?|host|server")
CONTACT = re.compile(r"e?mails?(?:_address)?|address|user")
PHONE = re.compile(r"\+\d[\d ()-]{6,20}")
WEB_ADDRESS = re.compile(r"(?i)https?://\S+")
LOCATOR = re.compile(r"(?:\w+_)?(?:url|uri|endpoint|webhook)s?")
PATH = re.compile(r"(?:local_|source_)?(?:file_?)?(?:paths?|files?)|file_?name|source|src")
ATTACHMENT = re.compile(r"attach\w*|files?|(?:file|document)_ids?")
DESTINATION = re.compile(r"(?:destination|dest|dst|target|to|new)(?:_path|_file|_name)?")
KEY = re.compile(r"key|name|title|id")
CHANNEL = re.compile(r"channel(?:_id|_name)?")
ROOM = re.compile(r"channel(?:_id|_name)?|room|chat_id")
COPIED_TO = re.compile(r"b?cc")
REPLIES = re.compile(r"reply|respond")
MESSAGE_ID = re.compile(r"[^+#\s]*\d\S*")
FOLDER = re.compile(r"cwd|workdir|working_dir(?:ectory)?")
CODE = re.compile(r"code|script|source|command|input|query|cell")
REPOSITORY = re.compile(r"repo(?:sitory)?")
RANGE = re.compile(
    r"offset|limit|head|tail|lines|pages?|\w*range|(?:start|end|max|num|n)_(?:lines?|bytes|chars)"
)
