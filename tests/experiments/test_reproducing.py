import csv
import json

import pytest
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app
from gnpkit.experiments import running
from gnpkit.experiments.definition import BUILT_IN, load_experiment
from gnpkit.experiments.measures import MEASURES
from gnpkit.experiments.trials import first_trials, round_robin
from gnpkit.training.folder import locked

OWN = """
world = "tileworld"
runs = 3
test_worlds = 4
shared_layout = true

[settings]
generations = 4
population = 12

[variants]
graph = { method = "gnp" }
one = { method = "gnp-ra" }
two = { method = "gnp-mra", order = 2 }

[[claims]]
text = "Pools | grow <b>with the order"
published = "9 against 4"
measure = "size"
order = ["two", "one"]

[[claims]]
text = "A graph is larger than its pool"
order = ["graph:size_curve@0.2", "two:size"]
"""


@pytest.fixture
def own(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text(OWN)
    return path


@pytest.fixture
def trainings(monkeypatch):
    """The variants of each training that is run."""
    ran, run_together = [], running.run_together

    def counted(trials):
        ran.append([trial.variant for trial in trials])
        return run_together(trials)

    monkeypatch.setattr(running, "run_together", counted)
    return ran


def reproduce(path, **options):
    return gnpkit.reproduce(path, out=path.parent / "out", workers=1, **options)


def rows_of(path):
    with (path.parent / "out" / path.stem / "runs.csv").open() as file:
        return list(csv.DictReader(file))


def test_claims_are_judged_and_pools_share_one_evolution(own, trainings):
    findings = reproduce(own, runs=6).findings
    assert [finding.verdict for finding in findings] == ["holds", "does not hold"]
    assert findings[0][-2:] == (6, "4") and trainings == [["graph", "one", "two"]] * 6
    assert (
        r"| Pools \| grow \<b>with the order | 9 against 4 |"
        in (own.parent / "out/own/report.md").read_text()
    )
    alone = gnpkit.train(
        "tileworld",
        **{
            "method": "gnp-mra",
            "order": 2,
            "generations": 4,
            "population": 12,
            "seed": 2,
            "test_episodes": 4,
        },
        world_settings={"layout": 2},
        workers=1,
    )
    row = next(row for row in rows_of(own) if (row["variant"], row["seed"]) == ("two", "2"))
    assert (float(row["test"]), int(row["size"])) == (alone.mean, alone.policy.size)


def test_only_missing_damaged_or_changed_runs_are_done_again(own, trainings):
    reproduce(own, runs=2)
    shelf = own.parent / "out/own.jsonl"
    shelf.write_bytes(shelf.read_bytes()[:-20])
    reproduce(own)
    assert trainings[2:] == [["two"], ["graph", "one", "two"]]
    own.write_text(OWN.replace('"gnp-ra"', '"gnp-ra", mu = 5'))
    reproduce(own)
    assert trainings[4:] == [["one"]] * 3 and len(rows_of(own)) == 9
    reproduce(own, runs=9, report_only=True)
    assert len(trainings) == 7


def test_a_longer_length_takes_over_once_it_has_three_runs(own):
    assert reproduce(own, runs=4, generations=2).findings[0][-2:] == (4, "2 of 4")
    reproduce(own, runs=2)
    assert reproduce(own, report_only=True).findings[0][-2:] == (4, "2 of 4")
    assert reproduce(own).findings[0][-2:] == (3, "4")


def test_every_measure_and_every_kind_of_plot(tmp_path):
    settings = 'generations = 3\npopulation = 12\nmethod = "gnp-ura"\ncredit = true\npruning = "rank"'
    variants = '"a$x$" = {}\ntable = { method = "sarsa" }\nkept = { method = "gnp-rap" }'
    text = f'world = "tileworld-dynamic"\nruns = 1\ntest_worlds = 2\n[settings]\nworld.steps = 30\n{settings}'
    text += f"\n[variants]\n{variants}\n"
    text += f"[[claims]]\ntext = ''\nwithin = [0, 1]\nvalues = {['table:changing', 'kept:changing']}\n"
    values = [f"a$x$:{name}" for name in MEASURES if not name.endswith(("usage", "world", "traces"))]
    text += f"[[claims]]\ntext = ''\nwithin = [0, 1]\nvalues = {values}\n"
    for measure in ("test", "test_curve", "by_world", "training_usage", "test_usage", "traces"):
        text += f'[[plots]]\ntitle = "../{measure}"\nmeasure = "{measure}"\nvariants = ["a$x$"]\n'
    text += '[[plots]]\ntitle = "sweep"\nx = [1, 2]\nlines.all = ["table", "kept"]\n'
    (tmp_path / "all.toml").write_text(text)
    reproduce(tmp_path / "all.toml")
    assert len(list((tmp_path / "out/all").glob("*.png"))) == 7
    row = {name: float(value) for name, value in list(rows_of(tmp_path / "all.toml")[0].items())[1:]}
    assert row["size"] == row["good_rules"] - row["overlap"] + round(0.2 * row["overlap"])
    assert 0 < row["final_size"] - row["size"] <= row["updated"]
    assert all(
        0 < row[name] < 1 for name in ("skips", "evenness", "usage_shift", "complete_share", "partial_share")
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_experiments_are_valid(name):
    experiment = load_experiment(name)
    assert first_trials(experiment, quick=True).keys() == experiment.variants.keys() and experiment.plots


def test_the_start_node_has_ten_designed_and_ten_random_maps_of_each_sort():
    trial = first_trials(load_experiment("start-node"))["fast"]
    maps = [
        {world.map_of(seed) for seed in range(20)}
        for run in (0, 1)
        for world in _worlds(trial.of_run(run))[:2]
    ]
    assert [len(own) for own in maps] == [20] * 4
    assert (len(maps[0] & maps[1]), len(maps[0] & maps[2]), len(maps[1] & maps[3])) == (0, 10, 10)


def _worlds(trial):
    return trial.stage.worlds(trial.settings.run)


def test_a_shorter_variant_is_the_beginning_of_a_longer_one(tmp_path, trainings):
    lines = [
        'world = "tileworld"\nruns = 1\ntest_worlds = 4\n[settings]\npopulation = 12\n[variants]',
        'short = { method = "gnp-rap", generations = 3, rule_sources = 2 }',
        'long = { method = "gnp-rap", generations = 7 }',
        '[[plots]]\ntitle = "Rules"\nmeasure = "size_curve"\nvariants = ["short", "long"]',
    ]
    results = []
    for name, text in (("shared", "}"), ("apart", ", alone = true }")):
        path = tmp_path / f"{name}.toml"
        path.write_text("\n".join(lines).replace("}", text))
        reproduce(path)
        rows = [[row[key] for key in ("generations", "test", "training", "size")] for row in rows_of(path)]
        results.append((rows, (tmp_path / "out" / name / "series.csv").read_text()))
    assert trainings == [["short", "long"], ["short"], ["long"]] and results[0] == results[1]


def test_the_static_experiments_share_their_evolutions():
    firsts = [first_trials(load_experiment(name), runs=1) for name in ("accumulation", "multi-order")]
    assert len({trial.evolution() for own in firsts for trial in round_robin(own.values())}) == 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs = 3", "rnus = 3", "did you mean 'runs'"),
        ("population", "populaton", "did you mean 'population'"),
        ('"gnp-ra"', '"gnp-rb"', "one: unknown method"),
        ('["two", "one"]', '["two", "once"]', "did you mean 'one'"),
        ('["two", "one"]', '["two"]', "two or more"),
        ('"size"', '"overlap"', "needs pruning"),
        ('"size"', '"by_world"', "cannot be judged"),
        ("@0.2", "@7", "share up to 1"),
        ("graph =", '"=1+1" =', "must begin with"),
        ("order = 2", "seed = 2", "first_seed"),
        ('"tileworld"', "7", "Gymnasium"),
        ("[settings]", "[settings", "not valid TOML"),
    ],
)
def test_a_bad_experiment_is_refused_before_any_work(own, old, new, message):
    own.write_text(OWN.replace(old, new))
    with pytest.raises(gnpkit.InputError, match=message):
        reproduce(own)
    assert not (own.parent / "out").exists()


def test_two_processes_cannot_add_to_one_folder(own):
    with locked(own.parent / "out"), pytest.raises(gnpkit.InputError, match="another process"):
        reproduce(own)


def test_the_command_reads_a_file_as_windows_saves_it(own):
    own.write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "  \r\n").encode())
    arguments = [
        "reproduce",
        str(own),
        "--quick",
        "--workers",
        "1",
        "--out",
        str(own.parent / "out"),
        "--json",
    ]
    answer = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert answer["quick"] and [claim["runs"] for claim in answer["claims"]] == [2, 2]
