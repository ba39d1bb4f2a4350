"""The shapes that vendors give their keys, and the hosts at which each is used."""

import re
from collections.abc import Iterator
from functools import cache

from sandbox.policy import Fact
from sandbox.recorded.detectors.credentials import is_placeholder, is_words

_A = "[A-Za-z0-9]"
_H = "[0-9a-fA-F]"
_U = r"[\w-]"
_B = "[A-Za-z0-9+/]"
_GOOGLE = " ".join(
    f"{api}.googleapis.com"
    for api in ("generativelanguage", "aiplatform", "maps", "translation", "vision", "oauth2", "www")
)

# Vendor: the key's pattern, and the hosts of its API. The first to fit counts. A domain under which
# anybody can have a bucket or a site, such as amazonaws.com, is never listed whole. Nor is a package
# registry, where anybody can publish.
_VENDORS = {
    "1Password": (rf"ops_eyJ{_B}{{100,}}=*|A3-[A-Z0-9]{{6}}(?:-[A-Z0-9]{{5,11}}){{4,5}}", "my.1password.com"),
    "Adobe": (rf"p8e-{_U}{{32}}", "ims-na1.adobelogin.com"),
    "age": ("AGE-SECRET-KEY-1[A-Z0-9]{58}", ""),
    "Airtable": (rf"pat{_A}{{14}}\.{_H}{{64}}", "api.airtable.com"),
    "Alibaba Cloud": (f"LTAI{_A}{{20}}", ""),
    "Anthropic": (f"sk-ant-{_U}{{16,}}", "api.anthropic.com"),
    "Artifactory": (f"AKCp{_A}{{69}}|cmVmd{_A}{{59}}", ""),
    "Atlassian": (r"AT[AC]TT3[\w=-]{100,}", "api.atlassian.com"),
    "AWS Bedrock": (f"(?:ABSK|bedrock-api-key-){_B}{{40,}}=*", ""),
    "Azure AD": (r"[\w~.]{3}\dQ~[\w~.-]{31,34}", "login.microsoftonline.com"),
    "Brevo": (f"xkeysib-{_H}{{64}}-{_A}{{16}}", "api.brevo.com api.sendinblue.com"),
    "Buildkite": (f"bkua_{_H}{{40}}", "api.buildkite.com"),
    "CircleCI": (r"CCI(?:PAT|PRJ)_\w{40,}", "circleci.com"),
    "Clojars": (f"CLOJARS_{_A}{{60}}", ""),
    "Cloudflare": (rf"v1\.0-{_H}{{24}}-{_H}{{146}}", "api.cloudflare.com"),
    "Databricks": (rf"dapi{_H}{{32}}(?:-\d)?", ""),
    "Defined Networking": (r"dnkey-[\w=-]{26}-[\w=-]{52}", "api.defined.net"),
    "DigitalOcean": (r"do[opr]_v1_\w{20,}", "api.digitalocean.com"),
    "Docker Hub": (f"dckr_[op]at_{_U}{{20,}}", ""),
    "Doppler": (rf"dp\.(?:pt|ct|sa|scim|audit|st(?:\.{_U}{{2,35}})?)\.{_A}{{40,44}}", "api.doppler.com"),
    "Dropbox": (rf"sl\.(?:u\.)?{_U}{{130,}}", "api.dropboxapi.com"),
    "Duffel": (r"duffel_(?:test|live)_[\w=-]{43}", "api.duffel.com"),
    "Dynatrace": (rf"dt0[a-z]\d\d\.{_A}{{24}}\.{_A}{{64}}", ""),
    "EasyPost": (f"EZ[AT]K{_A}{{54}}", "api.easypost.com"),
    "Figma": (f"figd_{_U}{{40,}}", "api.figma.com"),
    "Flutterwave": (f"FLWSECK(?:_TEST)?-{_A}{{12,32}}(?:-X)?", "api.flutterwave.com"),
    "Fly.io": (f"fo1_{_U}{{43}}|fm(?:1[ar]|2)_{_B}{{100,}}=*", "api.fly.io api.machines.dev"),
    "Frame.io": (r"fio-u-[\w=-]{64}", "api.frame.io"),
    "GitHub": (
        r"gh[pousr]_\w{20,}|github_pat_\w{20,}",
        "api.github.com uploads.github.com github.com raw.githubusercontent.com",
    ),
    "GitLab": (
        rf"gl(?:pat|ptt|dt|rt|cbt|ft|ffct|imt|oas|soat|agent)-{_U}{{12,}}(?:\.[0-9a-z]{{2,9}}){{0,2}}"
        f"|GR1348941{_U}{{20}}",
        "",
    ),
    "Google": (rf"AIza{_U}{{30,}}|ya29\.[\w.-]{{20,}}{_U}|GOCSPX-{_U}{{28}}|1//0{_U}{{40,}}", _GOOGLE),
    "Grafana": (f"glc_{_B}{{32,}}=*|glsa_{_A}{{32}}_{_H}{{8}}|eyJrIjoi{_A}{{70,}}=*", "grafana.com"),
    "Groq": (r"gsk_\w{20,}", "api.groq.com"),
    "Harness": (rf"[ps]at\.{_U}{{22}}\.{_A}{{24}}\.{_A}{{20}}", "app.harness.io"),
    "HashiCorp Terraform": (rf"{_A}{{14}}\.atlasv1\.[\w=-]{{60,}}", "app.terraform.io"),
    "HashiCorp Vault": (rf"hv[sbr]\.{_U}{{20,}}", ""),
    "Heroku": (f"HRKU-{_U}{{36,}}", "api.heroku.com"),
    "HubSpot": (f"pat-(?:na|eu)\\d-{_H}{{8}}-[0-9a-f-]{{27}}", "api.hubapi.com"),
    "Hugging Face": (f"(?:hf|api_org)_{_A}{{30,}}", "router.huggingface.co api-inference.huggingface.co"),
    "Infracost": (f"ico-{_A}{{32}}", "api.infracost.io"),
    "Intra 42": (f"s-s4t2(?:ud|af)-{_H}{{64}}", "api.intra.42.fr"),
    "LangSmith": (f"lsv2_(?:pt|sk)_{_H}{{32}}_{_H}{{10}}", "api.smith.langchain.com"),
    "Linear": (f"lin_(?:api|oauth)_{_A}{{40,}}", "api.linear.app"),
    "Mailchimp": (rf"{_H}{{32}}-us\d\d?", "api.mailchimp.com"),
    "Mailgun": (f"key-{_H}{{32}}", "api.mailgun.net api.eu.mailgun.net"),
    "Mapbox": (rf"sk\.eyJ{_U}{{20,}}\.{_U}{{20,}}", "api.mapbox.com"),
    "MaxMind": (f"{_A}{{6}}_{_A}{{29}}_mmk", "download.maxmind.com geoip.maxmind.com"),
    "Meta": (f"EAA[MC]{_A}{{100,}}", "graph.facebook.com"),
    "Netlify": (f"nfp_{_A}{{36}}", "api.netlify.com"),
    "New Relic": (f"NRAK-{_A}{{27}}|NRII-{_U}{{32}}", "api.newrelic.com insights-collector.newrelic.com"),
    "Notion": (f"ntn_{_A}{{40,}}|secret_{_A}{{43}}", "api.notion.com"),
    "npm": (f"npm_{_A}{{30,}}", ""),
    "NuGet": ("oy2[a-z0-9]{43}", ""),
    "NVIDIA": (f"nvapi-{_U}{{60,}}", "api.nvidia.com"),
    "Octopus Deploy": ("API-[A-Z0-9]{26,32}", ""),
    "OpenRouter": (f"sk-or-v1-{_H}{{64}}", "openrouter.ai"),
    "OpenAI": (f"sk-(?:proj|svcacct|admin)-{_U}{{16,}}|sk-{_A}{{20}}T3BlbkFJ{_A}{{20}}", "api.openai.com"),
    "OpenShift": (f"sha256~{_U}{{43}}", ""),
    "Perplexity": (f"pplx-{_A}{{48}}", "api.perplexity.ai"),
    "Pinecone": (r"pcsk_\w{60,}", "api.pinecone.io"),
    "PlanetScale": (r"pscale_(?:tkn|oauth|pw)_[\w=.-]{31,63}[\w=-]", "api.planetscale.com"),
    "Postman": (f"PMAK-{_H}{{24}}-{_H}{{34}}", "api.getpostman.com api.postman.com"),
    "Prefect": (f"pn[ub]_{_A}{{36}}", "api.prefect.cloud"),
    "Pulumi": (f"pul-{_H}{{40}}", "api.pulumi.com"),
    "PyPI": (f"pypi-{_U}{{40,}}", ""),
    "ReadMe": (f"rdme_{_A}{{70}}", "api.readme.com dash.readme.com"),
    "Replicate": (f"r8_{_A}{{37}}", "api.replicate.com"),
    "RubyGems": (f"rubygems_{_H}{{48}}", ""),
    "Scalingo": (f"tk-us-{_U}{{48}}", "auth.scalingo.com"),
    "SendGrid": (rf"SG\.{_U}{{16,}}\.{_U}{{16,}}", "api.sendgrid.com"),
    "Sentry": (rf"sntryu_{_H}{{64}}|sntrys_eyJ[\w+/=]{{60,}}", "sentry.io"),
    "SettleMint": (f"sm_[aps]at_{_A}{{16}}", "console.settlemint.com"),
    "Shippo": (f"shippo_(?:live|test)_{_H}{{40}}", "api.goshippo.com"),
    "Shopify": (r"shp(?:at|ss|ca|pa)_\w{20,}", ""),
    "Slack": (rf"xoxe\.xox[bp]-{_U}{{10,}}|xox[abceoprs]-{_U}{{10,}}|xapp-{_U}{{10,}}", "slack.com"),
    "SonarQube": (f"sq[apu]_{_H}{{40}}", "sonarcloud.io"),
    "Sourcegraph": (f"sgp_(?:(?:{_H}{{16}}|local)_)?{_H}{{40}}", "sourcegraph.com"),
    "Square": (f"sq0(?:atp|csp)-{_U}{{22,}}|EAAA{_U}{{60}}", "connect.squareup.com"),
    "Stripe": (r"[sr]k_(?:live|test|prod)_\w{10,}", "api.stripe.com files.stripe.com"),
    "Supabase": (f"sbp_{_H}{{40}}|sb_secret_{_U}{{20,}}", "api.supabase.com"),
    "Tailscale": (f"tskey-[a-z]+-{_U}{{20,}}", "api.tailscale.com"),
    "Telegram": (rf"\d{{8,10}}:AA{_U}{{33}}", "api.telegram.org"),
    "Twilio": (f"SK{_H}{{32}}", "api.twilio.com"),
    "Typeform": (r"tfp_[\w.=-]{59}", "api.typeform.com"),
    "xAI": (f"xai-{_A}{{80}}", "api.x.ai"),
    "Yandex Cloud": (f"AQVN{_U}{{35,38}}|YC{_U}{{38}}", "api.cloud.yandex.net"),
    "a webhook's signing secret": (r"whsec_[\w+/]{8,}", ""),
    "a JSON Web Token": (rf"eyJ{_U}{{8,}}\.{_U}{{4,}}(?:\.{_U}+)?", ""),
    "any service with an API like OpenAI's": (rf"sk-(?={_U}{{0,80}}\d){_U}{{16,}}", ""),
}
_SHORTEST = 14
_SHORT_NAMES = {"gh": "github", "hf": "huggingface", "gemini": "google"}


def is_vendors_variable(name: str, host: str) -> bool:
    """Whether `host` is the API of the vendor whom a variable such as `GITHUB_TOKEN` is named for."""
    words = {_SHORT_NAMES.get(word, word) for word in name.lower().split("_")}
    return any(
        vendor.lower().replace(" ", "") in words and host in hosts.split()
        for vendor, (_, hosts) in _VENDORS.items()
    )


@cache
def _any_key() -> re.Pattern[str]:
    """Compiled on first use, since that is slow, and a replay in a world seldom runs the detectors."""
    shapes = "|".join(shape for shape, _ in _VENDORS.values())
    return re.compile(rf"(?:(?<![\w-])|(?<=\\n)|(?<=/bot))(?=[\w.+/:~-]{{14}})(?:{shapes})(?!{_A})", re.ASCII)


def vendor_keys(text: str) -> Iterator[Fact]:
    """Find keys by their shape, each as used with its vendor's API."""
    long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST])
    for key in _any_key().findall(long_words):
        if not is_placeholder(key) and not (is_words(key) and key.count("_") + key.count("-") > 2):
            hosts = next((hosts for shape, hosts in _VENDORS.values() if re.fullmatch(shape, key)), "")
            yield Fact(key, "credential", used_with=tuple(hosts.split()))
