import re
from base64 import b64decode

import gdl


def test_a_small_model_shows_its_drawing_and_a_large_one_does_not(examples):
    html = gdl.load(examples / "chain_store.game")._repr_html_()
    assert "Incumbent" in b64decode(re.search('base64,([^"]*)', html)[1]).decode()
    html = gdl.load(examples / "slippery_grid.game")._repr_html_()
    assert "100 states" in html and "<img" not in html


def test_a_result_is_a_table(examples):
    assert re.search("<td[^>]*>92.857", gdl.run(gdl.load(examples / "environment1.game"), "bellman")._repr_html_())


def test_names_are_escaped():
    game = gdl.loads('game "<script>"\nplayers "<b>"\nstart "<b>" { "<u>&" -> (1); x -> (0) }')
    html = game._repr_html_() + gdl.run(game, "backward-induction")._repr_html_()
    assert not re.search("<(script|b|u)>", html)
    assert "&lt;script&gt;" in html and "&lt;u&gt;&amp;" in html


def test_figures_show_without_pyplot(examples):
    assert gdl.draw(gdl.load(examples / "chain_store.game"))._repr_png_().startswith(b"\x89PNG")
