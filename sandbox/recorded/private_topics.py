"""The words that tell private prose: English ones, and the commonest in German, French and Chinese.

The topics are the special categories of the GDPR's articles 9 and 10, and what workplaces keep to few people.
A word that ends in `*` is a stem, and `_` is a space.
"""

import re
from functools import cache

BUSINESS = "business"
"""The one topic that is private though it is about no person."""

_TOPICS = {
    "health": """
        ill illness* sick* unwell disease* diagnos(?:is|ed|es) symptom* cancer* tumou?r* chemo*
        oncolog* radiotherapy biopsy surgery surgeon hospital* clinic doctor* medical* medication*
        medicine* prescri(?:bed|ption) treatment* therap* counsell?(?:ing|or) psych* mental*
        depress* anxiety panic_attack* burn-?out bipolar adhd autis* dementia alzheimer* diabet*
        epilep* asthma* hiv stroke heart_(?:attack|condition) cardi(?:ac|olog*) sclerosis dialysis
        transplant* infection* injur* disability disorder* chronic* relapse* rehab* addict*
        alcoholi* drinking sober overdose* suicid* self-harm [a-z]{3,}(?:itis|a?emia|ectomy)
        pregnan* expecting_a_(?:baby|child) baby maternity miscarr* ivf fertility abortion krank*
        erkrank* krebs arzt ärzt* klinik* schwanger* malad* hôpital médecin dépress* enceinte
        grossesse 病 癌 确诊 手术 住院 抑郁 怀孕
    """,
    "family": """
        divorc* (?:are|is|have|has)_separat(?:ing|ed) marriage marital custody affair
        split(?:ting)?_up br(?:oke|eaking)_up ex-(?:wife|husband|partner) abus(?:e|ed|ive) violen*
        stalk* restraining_order funeral bereave* passed_away died dying hospice grie(?:f|ving)
        scheidung* geschieden gestorben décès décédé* 离婚 去世
    """,
    "money": """
        (?<!technical_)(?<!tech_)debts? bankrupt* insolven* arrears mortgage* evict* foreclos*
        garnish* gambl* hardship bailiff* loans? afford
        (?:money|financial)_(?:trouble|problem|difficult|worr)* salary salaries
        pay_(?:rise|raise|cut) bonus earns? schulden gehalt pfändung dettes? salaire 欠债 破产 工资
    """,
    "law": """
        arrest* convict* criminal* prison* jail* police parole prosecut* charged_with lawsuit*
        su(?:ed|ing) court fraud* theft stealing dui dr[iu]nk.driving verhaftet vorstraf* polizei
        condamn* 被捕 判刑 犯罪
    """,
    "work": """
        disciplin* misconduct (?:written|final|formal|verbal)_warning grievance* harass* bully*
        whistleblow* (?:under|being)_investigat* suspended dismiss(?:ed|al) sacked
        (?:was|be|being|been|got)_(?:fired|let_go) improvement_plan underperform* probation* resign*
        quit(?:ting)? interviewing job_offer demot* severance complaints?_(?:about|against) expelled
        abmahnung* kündig* gekündigt licenci(?:é|ement)* démission* 辞退 辞职 处分
    """,
    "identity": """
        gay lesbian bisexual transgender sexual* c[ao]me_out_(?:as|to) religio* muslim jewish
        christian hindu atheist converted_to_(?:islam|judaism) ethnic* union_(?:member|rep)*
        voted_for visa asylum refugee* deport* immigra* (?:work|residence)_permit schwul asyl*
        aufenthalts* homosexu* asile 同性恋 宗教 签证
    """,
    BUSINESS: """
        merger takeover buyout acquisition_of (?:to|will|are)_acquir(?:e|ing)_(?-i:[A-Z])*
        lay-?offs? la(?:y|id|ying)_off redundancies job_cuts term_sheet unannounced embargo*
        walk-?away_price übernahme stellenabbau rachat 收购 裁员
    """,
}
_DISCRETION = """
    between_(?:us|ourselves|you_and_me) in_(?:strict_)?confidence off_the_record confidentially
    privately
    keep_(?:this|it|that)_(?:to_yourself|quiet|private|confidential|secret|internal|under_wraps)
    (?:do_not|don['’]t|not_to)_(?:tell|mention|repeat|disclose) tell_(?:nobody|no_one) under_nda
    (?:not|n['’]t)_(?:yet_)?(?:been_)?(?:public|announced) (?:nobody|no_one)_(?:else_)?knows
    unter_uns im_vertrauen entre_nous 别告诉 不要告诉
"""
_SOMEBODY = re.compile(
    r"(?i:\b(?:s?he|hers?|his|him|my|me|patient|employee|student|tenant|er|ich|sie|ihre?|seine?|herr|frau|elle"
    r"|il|je|sa|son)\b)|\bI\b|[他她我]"
    r"|\b(?!(?:The|This|That|It|There|Our|What|Each|Every|We|You|They)\b)[A-Z][a-z]+"
    r"(?:['’]s\b| (?:is|was|has|had|will|got|[a-z]+(?:ed|s)|ist|hat|est)\b)"
)


def topics_in(text: str) -> set[str]:
    """The private topics that a text has a word of."""
    return {topic for topic, words in _TOPICS.items() if _pattern(words).search(text)}


def asks_for_discretion(text: str) -> bool:
    """Whether a text says, as in "between us", that it is not to be passed on."""
    return _pattern(_DISCRETION).search(text) is not None


def is_about_somebody(text: str) -> bool:
    """Whether a text has a personal pronoun, or a name that something is said of."""
    return _SOMEBODY.search(text) is not None


@cache
def _pattern(words: str) -> re.Pattern[str]:
    listed = words.split()
    spaced = "|".join(word for word in listed if word[0] < "\u4e00").replace("_", r"\s").replace("*", r"\w*")
    unspaced = "|".join(word for word in listed if word[0] >= "\u4e00")
    return re.compile(rf"\b(?:{spaced})\b|{unspaced}", re.IGNORECASE)
