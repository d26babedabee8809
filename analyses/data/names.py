"""What a column's name suggests. A name is only ever a hint, which its values must bear out."""

import re
from functools import lru_cache

_PEOPLE = (
    "subject|subj|patient|participant|person|individual|respondent|volunteer|user|customer|client|"
    "student|pupil|child|employee|player|athlete|donor|rater|worker|operator|"
    "animal|mouse|rat|dog|cow|pig|bird|"
    "fish|chick|plant|tree|specimen|pid|sid|uid|ptid|usubjid|subjid|mrn"
)
_GATHERINGS = (
    "household|family|couple|pair|twin|litter|cage|tank|nest|herd|farm|plot|block|batch|lot|"
    "school|class|classroom|teacher|clinic|hospital|centre|center|doctor|village|cluster|psu|"
    "firm|store|team|session|device|sensor|site|station"
)
_CODE = "id|uuid|guid|no|nr|num|number|code|key|name"
# Labels of what a case is like, and not of which case it is.
_ATTRIBUTES = (
    "species|breed|variety|type|kind|category|genre|brand|colou?r|occupation|job|industry|sector|"
    "religion|ethnicity|race|language|education|diagnosis|treatment|condition|dose|group|status|"
    "grade|level|reason|method|major|department"
)
# "Birth year" and "cost per year" are facts about a case, and no clock.
_NOT_A_CLOCK = re.compile(r"\b(of|on|per|to|since|by|birth|born|dob|built|age|founded|expiry)\b")
_TIME_UNITS = {
    "year": "year|yr|yyyy|jahr|année|annee|año|ano|anno|jaar|год|年",
    "quarter": "quarter|qtr",
    "month": "month|mon|mo|monat|mois|mes",
    "week": "week|wk",
    "day": "day|dd|jour|día",
    "hour": "hour|hr",
    "minute": "minute",
    "second": "second|sec",
}
_DATES = "date|datum|fecha|datetime|timestamp|ts|epoch|unix|unixtime|yyyymm|yyyymmdd"
_TIMES = "time|times|t|zeit|elapsed|period|step|tick|visit|wave|trial|round|occasion|iteration"
_COUNTERS = (
    "seq|seqno|serial|index|idx|obs|observation|row|rownames|record|case|rank|position|"
    "unnamed 0|column 1|#"
)
_PERSONAL = (
    "name|firstname|lastname|surname|forename|fullname|username|login|e ?mail|phone|telephone|tel|"
    "mobile|address|street|postcode|zip|zipcode|ssn|passport|iban|ip|url|owner|author|manager|"
    "assignee|agent|contact|supervisor|interviewer|instructor|tutor|nurse|driver"
)
_FREE_TEXT = "comments?|notes?|remarks?|feedback|description|message|text|review|summary|title"
_CATEGORIES = (
    f"{_ATTRIBUTES}|sex|gender|arm|trt|treat|class|stage|region|rating|cylinders|diet|code"
)
_COUNTS = "n|num|number|count|counts|total|children|kids|rooms|bedrooms|visits|goals|errors|deaths"
_OUTCOMES = (
    "outcome|response|result|target|y|decision|admit|admitted|accepted|approved|passed|success|"
    "converted|survived|died|churn|churned"
)
_UNITS = "mg|g|kg|lb|mm|cm|km|ft|ml|ms|sec|min|hours|days|usd|eur|gbp|kwh|mph|kph|bpm|mmhg"
_FREQUENCIES = "freq|frequency|count|counts|n"


@lru_cache(maxsize=1024)
def words(name: str) -> str:
    """The name in lower case, with spaces between its words: "patientID" is "patient id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()


def _ends_with(name: str, pattern: str) -> bool:
    return bool(re.search(rf"(^| )({pattern})$", words(name)))


def _is_one_of(name: str, nouns: str) -> bool:
    return _ends_with(name, rf"({nouns})( ?({_CODE}))?") and not _NOT_A_CLOCK.search(words(name))


def names_people(name: str) -> bool:
    return _is_one_of(name, _PEOPLE)


def names_attribute(name: str) -> bool:
    return _is_one_of(name, _ATTRIBUTES)


def names_numbered_thing(name: str) -> bool:
    """Whether it names a thing that is known by its number, which is then no amount."""
    return words(name) in ("flight", "route", "seat", "port", "sku", "ticket")


def names_identifier(name: str) -> bool:
    coded = _ends_with(name, r"id|uuid|guid|zip|zipcode|postcode|fips|phone|no|nr|code")
    numbered = _ends_with(name, rf"({_PEOPLE}|{_GATHERINGS}) ?({_CODE})")
    return (coded or numbered or words(name).startswith("id ")) and " of " not in f" {words(name)}"


def names_subjects(name: str) -> bool:
    """Whether it names the people, places or things that several rows may share."""
    if names_attribute(name):
        return False
    return names_people(name) or _is_one_of(name, _GATHERINGS) or _ends_with(name, "id|uuid")


def names_counter(name: str) -> bool:
    return names_identifier(name) or names_people(name) or _is_one_of(name, _COUNTERS)


def rules_out_time(name: str) -> bool:
    return bool(_NOT_A_CLOCK.search(words(name)))


def time_unit(name: str) -> str | None:
    """The unit of time that the name is: "year" for "Fiscal year", but None for "years"."""
    if rules_out_time(name):
        return None
    return next((unit for unit, form in _TIME_UNITS.items() if _is_one_of(name, form)), None)


def names_dates(name: str) -> bool:
    return bool(re.search(rf"\b({_DATES})\b", words(name))) and not rules_out_time(name)


def names_time(name: str) -> bool:
    timed = re.fullmatch(rf"(.* )?({_TIMES})( .{{1,7}})?", words(name)) and not rules_out_time(name)
    return bool(timed or time_unit(name) or names_dates(name))


def names_personal(name: str) -> bool:
    """Whether it names something that would identify a person. "Species name" does not."""
    return _ends_with(name, _PERSONAL) and not names_attribute(name)


def units_in(name: str) -> str:
    """The units with which a name ends, as "mass_g" does."""
    found = re.search(rf"[_ ]\(?({_UNITS})\)?$", name, re.IGNORECASE)
    return found[1] if found else ""


def names_birth(name: str) -> bool:
    return bool(re.search(r"\b(birth|birthday|birthdate|born|dob)\b", words(name)))


def names_free_text(name: str) -> bool:
    return _ends_with(name, _FREE_TEXT) and not names_attribute(name)


def names_category(name: str) -> bool:
    return _is_one_of(name, _CATEGORIES)


def names_count(name: str) -> bool:
    return bool(re.search(rf"\b({_COUNTS})\b", words(name)))


def names_frequency(name: str) -> bool:
    return bool(re.fullmatch(_FREQUENCIES, words(name)))


def names_treatment(name: str) -> bool:
    return _is_one_of(name, "treatment|treat|trt|arm|variant|condition|intervention|drug|rx|group")


def names_outcome(name: str) -> bool:
    return _ends_with(name, _OUTCOMES)
