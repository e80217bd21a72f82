"""Where a node runs, and where a group of nodes can."""

import re
from functools import lru_cache
from typing import NamedTuple

from graphstat.ir.graph import Node
from graphstat.ops.kernels import find_kernel


class Device(NamedTuple):
    task: str
    kind: str
    """Such as CPU or GPU. Empty if the name leaves it open."""
    number: str

    def __str__(self) -> str:
        return f"{self.task}/device:{self.kind}:{self.number}"

    @property
    def host(self) -> "Device":
        return Device(self.task, "CPU", "0")


@lru_cache(1024)
def parse_device(name: str) -> Device:
    """A full or partial name, in the new or the old spelling. What it leaves open is the first of its kind."""
    parts = {"job": "localhost", "replica": "0", "task": "0"}
    kind, number = "", "0"
    for part in filter(None, re.sub(r":\*", "", name).split("/")):
        key, _, value = part.removeprefix("device:").partition(":")
        if key in parts:
            parts[key] = value or parts[key]
        elif key != "device":
            kind, number = key.upper(), value or "0"
    return Device("".join(f"/{key}:{value}" for key, value in parts.items()), kind, number)


def place(node: Node, target: str) -> Device:
    device = parse_device(node.device)
    if device.kind:
        return device
    needs_cpu = target == "cpu" or (not find_kernel(node, "GPU") and find_kernel(node, "CPU"))
    return Device(device.task, "CPU" if needs_cpu else "GPU", "0")


class Placement(NamedTuple):
    """The devices of a group's nodes. A group with a GPU runs there whole."""

    gpu: Device | None
    cpu: Device | None
    has_cpu_resource: bool = False

    @classmethod
    def of(cls, device: Device, uses_resource: bool) -> "Placement":
        return cls(device, None) if device.kind == "GPU" else cls(None, device, uses_resource)

    def join(self, other: "Placement") -> "Placement | None":
        """None if no one device can run both."""
        if self == other:
            return self
        gpus, cpus = {self.gpu, other.gpu} - {None}, {self.cpu, other.cpu} - {None}
        has_cpu_resource = self.has_cpu_resource or other.has_cpu_resource
        if len(gpus) > 1 or len(cpus) > 1 or (gpus and has_cpu_resource):
            return None
        return Placement(self.gpu or other.gpu, self.cpu or other.cpu, has_cpu_resource)

    def __str__(self) -> str:
        return str(self.gpu or self.cpu)
