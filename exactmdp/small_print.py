"""The characters that Unicode has below and above the line, as in V₂ and γⁿ."""

SUBSCRIPTS = dict(zip("0123456789+−aijkmnst", "₀₁₂₃₄₅₆₇₈₉₊₋ₐᵢⱼₖₘₙₛₜ", strict=True))
SUPERSCRIPTS = dict(zip("0123456789+−ijkmnt", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱʲᵏᵐⁿᵗ", strict=True))

# Tables for `str.translate`
LOWERED = str.maketrans(SUBSCRIPTS | {"-": "₋"})
RAISED = str.maketrans(SUPERSCRIPTS | {"-": "⁻"})
FULL_SIZE = {ord(small): sign.replace("−", "-") for sign, small in (*SUBSCRIPTS.items(), *SUPERSCRIPTS.items())}
DIGITS_IN_LINE = {ord(SUBSCRIPTS[digit]): digit for digit in "0123456789"}  # for names, in which α₁ is α1
