"""The names that people give to a column of ids."""

import re

_SUBJECT = (
    "patient|subject|participant|respondent|person|individual|donor|animal|mouse|sample|specimen|"
    "case|record|customer|user|student|passenger|volunteer|subj|rat|pig|rabbit|monkey|"
    "patienten|proband|probanden|teilnehmer|versuchsperson|pati[eë]nt|proefpersoon|deelnemer|"
    "paciente|participante|sujeto|sujeito|individuo|sujet|individu|paziente|soggetto|pacjent|"
    "pacient|hasta|пациент|患者|被験者|受试者|환자"
)
_SERIAL = "id|no|nr|num|number|code|name|key|#|nummer|n[uú]m[eé]ro|c[oó]digo|codice|编号|番号|번호"
_SUBJECT_NAME = re.compile(
    rf"(?:{_SUBJECT})[\W_]*(?:{_SERIAL})?\.?|"
    rf"(?:{_SERIAL}|cod|n[°º])[\W_]*(?:(?:de|del|do|du)[\W_]+)?(?:{_SUBJECT})|"
    rf"(?:pat|pt|vp)[\W_]*(?:{_SERIAL})\.?|"
    r"(?:sample code number|row[\W_]*(?:id|no|number|names?)|id|mrn|uuid|identifier|barcode)|"
    r"(?:u?subjid|pid|no\.|nr\.?|#)",
    re.IGNORECASE,
)
# "ID" must be a word of its own: BID and ID1 are genes, and lipid is a measurement.
_ID_NAME = re.compile(r"(?i:.*[\W_]id|id[\W_][a-z].*)|.*[a-z](?:ID|Id)")


def has_id_name(name: object) -> bool:
    return has_subject_name(name) or bool(_ID_NAME.fullmatch(str(name)))


def has_subject_name(name: object) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(str(name)))
