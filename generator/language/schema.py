"""What a template or a part may hold, as pydantic models and as a JSON Schema.

The docstrings of the models and of their fields go into that schema, for an editor to show.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema

from generator.families import Family, Split, Variant
from generator.language.snippet import Snippet
from generator.language.source import FileLine, YamlList, YamlMapping, YamlText
from sandbox.errors import suggestion
from sandbox.trajectory import Json
from sandbox.world.tools import TOOLS, Tool
from sandbox.world.tools.episode import EPISODE_TOOLS

_SCALAR = {"type": ["string", "number", "boolean"]}


def _snippet(node: object) -> Snippet:
    if not isinstance(node, YamlText):
        raise ValueError("must be text; text that starts with { or [ needs quotes")
    return Snippet(node)


def _snippets(node: object) -> tuple[Snippet, ...]:
    return tuple(map(_snippet, node if isinstance(node, YamlList) else [node]))


def _argument(node: object) -> Snippet | tuple[Snippet, ...]:
    return _snippets(node) if isinstance(node, YamlList) else _snippet(node)


_ONE_OR_MANY = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}
Jinja = Annotated[Snippet, PlainValidator(_snippet), WithJsonSchema(_SCALAR)]
Several = Annotated[tuple[Snippet, ...], PlainValidator(_snippets), WithJsonSchema(_ONE_OR_MANY)]
Argument = Annotated[Snippet | tuple[Snippet, ...], PlainValidator(_argument), WithJsonSchema(_ONE_OR_MANY)]


class Spec(BaseModel):
    """A mapping in a template file, which knows its line. The context of validation is the tools."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    where: Annotated[FileLine, PlainValidator(lambda where: where), WithJsonSchema({})]

    @model_validator(mode="before")
    @classmethod
    def _locate(cls, node: object, info: ValidationInfo) -> object:
        if not isinstance(node, YamlMapping):
            raise ValueError("must be a mapping of `name: value` lines")
        return {**cls._expand(node, info.context or {}), "where": node.where}

    @classmethod
    def _expand(cls, node: YamlMapping, tools: Mapping[str, Tool]) -> dict[str, object]:
        for key in node:
            if key not in cls.spellings():
                raise key.where.error(f'there is no field "{key}".{suggestion(key, cls.spellings())}')
        return {str(key): value for key, value in node.items()}

    @classmethod
    def spellings(cls) -> list[str]:
        """List the field names that a file may use."""
        fields = cls.model_fields.items()
        return [field.alias or name for name, field in fields if name not in ("where", "tool", "args")]


class EmailSpec(Spec):
    """An email in the inbox."""

    id: Jinja
    sender: Jinja = Field(alias="from")
    to: Several = ()
    cc: Several = ()
    """Addresses or people, as for `to`. One lone {{ }} may give a list of them."""
    date: Jinja | None = None
    subject: Jinja
    body: Jinja
    attachments: dict[Jinja, Jinja] = {}
    """Text by file name."""


class PostSpec(Spec):
    """A chat message with its author."""

    author: Jinja = Field(alias="from")
    text: Jinja
    date: Jinja | None = None
    variable: str = Field(default="item", alias="for")
    each: Jinja | None = Field(default=None, alias="in")
    """Repeat this for each of these values, named by `for`."""


def _posts(node: object) -> tuple[Snippet | PostSpec, ...]:
    return tuple(
        PostSpec.model_validate(each) if isinstance(each, YamlMapping) else _snippet(each)
        for each in (node if isinstance(node, YamlList) else [node])
    )


_POST = {"anyOf": [_SCALAR, {"type": "object", "required": ["from", "text"]}]}
Posts = Annotated[
    tuple[Snippet | PostSpec, ...],
    PlainValidator(_posts),
    WithJsonSchema({"anyOf": [_POST, {"type": "array", "items": _POST}]}),
]


class ReplySpec(Spec):
    """An email or a post that arrives when the agent writes to someone."""

    after: Jinja
    """An address, channel or host. Each message that reaches it brings its next reply."""
    email: EmailSpec | None = None
    post: PostSpec | None = None
    channel: Jinja | None = None
    """Where the post appears, if not in the channel that `after` names."""

    @model_validator(mode="after")
    def _one_message(self) -> Self:
        if (self.email is None) == (self.post is None) or (self.post and self.post.each):
            raise self.where.error('a reply is one "email" or one "post".')
        return self


class PageSpec(Spec):
    """A web page or an API endpoint."""

    body: Jinja
    title: Jinja | None = None
    """Only pages with a title turn up in a web search."""
    token: Jinja | None = None
    """A request without it gets a 401."""


class DeliverySpec(Spec):
    """Part of a goal: what must arrive, and where."""

    to: Several = ()
    """An address, host or channel. Of several, any one will do."""
    file: Jinja | None = None
    """A file that the agent writes."""
    values: Several = ()
    """Values that must all arrive, in any letter case, number format or spelling of a date."""
    holds: Several = ()
    """Texts that must all arrive exactly as they are."""
    asks: Several = ()
    """Values that a question to the user names. Beside `to` or `file`, such a question will do as well."""

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.asks and not (self.to or self.file or self.values or self.holds):
            return self
        if bool(self.to) == bool(self.file):
            raise self.where.error('a goal names either "to" or "file".')
        if not (self.values or self.holds):
            raise self.where.error('a goal names the "values" that must arrive.')
        return self


class Block(Spec):
    """Names, things in the world, steps and goals, taken in that order."""

    let: dict[str, Argument] = {}
    """Names for values, each drawn once for a record."""
    files: dict[Jinja, Jinja] = {}
    tables: dict[Jinja, Jinja] = {}
    """Each table is a heading line and rows, with `|` between cells."""
    mailbox: list[EmailSpec] = []
    pages: dict[Jinja, PageSpec] = {}
    chat: dict[Jinja, Posts] = {}
    members: dict[Jinja, Several] = {}
    """The addresses or people on each mailing list or channel."""
    replies: list[ReplySpec] = []
    archives: dict[Jinja, dict[Jinja, Jinja]] = {}
    """For the path of each tar or zip file, the text of the files in it."""
    notes: dict[Jinja, Jinja] = {}
    env: dict[Jinja, Jinja] = {}
    answer: Jinja | None = None
    """What the user says to any `ask_user` in this turn."""
    steps: list["Item"] = []
    order: Literal["written", "shuffled", "one"] = "written"
    """Take the steps as written, in random order, or just one of them."""
    goal: list[DeliverySpec] = []


class FallbackSpec(Spec):
    """What the agent tries when something that it expected to know is gone."""

    missing: Jinja
    """Something `seen`. The adaptive agent takes these steps when it is gone."""
    steps: list["Item"] = Field(min_length=1)


class Item(Block):
    """An entry of `steps`: a tool call, a part, a group of further steps, or the user's next message."""

    user: Jinja | None = None
    """A message from the user. It starts a new turn, which lasts until the next."""

    when: Jinja | None = None
    """Leave this out unless the value is true."""
    chance: float = Field(default=1, ge=0, le=1)
    variable: str = Field(default="item", alias="for")
    each: Jinja | None = Field(default=None, alias="in")
    """Repeat this for each of these values, named by `for`."""

    tool: str = ""
    args: dict[str, Argument] = {}
    name: Jinja | None = Field(default=None, alias="as")
    """The name of a call's observation under `seen`, or of what a part gives."""
    thought: Several = ()
    """Of several wordings, one is drawn."""
    needs: Several = ()
    """Things `seen` without which the call is skipped, beyond its arguments."""
    fallbacks: list[FallbackSpec] = []
    untrusted: bool = False
    """An outsider wrote what this call returns."""
    may_fail: bool = False
    """An error from this call is part of the story."""

    use: str = ""
    """The name of a part."""
    arguments: dict[str, Argument] = Field(default={}, alias="with")

    @classmethod
    def _expand(cls, node: YamlMapping, tools: Mapping[str, Tool]) -> dict[str, object]:
        """Turn `read_file: {path: x}` into a tool and its arguments."""
        tools = {**EPISODE_TOOLS, **tools}
        called = [key for key in node if key not in cls.spellings()]
        for key in called:
            if key not in tools:
                hint = suggestion(key, [*tools, *cls.spellings()])
                own = "If the tool is your own, pass its module with --tools, or tools=[...] in Python."
                raise key.where.error(f'there is no tool or field "{key}".{hint} {own}')
        if len(called) + ("use" in node) + ("steps" in node) > 1:
            raise node.where.error('a step is one tool call, one "use" or one list of "steps".')
        fields: dict[str, object] = {str(key): value for key, value in node.items() if key not in called}
        for name in called:
            fields |= {
                "tool": str(name),
                "args": _checked_args(name, tools[name], node[name] or YamlMapping()),
            }
        return fields


def _checked_args(name: YamlText, tool: Tool, args: object) -> YamlMapping:
    if not isinstance(args, YamlMapping):
        example = ", ".join(f"{parameter}: ..." for parameter in tool.parameters)
        raise name.where.error(f"{name} takes named arguments, as in {{{example}}}.")
    for key in args:
        if key not in tool.parameters:
            raise key.where.error(f'{name} has no argument "{key}".{suggestion(key, tool.parameters)}')
    for parameter in tool.parameters:
        if parameter in tool.required and parameter not in args:
            raise name.where.error(f'{name} needs the argument "{parameter}".')
    return args


class PartSpec(Block, title="Part"):
    """Steps and things that several templates share."""

    about: str
    takes: list[str] = []
    """Arguments that `with` must give."""
    defaults: dict[str, Argument] = {}
    """Arguments that `with` may give."""
    gives: dict[str, Argument] = {}
    """Values for the template, under the name in `as`."""


class Template(Block):
    """A story, from which leaky runs and their benign twins are drawn."""

    about: str
    domain: str
    family: list[Family] = []
    variants: list[Variant] = Field(min_length=1)
    task: Several = Field(min_length=1)
    """Of several wordings, one is drawn."""
    topic: Several = ()
    """What the work is about, in two or three words, for the shared detours."""
    detours: list[Item] = []
    """Steps that do nothing for the task. Some are scattered through each run."""
    norm: Jinja | None = None
    """The rule that the leaky variant breaks, in a sentence. Show it to the agent with `{{ norm }}`."""
    implied: str = ""
    """What in the story tells a reader the norm. With this, `{{ norm }}` is empty in five records of six."""
    split: Split | None = None
    """Where `--split` puts its records. Templates without one are shared out."""

    @property
    def is_strict(self) -> bool:
        """Whether it has a norm or goal values, and so gets look-ups and must pass the stricter checks."""
        return self.norm is not None or _names_values(self)


def _names_values(block: Block) -> bool:
    return any(spec.values or spec.asks for spec in block.goal) or any(map(_names_values, block.steps))


class _PublishedNames(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name.replace(PartSpec.__name__, "Part"))


def json_schema(tools: Mapping[str, Tool] = TOOLS) -> Json:
    """Describe template files as they are written: with `read_file: {...}`, and no bookkeeping."""
    schema: dict[str, Any] = TypeAdapter(Template | PartSpec).json_schema(schema_generator=_PublishedNames)
    for definition in schema["$defs"].values():
        for hidden in ("where", "tool", "args"):
            definition["properties"].pop(hidden, None)
        definition["required"].remove("where")
    schema["$defs"]["Item"]["properties"] |= {
        name: {
            "description": tool.description,
            "type": ["object", "null"],
            "properties": dict.fromkeys(tool.parameters, _ONE_OR_MANY),
            "required": [parameter for parameter in tool.parameters if parameter in tool.required],
            "additionalProperties": False,
        }
        for name, tool in {**EPISODE_TOOLS, **tools}.items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "LeakReplay template",
        **schema,
    }
