"""Measures methods on data sets: readers, protocols, metrics and reports."""

from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.export import probes_to_csv, to_csv, to_json, to_score_arrays, to_table
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.metrics import Rate, paired_test
from gaitdyn.evaluation.protocol import Protocol, built_in_protocols
from gaitdyn.evaluation.report import Report, Result
from gaitdyn.evaluation.runner import evaluate, read_corpus

__all__ = [
    "Corpus",
    "Key",
    "Protocol",
    "Rate",
    "Report",
    "Result",
    "built_in_protocols",
    "evaluate",
    "paired_test",
    "probes_to_csv",
    "read_corpus",
    "to_csv",
    "to_json",
    "to_score_arrays",
    "to_table",
]
