"""FMPy's side of the tests. It takes a job as JSON, and prints its result as JSON."""

import json
import shutil
import sys
import time

import fmpy
from fmpy.simulation import apply_start_values
from fmpy.util import compile_platform_binary
from fmpy.validation import validate_fmu


def simulate(file, hz, steps, outputs, start=None):
    began = time.perf_counter()
    result = fmpy.simulate_fmu(
        file, validate=False, stop_time=steps / hz, output_interval=1 / hz, output=outputs, start_values=start or {}
    )
    return result, time.perf_counter() - began


def rows(**job):
    """Each variable's values after every step, with an array's elements in a row."""
    result, _ = simulate(**job)
    return {name: result[name][1:].reshape(len(result) - 1, -1).astype(float).tolist() for name in job["outputs"]}


def seconds(**job):
    result, took = simulate(**job)
    assert len(result) >= job["steps"]
    return took


class Instance:
    def __init__(self, file, start, strict):
        description = fmpy.read_model_description(file)
        self.variables = {v.name: v for v in description.modelVariables}
        self.folder = fmpy.extract(file)
        self.fmu = fmpy.instantiate_fmu(self.folder, description, require_functions=strict)
        apply_start_values(self.fmu, description, start)
        if description.fmiVersion == "2.0":
            self.fmu.setupExperiment(startTime=0)
        self.fmu.enterInitializationMode()
        self.fmu.exitInitializationMode()

    def get(self, name):
        v = self.variables[name]
        value = getattr(self.fmu, "get" + v.type)([v.valueReference])[0]
        return value.decode() if isinstance(value, bytes) else value

    def set(self, name, value):
        v = self.variables[name]
        getattr(self.fmu, "set" + v.type)([v.valueReference], [value])

    def close(self):
        self.fmu.terminate()
        self.fmu.freeInstance()
        shutil.rmtree(self.folder)


def loop(plant, pid, hz, steps, period):
    """A plant, and a controller that takes one step for each period of the plant's."""
    plant, pid = Instance(plant, {}, False), Instance(pid, {}, False)
    force, values = pid.get("y"), []
    for step in range(steps):
        plant.set("u", force)
        if step % period == 0:
            pid.set("u", plant.get("y"))
            pid.fmu.doStep(step / hz, period / hz)
        plant.fmu.doStep(step / hz, 1 / hz)
        if step % period == period - 1:
            force = pid.get("y")
        values.append([plant.get("y"), force])
    plant.close()
    pid.close()
    return values


def ring_seconds(file, count, hz, steps):
    """Times the least that steps FMUs in a ring and keeps their outputs."""
    instances = [Instance(file, {}, False) for _ in range(count)]
    fmus = [instance.fmu for instance in instances]
    u, y = ([instances[0].variables[name].valueReference] for name in "uy")
    outputs, rows, dt = [[0.0]] * count, [], 1 / hz
    began = time.perf_counter()
    for step in range(steps):
        for i, fmu in enumerate(fmus):
            fmu.setReal(u, outputs[i - 1])
            fmu.doStep(step * dt, dt)
        outputs = [fmu.getReal(y) for fmu in fmus]
        rows.append(outputs)
    took = time.perf_counter() - began
    for instance in instances:
        instance.close()
    return took


def take_part(file, address, dt, steps, outputs, inputs):
    """A model around fgtime's FMU: it reads the outputs after each step, and sets the next of each input."""
    rig, values = Instance(file, {"address": address}, True), []
    for step in range(steps):
        rig.fmu.doStep(step * dt, dt)
        values.append({name: rig.get(name) for name in outputs})
        for name, series in inputs.items():
            rig.set(name, series[step])
    rig.close()
    return values


def start_values(file: str, start: dict[str, object]) -> dict[str, object]:
    """The variables that were given start values, after the initialization."""
    instance = Instance(file, start, True)
    values = {name: instance.get(name) for name in start}
    instance.close()
    return values


def run(file, address, dt, stop):
    """The plain use of an importer. It returns the rig's sim time after each step."""
    result = fmpy.simulate_fmu(file, stop_time=stop, output_interval=dt, start_values={"address": address})
    return result["sim_sec"][1:].tolist()


JOBS = {
    "rows": rows,
    "seconds": seconds,
    "loop": loop,
    "ring-seconds": ring_seconds,
    "take-part": take_part,
    "run": run,
    "start": start_values,
    "validate": lambda file: validate_fmu(file),
    "compile": lambda file: compile_platform_binary(file),
}

answer = JOBS[sys.argv[1]](**json.loads(sys.argv[2]))
print("\n" + json.dumps(answer))
