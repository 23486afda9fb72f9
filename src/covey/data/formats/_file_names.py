"""The samples in the names of files, by which counting programs name their columns."""

import re
from collections.abc import Container
from itertools import combinations

_FILE_NAME = re.compile(
    r".*[/\\].*|.*[._](?:[bs]am|cram|f(?:ast)?q|gz|txt|tab|tsv|csv|sf|h5|cel|idat|counts?|htseq|"
    r"results|out|raw|mzml|wiff|dia|d|fcs|profiled?|metaphlan\w*)|profiled_.*",
    re.IGNORECASE,
)
# STAR adds its own words to a sample's name with nothing between.
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[^\W_])(?=Aligned|ReadsPerGene)")


def is_file_name(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name))


def samples_in(files: list[str], samples: list[str]) -> dict[str, str]:
    """The sample whose name stands as whole words in each file's name, or else in its folder's."""
    files = list(filter(is_file_name, files))
    named = {_words(sample): sample for sample in samples} if files else {}
    if len(named) < len(set(samples)):  # they differ only in punctuation
        return {}
    found = {file: _runs_of_words(file, named) for file in files}
    everywhere = set.intersection(*map(set, found.values())) if len(found) > 1 else set()
    sample_of = {}
    for file, runs in found.items():
        at_start = _words(re.split(r"[/\\]", file)[-1])
        # What starts the file's name is the sample, as in Illumina's 'S3_S12_L001'.
        starting = [run for run in runs if at_start[: len(run)] == run]
        runs = starting or [run for run in runs if run not in everywhere]
        longest = max(runs, key=len, default=())
        if longest and all(set(run) <= set(longest) for run in runs):
            sample_of[file] = named[longest]
    return sample_of


def _words(name: str) -> tuple[str, ...]:
    return tuple(filter(None, _WORD_BREAK.split(name)))


def _runs_of_words(file: str, wanted: Container[tuple[str, ...]]) -> list[tuple[str, ...]]:
    words = _words(file)[-30:]
    runs = (words[start:end] for start, end in combinations(range(len(words) + 1), 2))
    return [run for run in runs if run in wanted]
