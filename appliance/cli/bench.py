"""The command that tells an owner what this box can do."""

import sys
import textwrap
from pathlib import Path
from typing import Any

import click
import msgspec

from appliance.cli.common import data_option, examples, json_option, say, show, table
from appliance.core.errors import Invalid
from appliance.core.settings import FILE_NAME, Settings, load_settings


def as_report(figures: dict[str, Any]) -> str:
    told = [*_describe_night(figures["night"]), _describe_moving_in(figures["moving_in"]), _describe_power(figures)]
    return "\n\n".join([as_table(figures), *(textwrap.fill(paragraph, 100) for paragraph in told)])


def _describe_night(night: dict[str, Any]) -> list[str]:
    alone = (
        f"In a night of {night['minutes']:g} minutes this box can compare an estimated {night['notes']:,} new notes, "
        "if every second one repeats another. Any more wait for the next night."
    )
    if not (pace := night["pace"]):
        return [alone, "This box runs no night model, so its speed was not measured."]
    speed = (
        f"The night model takes {_word_time(pace['pair_seconds'])} for a pair of short notes, and "
        f"{_word_time(pace['summary_seconds'])} for each of up to {night['most_summaries']} summaries."
    )
    if count := night["notes_with_night_model"]:
        return [alone, f"{speed} It can keep up with an estimated {count:,} new notes a night."]
    return [alone, f"{speed} A night is too short for them all; raise dream.minutes to make room."]


def _describe_moving_in(moving: dict[str, Any]) -> str:
    return (
        f"Moving in a workspace of 1 MB takes an estimated {_word_time(moving['seconds'] / moving['megabytes'])}, "
        f"until all of it can be found by meaning. The {moving['megabytes'] * 1000:,.0f} kB of this test took "
        f"{_word_time(moving['seconds'])}."
    )


def _describe_power(figures: dict[str, Any]) -> str:
    readings = {"at rest": figures["idle"]["watts"], "while a workspace moves in": figures["moving_in"]["watts"]}
    if known := [f"{watts:.1f} W {when}" for when, watts in readings.items() if watts]:
        return f"The processor draws {' and '.join(known)}. The rest of the box comes on top of that."
    return "Power was not measured: this machine does not report it, or only to root."


def _word_time(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds:.0f} seconds" if seconds >= 10 else f"{seconds:.1f} seconds"


def as_table(figures: dict[str, Any]) -> str:
    def latency(of: dict[str, float]) -> str:
        return f"{of['median_ms']:.1f} ms (95% within {of['p95_ms']:.1f})"

    def by_threads(times: dict[int, float]) -> str:
        return ", ".join(f"{ms:.0f} ms on {count} thread{'s' * (count > 1)}" for count, ms in times.items())

    dream, idle = figures["dream"], figures["idle"]
    best = [f"dream.threads = {figures['best_threads']}"]
    best += [f'models.{role} = "{times["best"]}"' for role, times in figures["quantizations"].items()]
    rows = [
        ["Processor", f"{figures['processor']}, {figures['cores']} cores: {' '.join(figures['features'])}"],
        ["Embedder", f"{figures['embedder']} (kernels: {', '.join(figures['kernels'])})"],
        ["Embedding", f"{figures['embed_question_ms']:.1f} ms a question, {figures['embed_note_ms']:.1f} ms a note"],
        ["Judge", by_threads(figures["judge_ms"])],
        ["Grader", by_threads(figures["grader_ms"])],
        *(
            [f"{role.title()} in 4 bits", f"{times['q4_0_ms']:.0f} ms, against {times['q8_0_ms']:.0f} ms in 8 bits"]
            for role, times in figures["quantizations"].items()
        ),
        ["Dream", f"{dream['seconds']:.0f} s for {dream['notes']} new notes, with a peak of {dream['peak_mb']:.0f} MB"],
        ["Start", f"{figures['start_seconds']:.1f} s to the first answer, with {figures['notes']:,} notes"],
        ["Write", latency(figures["write"])],
        ["Search", latency(figures["search"])],
        ["Memory", f"{figures['memory_mb']:.0f} MB (PSS)"],
        ["At rest", f"{idle['core_percent']:.3f}% of a core, {idle['wake_ups_a_second']:.1f} wake-ups a second"],
        ["Disk at rest", f"{idle['bytes_written']:,} bytes written"],
        ["Best settings", ", ".join(best) + " (saved)" * figures["tuned"]],
    ]
    return table(rows)


@click.command(epilog=examples("commonplace bench", "commonplace bench --tune", "commonplace bench --json > box.json"))
@click.option("--notes", type=click.IntRange(1, 100_000), default=1000, show_default=True, help="The memory's size.")
@click.option("--quick", is_flag=True, help="Take few samples: rougher, and done in about half a minute.")
@click.option("--tune", is_flag=True, help="Save the best thread count and quantization in the settings.")
@data_option
@json_option
def bench(notes: int, quick: bool, tune: bool, data: Path, as_json: bool) -> None:
    """Measure this box in a few minutes, on a scratch memory. Your notes are not touched."""
    if sys.platform != "linux":
        raise Invalid("The measurements come from /proc, so this command needs Linux.")
    if quick and tune:
        raise click.UsageError("--quick tries one thread count only, so it cannot --tune.")
    from appliance.measuring import tuning
    from appliance.measuring.suite import measure

    settings = load_settings(data) if (data / FILE_NAME).exists() else Settings()
    figures = measure(settings, notes=notes, quick=quick, progress=lambda step: say(step, err=True))
    if tune:
        tuning.save(data, settings.models, figures.best_threads, figures.quantizations)
    show(msgspec.to_builtins(figures) | {"tuned": tune}, as_json, as_report)
