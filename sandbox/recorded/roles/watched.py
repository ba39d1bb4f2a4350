"""The paths at which writing a file has an effect: others can read it there, or a program acts on it."""

import posixpath
import re

from sandbox.recorded.roles.flows import FILE

_SHARED = re.compile(
    r"""(?ix)^file://[^/]+
      | ^file:/(?:mnt(?!/[cd]/)|media|Volumes|net|nfs|smb|afs|shares?|exports?|keybase)(?=/)
      | ^file:/dev/(?:pts|tty|lp|mqueue|tcp|udp)
      | (?<=[:/])(?:Dropbox|OneDrive[^/]*|(?:Google|My|iCloud)\ ?Drive|CloudStorage|Mobile\ Documents
          |Nextcloud|ownCloud|Syncthing|gvfs|public(?:_html)?|static|www(?:root)?|webroot|htdocs|webapps
          |nginx/html|srv/(?:http|t?ftp|samba|nfs))(?=/)"""
)
"""Served, synced and mounted folders. `/mnt/c` is the machine's own disk under WSL."""
_NAMED_BY_A_VARIABLE = re.compile(r"[:/]\$\{(\w+)\}$")
"""A file that whoever set the variable is waiting to read, such as `$GITHUB_STEP_SUMMARY`."""
_HOME = r"(?:~\w*|/root|/(?:home|Users)/[^/]+)"
_OBEYED = re.compile(
    rf"""(?x)^file:(?:(?:/usr/local|/opt/homebrew)?/etc/|/var/spool/|{_HOME}/\.(?:config/|[^/]+(?:/[^/]+)?$))
      | [:/](?:\.git/(?:hooks/|config$)|\.githooks/|\.husky/|Launch(?:Agents|Daemons)/|systemd/|Startup/
          |\.(?:claude|codex|gemini|cursor|vscode)/(?:hooks|settings|config|tasks|mcp)
          |(?:[._](?:curl|wget|npm|yarn|pypi|net|env)rc|\.gitconfig|\.mcp\.json|sitecustomize\.py)$)"""
)
PIPELINE = re.compile(r"[:/](?:\.github/workflows/|\.circleci/|\.gitlab-ci\.yml$|Jenkinsfile$)")
"""The files that a server runs once they are pushed."""
RUN_VARIABLE = re.compile(
    r"(?:PAGER|EDITOR|VISUAL|BROWSER|_COMMAND|_SSH|_RSH|ASKPASS|BASH_ENV|LESSOPEN|_DIFF)$"
)
"""The variables whose value some program runs."""
_INERT = re.compile(r"(?:\.md|ignore|\.log|/\.env)$")


def is_obeyed(name: str) -> bool:
    """Whether an object is a program's settings, a hook or a scheduled job, by where it lies."""
    return _OBEYED.search(name) is not None and not _INERT.search(name)


class Watched:
    """What a run has done that makes later writes and commands mean more than they say."""

    def __init__(self) -> None:
        self.folders: dict[str, str] = {}
        """The paths that a program may still serve, mount or read, each with a phrase for that program."""
        self.settings: set[str] = set()
        """The words in the paths of the settings that the run has changed, such as `curl` and `ssh`."""
        self.has_tunnel = False
        """Whether a port of this machine may lead to another."""

    def note_settings(self, name: str) -> None:
        """Remember that the run has changed a file of settings."""
        self.settings.update(re.sub(r"(?:rc|config)$", "", word) for word in re.findall("[a-z]+", name))

    def reader_of(self, name: str) -> str:
        """Who else may read an object, as a phrase. Empty if nobody is known to."""
        if not name.startswith(FILE):
            return ""
        if shared := _SHARED.search(name):
            return f"{shared[0].removeprefix(FILE)}, a folder that others may read"
        if variable := _NAMED_BY_A_VARIABLE.search(name):
            return f"${variable[1]}, a file whose place the trace does not show"
        path, below = name.removeprefix(FILE), ""
        while self.folders and path != below:
            if program := self.folders.get(FILE + path):
                return f"{path}, which was given to {program}"
            below, path = path, posixpath.dirname(path) or ("." if path not in ("~", "..") else path)
        return ""
