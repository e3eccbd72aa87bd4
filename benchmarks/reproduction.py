"""Rewrite the results in docs/reproduction.md from the kept runs. It trains nothing.

python -m benchmarks.reproduction
"""

import shutil
import tempfile
from pathlib import Path

import gnpkit
from gnpkit.experiments.claims import claims_table
from gnpkit.experiments.definition import BUILT_IN, PUBLISHED, load_experiment
from gnpkit.experiments.reproducing import Reproduction

ROOT = Path(__file__).parents[1]
RUNS, PAGE = Path("benchmarks/results/reproduction"), ROOT / "docs/reproduction.md"
MARK = "<!-- python -m benchmarks.reproduction writes everything below. -->\n"
PICTURES = {
    "accumulation": "a-graph-and-its-pool",
    "pruning": "test-scores",
    "updating": "new-boards",
    "credit": "test",
    "start-node": "the-start-rate",
    "stages": "test-scores",
}
OUR_OWN = ("Not published", "A next step")


def section(name, findings, folder):
    own = [finding for finding in findings if finding.experiment == name]
    parts = [f"### {load_experiment(name).title}\n", f"`gnpkit reproduce {name} --out {RUNS.as_posix()}`\n"]
    if own:
        parts.append(claims_table(own))
    if name not in PUBLISHED:
        blocks = (folder / name / "report.md").read_text(encoding="utf-8").split("\n\n")
        parts += [block.strip() + "\n" for block in blocks if block.startswith("| variant")]
    picture = folder / name / f"{PICTURES.get(name)}.png"
    if picture.exists():
        shutil.copy(picture, PAGE.parent / "images" / f"reproduction-{name}.png")
        parts.append(f"![{picture.stem.replace('-', ' ')}](images/reproduction-{name}.png)\n")
    return "\n".join(parts)


if __name__ == "__main__":
    (PAGE.parent / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / RUNS, Path(scratch) / "runs"))
        findings = gnpkit.reproduce(BUILT_IN, report_only=True, out=folder).findings
        sections = [section(name, findings, folder) for name in BUILT_IN]
    published = [one for one in findings if one.experiment in PUBLISHED and not one.claim.startswith(OUR_OWN)]
    tally = f"The sources' claims fill {len(published)} rows, some split or read in two ways. Verdicts: "
    tally += f"{Reproduction(published, folder).tally()}.\n"
    prose = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text("\n".join([prose + MARK, tally, *sections]), encoding="utf-8")
    print(tally, end="")
