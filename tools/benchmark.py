"""Measure asrhmm, and rewrite the tables of docs/performance.md and docs/text-performance.md.

    python tools/benchmark.py DATA [TABLE...]

With no table named, it measures all but the peers. Name `whisper`, `turbo`, `turbo_read` or
`whisper_read` (which need the `peers` extra) or `kaldi`
(which needs decode-faster on PATH) to run those. Wall times need an idle machine.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.page import publish

from asrhmm.runtime import ONE_THREAD

TABLES = {
    "accuracy": ("error_rates", "wide_beam", "no_speech", "confidence"),
    "punctuation": ("punctuation",),
    "searches": ("searches",),
    "tags": ("tagging",),
    "steering": ("grammars", "hotwords", "spotting", "adaptation"),
    "alignment": ("alignment", "pronunciation", "pass_marks", "long_alignment"),
    "graph": ("graph_orders",),
    "speakers": ("speakers", "speaker_names", "speaker_cost", "speaker_memory", "voice_encoders"),
    "interfaces": ("interfaces", "first_run"),
    "large": ("large_costs", "large_parts"),
    "recordings": ("recordings",),
    "batch": ("batch",),
    "live": ("live", "long_inputs"),
    "server": ("server",),
    "text": (
        "accuracy",
        "two_passes",
        "pinyin",
        "speed",
        "commands",
        "long_lines",
        "options",
        "learning",
    ),
    "numerals": ("numerals",),
    "scripts": ("traditional", "simplified"),
    "peers": ("whisper", "turbo", "turbo_read", "whisper_read", "kaldi"),
}

if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    homes = {table: module for module, tables in TABLES.items() for table in tables}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(homes))
    arguments = parser.parse_args()
    for table in arguments.tables or [table for table in homes if homes[table] != "peers"]:
        if table not in homes:
            parser.error(f"no table {table}")
        measure = getattr(import_module(f"benchmarks.{homes[table]}"), table)
        publish(table, measure(arguments.data))
