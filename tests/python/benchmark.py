#!/usr/bin/env python3
"""Times an import and a query, beside Nsight Compute's ncu_occupancy if that is on PYTHONPATH.

With --launches, on a GPU, it also times what smfit.checking() adds to a launch.
"""

import importlib.util
import statistics
import subprocess
import sys
import timeit

import smfit


def import_ms(module):
    script = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return 1e3 * statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))


def call_us(function):
    return 1e6 * statistics.median(timeit.repeat(function, number=2000, repeat=9)) / 2000


def ncu_query():
    import ncu_occupancy

    calculator = ncu_occupancy.OccupancyCalculator(9, 0)
    return lambda: calculator.get_sm_occupancy(
        ncu_occupancy.OccupancyParameters(
            shared_mem_size=233472, threads_per_block=256, registers_per_thread=33, shared_mem_per_block=0
        )
    )


def launch_costs_us():
    """For each framework: a launch that was checked before, and the same outside smfit.checking()."""
    import cupy
    import torch
    from test_checking import double

    values = torch.zeros(1000, device="cuda")
    array = cupy.asarray(values)
    fill = cupy.RawKernel('extern "C" __global__ void fill(float* x, int n) { x[threadIdx.x] = n; }', "fill")
    for name, launch in {
        "Triton": lambda: double[(1,)](values, values, 1000),
        "CuPy": lambda: fill((1,), (256,), (array, cupy.int32(0))),
    }.items():
        plain_us = call_us(launch)
        with smfit.checking(strict=True):
            yield name, call_us(launch), plain_us


def main():
    def query():
        return smfit.query(gpu="h100", block=256, regs=33)

    print(f"smfit: import {import_ms('smfit'):.1f} ms, query {call_us(lambda: query().occupancy):.1f} us,", end=" ")
    print(f"with every key {call_us(lambda: query().limited_by):.1f} us", flush=True)
    if importlib.util.find_spec("ncu_occupancy"):
        print(f"ncu_occupancy: import {import_ms('ncu_occupancy'):.1f} ms, query {call_us(ncu_query()):.1f} us")
    if "--launches" in sys.argv:
        for name, checked_us, plain_us in launch_costs_us():
            print(f"{name}: a repeated launch {checked_us:.1f} us, unchecked {plain_us:.1f} us")


if __name__ == "__main__":
    main()
