import numba
import numpy as np
import pytest

from gnpkit.engine.jit import kernel, source_hash


def test_a_change_to_a_callee_in_another_file_changes_the_cache_key(tmp_path):
    keys = []
    for folder, body, unrelated in ("a", "1", ""), ("b", "2", ""), ("c", "1", "changed"):
        package = tmp_path / folder / "gnpkit"
        package.mkdir(parents=True)
        (package / "entry.py").write_text("from gnpkit.middle import step\n")
        (package / "middle.py").write_text("from gnpkit import callee\n")
        (package / "callee.py").write_text(f"value = {body}\n")
        (package / "other.py").write_text(unrelated)
        keys.append(source_hash(package.parent, "gnpkit.entry"))
    assert keys[0] == keys[2] != keys[1]


def test_reference_counting_is_really_off():
    """The option is private to Numba. Without it a kernel could allocate, and a step would be far slower."""
    with pytest.raises((RuntimeError, numba.TypingError), match=r"NRT|Only accept returning"):
        kernel(lambda count: np.zeros(count).sum())(3)
