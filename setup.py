"""Builds the two modules in C. Everything else about the package is in pyproject.toml."""

from pathlib import Path

from setuptools import Extension, setup


def describe(name: str, folder: str, contraction: str) -> Extension:
    return Extension(
        name,
        sources=sorted(map(str, Path(folder).glob("*.c"))),
        depends=sorted(map(str, Path(folder).glob("*.h"))),
        # No -march: the code names its own instructions, and the best ones are chosen at run time.
        extra_compile_args=["-std=c11", "-O3", "-g0", f"-ffp-contract={contraction}", "-fvisibility=hidden"],
        libraries=["m"],
        py_limited_api=True,
    )


setup(
    ext_modules=[
        describe("appliance.inference._encoder", "native", "fast"),
        describe("appliance.index._signs", "native/index", "off"),  # what it stores is the same on every processor
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
