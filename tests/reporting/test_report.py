import shutil
from contextlib import contextmanager

import gymnasium
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from random_policies import AWKWARD, TILES, policy_of, random_graph, random_pool
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app
from gnpkit.reporting.watching import watch
from gnpkit.worlds.resolve import open_world

PIXELS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data].join()"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("the report is tested in Chromium, which is not installed (apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, file):
    """The page, which must ask for nothing but itself and log no error."""
    page, problems = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on(
        "request", lambda sent: sent.url.startswith(("data:", file.as_uri())) or problems.append(sent.url)
    )
    page.goto(file.as_uri())
    expect(page.locator("#verdict")).not_to_be_empty(timeout=30_000)
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "run"
    return gnpkit.train("tileworld", method="gnp", generations=3, workers=1, test_episodes=40, out=out)


def test_the_player_shows_the_world_and_the_path_of_each_turn(browser, run):
    assert CliRunner().invoke(app, ["report", str(run.out), "--workers", "1"]).exit_code == 0
    with opened(browser, run.out / "report.html") as page:
        expect(page.locator(".chart svg")).to_have_count(3)
        expect(page.locator("#graph .node")).to_have_count(run.policy.size)
        expect(page.locator("#settings")).to_contain_text(run.versions["numba"])
        page.get_by_role("button", name="worst").click()
        seed = int(page.locator("#seed").inner_text().split()[-1])
        turns = [
            (one.picture(True), one.agent is not None and one.explain())
            for one in watch(run.policy, open_world("tileworld"), seed)
        ]
        for place in (100, 31):  # forward, then back
            page.locator("#slider").fill(str(place))
            picture, why = turns[place]
            shown = np.array(page.locator("#world").evaluate(PIXELS).split(","), np.uint8)
            assert np.array_equal(shown.reshape(*picture.shape[:2], 4)[:, :, :3], picture)
            expect(page.locator("#verdict")).to_contain_text(why.action)
            expect(page.locator("#why > div > :last-child")).to_have_text([visit.text for visit in why.path])
            expect(page.locator("#walk .node.lit")).to_have_count(len({visit.node for visit in why.path}))
        page.locator("#slider").fill(str(len(turns) - 3))
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#reason")).to_contain_text(f"It scored {run.evaluation.worst:g} ")


class Awkward(gymnasium.Env):
    """It has awkward names, and draws nothing."""

    observation_space = gymnasium.spaces.Tuple(
        [gymnasium.spaces.Box(-1, 1, (2,)), gymnasium.spaces.MultiDiscrete([3, 3])]
    )
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self):
        names = [feature.name for feature in AWKWARD.features]
        values = {feature.name: feature.values for feature in AWKWARD.features if feature.values}
        self.metadata = {"feature_names": names, "value_names": values, "action_names": AWKWARD.actions}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        seen = self.np_random.uniform(-1, 1, 2), self.np_random.integers(3, size=2)
        return seen, float(action), self.np_random.random() < 0.02, False, {}


def test_the_rule_table_sorts_and_filters_and_awkward_names_stay_text(browser, tmp_path):
    world = open_world(Awkward)
    pool = random_pool(np.random.default_rng(0), world.interface, 30, matching="partial")
    policy = gnpkit.Policy(pool, world.interface, world.reference)
    with opened(
        browser, gnpkit.report(policy, tmp_path / "a.html", world=Awkward, shrink=False, workers=1)
    ) as page:
        rows = page.locator("#rules tbody tr:visible")
        expect(rows).to_have_count(30)
        expect(page.locator("#seen")).to_contain_text('"</script>"')
        page.locator("#filter").fill("</script>")
        expect(rows).to_have_count(sum("</script>" in line for line in str(policy).splitlines()))
        page.locator("#filter").fill("")
        page.locator("#action").select_option('"<b>&amp;"')
        expect(rows).to_have_count(sum(rule.action == 2 for rule in pool.rules))
        page.locator("#action").select_option("")
        page.get_by_role("button", name="Strength").click()
        strengths = list(map(float, rows.locator("td:nth-child(4)").all_inner_texts()))
        assert strengths == sorted((rule.strength for rule in pool.rules), reverse=True)
        page.locator("#firing").check()
        assert 0 < rows.count() == page.locator("#why > div").count() < 30


def test_a_policy_and_a_result_display_themselves(run):
    shown = run._repr_html_()
    assert shown.count("<svg") == 3 and str(run.evaluation) in shown
    for program in (
        random_pool(np.random.default_rng(0), AWKWARD),
        random_graph(np.random.default_rng(1), AWKWARD),
    ):
        shown = policy_of(program, AWKWARD)._repr_html_()
        assert "&lt;/script&gt;" in shown and "</script>" not in shown and "<b>&amp;" not in shown


def test_a_report_replaces_no_other_kind_of_file(tmp_path):
    with pytest.raises(gnpkit.InputError, match=r"ends in \.html"):
        gnpkit.report(policy_of(random_pool(np.random.default_rng(0), TILES)), tmp_path / "policy.json")
