"""The licence texts of everything in the binary, gathered from where its files came from."""

import platform
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

_LICENCE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)


def gathered(sources: Iterable[str]) -> str:
    bundled = {Path(source) for source in sources}
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt").read_text()
    parts = [(f"Python {platform.python_version()}", python), *_of_packages(bundled), *_of_system_libraries(bundled)]
    return "\n".join(f"{'=' * 100}\n{name}\n{'=' * 100}\n\n{text}" for name, text in parts)


def _of_packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        files = [Path(str(package.locate_file(file))) for file in package.files or ()]
        if bundled.isdisjoint(files):
            continue
        texts = [file.read_text(errors="replace") for file in files if _LICENCE.match(file.name)]
        stated = package.metadata["License-Expression"] or package.metadata["License"]
        if texts or stated:
            yield f"{package.name} {package.version}", "\n".join(texts) or f"Licensed under: {stated}\n"
        elif package.name != "commonplace-appliance":
            sys.exit(f"{package.name} states no licence, so it cannot be bundled.")


def _of_system_libraries(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    libraries = [
        f"*/{file.parent.name}/{file.name}" for file in bundled if re.match(r"(/usr)?/lib/[^/]+-linux-gnu/", str(file))
    ]
    owners = subprocess.run(["dpkg-query", "--search", *libraries], capture_output=True, text=True, check=True).stdout
    texts = {name: Path("/usr/share/doc", name, "copyright").read_text() for name in re.findall(r"(?m)^[^:]+", owners)}
    yield from sorted(texts.items())
    cited = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", "".join(texts.values())))
    yield from ((name, Path(name).read_text()) for name in sorted(cited) if Path(name).is_file())
