import pytest

import gnpkit


@pytest.fixture(scope="module")
def trained():
    return gnpkit.train("tileworld", steps=1_000_000, max_rules=50, workers=1)


def test_a_pool_wins_its_score_back_and_keeps_its_size(trained, tmp_path):
    result = gnpkit.adapt(
        trained.policy, world_settings={"swap_turns": True}, steps=800_000, out=tmp_path / "run"
    )
    assert result.before < 0.3 * trained.mean
    assert result.mean > 0.9 * trained.mean
    assert result.policy.size <= 50
    assert gnpkit.evaluate(gnpkit.load(tmp_path / "run")).mean == result.mean
    assert gnpkit.resume(tmp_path / "run").before == result.before


def test_with_too_little_budget_the_old_policy_comes_back(trained):
    result = gnpkit.adapt(trained.policy, steps=20_000)
    assert result.policy.program == trained.policy.program
    assert result.mean == result.before == trained.mean
    assert "unchanged" in result.remarks[-1]


@pytest.mark.parametrize("method", ["gnp", "sarsa", "gnp-ura"])
def test_a_published_policy_adapts(method):
    small = {} if method == "sarsa" else {"population": 20}
    origin = gnpkit.train("tileworld", method=method, generations=2, test_episodes=1, **small).policy
    result = gnpkit.adapt(origin, **({"generations": 5} if method == "gnp-ura" else {"steps": 400_000}))
    assert result.settings["method"] == ("gnp-ura" if method == "gnp-ura" else "auto")
    assert result.mean > (result.before - 5 if method == "gnp-ura" else 100)


def test_a_world_with_other_spaces_is_refused(trained):
    with pytest.raises(gnpkit.InputError, match="does not fit"):
        gnpkit.adapt(trained.policy, "CartPole-v1")
