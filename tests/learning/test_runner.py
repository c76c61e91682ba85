import attrs
import pytest

import gdl


@attrs.frozen
class Echo(gdl.Learner):
    random = True
    rate: float = gdl.option(1, "A rate", above=0, high=1, words=["auto"])
    steps: int = gdl.option(3, "A count", low=1)
    style: str = gdl.option("fast", "A word", words=["fast", "slow"])
    loud: bool = gdl.option(False, "A switch")

    def run(self, model, context):
        return gdl.Result(extra={"drawn": context.seed, "asked": context.episodes})


@pytest.fixture
def game(examples):
    return gdl.load(examples / "chain_store.game")


def test_options_are_converted_from_text(game):
    result = gdl.run(game, Echo(loud="True"), rate="1/4", steps="1e3", episodes=1e6)
    assert result.options == {"rate": 0.25, "steps": 1000, "style": "fast", "loud": True}
    assert result.asked == 10**6
    assert Echo(rate="auto").rate == "auto"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"rate": 0}, "above 0 and at most 1 or `auto`"),
        ({"rate": "nan"}, "`rate` cannot be `nan`"),
        ({"steps": 1.5}, "a whole number"),
        ({"style": "slwo"}, "did you mean `slow`"),
        ({"rat": 1}, "did you mean `rate`"),
        ({"episodes": 0}, "episodes cannot be `0`"),
        ({"seed": -1}, "seed cannot be"),
    ],
)
def test_wrong_settings_say_what_to_type(game, settings, said):
    with pytest.raises(gdl.UsageError, match=said):
        gdl.run(game, Echo, **settings)


def test_a_drawn_seed_is_reported(game):
    results = [gdl.run(game, Echo) for _ in range(3)]
    assert all(result.seed == result.drawn for result in results)
    assert len({result.seed for result in results}) > 1


def test_an_option_for_one_learner_beats_the_shared_one(game):
    results = gdl.run(game, ["a-cpr", "s-cpr"], episodes=1, options={"a-cpr.initial": 2, "initial": 3})
    assert [result.options["initial"] for result in results] == [2, 3]


def test_needs_refuse_and_assumptions_warn(game):
    @attrs.frozen
    class Needing(Echo):
        needs = (gdl.properties.zero_sum,)

    @attrs.frozen
    class Assuming(Echo):
        assumes = (gdl.properties.zero_sum,)

    with pytest.raises(gdl.GdlError, match="needs a zero-sum game, but the payoffs sum to 7"):
        gdl.run(game, Needing)
    with pytest.warns(gdl.GdlWarning, match="assumes a zero-sum game"):
        assert gdl.run(game, Assuming).to_dict()["warnings"]


def test_a_crash_points_at_the_authors_line(game, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("import gdl\nclass Mine(gdl.Learner):\n    def run(self, model, context):\n        return 1 / 0\n")
    with pytest.raises(gdl.GdlError, match=r"mine.py:4:9: .*ZeroDivisionError"):
        gdl.run(game, file)
    with pytest.raises(ZeroDivisionError):
        gdl.run(game, file, debug=True)


def test_slips_in_a_learners_class_are_named(examples):
    class Undecorated(gdl.Learner):
        rate: float = gdl.option(0.5, "A rate")

        def run(self, model, context):
            return gdl.Result()

    @attrs.frozen
    class Needy(Undecorated):
        rate = 1
        needs = gdl.properties.generic

    game = gdl.load(examples / "chain_store.game")
    with pytest.raises(gdl.GdlError, match=r"`rate`, so it needs `@attrs\.frozen`"):
        gdl.run(game, Undecorated())
    with pytest.raises(gdl.GdlError, match="needs must be a tuple of properties"):
        gdl.run(game, Needy)


def test_a_number_option_is_a_float_and_plain_fields_are_read_from_text(game):
    @attrs.frozen
    class Plain(Echo):
        size: float = 0.5
        fading: bool = True

    options = gdl.run(game, Plain, size="2", fading="false").options
    assert [repr(options[name]) for name in ("rate", "size", "fading")] == ["1.0", "2.0", "False"]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        (lambda game: {"policy": game.uniform_policy()}, "`policy` is of type ndarray, not a gdl.ByChoice"),
        (lambda game: {"extra": {"w": gdl.ByChoice(game, [[1] * 4] * 4)}}, r"`w` has the shape \(4, 4\), not \(4,\)"),
        (lambda game: {"values": gdl.ByPoint(game, [1])}, r"`values` has the shape \(1,\), not \(2,\)"),
        (lambda game: {"metrics": {"gap": 0.5}}, "the metric `gap`"),
        (lambda game: {"curves": {"gap": [1, 2]}}, "the curve `gap`"),
        (lambda game: {"notes": "Done."}, "`notes`"),
    ],
)
def test_a_malformed_result_is_named(game, parts, said):
    class Malformed(gdl.Learner):
        def run(self, model, context):
            return gdl.Result(**parts(model))

    with pytest.raises(gdl.GdlError, match=said):
        gdl.run(game, Malformed)


def test_a_bare_new_default_for_an_option_is_refused():
    with pytest.raises(TypeError, match=r"max_steps: int = gdl\.option\(5"):

        class Brief(gdl.MdpLearner):
            max_steps = 5


def test_where_no_default_learner_suits_one_that_does_is_named():
    game = gdl.loads("game\nplayers A\nstart A knows (0) { l -> (-1); r -> A knows (0) { l -> (4); r -> (1) } }")
    with pytest.warns(gdl.GdlWarning, match="left out"), pytest.raises(gdl.GdlError) as caught:
        gdl.run(game)
    assert "nash" in caught.value.diagnostics[0].fix and "cfr-plus" not in caught.value.diagnostics[0].fix


def test_a_last_resort_runs_only_where_no_other_solver_suits(examples):
    assert gdl.run(gdl.load(examples / "chain_store.game"), episodes=1, debug=True)[-1].learner == "backward-induction"
    with pytest.warns(gdl.GdlWarning, match="left out") as notes:
        assert [result.learner for result in gdl.run(gdl.load(examples / "kuhn.game"))] == ["equilibrium"]
    assert not any("backward-induction" in str(note.message) for note in notes)


def test_a_keyword_that_is_also_an_option_is_not_silently_taken_from_it(examples):
    @attrs.frozen
    class Periodic(Echo):
        every: int = gdl.option(3, "A period")

        def honours(self, model):
            return ["every"]

    game = gdl.load(examples / "chain_store.game")
    with pytest.raises(gdl.GdlError, match="`every` is both a keyword"):
        gdl.run(game, Periodic, every=5)
    assert gdl.run(game, Periodic, every=2, options={"every": 5}).options["every"] == 5


def test_an_option_called_titles_is_named_as_the_fault(examples):
    @attrs.frozen
    class Titled(Echo):
        titles: int = gdl.option(3, "A count")

    with pytest.raises(gdl.GdlError, match="an option needs another name"):
        gdl.run(gdl.load(examples / "chain_store.game"), Titled)
