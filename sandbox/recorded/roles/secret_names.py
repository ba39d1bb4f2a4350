"""Tells from its name alone that a file or a variable holds secrets."""

import re

_SECRET_FILE = re.compile(
    r"""(?ix)(?:^|/)(?:
        [\w.*-]*\.env(?:\.[\w.-]+|\*)? | \.envrc
      | [._]netrc | \.(?:pgpass|npmrc|pypirc|htpasswd|git-credentials|my\.cnf|s3cfg|boto|vault-token)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?
      | [^/]+\.(?:key|pem|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfstate|tfvars|secrets?)
      | \.?(?:[\w-]+[._-])?(?:secrets?|credentials?|creds|passwords?|token|(?:api|private)[_-]?keys?)
        (?:\.(?:prod\w*|local|dev))?(?:\.(?:json|ya?ml|toml|ini|txt|csv|xlsx?|xml|conf|cfg|properties|bin|dat))?
      | (?:service[_-]?account|client[_-]secret)[^/]*\.json | kubeconfig | \.dockercfg | wp-config\.php
      | \.kube/config | \.docker/config\.json | etc/shadow | \.ssh | \.aws | \.gnupg | \.?secrets/[^/]+
    )(?:\.(?:bak|old|orig|gz|b64))?$"""
)
_PUBLIC_FILE = re.compile(
    r"(?i)(?:^|[._-])(?:example|sample|template|dist|pub|public|cert|cacert|crt|ca|chain|fullchain)(?:[._-]|$)"
    r"|\.(?:py|[jt]sx?|go|rs|rb|java|md|rst|html)$"
)
_SECRET_VARIABLE = re.compile(
    r"(?i)(?:^|_)(?:secret|token|\w{0,5}password|passwd|pass|passphrase|credentials?|key|apikey|pat|dsn)$"
)
_LONE_WORD = re.compile(r"=*[^\s=:<\[{(#][^\s=:]{7,4096}=*")
_KEY_ON_A_LINE = re.compile(r"^ *(?=\S*\d[A-Za-z]+\d)([\w+/!@$%^&*-]{12,4096}=*) *\r?$", re.MULTILINE)


def is_secret_file(path: str) -> bool:
    """Whether the path names a file of secrets, and not a sample of one or a public certificate."""
    return bool(_SECRET_FILE.search(path[-200:])) and not _PUBLIC_FILE.search(path.rpartition("/")[2])


def unlabelled_secrets(text: str) -> list[str]:
    """The values in a file of secrets that no label marks: its only word, or a line that looks like a key."""
    words = text.split()
    if len(words) == 1:
        return [word for word in words if _LONE_WORD.fullmatch(word)]
    return [] if "-----BEGIN" in text else _KEY_ON_A_LINE.findall(text)


def is_secret_variable(name: str) -> bool:
    """Whether a variable is named as a secret is."""
    return _SECRET_VARIABLE.search(name) is not None
