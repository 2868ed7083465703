"""Verdicts are typeset in a notebook, and a user's labels stay text."""

import exactmdp as em


def test_quantities_fractions_and_closed_forms_are_typeset():
    page = em.check("racing", "V*(cool) = 3.4")._repr_html_()
    assert "<mtext>cool</mtext>" in page
    assert "<mfrac><mrow><mn>7</mn></mrow><mrow><mn>2</mn></mrow></mfrac>" in page
    page = em.check("racing", ["V^slow(cool) = 2/(1-γ) for all γ", "V_2(cool) = 2.75"])._repr_html_()
    assert "<mi>&#x003B3;</mi></mrow></mfrac>" in page
    assert "<msub><mi>V</mi>" in page


def test_a_division_that_is_part_of_more_is_not_built_up():
    for claim in "V*(cool) = 7/2^1", "V*(cool) = 14/2/2", "V*(cool) = 7^1/2", "V*(cool) = 7/2.0", "V*(cool) = 7 / 1/2":
        assert "<mfrac>" not in em.check("racing", claim)._repr_html_()


def test_labels_stay_text():
    mdp = em.MDP([("<b>\\x", "go", "end", 1, 1)], ["end"], discount=1)
    page = em.check(mdp, "V*(<b>\\x) = 2")._repr_html_()
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
