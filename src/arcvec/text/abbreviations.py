"""Common abbreviations, in lower case and without their last full stop. None is longer than eight bytes."""

NEVER_FINAL = (
    "mr mrs ms dr prof st mt ft gen gov sen rep rev hon lt col sgt capt cmdr maj adm pres messrs mme vs v cf viz "
    "e.g i.e t.ex bl.a z.b approx"
)
ABBREVIATIONS = (
    f"{NEVER_FINAL} etc al inc ltd co corp bros jr sr esq dept univ assn ave blvd rd ph.d jan feb aug sept oct nov dec"
)
BEFORE_NUMBERS = f"{ABBREVIATIONS} no nos nr vol vols p pp fig figs ch op ca c b d r fl mar apr jun jul sep ext tel"
