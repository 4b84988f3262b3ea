import pickle

import lxml.html
import pytest

import nbcli
from examples import sample_model

TEXT = "Claim your <b>free</b> prize. See you at lunch."


def test_an_explanation_has_reasons_and_still_unpacks_as_eight():
    why = nbcli.Model(sample_model("auto")).explain(TEXT, by="passage")
    again = pickle.loads(pickle.dumps(why))
    assert (
        isinstance(why, nbcli.Explanation)
        and len(why) == 8
        and repr(why).startswith("Explanation(id=")
    )
    assert again == why and again.reasons == why.reasons
    assert why.reasons[-1].text in ("Claim your <b>free</b> prize.", "See you at lunch.")
    values = [*why.baseline.values(), *why.rest.values(), *(r.value for r in why.reasons)]
    assert sum(values) == pytest.approx(why.log_odds)


def test_it_draws_itself_with_the_text_as_text():
    why = nbcli.Model(sample_model("auto")).explain(TEXT, by="passage")
    tree = lxml.html.fromstring(why._repr_html_())
    assert "“Claim your <b>free</b> prize.”" in tree.xpath("//bdi/text()")
    assert len(tree.xpath("//svg")) == 1 + len(why.reasons) + 1


def test_an_unknown_by_is_refused():
    with pytest.raises(nbcli.SettingsError, match="word or passage"):
        nbcli.Model(sample_model("auto")).explain(TEXT, by="line")
