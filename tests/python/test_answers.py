"""The package against the command, and how it feels to use."""

import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
import typing

import pytest
import smfit
from smfit import _core, _keywords

GPUS = ["h100", "a100", "t4", "rtx4090", "gtx 650 ti", "8.6", "b200"]
KERNEL = {
    "regs": [0, 16, 33, 72, 255, 300],
    "smem": [0, "16K", 49153],
    "dyn_smem": [1024, "20K", "300K"],
    "dyn_smem_per_thread": [4, 64],
    "barriers": [0, 3, 17],
    "max_threads": [128, 512],
    "carveout": [0, 50],
    "no_opt_in": [True, False],
}
LAUNCH = {"problem": [10**6, (1920, 1080)], "grid": [100, (60, 135)], "cluster": [2, 16], "cooperative": [True]}
BLOCKS = [32, 200, 256, (32, 8), (8, 8, 4), 2048]
QUESTIONS = {
    "query": ({"block": BLOCKS}, KERNEL | LAUNCH),
    "recommend": ({}, KERNEL | LAUNCH | {"power_of_two": [True], "top": [1, 3]}),
    "sweep": ({"block": BLOCKS}, KERNEL | {"over": ["block", "regs", "smem"]}),
    "place": ({"bytes": ["4K", "80K"], "lanes": ["same", "scattered"], "order": ["random", "sequential"]}, KERNEL),
}


def check_same(command, name, *paths, **keywords):
    status, document = command(name, *paths, **keywords)
    if status == 2:
        with pytest.raises(smfit.InputError):
            getattr(smfit, name)(*paths, **keywords)
        return False
    result = getattr(smfit, name)(*paths, **keywords)
    assert result.to_dict() == (document["results"][0] if len(document.get("results", ())) == 1 else document)
    assert result.ok == (status == 0)
    for key, value in result.to_dict().items():
        assert isinstance(value, list | dict) or getattr(result, key) == value
    assert repr(result)
    return True


@pytest.mark.parametrize("name", QUESTIONS)
def test_random_questions_get_the_commands_answer(command, name):
    draw = random.Random(name)
    needed, optional = QUESTIONS[name]
    answered = 0
    for _ in range(60):
        keywords = {key: draw.choice(values) for key, values in needed.items()}
        keywords |= {key: draw.choice(values) for key, values in optional.items() if draw.random() < 0.25}
        gpu = draw.sample(GPUS, 2) if draw.random() < 0.2 else draw.choice(GPUS)
        answered += check_same(command, name, gpu=gpu, **keywords)
    assert answered >= 40


def test_builds_get_the_commands_answer(command, built):
    draw = random.Random(1)
    files = [built / name for name in ("orchard.cubin", "grown.cubin", "grown.log", "liborchard.a", "calls.fatbin")]
    answered = 0
    for _ in range(20):
        optional = {"gpu": ["h100", "a100"], "block": BLOCKS, "kernel": ["tiled", "c*"], "dyn_smem": ["20K"]}
        keywords = {key: draw.choice(values) for key, values in optional.items() if draw.random() < 0.3}
        answered += check_same(command, "inspect", *draw.sample(files, draw.randint(1, 2)), **keywords)
        answered += check_same(command, "diff", *draw.sample(files, 2), **keywords)
    assert answered >= 20


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_code_gets_the_commands_answer(command, built):
    draw = random.Random(2)
    for _ in range(4):
        kernel = {"from_": built / "calls.fatbin", "kernel": draw.choice(["calls_mix", "capped"])}
        assert check_same(command, "bounds", gpu=draw.choice(["h100", "b200"]), block=draw.choice([128, 256]), **kernel)
    assert check_same(command, "recommend", gpu="h100", from_=built / "transpose.ptx", problem=(4096, 4096))


def test_a_check_is_true_only_if_the_launch_is_right(command, built):
    launch = {"gpu": "h100", "from_": built / "launches.fatbin", "kernel": "transpose", "block": (32, 8)}
    sized = launch | {"args": "280000B,280000B,1000,70"}
    for keywords, verdict, ok in [
        (sized | {"grid": (32, 9)}, "ok", True),
        (sized | {"grid": (31, 9)}, "wrong", False),
        (launch, "unknown", True),
    ]:
        assert check_same(command, "check", **keywords)
        checked, queried = smfit.check(**keywords), smfit.query(**keywords)
        assert (checked.verdict, checked.ok, queried.ok) == (verdict, ok, True)
        assert bool(checked) == checked.is_right == queried.is_right == (verdict == "ok")
        assert repr(checked).splitlines()[0] == repr(queried).splitlines()[0]
    wrong = smfit.check(**sized, grid=(31, 9))
    assert repr(wrong).startswith("Wrong")
    assert (wrong.faults[0].code, wrong.cure.grid) == ("work_left_undone", (32, 9, 1))
    assert not smfit.query(gpu="h100", block=256).is_right


def test_the_old_launch_is_compared_and_kept(built):
    old = {"gpu": "h100", "kernel": built / "launches.fatbin", "name": "transpose", "args": (None, None, 1000, 70)}
    old |= {"old_block": (32, 8), "old_grid": (32, 9)}
    assert smfit.check(**old, block=(16, 16), grid=(63, 5)).same_result == "same"
    assert smfit.check(**old, block=(16, 16), grid=(63, 4)).same_result == "differs"
    advice = smfit.recommend(**old)
    assert advice.is_right
    assert [candidate.block for candidate in advice.candidates if candidate.is_old] == [(32, 8, 1)]


def test_each_launch_of_a_recording_is_a_result(built):
    checked = smfit.check(kernel=[built.parent / "recording.json", built / "transpose.ptx"])
    assert [bool(result) for result in checked.results] == [True, False, True, False]  # two have no code
    assert [result.ok for result in checked.results] == [True, False, True, True]  # one's grid cannot be resident
    assert not checked


def test_a_kernel_is_a_path_or_bytes(built):
    path = built / "grown.cubin"
    results = [smfit.query(gpu="h100", kernel=kernel, name="tiled") for kernel in (path, str(path), path.read_bytes())]
    assert [result.blocks_per_sm for result in results] == [5, 5, 5]


def test_results_are_typed():
    # As an H100 holds them; dividing the register file gives 7.
    assert smfit.query(gpu="h100", block=256, regs=33).blocks_per_sm == 6
    best = smfit.recommend(gpu="h100", problem=(1920, 1080), grid=(60, 135))
    assert (best.grid, best.block) == ((60, 135, 1), (32, 8, 1))
    refused = smfit.query(gpu=["h100", "t4"], block=2048)
    assert not refused.ok
    assert refused.results[1].problems[0].code == "too_many_threads"
    assert refused.results[1].blocks_per_sm == 0
    assert [result.ok for result in smfit.query(gpu=["h100", "t4"], block=64, dyn_smem="99K").results] == [True, False]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"block": 256, "dyn_smem": "lots"}, "^dyn_smem: "),
        ({}, "block is needed, such as block=256; smfit.recommend"),
        ({"block": 256, "regz": 3}, "the nearest is regs"),
        ({"block": True}, "block does not take True"),
        ({"block": 256, "name": "k"}, "name picks a kernel in a file; name the file with kernel"),
        ({"block": 256, "kernel": 3.5}, "a float is no path"),
        ({"block": 256, "kernel": os.fsdecode(b"\xff.cubin")}, "cannot read"),
    ],
)
def test_errors_speak_of_keywords(keywords, message):
    with pytest.raises(ValueError, match=message) as raised:
        smfit.query(gpu="h100", **keywords)
    assert raised.type is smfit.InputError
    assert "--" not in str(raised.value)


@pytest.mark.parametrize("name", ["query", "check", "recommend", "bounds", "sweep", "place", "inspect", "diff"])
def test_the_typed_keywords_are_the_librarys(name):
    typed = set(typing.get_type_hints(getattr(_keywords, "Build" if name in ("inspect", "diff") else name.title())))
    options = {option[0] for option in getattr(_core, name + "_options")() if option[0].islower()}
    assert typed - {"name", "from_"} == options - {"from"}
    assert "dyn_smem: " in getattr(smfit, name).__doc__


def test_a_notebook_gets_charts_and_keeps_names_as_text():
    assert "&lt;svg" in smfit.sweep(gpu="h100", regs=72)._repr_html_()
    log = b"ptxas info : Compiling entry function '<b>' for 'sm_90'\nptxas info : Used 32 registers\n"
    assert "<td>&lt;b&gt;</td>" in smfit.inspect(log)._repr_html_()


def test_no_framework_is_imported(built):
    script = "import sys, smfit; smfit.triton; smfit.inspect(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, built / "grown.cubin"], text=True).split()
    assert "smfit" in loaded
    assert not {"triton", "cupy", "numba", "torch", "cuda", "numpy"} & set(loaded)


def test_long_work_lets_other_threads_run_and_can_be_interrupted(tmp_path, monkeypatch):
    started = tmp_path / "started"
    (tmp_path / "nvcc").write_text(f"#!/bin/sh\ntouch '{started}'\nexec sleep 900\n")
    (tmp_path / "nvcc").chmod(0o755)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))

    def interrupt():
        while not started.exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        smfit.recommend(gpu="h100", kernel="slow.cu")
    signal.signal(signal.SIGINT, earlier)
    assert not any((tmp_path / "scratch").iterdir())
